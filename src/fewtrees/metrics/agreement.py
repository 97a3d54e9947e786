"""How far two annotators agree."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    """Of the `words` that both annotated, the share on which they agree, and Cohen's kappa where it is defined."""

    words: int
    agreement: float
    kappa: float | None


def measure_agreement(pairs: Sequence[tuple[Hashable, Hashable]]) -> Agreement:
    count, same = len(pairs), sum(first == second for first, second in pairs)
    firsts, seconds = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    by_chance = sum(firsts[label] * seconds[label] for label in firsts)
    kappa = (count * same - by_chance) / (count**2 - by_chance) if by_chance < count**2 else None
    return Agreement(count, same / count, kappa)
