"""The bootstrap over sentences. A tally is [sentences, 3]: right, gold and system words in each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Tally = NDArray[np.int64]

_RESAMPLES = 2000


@dataclass(frozen=True)
class Comparison:
    """One system's F1 less another's, its 95% interval, and the two-sided p-value of no difference."""

    difference: float
    interval: tuple[float, float]
    p_value: float


def f1_interval(tally: Tally) -> tuple[float, float]:
    """Return the 95% interval of F1. It is widened as Student's t is, since few sentences give too narrow a one."""
    freedom = len(tally) - 1
    if not freedom:
        return 0.0, 1.0
    # A series for the ratio of t's 97.5% quantile to the normal one.
    widening = (1 + 1.21 / freedom + 1.44 / freedom**2 + 2.8 / freedom**4) * (1 + 1 / freedom) ** 0.5
    centre = float(_f1(tally.sum(0)))
    low, high = (centre + (bound - centre) * widening for bound in _interval(_resampled_f1(tally)))
    return max(low, 0.0), min(high, 1.0)


def paired_bootstrap(first: Tally, second: Tally) -> Comparison:
    """Test whether two systems' F1 differ, by resampling the same sentences for both."""
    difference = float(_f1(first.sum(0)) - _f1(second.sum(0)))
    differences = _resampled_f1(first) - _resampled_f1(second)
    # Centred, the resampled differences show what chance alone would give.
    as_extreme = np.count_nonzero(np.abs(differences - difference) >= abs(difference) - 1e-12)
    return Comparison(difference, _interval(differences), float(as_extreme + 1) / (_RESAMPLES + 1))


def _resampled_f1(tally: Tally) -> NDArray[np.float64]:
    """Return the F1 of each of many samples of the sentences, drawn with replacement."""
    # The fixed seed makes the results repeatable, and pairs the resamples of two tallies.
    random = np.random.default_rng(0)
    size = len(tally)
    return _f1(
        np.array([np.bincount(random.integers(size, size=size), minlength=size) @ tally for _ in range(_RESAMPLES)])
    )


def _f1(counts: Tally) -> NDArray[np.float64]:
    f1: NDArray[np.float64] = 2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)
    return f1


def _interval(values: NDArray[np.float64]) -> tuple[float, float]:
    """Return the bounds of the middle 95% of the values."""
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
