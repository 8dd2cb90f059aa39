"""Plots of an answer, as SVG that needs no script and fits any width."""

from shortlist.views.plots.effort import claims, spending
from shortlist.views.plots.limits import limits
from shortlist.views.plots.plot import Plot
from shortlist.views.plots.progress import progress
from shortlist.views.plots.ranking import field, ranking
from shortlist.views.scene import Scene

__all__ = ["Plot", "draw", "ranking"]


def draw(scene: Scene) -> dict[str, Plot]:
    """Every plot that has something to show, by name. Those of the limits are "limit 1", "limit 2" and so on."""
    drawn = [ranking(scene), *limits(scene), field(scene), spending(scene), claims(scene), progress(scene)]
    return {plot.name: plot for plot in drawn if plot}
