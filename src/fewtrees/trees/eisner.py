"""Projective trees: Eisner's algorithm for the best one with a single root, and finding the arcs that cross."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewtrees.utils.arrays import Floats, Ints


class _Chart(NamedTuple):
    """The best scores of the spans whose heads stand at one side, as [width, word] tables for each sentence.

    A complete span is a head with its dependents on that side. It is listed under its head, and again under its far
    end, so that every search is a slice. An incomplete span is an arc with what lies under it, listed under its head.
    """

    complete: Floats
    by_end: Floats
    incomplete: Floats


def batch_eisner(scores: Floats, lengths: Ints) -> list[Ints]:
    """Return the heads of each sentence's best projective tree, under a batch of finite arc scores."""
    rightward, leftward = _fill_charts(scores[:, : lengths.max(), 1 : lengths.max() + 1])
    return [
        _best_tree(rightward[..., row], leftward[..., row], scores[row, :n, 0])
        for row, n in enumerate(lengths.tolist())
    ]


def _fill_charts(scores: Floats) -> tuple[Floats, Floats]:
    """Return the [3, width, word, B] charts of the rightward and leftward spans, from [B, N, N] arcs between words."""
    count, n, _ = scores.shape
    charts = np.zeros((2, 3, n, n, count))
    rightward, leftward = _Chart(*charts[0]), _Chart(*charts[1])
    for width in range(1, n):
        # The left and right ends of all spans of this width. A span's two parts grow and shrink in step.
        left, right = slice(n - width), slice(width, None)
        shrinking = slice(width - 1, None, -1)
        joined = (rightward.complete[:width, left] + leftward.complete[shrinking, right]).max(0)
        for chart, heads, ends, offset in ((rightward, left, right, -width), (leftward, right, left, width)):
            chart.incomplete[width, heads] = joined + scores.diagonal(offset, 1, 2).T
            best = (chart.incomplete[1 : width + 1, heads] + chart.by_end[shrinking, ends]).max(0)
            chart.complete[width, heads] = chart.by_end[width, ends] = best
    return charts[0], charts[1]


def _best_tree(rightward_tables: Floats, leftward_tables: Floats, root_scores: Floats) -> Ints:
    """Read one sentence's best tree from its charts.

    The few splits that it uses are found again, which is cheaper than keeping them all.
    """
    rightward, leftward = _Chart(*rightward_tables), _Chart(*leftward_tables)
    n = len(root_scores)
    root = int(np.argmax(leftward.by_end[:n, 0] + rightward.by_end[n - 1 :: -1, n - 1] + root_scores))
    heads = np.zeros(n, np.int64)
    spans = [(root, 0), (root, n - 1)]
    while spans:
        head, end = spans.pop()
        if head == end:
            continue
        chart, direction = (rightward, 1) if head < end else (leftward, -1)
        width = abs(end - head)
        length = 1 + int((chart.incomplete[1 : width + 1, head] + chart.by_end[width - 1 :: -1, end]).argmax())
        dependent = head + direction * length
        heads[dependent] = head + 1
        left, right = sorted((head, dependent))
        split = left + int((rightward.complete[:length, left] + leftward.complete[length - 1 :: -1, right]).argmax())
        spans += (left, split), (right, split + 1), (dependent, end)
    return heads


def is_crossing(heads: Sequence[int], dependent: int) -> bool:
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


def crossing_arcs(heads: Ints) -> int:
    """Count the arcs that keep a tree from being projective."""
    tree = heads.tolist()
    return sum(is_crossing(tree, dependent) for dependent in range(1, len(tree) + 1))
