from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def rounded(count: float) -> str:
    """Three digits, or a dash for a count that was never reached."""
    return f"{float(f'{count:.3g}'):,.0f}" if count < float("inf") else "–"
