"""The best tree under arc scores, around any given heads. A decoder runs only where the best heads form no tree."""

from typing import Literal

import numpy as np

from fewtrees.trees.edmonds import chu_liu_edmonds
from fewtrees.trees.eisner import batch_eisner
from fewtrees.trees.tables import arc_mask, word_mask
from fewtrees.utils.arrays import Flags, Floats, Ints

Decoder = Literal["eisner", "chu-liu-edmonds"]


def best_tree(scores: Floats, decoder: Decoder, given: Ints) -> Ints:
    """Return one sentence's best tree that keeps the given heads, which are -1 where a word is free."""
    heads: Ints = best_trees(scores[None], np.array([len(scores)]), decoder, given[None])[0]
    return heads


def best_trees(scores: Floats, lengths: Ints, decoder: Decoder, given: Ints) -> Ints:
    """Return the [B, N] heads of a batch's best trees that keep the [B, N] given heads. The padding gets 0.

    A given head is -1 where a word is free. Given arcs may cross even if the decoder is Eisner's.
    """
    is_word = word_mask(lengths, scores.shape[1])
    is_given = is_word & (given >= 0)
    if is_given.any():
        scores = _favouring(scores, lengths, np.where(is_given, given, -1))
    arcs = np.where(arc_mask(lengths, scores.shape[1]), scores, -np.inf)
    heads: Ints = arcs.argmax(2)
    # A tie is left to the decoder, so that skipping it never changes a tree.
    is_tied = is_word & (arcs[:, :, ::-1].argmax(2) != scores.shape[1] - heads)
    is_done = _are_trees(heads, is_word) & ~is_tied.any(1)
    if decoder == "eisner":
        rows = np.flatnonzero(~is_done | _have_crossings(heads, is_word))
        if len(rows):
            for row, tree in zip(rows, batch_eisner(scores[rows], lengths[rows]), strict=True):
                heads[row, : len(tree)] = tree
            is_done[rows] = ~(is_given & (heads != given))[rows].any(1)
    for row in np.flatnonzero(~is_done):
        n = lengths[row]
        heads[row, :n] = chu_liu_edmonds(scores[row, :n, : n + 1])
    return heads


def _favouring(scores: Floats, lengths: Ints, given: Ints) -> Floats:
    """Return the scores with a bonus that makes each given arc worth more than any rearrangement can gain."""
    ranges = np.array([np.ptp(table[:n, : n + 1]) for table, n in zip(scores, lengths.tolist(), strict=True)])
    rows, words = np.nonzero(given >= 0)
    favoured = scores.copy()
    favoured[rows, words, given[rows, words]] += (ranges * lengths + 1)[rows]
    return favoured


def _are_trees(heads: Ints, is_word: Flags) -> Flags:
    """Return for each row of [B, N] heads whether it has one root, which every word reaches."""
    count, width = heads.shape
    rows = np.arange(count)[:, None]
    ancestors = np.hstack([np.zeros((count, 1), np.int64), heads])
    # Each round doubles the steps that have been taken upward.
    for _ in range(width.bit_length()):
        ancestors = ancestors[rows, ancestors]
    are_trees: Flags = ~ancestors.any(1) & ((is_word & (heads == 0)).sum(1) == 1)
    return are_trees


def _have_crossings(heads: Ints, is_word: Flags) -> Flags:
    """Return for each row of [B, N] heads whether two of its arcs cross, counting the arc from the root."""
    words = np.arange(1, heads.shape[1] + 1) * is_word
    left, right = np.minimum(words, heads)[:, :, None], np.maximum(words, heads)[:, :, None]
    other_left, other_right = left.swapaxes(1, 2), right.swapaxes(1, 2)
    have_crossings: Flags = ((left < other_left) & (other_left < right) & (right < other_right)).any((1, 2))
    return have_crossings
