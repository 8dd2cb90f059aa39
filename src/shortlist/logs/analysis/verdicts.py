"""Answers each question from a log's evidence, sharing the chance of error among the claims that could be false."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shortlist.engine import method
from shortlist.engine.method import Findings
from shortlist.engine.methods.above.state import controls_fdr
from shortlist.engine.tally import ABOVE, BELOW, OBJECTIVE, SURE
from shortlist.logs.analysis.pairs import Paired, Separate
from shortlist.logs.analysis.standings import Standings, limit_events, limit_evidence, standings
from shortlist.question.problem import Problem
from shortlist.question.questions import Above, Best, Good


@dataclass(frozen=True)
class Judge:
    problem: Problem
    tests: Sequence[Separate]  # One for each column of the tally.
    tried: int

    @property
    def _everyone(self) -> np.ndarray:
        return np.arange(len(self.problem.candidates))

    @property
    def _cells(self) -> np.ndarray:
        return self.tests[OBJECTIVE].single.tally.moments[:, SURE, OBJECTIVE]

    def best(self, question: Best) -> Findings:
        share = self.problem.delta / (1 + (bool(question.limits) and question.top < self.tried))
        return self._ranking(self._standings(share), question.top, question.tolerance, share)

    def good(self, question: Good) -> Findings:
        share = self.problem.delta / (1 + bool(question.limits) + (question.tolerance is not None))
        limits, single = self._standings(share), self.tests[OBJECTIVE].single
        floors = single.bounds(self._everyone, OBJECTIVE, ABOVE, _needed(self.tried, share))
        if question.tolerance is not None:
            findings = self._ranking(limits, 1, question.tolerance, share)
        else:
            ranked = self._ranked(floors)
            picks = [*ranked[limits.within[ranked]][:1], *ranked[limits.looks_within[ranked]][:1]][:1]
            limits.rows["verdict"][[pick for pick in picks if limits.within[pick]]] = method.PICKED
            findings = Findings(bool(limits.out.all()), [int(pick) for pick in picks], limits.rows)
        return replace(findings, bound=float(floors[findings.picks[0]])) if findings.picks else findings

    def above(self, question: Above) -> Findings:
        """A hit needs all its claims, so its evidence is the least of them. e-BH then finds the most hits."""
        problem, single, limits = self.problem, self.tests[OBJECTIVE].single, len(question.limits)
        needed, level = _needed(self.tried, problem.delta), problem.to_score(question.threshold)
        each = [single.evidence(self._everyone, OBJECTIVE, ABOVE, level + single.clearance(OBJECTIVE))]
        each += [limit_evidence(problem, test, method.IS_WITHIN, needed) for test in self.tests[1 : 1 + limits]]
        least, weakest = np.min(each, axis=0), np.argmin(each, axis=0)
        if controls_fdr(problem):
            steps = needed - np.log(np.arange(1, len(least) + 1))
            needed = steps[np.sort(least)[::-1] >= steps].min(initial=needed)
        hits = least >= needed
        rows = np.zeros(len(least), method.FINDING)
        rows["verdict"] = np.where(hits, method.PICKED, method.UNDECIDED)
        rows["claim"] = np.where(weakest == 0, method.PAST_THRESHOLD, method.IS_WITHIN)
        rows["subject"], rows["evidence"], rows["needed"] = weakest - 1, least, needed
        self._rule_out(rows, level)
        proven = hits.sum() >= question.count if question.count else rows["verdict"].all()
        ranked = np.argsort(-self._cells["mean"], kind="stable")
        return Findings(bool(proven), ranked[hits[ranked]].tolist(), rows)

    def _rule_out(self, rows: np.ndarray, level: float) -> None:
        """Marks those proven to be no hits. That has a chance of error of its own."""
        needed = _needed(self.tried * (1 + len(self.problem.requirements)), self.problem.delta)
        limits, is_open = standings(self.problem, self.tests, needed), rows["verdict"] == method.UNDECIDED
        short = self.tests[OBJECTIVE].single.evidence(self._everyone, OBJECTIVE, BELOW, level)
        falls = is_open & (short >= needed)
        rows[falls] = method.OUTSCORED, method.FALLS_SHORT, -1, 0, needed
        rows["evidence"][falls] = short[falls]
        rows[is_open & limits.out] = limits.rows[is_open & limits.out]

    def _standings(self, share: float) -> Standings:
        return standings(self.problem, self.tests, _needed(limit_events(self.problem, self.tests, self.tried), share))

    def _ranked(self, merits: np.ndarray) -> np.ndarray:
        """The candidates that have a result, best first."""
        ranked = np.lexsort((-self._cells["mean"], -merits))
        return ranked[self._cells["n"][ranked] > 0]

    def _rivals(self, limits: Standings, picks: np.ndarray) -> np.ndarray:
        """Those that the picks must outscore, highest mean first."""
        rivals = np.setdiff1d(self._everyone[~limits.out], picks)
        return rivals[np.argsort(-self._cells["mean"][rivals], kind="stable")]

    def _pair_needs(self, top: int, share: float) -> tuple[float, float]:
        """The log evidence that a pair needs in a whole answer, and in an undecided one."""
        test, count = self.tests[OBJECTIVE], len(self.problem.candidates)
        every, deciding = test.events(self.tried), top * (count - top)
        if isinstance(test, Paired) and not self.problem.requirements and count == self.tried and 2 * deciding < every:
            return _needed(deciding, share / 2), _needed(every, share / 2)
        return _needed(every, share), _needed(every, share)

    def _ranking(self, limits: Standings, top: int, tolerance: float, share: float) -> Findings:
        test, rows = self.tests[OBJECTIVE], limits.rows
        needed, needed_alone = self._pair_needs(top, share)
        ranked = self._ranked(test.merits(self._everyone, needed))
        safe = ranked[limits.within[ranked]][:top]
        rivals = self._rivals(limits, safe)
        contests = self._contests(safe, rivals, tolerance, needed) if len(safe) == top else None
        proven = not len(rivals) or (contests is not None and bool((contests["evidence"] >= needed).all()))

        provable: tuple[float | None, list[int] | None] = (None, None)
        if not proven and contests is not None:
            hardest_first = rivals[np.argsort(contests["evidence"], kind="stable")]
            least = max(tolerance, test.least_tolerance(safe, hardest_first, needed))
            # A tolerance as wide as the range says nothing.
            if least < self.problem.objective.high - self.problem.objective.low:
                provable = float(least), safe.tolist()

        picks = safe if proven else ranked[limits.looks_within[ranked]][:top]
        if len(picks) == top:
            if contests is None or not np.array_equal(picks, safe):
                rivals = self._rivals(limits, picks)
                contests = self._contests(picks, rivals, tolerance, needed)
            contests["needed"] = needed if proven else needed_alone
            _note_contests(limits, picks, rivals, contests)
        if proven:
            rows["verdict"][picks] = method.PICKED
        return Findings(proven, picks.tolist(), rows, *provable)

    def _contests(self, picks: np.ndarray, rivals: np.ndarray, tolerance: float, needed: float) -> np.ndarray:
        """For each rival, a FINDING on the pick that is least surely ahead of it."""
        test, contests = self.tests[OBJECTIVE], np.zeros(len(rivals), method.FINDING)
        contests["claim"], contests["evidence"] = method.OUTSCORED_BY, np.inf
        for pick in test.weakest(picks, needed):
            found = test.evidence(rivals, BELOW, tolerance, pick, 1.0, needed)
            closer = found <= contests["evidence"]
            contests["subject"][closer], contests["evidence"][closer] = pick, found[closer]
        return contests


def _needed(events: int, share: float) -> float:
    return math.log(max(events, 1) / share)


def _note_contests(limits: Standings, picks: np.ndarray, rivals: np.ndarray, contests: np.ndarray) -> None:
    rows = limits.rows
    progress = contests["evidence"] / contests["needed"]
    if limits.within[picks].all():
        contests["verdict"][progress >= 1] = method.OUTSCORED
    # A rival shows whichever way out is nearer to its proof.
    own = rows[rivals]
    shown = limits.looks_within[rivals] | (progress >= own["evidence"] / np.maximum(own["needed"], 1e-9))
    rows[rivals[shown]] = contests[shown]
    if len(rivals):
        # A pick that is within the limits is as sure as its closest contest, or the weakest pick's.
        for pick in picks[limits.within[picks]]:
            closest = np.lexsort((contests["evidence"], contests["subject"] != pick))[0]
            contest = contests[closest]
            rows[pick] = method.UNDECIDED, method.OUTSCORES, rivals[closest], contest["evidence"], contest["needed"]
