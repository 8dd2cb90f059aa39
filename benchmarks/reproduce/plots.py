"""One look for both figures."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

_COLOURS = {"BUCB": "#0072b2", "LUCB": "#d55e00", "UCB": "#d55e00", "Default": "#009e73"}


def draw(path: Path, curves: Mapping[str, tuple[np.ndarray, np.ndarray]], **axes: str) -> None:
    """A curve's colour follows the first word of its label. Verifiable complexities are dashed."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "shortlist", "font.family": "sans-serif"}):
        figure = Figure(figsize=(6.4, 4.2), layout="constrained")
        plot = figure.subplots()
        for label, (x, y) in curves.items():
            style = "--" if ", verifiable" in label else "-"
            colour = _COLOURS[label.split(",")[0]]
            plot.plot(x, np.where(np.isfinite(y), y, np.nan), style, color=colour, linewidth=2, label=label)
        plot.set(**axes)
        plot.grid(alpha=0.25)
        plot.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
