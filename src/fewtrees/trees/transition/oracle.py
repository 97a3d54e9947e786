"""Gold derivations: the moves that build a given tree."""

import numpy as np

from fewtrees.trees.eisner import is_crossing
from fewtrees.trees.transition.system import (
    BUFFER,
    FEATURE_COUNT,
    HEAD,
    LEFT_ARC,
    MOVES,
    NEXT,
    RIGHT_ARC,
    SECOND,
    SHIFT,
    STACK,
    SWAP,
    TOP,
    apply,
    describe,
    is_final,
    move_biases,
    peek,
    start,
)
from fewtrees.utils.arrays import Floats, Ints, compiled


@compiled
def projectivised(heads: Ints) -> Ints:
    """Return a projective tree, by lifting the shortest crossing arc until none is left (Nivre and Nilsson 2005)."""
    heads = heads.copy()
    while True:
        shortest, length = 0, len(heads)
        for word in range(1, len(heads) + 1):
            if abs(heads[word - 1] - word) < length and is_crossing(heads, word):
                shortest, length = word, abs(heads[word - 1] - word)
        if not shortest:
            return heads
        heads[shortest - 1] = heads[heads[shortest - 1] - 1]


@compiled
def oracle(heads: Ints) -> Ints:
    """Return the moves that build a tree. They swap only where arcs cross, and lazily (Nivre et al. 2009)."""
    n = len(heads)
    # A first pass without SWAP finds the largest projective pieces.
    state = start(n, n)
    while state[BUFFER, 0] or _next_move(state, heads) != SHIFT:
        apply(state, _next_move(state, heads), 0)
    pieces = np.arange(n + 1)
    for word in range(1, n + 1):
        while state[HEAD, pieces[word]]:
            pieces[word] = state[HEAD, pieces[word]]

    order = _projective_order(heads)
    state = start(n, n)
    moves = []
    while not is_final(state):
        move = _next_move(state, heads)
        top, second = peek(state, STACK, 0), peek(state, STACK, 1)
        if move == SHIFT and order[second] > order[top] and pieces[top] != pieces[peek(state, BUFFER, 0)]:
            move = SWAP
        apply(state, move, 0)
        moves.append(move)
    return np.array(moves)


@compiled
def replay(moves: Ints, labels: Ints, tags: Ints, may_swap: bool) -> tuple[Ints, Floats, Ints]:
    """Make a gold derivation's T moves, and return what a classifier learns from at each.

    That is the [T, FEATURE_COUNT] features, the [T, moves] biases, and the [T] labels or tags that the moves give.
    """
    state = start(len(labels), len(labels))
    no_given_heads = np.zeros(0, np.int64)
    features = np.zeros((len(moves), FEATURE_COUNT), np.int64)
    biases = np.zeros((len(moves), len(MOVES)))
    values = np.zeros(len(moves), np.int64)
    for step, move in enumerate(moves):
        describe(state, features[step])
        biases[step] = move_biases(state, may_swap, no_given_heads)
        if move == SHIFT:
            values[step] = tags[features[step, NEXT] - 1]
        elif move != SWAP:
            values[step] = labels[features[step, SECOND if move == LEFT_ARC else TOP] - 1]
        apply(state, move, values[step])
    return features, biases, values


@compiled
def _next_move(state: Ints, heads: Ints) -> int:
    """Return an arc if one of the top two words depends on the other and has all its dependents, and else SHIFT."""
    top, second = peek(state, STACK, 0), peek(state, STACK, 1)
    for move, dependent, head in ((LEFT_ARC, second, top), (RIGHT_ARC, top, second)):
        if second and heads[dependent - 1] == head and not ((heads == dependent) & (state[HEAD, 1:] == 0)).any():
            return move
    return SHIFT


@compiled
def _projective_order(heads: Ints) -> Ints:
    """Return each word's place in an in-order walk of the tree, counted from 1."""
    order = np.zeros(len(heads) + 1, np.int64)
    place = 0
    # A negative number is a word whose dependents are already laid out around it.
    waiting = [int(np.argmin(heads)) + 1]
    while waiting:
        word = waiting.pop()
        if word < 0:
            place += 1
            order[-word] = place
            continue
        for other in range(len(heads), 0, -1):
            if other == word or heads[other - 1] == word:
                waiting.append(-word if other == word else other)
    return order
