"""The partition function and arc marginals over all single-rooted trees (the matrix-tree theorem).

The Laplacian's determinant is found by eliminating one word at a time, with each pivot summed from
its row (Grassmann, Taksar and Heyman 1985). That never subtracts, so it stays exact when a confident
network prefers a cycle, where a general matrix inverse loses every digit.
"""

import numpy as np

from fewtrees.utils.arrays import Floats, Ints, compiled

# An arc this far below its word's best one counts as that far and no further, so no pivot is zero.
_LOG_FLOOR = -200.0


@compiled
def tree_marginals(scores: Floats) -> tuple[float, Floats]:
    """Return log Z and the [n, n + 1] arc probabilities of the distribution that these arc scores define."""
    n = len(scores)
    log_partition = 0.0
    weights = np.zeros((n, n + 1))
    for word in range(n):
        best = -np.inf
        for head in range(n + 1):
            if head != word + 1:
                best = max(best, scores[word, head])
        for head in range(n + 1):
            if head != word + 1:
                weights[word, head] = np.exp(max(scores[word, head] - best, _LOG_FLOOR))
        log_partition += best

    # Root arcs are left out of the pivots, which keeps only the trees that have one of them.
    reduced = weights.copy()
    pivots = np.empty(n)
    for last in range(n - 1, 0, -1):
        pivots[last] = reduced[last, 1 : last + 1].sum()
        log_partition += np.log(pivots[last])
        for word in range(last):
            share = reduced[word, last + 1] / pivots[last]
            for head in range(last + 1):
                reduced[word, head] += share * reduced[last, head]
    log_partition += np.log(reduced[0, 0])

    # The marginals are the gradient of log Z, so run the elimination backwards.
    gradient = np.zeros((n, n + 1))
    gradient[0, 0] = 1 / reduced[0, 0]
    for last in range(1, n):
        pivot_gradient = 1 / pivots[last]
        for word in range(last):
            share = reduced[word, last + 1] / pivots[last]
            share_gradient = 0.0
            for head in range(last + 1):
                share_gradient += gradient[word, head] * reduced[last, head]
                gradient[last, head] += gradient[word, head] * share
            gradient[word, last + 1] = share_gradient / pivots[last]
            pivot_gradient -= share_gradient * share / pivots[last]
        gradient[last, 1 : last + 1] += pivot_gradient
    return log_partition, np.minimum(np.maximum(weights * gradient, 0.0), 1.0)


@compiled
def constrain(scores: Floats, heads: Ints) -> Floats:
    """Return a copy of the arc scores that rules out every arc that contradicts a known head. Unknown heads are -1."""
    allowed = scores.copy()
    for word, head in enumerate(heads):
        if head >= 0:
            allowed[word] = -np.inf
            allowed[word, head] = scores[word, head]
    return allowed
