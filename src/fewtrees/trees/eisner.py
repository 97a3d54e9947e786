"""Eisner's algorithm: the best projective tree with a single root."""

import numpy as np

from fewtrees.trees.arrays import Floats, Ints, compiled


@compiled
def eisner(scores: Floats) -> Ints:
    """[n, n + 1] finite arc scores to [n] heads."""
    n = len(scores)
    # Spans are indexed [head, far end], over words alone; the root is attached last.
    complete = np.zeros((n, n))
    incomplete = np.zeros((n, n))
    complete_split = np.zeros((n, n), np.int64)
    incomplete_split = np.zeros((n, n), np.int64)
    for width in range(1, n):
        for left in range(n - width):
            right = left + width
            best, split = -np.inf, left
            for middle in range(left, right):
                score = complete[left, middle] + complete[right, middle + 1]
                if score > best:
                    best, split = score, middle
            for head, end, step in ((left, right, 1), (right, left, -1)):
                incomplete[head, end] = best + scores[end, head + 1]
                incomplete_split[head, end] = split
                complete[head, end] = -np.inf
                complete_split[head, end] = end
                for middle in range(head + step, end + step, step):
                    score = incomplete[head, middle] + complete[middle, end]
                    if score > complete[head, end]:
                        complete[head, end], complete_split[head, end] = score, middle

    heads = np.zeros(n, np.int64)
    root = int(np.argmax(complete[:, 0] + complete[:, n - 1] + scores[:, 0]))
    spans = [(root, 0), (root, n - 1)]
    while spans:
        head, end = spans.pop()
        if head != end:
            dependent = complete_split[head, end]
            heads[dependent] = head + 1
            split = incomplete_split[head, dependent]
            spans.append((min(head, dependent), split))
            spans.append((max(head, dependent), split + 1))
            spans.append((dependent, end))
    return heads


@compiled
def is_crossing(heads: Ints, dependent: int) -> bool:
    """Whether this word's arc passes over one that its head does not dominate. Unknown heads are -1."""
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
    count = 0
    for dependent in range(1, len(heads) + 1):
        count += is_crossing(heads, dependent)
    return count
