"""All that differs between SQLite and PostgreSQL."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, ColumnElement, Double, Engine, NullPool, create_engine, literal_column
from sqlalchemy.exc import ArgumentError

from shortlist.errors import InputError, StorageError
from shortlist.storage.address import Address

# How long to wait for another writer, and for a server that has gone away.
LOCK_SECONDS = 120.0
RECONNECT_SECONDS = 30.0


class SQLite:
    begin_reading = "BEGIN"
    begin_writing = "BEGIN IMMEDIATE"
    # Readers then never block the writer. It cannot be set inside a transaction.
    prepare = "PRAGMA journal_mode = WAL"
    begin_creating = begin_writing
    clock: ColumnElement[float] = literal_column("(julianday('now') - 2440587.5) * 86400.0", Double)

    def __init__(self, path: Path, shown: str, read_only: bool, create: bool) -> None:
        try:
            if path.is_dir():
                raise InputError(f"{shown} is a folder. Name a file in it, such as studies.db.")
            if not path.exists() and not create:
                raise InputError(f"There is no store at {shown}.")
            if not path.parent.is_dir():
                raise InputError(f"{shown} cannot be created: the folder {path.parent} does not exist.")
            if path.exists() and (not path.is_file() or path.stat().st_size == 1):  # SQLite would overwrite one byte.
                raise not_a_database(shown)
        except OSError as error:
            raise InputError(f"{shown} cannot be opened: {error.strerror}.") from None
        self._path = path.resolve()
        places = [self._path.parent, *filter(Path.exists, [self._path])]
        self.is_locked_out = not all(os.access(place, os.W_OK) for place in places)
        if self.is_locked_out and not read_only:
            raise StorageError(f"The store {shown} cannot be written: the file or its folder is read-only.")
        self._uri = f"{path.as_uri()}?mode={'ro' if read_only else 'rwc' if create else 'rw'}"
        self.engine = _engine("sqlite://", creator=self._connect)

    def _connect(self) -> sqlite3.Connection:
        uri = self._uri
        if self.is_locked_out and not Path(f"{self._path}-wal").exists():
            # Nobody has it open. SQLite would fail to make its side files, or make ones that no writer can use.
            uri += "&immutable=1"
        # The long wait for a lock is made of short ones, since SQLite's own is deaf to Ctrl-C.
        connection = sqlite3.connect(uri, uri=True, timeout=1, check_same_thread=False)
        try:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA fullfsync = ON")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def is_busy(self, error: Any) -> bool:
        return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)

    def activity(self, cursor: Any) -> object:
        """Changes when another writer commits. Waiters do not queue, so a long wait need not mean a stuck lock."""
        with suppress(sqlite3.Error, AttributeError):
            return cursor.execute("PRAGMA data_version").fetchall()
        return None

    def is_away(self, error: Any) -> bool:
        return False

    def cause(self, error: Any) -> str | None:
        return {
            sqlite3.SQLITE_FULL: "the disk is full",
            sqlite3.SQLITE_IOERR: "the disk is full or failing",
            sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
            sqlite3.SQLITE_CANTOPEN: "the file or its folder is read-only or out of reach",
            sqlite3.SQLITE_CORRUPT: "the file is damaged",
        }.get(_code(error))


class PostgreSQL:
    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    prepare = None
    is_locked_out = False
    # The server's clock, so that machines need not agree on the time.
    clock: ColumnElement[float] = literal_column("date_part('epoch', clock_timestamp())", Double)

    def __init__(self, url: URL) -> None:
        # The server drops a writer that froze while it held a study's lock.
        self.begin_writing = (
            f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {round(1000 * LOCK_SECONDS)}; "
            "SET LOCAL idle_in_transaction_session_timeout = '100s'; "
            "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
        )
        self.begin_creating = f"{self.begin_writing}; SELECT pg_advisory_xact_lock({int.from_bytes(b'shortls')})"
        patience = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "60000"}
        try:
            self.engine = _engine(url.set(query=patience | dict(url.query)), paramstyle="format")
        except ArgumentError:
            raise InputError("The storage URL has a host or port that cannot be read.") from None
        except ImportError:
            raise InputError("PostgreSQL needs the extra `postgres`: pip install 'psycopg[binary]'.") from None

    def is_busy(self, error: Any) -> bool:
        return getattr(error, "sqlstate", None) == "55P03"

    def activity(self, cursor: Any) -> object:
        """The server queues its waiters."""
        return None

    def is_away(self, error: Any) -> bool:
        state = getattr(error, "sqlstate", None)
        if state is None:
            return isinstance(error, self.engine.dialect.loaded_dbapi.OperationalError)
        return state.startswith(("08", "57P", "25P03"))

    def cause(self, error: Any) -> str | None:
        causes = {"53100": "the server's disk is full", "25006": "the database is read-only"}
        return causes.get(getattr(error, "sqlstate", ""))


def not_a_database(shown: str) -> InputError:
    return InputError(f"{shown} is not a database, so it cannot be a store. It was left untouched.")


def backend_for(address: Address, read_only: bool, create: bool) -> SQLite | PostgreSQL:
    if address.url is not None:
        return PostgreSQL(address.url)
    assert address.path is not None
    return SQLite(address.path, address.shown, read_only, create)


def _engine(url: str | URL, **options: Any) -> Engine:
    # Transactions are begun by hand, to choose how they lock.
    return create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT", hide_parameters=True, **options)


def _code(error: Any) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
