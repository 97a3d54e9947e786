"""Chu-Liu-Edmonds: the best tree with a single root, crossing arcs allowed, in quadratic time."""

import numpy as np

from fewtrees.utils.arrays import Floats, Ints, compiled


@compiled
def chu_liu_edmonds(scores: Floats) -> Ints:
    """Return the [n] heads of the best tree under [n, n + 1] finite arc scores. Its arcs may cross."""
    n = len(scores)
    # Nodes 1 to n are words; each contracted cycle becomes a new node.
    nodes = 2 * n + 1
    weights = np.full((nodes, n + 1), -np.inf)
    weights[1 : n + 1] = scores
    # With this penalty a second root arc costs more than any rearrangement can gain.
    weights[1 : n + 1, 0] -= n * (scores.max() - scores.min()) + 1
    entered_word = np.empty((nodes, n + 1), np.int64)
    for word in range(n + 1):
        entered_word[word] = word
    outermost = np.arange(n + 1)
    contracted_into = np.full(nodes, -1)
    chosen_head = np.full(nodes, -1)

    node = 1
    node_count = n + 1
    while node < node_count:
        for head in range(n + 1):
            if outermost[head] == node:
                weights[node, head] = -np.inf
        chosen_head[node] = np.argmax(weights[node])
        member = outermost[chosen_head[node]]
        while member != node and chosen_head[member] >= 0:
            member = outermost[chosen_head[member]]
        if member == node:
            cycle = node_count
            node_count += 1
            while contracted_into[member] < 0:
                contracted_into[member] = cycle
                for head in range(n + 1):
                    gain = weights[member, head] - weights[member, chosen_head[member]]
                    if gain > weights[cycle, head]:
                        weights[cycle, head] = gain
                        entered_word[cycle, head] = entered_word[member, head]
                member = outermost[chosen_head[member]]
            for word in range(n + 1):
                if contracted_into[outermost[word]] == cycle:
                    outermost[word] = cycle
        node += 1

    # From the outside in: an arc into a cycle overrides the choice of every node that it enters.
    heads = np.zeros(n, np.int64)
    overridden = np.zeros(nodes, np.bool_)
    for node in range(node_count - 1, 0, -1):
        if not overridden[node]:
            member = entered_word[node, chosen_head[node]]
            heads[member - 1] = chosen_head[node]
            while member != node:
                overridden[member] = True
                member = contracted_into[member]
    return heads
