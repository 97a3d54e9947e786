"""A review's learning curve: as the treebank grows, the drafting model's LAS on trees that it never saw."""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from fewtrees.metrics.significance import Tally, f1_interval
from fewtrees.utils.files import write_bytes
from fewtrees.utils.settings import Settings
from fewtrees.utils.versioned import read_versioned

FORMAT = 4
LEAST_TREES = 4


class Point(Settings, frozen=True):
    """LAS with its 95% interval, from this many confirmed arcs.

    Each format of the file brought its `method`: a few held-out trees, then cross-validation from the words alone, then
    cross-validation with the confirmed tags shown, and then the drafting model with each tree left out of its counts.
    """

    arcs: int
    las: float
    low: float
    high: float
    method: Literal["held-out", "cross-validation", "with-tags", "left-out"] = "held-out"
    # The number of trees that were scored.
    trees: int | None = None


class _Curve(Settings, frozen=True):
    format: int
    points: list[Point]


def left_out_point(arcs: int, tallies: list[Tally]) -> Point:
    """Return the point that these counts of right and gold arcs give together."""
    tally = np.concatenate(tallies)
    las = float(tally[:, 0].sum() / tally[:, 1].sum())
    low, high = f1_interval(tally)
    return Point(arcs, round(las, 4), round(low, 4), round(high, 4), "left-out", len(tally))


def read_curve(path: Path) -> list[Point]:
    return read_versioned(path, _Curve, FORMAT, "the learning curve", "Delete it.").points if path.exists() else []


def write_curve(path: Path, points: list[Point]) -> None:
    write_bytes(path, msgspec.json.encode(_Curve(FORMAT, points)))
