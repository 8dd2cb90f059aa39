"""What a study adds to its answer besides the evidence: failures, open tickets and spending."""

from typing import Any

from shortlist.answer.circumstances import Circumstances
from shortlist.study.journal.memory import Journal

_OBSERVED = (
    "Each observed batch holds all the evaluations of its period, and none twice. "
    "Each was assigned its candidate without regard to its own result."
)


def circumstances(journal: Journal, stopped: str | None) -> Circumstances:
    ledger, settings = journal.ledger, journal.settings
    failure, spending = ledger.last_failure, settings.spending(ledger)
    if stopped in (None, "budget") and not ledger.open and not settings.affordable(ledger):
        stopped = "spend"
    return Circumstances(
        stopped=stopped,
        open=len(ledger.open),
        failures=dict(ledger.failures),
        retried=ledger.retried,
        filled=ledger.filled,
        last_failure=failure and f"{journal.problem.candidates[failure.candidate]}: {failure.cause}",
        spend=spending,
        assumptions=[_OBSERVED] if ledger.observed else [],
        notes=[_spending_note(spending)] if spending else [],
    )


def _spending_note(spending: dict[str, Any]) -> str:
    cap = "" if spending["max"] is None else f" of at most {spending['max']:,.8g}"
    reserved = spending["reserved"]
    unknown = f", and up to {reserved:,.8g} more on tickets without a result" if reserved else ""
    return f"Spent on {spending['metric']}: {spending['spent']:,.8g}{cap}{unknown}."
