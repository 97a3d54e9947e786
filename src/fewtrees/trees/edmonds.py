"""Chu-Liu-Edmonds: the best tree with a single root, crossing arcs allowed, in quadratic time."""

import numpy as np

from fewtrees.utils.arrays import Floats, Ints


def chu_liu_edmonds(scores: Floats) -> Ints:
    """Return the [n] heads of the best tree under [n, n + 1] finite arc scores. Its arcs may cross."""
    n = len(scores)
    # Nodes 1 to n are words; each contracted cycle becomes a new node.
    weights = np.full((2 * n + 1, n + 1), -np.inf)
    weights[1 : n + 1] = scores
    np.fill_diagonal(weights, -np.inf)
    # With this penalty a second root arc costs more than any rearrangement can gain.
    weights[1 : n + 1, 0] -= n * (scores.max() - scores.min()) + 1
    best_heads = weights[: n + 1].argmax(1).tolist()
    words_in = [[word] for word in range(n + 1)]
    outermost = list(range(n + 1))
    # The head that each node has chosen so far, and each cycle's members with what an arc into each would gain.
    chosen_head: dict[int, int] = {}
    cycles: dict[int, tuple[list[int], Floats]] = {}

    node = 1
    while node < len(words_in):
        chosen_head[node] = best_heads[node]
        members = [node]
        member = outermost[chosen_head[node]]
        while member != node and member in chosen_head:
            members.append(member)
            member = outermost[chosen_head[member]]
        if member == node:
            cycle = len(words_in)
            gains = weights[members]
            gains -= gains.max(1, keepdims=True)
            cycles[cycle] = members, gains
            words_in.append([word for member in members for word in words_in[member]])
            for word in words_in[cycle]:
                outermost[word] = cycle
            weights[cycle] = gains.max(0)
            weights[cycle, words_in[cycle]] = -np.inf
            best_heads.append(int(weights[cycle].argmax()))
        node += 1

    # From the outside in: the arc into a cycle overrides the choice of the member that it enters.
    for cycle, (members, gains) in reversed(cycles.items()):
        head = chosen_head[cycle]
        chosen_head[members[gains[:, head].argmax()]] = head
    return np.array([chosen_head[word] for word in range(1, n + 1)])
