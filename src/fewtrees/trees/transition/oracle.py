"""Gold derivations: the moves that build a given tree."""

import numpy as np

from fewtrees.trees.eisner import is_crossing
from fewtrees.trees.transition.system import LEFT_ARC, NEXT, RIGHT_ARC, SECOND, SHIFT, SWAP, TOP, KnownArcs, State
from fewtrees.utils.arrays import Floats, Ints


def projectivised(heads: Ints) -> Ints:
    """Return a projective tree, by lifting the shortest crossing arc until none is left (Nivre and Nilsson 2005)."""
    tree: list[int] = heads.tolist()
    while crossing := [word for word in range(1, len(tree) + 1) if is_crossing(tree, word)]:
        shortest = min(crossing, key=lambda word: abs(tree[word - 1] - word))
        tree[shortest - 1] = tree[tree[shortest - 1] - 1]
    return np.array(tree)


def oracle(heads: Ints) -> Ints:
    """Return the moves that build a tree. They swap only where arcs cross, and lazily (Nivre et al. 2009)."""
    tree = KnownArcs.of(heads)
    # A first pass without SWAP finds the largest projective pieces.
    state = State.start(len(heads))
    moves = []
    while state.buffer or _next_move(state, tree) != SHIFT:
        moves.append(_next_move(state, tree))
        state.apply(moves[-1], 0)
    if state.is_final:
        return np.array(moves)
    pieces = list(range(len(heads) + 1))
    for word in range(1, len(pieces)):
        while state.heads[pieces[word]]:
            pieces[word] = state.heads[pieces[word]]

    order = _projective_order(tree)
    state = State.start(len(heads))
    moves = []
    while not state.is_final:
        move = _next_move(state, tree)
        if move == SHIFT and len(state.stack) > 1:
            second, top = state.stack[-2:]
            following = state.buffer[-1] if state.buffer else 0
            if order[second] > order[top] and pieces[top] != pieces[following]:
                move = SWAP
        state.apply(move, 0)
        moves.append(move)
    return np.array(moves)


def replay(moves: Ints, labels: Ints, tags: Ints, may_swap: bool) -> tuple[Ints, Floats, Ints]:
    """Make a gold derivation's T moves, and return what a classifier learns from at each.

    That is the [T, FEATURE_COUNT] features, the [T, moves] biases, and the [T] labels or tags that the moves give.
    """
    state = State.start(len(labels))
    features, biases, values = [], [], []
    for move in moves.tolist():
        seen = state.features()
        value = 0
        if move == SHIFT:
            value = int(tags[seen[NEXT] - 1])
        elif move != SWAP:
            value = int(labels[seen[SECOND if move == LEFT_ARC else TOP] - 1])
        features.append(seen)
        biases.append(state.move_biases(may_swap))
        values.append(value)
        state.apply(move, value)
    return np.array(features), np.array(biases), np.array(values)


def _next_move(state: State, tree: KnownArcs) -> int:
    """Return an arc if one of the top two words depends on the other and has all its dependents, and else SHIFT."""
    if len(state.stack) > 1:
        second, top = state.stack[-2:]
        if not state.loses_an_arc(second, top, tree):
            return LEFT_ARC
        if not state.loses_an_arc(top, second, tree):
            return RIGHT_ARC
    return SHIFT


def _projective_order(tree: KnownArcs) -> dict[int, int]:
    """Return each word's place in an in-order walk of the tree."""
    order: dict[int, int] = {}
    # A negative number is a word whose dependents are already laid out around it.
    waiting = tree.dependents[0].copy()
    while waiting:
        word = waiting.pop()
        if word < 0:
            order[-word] = len(order)
        else:
            waiting += sorted([-word, *tree.dependents[word]], key=abs, reverse=True)
    return order
