"""Whether probabilities mean what they say."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

BINS = 15


@dataclass(frozen=True)
class Calibration:
    """How well a model's probabilities match how often it is right. All values are between 0 and 1.

    `error` is the mean gap between confidence and accuracy over 15 bins of equal size, and `bins` holds each bin's
    mean confidence and accuracy. `auroc` is the chance that a right arc has more confidence than a wrong one, or None
    unless there are both.
    """

    error: float
    confidence: float
    accuracy: float
    auroc: float | None
    bins: list[tuple[float, float]]


def measure_calibration(probabilities: ArrayLike, outcomes: ArrayLike) -> Calibration:
    """Compare the stated probabilities of some claims with whether each claim was right."""
    claimed = np.asarray(probabilities, float)
    right = np.asarray(outcomes, bool)
    parts = np.array_split(np.argsort(claimed, kind="stable"), min(BINS, len(claimed)))
    bins = [(float(claimed[part].mean()), float(right[part].mean())) for part in parts]
    error = np.average([abs(confidence - accuracy) for confidence, accuracy in bins], weights=list(map(len, parts)))
    auroc = None
    if right.any() and not right.all():
        wrong = np.sort(claimed[~right])
        # Searching from both sides counts a tie as half.
        beaten = np.searchsorted(wrong, claimed[right], "left") + np.searchsorted(wrong, claimed[right], "right")
        auroc = float(beaten.mean() / 2 / len(wrong))
    return Calibration(float(error), float(claimed.mean()), float(right.mean()), auroc, bins)
