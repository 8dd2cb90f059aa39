"""One connection to a store: its transactions, its format, and its failures in plain words."""

import atexit
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from sqlalchemy import Connection, CursorResult, Executable, Table, column, inspect, select, table
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from shortlist.errors import Disconnected, InputError, StorageError
from shortlist.storage import backends
from shortlist.storage.address import Storage, read_address
from shortlist.storage.schema import FORMAT_TABLE, FORMATS

Result = TypeVar("Result")

# Alembic keeps its context in a global.
_MIGRATING = threading.Lock()
_DATABASES: "weakref.WeakSet[Database]" = weakref.WeakSet()


class Database:
    """Hold `lock` from `begin` to `commit` or `rollback`."""

    def __init__(self, storage: Storage, read_only: bool = False, create: bool = False) -> None:
        self.address = read_address(storage)
        self.read_only = read_only
        self.backend = backends.backend_for(self.address, read_only, create)
        self.lock = threading.RLock()
        self._connection: Connection | None = None
        self._in_transaction = False
        self._has_connected = False
        self._inserts: dict[Table, str] = {}
        _DATABASES.add(self)
        try:
            self.has_tables = self._check_format(create)
        except BaseException:
            self.close()
            raise

    def begin(self, statement: str, first: Callable[[Connection], Result]) -> Result:
        """Starts a transaction and runs `first` in it, waiting out other writers and a restart of the server."""
        started, pause = time.monotonic(), 0.002
        while True:
            try:
                if self.backend.is_locked_out:
                    self.close()  # It may take the file to be frozen, and a writer may have come since.
                self._in_transaction = True
                if self._connection is None:
                    self._connection = self.backend.engine.connect()
                    self._has_connected = True
                self._connection.exec_driver_sql(statement)
                return first(self._connection)
            except DBAPIError as error:
                self.rollback()
                # A first connection that fails is a wrong address or password, and is reported at once.
                away = self._has_connected and self.backend.is_away(error.orig)
                patience = backends.LOCK_SECONDS if self.backend.is_busy(error.orig) else 0
                if time.monotonic() - started >= (backends.RECONNECT_SECONDS if away else patience):
                    raise self._failure(error) from None
            except BaseException:
                self.rollback()
                raise
            time.sleep(pause)
            pause = min(2 * pause, 0.5) if away else pause

    def execute(self, statement: Executable, parameters: dict[str, Any] | None = None) -> CursorResult:
        with self._translated() as connection:
            return connection.execute(statement, parameters)

    def fetch(self, statement: Executable, parameters: dict[str, Any] | None = None) -> Sequence[Any]:
        with self._translated() as connection:
            return connection.execute(statement, parameters).all()

    def insert(self, into: Table, rows: list[tuple]) -> None:
        """Adds rows, given in the order of the table's columns."""
        if into not in self._inserts:
            dialect = type(self.backend.engine.dialect)(paramstyle="qmark" if self.address.path else "format")  # type: ignore[call-arg]
            self._inserts[into] = str(into.insert().compile(dialect=dialect))
        with self._translated() as connection:
            connection.exec_driver_sql(self._inserts[into], rows)

    def commit(self) -> None:
        with self._translated() as connection:
            connection.exec_driver_sql("COMMIT")
        self._in_transaction = False

    def rollback(self) -> None:
        """Never fails: a connection that cannot roll back is dropped, which has the same effect."""
        if self._connection is not None and self._in_transaction:
            try:
                self._connection.connection.rollback()
                self._connection.rollback()
            except Exception:
                self.close()
        self._in_transaction = False

    @contextmanager
    def transaction(self, begin: str) -> Iterator[None]:
        with self.lock:
            self.begin(begin, lambda _: None)
            try:
                yield
                self.commit()
            finally:
                self.rollback()

    def close(self) -> None:
        """Drops the connection. The next transaction makes a new one."""
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(SQLAlchemyError):
                connection.invalidate()
                connection.close()

    @contextmanager
    def _translated(self) -> Iterator[Connection]:
        if self._connection is None or not self._in_transaction:
            raise StorageError(f"An earlier failure ended this transaction on {self.address.shown}.")
        try:
            yield self._connection
        except DBAPIError as error:
            self.rollback()
            raise self._failure(error) from None

    def _failure(self, error: DBAPIError) -> Exception:
        if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            return backends.not_a_database(self.address.shown)
        detail = self.address.scrub(" ".join(str(error.orig).split("\n")[0].split()))
        cause = self.backend.cause(error.orig) or detail.rstrip(".")
        if self.backend.is_busy(error.orig):
            cause = f"another program has kept it locked for {backends.LOCK_SECONDS:g} seconds"
        message = f"The store {self.address.shown} cannot be used: {cause}."
        if self._has_connected and self.backend.is_away(error.orig):
            self.close()
            return Disconnected(f"{message} Results already accepted are safe.")
        return StorageError(message)

    def _format(self, connection: Connection) -> str | None:
        if not inspect(connection).has_table(FORMAT_TABLE):
            return None
        found = connection.execute(select(column("version_num")).select_from(table(FORMAT_TABLE))).scalar()
        if found not in FORMATS:
            raise InputError(
                f"{self.address.shown} has format {found!s:.20}, from a newer release of shortlist. "
                f"This one reads up to format {FORMATS[-1]}: upgrade it. The store was left untouched."
            )
        return found

    def _check_format(self, create: bool) -> bool:
        found = self.begin(self.backend.begin_reading, self._format)
        self.commit()
        if self.read_only or found == FORMATS[-1] or (found is None and not create):
            return found is not None
        from shortlist.storage.migrations import upgrade

        if self.backend.prepare:
            self.begin(self.backend.prepare, lambda _: None)
        with _MIGRATING:
            self.begin(self.backend.begin_creating, lambda link: upgrade(link, self._format(link)))
            self.commit()
        return True


def _close_idle_connections() -> None:
    """At exit, this gathers an SQLite store into its one file. Across a fork, SQLite would trust locks not held."""
    for database in list(_DATABASES):
        if database.lock.acquire(timeout=1):
            if not database._in_transaction:
                database.close()
            database.lock.release()


atexit.register(_close_idle_connections)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_idle_connections)
