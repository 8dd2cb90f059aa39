"""Prints a benchmark's figures as a Markdown table."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are printed as they come, since each may take a while."""
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def rounded(count: float) -> str:
    """Three digits, or a dash for a count that was never reached."""
    return f"{float(f'{count:.3g}'):,.0f}" if count < float("inf") else "–"
