"""How far two annotators agree."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    """Two annotators' agreement on one column.

    `words` counts the words that both annotated, and `agreement` is the share of them that got the same value.
    `kappa` is Cohen's, or None where chance alone would give full agreement.
    """

    words: int
    agreement: float
    kappa: float | None


def measure_agreement(pairs: Sequence[tuple[Hashable, Hashable]]) -> Agreement:
    """Measure the agreement in pairs that hold each annotator's value for one word."""
    count = len(pairs)
    same = sum(first == second for first, second in pairs)
    firsts = Counter(first for first, _ in pairs)
    seconds = Counter(second for _, second in pairs)
    by_chance = sum(firsts[label] * seconds[label] for label in firsts)
    kappa = (count * same - by_chance) / (count**2 - by_chance) if by_chance < count**2 else None
    return Agreement(count, same / count, kappa)
