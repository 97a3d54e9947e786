"""Projective trees: Eisner's algorithm for the best one with a single root, and finding the arcs that cross."""

import numpy as np

from fewtrees.utils.arrays import Floats, Ints, compiled


@compiled
def eisner(scores: Floats) -> Ints:
    """Return the [n] heads of the best projective tree under [n, n + 1] finite arc scores."""
    n = len(scores)
    # Spans are indexed [head, far end], over words alone; the root is attached last.
    complete, incomplete = np.zeros((n, n)), np.zeros((n, n))
    # Indexed [far end, head], so that every search runs along rows.
    by_end = np.zeros((n, n))
    for width in range(1, n):
        for left in range(n - width):
            right = left + width
            joined = _best_sum(complete[left, left:right], complete[right, left + 1 :])
            incomplete[left, right] = joined + scores[right, left + 1]
            incomplete[right, left] = joined + scores[left, right + 1]
            rightward = _best_sum(incomplete[left, left + 1 : right + 1], by_end[right, left + 1 :])
            leftward = _best_sum(incomplete[right, left:right], by_end[left, left:])
            complete[left, right] = by_end[right, left] = rightward
            complete[right, left] = by_end[left, right] = leftward

    # The few splits that the best tree uses are found again, which is cheaper than keeping them all.
    heads = np.zeros(n, np.int64)
    root = int(np.argmax(complete[:, 0] + complete[:, n - 1] + scores[:, 0]))
    spans = [(root, 0), (root, n - 1)]
    while spans:
        head, end = spans.pop()
        if head != end:
            options = np.arange(head + 1, end + 1) if head < end else np.arange(head - 1, end - 1, -1)
            dependent = options[np.argmax(incomplete[head][options] + by_end[end][options])]
            heads[dependent] = head + 1
            left, right = min(head, dependent), max(head, dependent)
            split = left + int(np.argmax(complete[left, left:right] + complete[right, left + 1 : right + 1]))
            spans.extend([(left, split), (right, split + 1), (dependent, end)])
    return heads


@compiled
def _best_sum(first: Floats, second: Floats) -> float:
    """Return the largest `first[i] + second[i]`, without making an array of the sums. `second` may be longer."""
    best = -np.inf
    for index in range(len(first)):
        best = max(best, first[index] + second[index])
    return best


@compiled
def is_crossing(heads: Ints, dependent: int) -> bool:
    """Return whether a word's arc passes over a word that its head does not dominate. Unknown heads are -1."""
    head = heads[dependent - 1]
    if head <= 0:
        return False
    for word in range(min(head, dependent) + 1, max(head, dependent)):
        ancestor = word
        while ancestor > 0 and ancestor != head:
            ancestor = heads[ancestor - 1]
        if ancestor == 0:
            return True
    return False


@compiled
def crossing_arcs(heads: Ints) -> int:
    """Count the arcs that keep a tree from being projective."""
    count = 0
    for dependent in range(1, len(heads) + 1):
        if is_crossing(heads, dependent):
            count += 1
    return count
