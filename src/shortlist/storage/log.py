"""One study's rows in a database: its head, its log and its records."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select

from shortlist.errors import InputError, StorageError, suggest
from shortlist.storage.database import Database
from shortlist.storage.schema import events, records, studies

MAX_NAME_LENGTH = 200
_PAGE = 20_000

_FIELDS = [column for column in events.c if column.name not in ("study", "number")]
_OF_STUDY = events.c.study == bindparam("key_study")
_RANGE = (
    select(*_FIELDS)
    .where(_OF_STUDY, events.c.number > bindparam("after"), events.c.number <= bindparam("until"))
    .order_by(events.c.number)
)
# Ordering by number instead would tempt SQLite to walk the whole log backwards.
_OF_TICKET = select(events.c.number).where(_OF_STUDY, events.c.ticket == bindparam("wanted")).subquery()
_LATEST = select(*_FIELDS).where(_OF_STUDY, events.c.number == select(func.max(_OF_TICKET.c.number)).scalar_subquery())
_THE_RECORD = (records.c.study == bindparam("key_study"), records.c.key == bindparam("wanted"))
_GET = select(records.c.data).where(*_THE_RECORD)
_DROP = records.delete().where(*_THE_RECORD)
_UPDATE = studies.update().where(studies.c.id == bindparam("key_study"))


class Head(NamedTuple):
    length: int
    snapshot: int
    settings: str
    progress: str
    now: float


class Log:
    """Every method but `begin` needs a transaction. Events are tuples in the order of the table's columns."""

    def __init__(self, database: Database, study: int, name: str) -> None:
        self.database, self.name = database, name
        self._key = {"key_study": study}
        columns = studies.c.length, studies.c.snapshot, studies.c.settings, studies.c.progress
        self._head = select(*columns, database.backend.clock).where(studies.c.id == study)
        self._locked_head = self._head.with_for_update()

    @classmethod
    def find(cls, database: Database, name: str | None) -> "Log":
        """The study of that name or, without one, the only study."""
        known: dict[str, int] = {}
        if database.has_tables:
            with database.transaction(database.backend.begin_reading):
                known = dict(database.fetch(select(studies.c.name, studies.c.id).order_by(studies.c.id)))
        place = database.address.shown
        if not known:
            raise InputError(f"{place} holds no studies.")
        if name is None and len(known) > 1:
            raise InputError(f"{place} holds {len(known):,} studies, so name one. {suggest('', known)}")
        name = next(iter(known)) if name is None else checked_name(name)
        if name not in known:
            raise InputError(f"{place} has no study named {name!r}. {suggest(name, known)}")
        return cls(database, known[name], name)

    @classmethod
    def find_or_create(cls, database: Database, name: str, row: dict[str, str], first: dict[str, bytes]) -> "Log":
        """The study of that name. A new one gets the columns in `row` and the records in `first`."""
        backend, named = database.backend, select(studies.c.id).where(studies.c.name == name)
        with database.transaction(backend.begin_reading):
            if found := database.fetch(named):
                return cls(database, found[0].id, name)
        with database.transaction(backend.begin_creating):
            if found := database.fetch(named):
                return cls(database, found[0].id, name)
            times = {"created": backend.clock, "updated": backend.clock}
            database.execute(studies.insert().values(name=name, length=0, snapshot=0, **times, **row))
            log = cls(database, database.fetch(named)[0].id, name)
            for key, data in first.items():
                log.put(key, data)
            return log

    def begin(self, write: bool) -> Head:
        """Starts a transaction. One that writes has the study to itself."""
        backend, query = self.database.backend, self._locked_head if write else self._head
        begin = backend.begin_writing if write else backend.begin_reading
        row = self.database.begin(begin, lambda connection: connection.execute(query).first())
        if row is None:
            self.database.rollback()
            raise self.damaged("it has been removed")
        return Head(*row)

    def read(self, after: int, until: int) -> Iterator[tuple]:
        for start in range(after, until, _PAGE):
            end = min(start + _PAGE, until)
            rows = self.database.fetch(_RANGE, self._key | {"after": start, "until": end})
            if len(rows) != end - start:
                raise self.damaged(f"events between {start + 1:,} and {end:,} are missing from its log")
            yield from map(self._decoded, rows)

    def latest(self, ticket: int) -> tuple:
        """The last event of a ticket that has been issued."""
        rows = self.database.fetch(_LATEST, self._key | {"wanted": ticket})
        if not rows:
            raise self.damaged(f"ticket {ticket} is missing from its log")
        return self._decoded(rows[0])

    def append(self, after: int, added: Sequence[tuple]) -> None:
        study = self._key["key_study"]
        rows = [
            (study, number, kind, ticket, candidate, values and repr(list(values)), cause, draw, time, expires)
            for number, (kind, ticket, candidate, values, cause, draw, time, expires) in enumerate(added, after + 1)
        ]
        self.database.insert(events, rows)

    def update(self, **columns: Any) -> None:
        self.database.execute(_UPDATE, self._key | columns)

    def get(self, key: str) -> bytes | None:
        rows = self.database.fetch(_GET, self._key | {"wanted": key})
        return rows[0].data if rows else None

    def put(self, key: str, data: bytes) -> None:
        self.database.execute(_DROP, self._key | {"wanted": key})
        self.database.insert(records, [(self._key["key_study"], key, data)])

    def damaged(self, cause: str) -> StorageError:
        return StorageError(f"The study {self.name!r} in {self.database.address.shown} is damaged: {cause}.")

    def _decoded(self, row: Any) -> tuple:
        kind, ticket, candidate, result, cause, draw, time, expires = row
        try:
            values = result and tuple(map(float, json.loads(result)))
        except (ValueError, TypeError):
            raise self.damaged(f"the result of ticket {ticket} cannot be read") from None
        return kind, ticket, candidate, values, cause, draw, time, expires


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"A study's name must be 1 to {MAX_NAME_LENGTH} printable characters, not {name!r:.60}.")
    return name
