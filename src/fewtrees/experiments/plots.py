"""An experiment's results as SVG pictures."""

import math
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewtrees.experiments.grid import Experiment
from fewtrees.experiments.tables import Cells
from fewtrees.utils.files import atomic_writer

_PANELS_ACROSS = 4


def plot_scores(experiment: Experiment, cells: Cells, path: Path) -> None:
    """Draw each row's LAS for every seed, with the mean and the published figure."""
    figure, panels = _panels(cells, 1.2 + 0.25 * len(experiment.rows))
    for panel, (column, rows) in zip(panels, cells.items(), strict=True):
        for y, (name, cell) in enumerate(rows.items()):
            panel.plot(cell.las, [y] * len(cell.las), "|", color="grey")
            panel.plot(np.mean(cell.las), y, "o", color="tab:blue", fillstyle="full" if cell.converged else "none")
            if (published := experiment.rows[name].published.get(column)) is not None:
                panel.plot(published, y, "x", color="tab:orange")
        panel.set_yticks(range(len(rows)), list(rows))
        panel.set_ylim(len(rows) - 0.5, -0.5)
        panel.grid(axis="y", alpha=0.3)
    figure.supxlabel("LAS. Dot: mean (hollow if not converged). Cross: published.", fontsize="small")
    _save(figure, path)


def plot_curves(cells: Cells, path: Path) -> None:
    """Draw each row's dev loss by epoch, for its first seed and chain."""
    figure, panels = _panels(cells, 4)
    for panel, rows in zip(panels, cells.values(), strict=True):
        for name, cell in rows.items():
            if curve := cell.results[0].dev_losses[0]:
                panel.plot(range(1, len(curve) + 1), curve, label=name, linewidth=1)
        panel.set(xlabel="Epoch", ylabel="Dev loss")
        if panel.lines:
            panel.legend(fontsize="x-small", ncols=2)
    _save(figure, path)


def _panels(cells: Cells, height: float) -> tuple[Figure, list[Axes]]:
    across = min(len(cells), _PANELS_ACROSS)
    down = math.ceil(len(cells) / across)
    figure = Figure(figsize=(5.5 * across, height * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, number, title=column) for number, column in enumerate(cells, 1)]


def _save(figure: Figure, path: Path) -> None:
    # No date and no random IDs, so that the same results give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "fewtrees", "svg.fonttype": "none"}), atomic_writer(path) as stream:
        figure.savefig(stream, format="svg", metadata={"Date": None})
