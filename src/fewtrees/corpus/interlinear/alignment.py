"""Aligning the cells of two lines, by the cheapest path through both.

Columns, counts and spelling all enter as costs, so that none of them decides alone. A cell on which two paths of
nearly the same cost disagree is in doubt, and is matched with nothing. The cells around it keep their matches.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

# The costs that all lines share. A match that nothing speaks against is free.
UNMATCHED = 2.0
WITHIN_COLUMN = 0.25
# A path that costs no more than this above the best is as believable.
_DOUBT = 0.4
# Upper cells times lower cells. Longer lines are aligned only if their counts agree.
_MOST_PAIRS = 50_000


class Match(NamedTuple):
    """A run of upper cells, and the run of lower cells that belongs to it."""

    upper: range
    lower: range


# From a place in both lines, each way on: how many upper and lower cells it takes, and its cost.
Steps = Callable[[int, int], Iterable[tuple[int, int, float]]]
_Place = tuple[int, int]


def sure_matches(upper_count: int, lower_count: int, steps: Steps) -> list[Match]:
    """Return, in order, the matches on which all the believable paths agree."""
    if upper_count * lower_count > _MOST_PAIRS:
        return []
    cost_to: dict[_Place, float] = {(0, 0): 0.0}
    edges: list[tuple[_Place, _Place, float]] = []
    for start in ((upper, lower) for upper in range(upper_count + 1) for lower in range(lower_count + 1)):
        for taken_above, taken_below, cost in steps(*start):
            end = start[0] + taken_above, start[1] + taken_below
            edges.append((start, end, cost))
            cost_to[end] = min(cost_to.get(end, float("inf")), cost_to[start] + cost)

    goal = upper_count, lower_count
    cost_from: dict[_Place, float] = {goal: 0.0}
    # For each upper cell, what the believable paths do with it. None stands for leaving it unmatched.
    fates: dict[int, set[Match | None]] = defaultdict(set)
    for start, end, cost in reversed(edges):
        cost_from[start] = min(cost_from.get(start, float("inf")), cost + cost_from[end])
        if cost_to[start] + cost + cost_from[end] <= cost_to[goal] + _DOUBT:
            match = Match(range(start[0], end[0]), range(start[1], end[1]))
            for cell in match.upper:
                fates[cell].add(match if match.lower else None)
    agreed = (match for cell in range(upper_count) if len(fates[cell]) == 1 for match in fates[cell])
    return list(dict.fromkeys(match for match in agreed if match))
