"""A throwaway PostgreSQL server on the loopback address."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

PASSWORD = "s3cret-of-the-tests"


def programs():
    """The folder of the server's programs, or None. Debian keeps them off the PATH."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    return Path(found[-1]).resolve().parent if found else None


class Cluster:
    def __init__(self, fsync=True):
        self._fsync = fsync

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="shortlist-postgres-"))
        self._numbers = count()
        self._user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=tester", "--auth=password", "--pwfile=password", "--no-sync", "--encoding=UTF8")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self):
        """As a crash would: with no checkpoint."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database):
        return f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_store(self):
        """The URL of an empty schema, which is quicker to make than a database."""
        schema = f"store_{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {schema}")
        return f"{self.url('postgres')}?options=-csearch_path%3D{schema}"

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments, "--pgdata=data"]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
