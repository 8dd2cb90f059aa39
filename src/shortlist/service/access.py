"""Who may use the service."""

import base64
import ipaddress
import re
import secrets
import socket
from collections.abc import Sequence

from shortlist.errors import InputError

TOKEN_VARIABLE = "SHORTLIST_TOKEN"
_TOKEN = re.compile(r"[!-~]{16,}")
_AUTHORITY = r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::\d{1,5})?"
_MAKE_TOKEN = "Make one with: python -c 'import secrets; print(secrets.token_urlsafe())'"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _host_of(authority: str) -> str | None:
    match = re.fullmatch(_AUTHORITY, authority.lower())
    return match and (match["address"] or match["name"])


class Access:
    """`host` is the address to listen on. `hosts` and `origins` are further values to accept in those headers."""

    def __init__(
        self, host: str = "127.0.0.1", token: str | None = None, hosts: Sequence[str] = (), origins: Sequence[str] = ()
    ) -> None:
        self.host = host = host.lower()
        self.is_local = _is_loopback(host)
        if not token and (hosts or not self.is_local):
            reach = f"on {host!r}" if not self.is_local else f"as {hosts[0]!r}"
            raise InputError(
                f"Serving {reach} lets other machines in, so set a token in {TOKEN_VARIABLE}. {_MAKE_TOKEN}"
            )
        if token and not _TOKEN.fullmatch(token):
            raise InputError(f"{TOKEN_VARIABLE} must be 16 or more ASCII characters, without spaces. {_MAKE_TOKEN}")
        self._token = token.encode() if token else None
        for name in hosts:
            if not _host_of(name):
                raise InputError(f"{name!r} is not a host name such as studies.example.org.")
        self._names = {host, *map(_host_of, hosts), *([] if self.is_local else [socket.gethostname().lower()])}
        self.origins = [origin.lower().rstrip("/") for origin in origins]
        for origin in self.origins:
            if not re.fullmatch(f"https?://{_AUTHORITY}", origin):
                raise InputError(f"{origin!r} is not an origin such as https://vote.example.org.")

    def knows_host(self, header: str) -> bool:
        """A stranger's site can point its own name at this machine, but it cannot pose as a numeric address."""
        host = _host_of(header) or ""
        return bool(host) and (host in self._names or _is_loopback(host) or bool(not self.is_local and _address(host)))

    def knows_origin(self, origin: str, host_header: str) -> bool:
        return origin.lower() in (f"http://{host_header.lower()}", f"https://{host_header.lower()}", *self.origins)

    def admits(self, authorization: str) -> bool:
        """Programs send the token as a bearer token, and browsers as the password of basic authentication."""
        if self._token is None:
            return True
        scheme, _, credentials = authorization.partition(" ")
        given = credentials.strip().encode()
        if scheme.lower() == "basic":
            try:
                given = base64.b64decode(given, validate=True).partition(b":")[2]
            except ValueError:
                return False
        return scheme.lower() in ("basic", "bearer") and secrets.compare_digest(given, self._token)
