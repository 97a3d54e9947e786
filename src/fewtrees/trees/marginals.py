"""The distribution over all single-rooted trees that arc scores define: its arc marginals, and draws from it.

By the matrix-tree theorem, the partition function is the Laplacian's determinant. That is found by eliminating one word
at a time, with each pivot summed from its row (Grassmann, Taksar and Heyman 1985). This never subtracts, so it stays
exact when a confident network prefers a cycle, where a general matrix inverse loses every digit.
"""

import numpy as np

from fewtrees.trees.tables import arc_mask, word_mask
from fewtrees.utils.arrays import Floats, Ints

# An arc this far below its word's best one counts as that far and no further, so no pivot is zero.
_LOG_FLOOR = -200.0


def batch_marginals(scores: Floats, lengths: Ints) -> tuple[Floats, Floats]:
    """Return each sentence's log Z, and the batch's [B, N, N + 1] arc probabilities, which are 0 in the padding."""
    weights, log_scales = _arc_weights(scores, lengths)
    # Padding hangs from the first word with a weight of 1, which changes no tree's weight.
    is_padding = ~word_mask(lengths, scores.shape[1])
    weights[is_padding, 1:2] = 1
    rows, shares, pivots = _eliminate(weights)
    marginals = weights * _gradient(rows, shares, pivots)
    marginals[is_padding] = 0
    return log_scales + np.log(pivots).sum(1), marginals.clip(0, 1, out=marginals)


def constrain(scores: Floats, heads: Ints) -> Floats:
    """Return a copy of the arc scores that rules out every arc that contradicts a known head. Unknown heads are -1.

    The scores may be one sentence's or a batch's.
    """
    known = heads[..., None]
    return np.where((known < 0) | (known == np.arange(scores.shape[-1])), scores, -np.inf)


def draw_tree(scores: Floats, root_shares: Floats, random: "np.random.Generator") -> Ints:
    """Draw the [n] heads of a tree. `root_shares` has each word's marginal probability of being the root.

    The root is drawn first. Each other word then draws its head, given those before it, in proportion to the arc's
    weight times the chance that a walk along the arcs from that head meets the root before the word itself. That is
    exact however much a cycle pulls. The walks are shared by halving the words, so it takes cubic time.
    """
    n = len(scores)
    steps = _arc_weights(scores[None], np.array([n]))[0][0, :, 1:]
    heads = np.zeros(n, np.int64)

    def draw_heads(words: list[int], ends: Floats) -> None:
        # `ends` is [n, 1 + words]: from each word, the chance that a walk first meets the root, or each of `words`.
        if len(words) == 1:
            head = draw_rows(steps[words] * ends[:, 0], random)[0]
            heads[words] = head + 1
            steps[words] = np.arange(n) == head
            return
        half = len(words) // 2
        first, second = words[:half], words[half:]
        draw_heads(first, _walked_through(ends, steps[second]))
        swapped = np.hstack([ends[:, :1], ends[:, half + 1 :], ends[:, 1 : half + 1]])
        draw_heads(second, _walked_through(swapped, steps[first]))

    root = int(draw_rows(root_shares[None], random)[0])
    if others := [word for word in range(n) if word != root]:
        draw_heads(others, np.eye(n)[:, [root, *others]])
    return heads


def draw_rows(weights: Floats, random: "np.random.Generator") -> Ints:
    """Draw one column for each row, in proportion to the row's weights."""
    totals = weights.cumsum(1)
    columns: Ints = (totals > totals[:, -1:] * random.random((len(weights), 1))).argmax(1)
    return columns


def _arc_weights(scores: Floats, lengths: Ints) -> tuple[Floats, Floats]:
    """Return a batch's arc weights, with 1 for each word's best, and the log of what that takes from each tree."""
    is_arc = arc_mask(lengths, scores.shape[1])
    weights = np.where(is_arc, scores, -np.inf)
    best = np.where(word_mask(lengths, scores.shape[1]), weights.max(2), 0)
    weights -= best[:, :, None]
    np.exp(weights.clip(min=_LOG_FLOOR, out=weights), out=weights)
    weights *= is_arc
    return weights, best.sum(1)


def _eliminate(weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Eliminate the words from the last to the first, and return the factors of the Laplacian.

    `rows[:, k]` has word k's weights to the root and to the words before it, once the later words are gone.
    `pivots[:, k]` is the sum of those to words. Leaving the root out of it keeps only the trees with one root arc.
    `shares[:, k]` has the weight of each earlier word's arc to k at that point, over the pivot.
    """
    count, n, _ = weights.shape
    rows = np.zeros((count, n, n + 1))
    shares = np.zeros((count, n, n))
    pivots = np.empty((count, n))
    for word in range(n - 1, -1, -1):
        later = slice(word + 1, None)
        row = weights[:, word, : word + 1] + _times(shares[:, later, word], rows[:, later, : word + 1])
        column = weights[:, :word, word + 1] + _times(rows[:, later, word + 1], shares[:, later, :word])
        # The word that is left at the end has only its arc from the root.
        pivots[:, word] = row[:, 1:].sum(1) if word else row[:, 0]
        rows[:, word, : word + 1] = row
        shares[:, word, :word] = column / pivots[:, word, None]
    return rows, shares, pivots


def _gradient(rows: Floats, shares: Floats, pivots: Floats) -> Floats:
    """Return the gradient of log Z with respect to the arc weights, by running the elimination backwards."""
    gradient = np.zeros_like(rows)
    gradient[:, 0, 0] = 1 / pivots[:, 0]
    for word in range(1, rows.shape[1]):
        earlier = gradient[:, :word, : word + 1]
        share, pivot = shares[:, word, :word], pivots[:, word, None]
        share_gradient = (earlier @ rows[:, word, : word + 1, None])[:, :, 0]
        gradient[:, word, : word + 1] = _times(share, earlier)
        gradient[:, word, 1 : word + 1] += (1 - (share_gradient * share).sum(1, keepdims=True)) / pivot
        gradient[:, :word, word + 1] = share_gradient / pivot
    return gradient


def _times(vectors: Floats, matrices: Floats) -> Floats:
    """Multiply each of [B, I] vectors by its matrix in [B, I, J]."""
    return (vectors[:, None] @ matrices)[:, 0]


def _walked_through(ends: Floats, steps: Floats) -> Floats:
    """Let walks go on from the words of the last columns of `ends`, and return where they end among the others.

    `steps` has the weights of those words' arcs, a row for each.
    """
    for step in steps[::-1]:
        onward = step @ ends[:, :-1]
        ends = ends[:, :-1] + ends[:, -1:] * (onward / onward.sum())
    return ends
