"""The plots in the docs."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

EVIDENCE = Path(__file__).parents[1] / "docs" / "evidence"


def new_panel() -> Axes:
    return Figure(figsize=(6, 3.4), layout="constrained").subplots()


def save(panel: Axes, ticks: list[int], name: str) -> None:
    """Save the plot, with plain numbers along its logarithmic axis. The same data gives the same bytes."""
    panel.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    panel.minorticks_off()
    with rc_context({"svg.hashsalt": "fewtrees", "svg.fonttype": "none"}):
        panel.figure.savefig(EVIDENCE / name, metadata={"Date": None})
