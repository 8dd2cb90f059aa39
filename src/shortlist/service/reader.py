"""Reads studies over connections of its own, which cannot write and take no lock that a writer needs."""

import time
from typing import NamedTuple

from shortlist.answer.answer import Answer
from shortlist.service.shelf import Shelf
from shortlist.storage.address import Storage
from shortlist.views.pages import Page

# A changing study's page is kept for this many times as long as it took to make, so that watching costs little.
_REST_FACTOR = 9
_LONGEST_REST_SECONDS = 5.0


class Showing(NamedTuple):
    version: int
    answer: Answer
    page: Page
    good_until: float


class Reader:
    def __init__(self, storage: Storage) -> None:
        self._shelf = Shelf(storage, read_only=True)

    def answer(self, name: str) -> Answer:
        """With every result that has been acknowledged."""
        with self._shelf.use(name) as (study, _):
            return study.answer()

    def showing(self, name: str) -> Showing:
        """For the dashboard. It may be a moment behind, and all who watch the study share it."""
        with self._shelf.use(name) as (study, kept):
            last: Showing | None = kept.get("showing")
            version, started = study.version, time.thread_time()
            if last is None or (last.version != version and time.monotonic() >= last.good_until):
                answer = study.answer()
                page = Page(answer.scene)
                page.plots  # noqa: B018  # Drawn here, so that they are drawn once and their cost counts.
                rest = min(_REST_FACTOR * (time.thread_time() - started), _LONGEST_REST_SECONDS)
                last = kept["showing"] = Showing(version, answer, page, time.monotonic() + rest)
            return last

    def close(self) -> None:
        self._shelf.trim(0)
