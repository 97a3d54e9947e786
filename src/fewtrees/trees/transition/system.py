"""Arc-standard parsing, with SWAP (Nivre 2009): states, and what a classifier sees of them.

A state is a [rows, words + 1] table. Words count from 1, and 0 is "none". The root is never on the stack: the
one word that is left at the end depends on it, so every derivation gives a single-rooted tree.
"""

import numpy as np

from fewtrees.utils.arrays import Floats, Ints, compiled

MOVES = SHIFT, SWAP, LEFT_ARC, RIGHT_ARC = 0, 1, 2, 3

# The stack and the buffer keep their size in column 0, and their top at the far end. Labels and tags count from 1.
STACK, BUFFER, HEAD, LABEL, _TAG, _LEFTMOST, _NEXT_LEFT, _RIGHTMOST, _NEXT_RIGHT, _ROWS = range(10)

# A state's features: the words at 20 positions, the labels of the last 12 of them, and the tags of all 20.
POSITIONS, CHILDREN = 20, 12
FEATURE_COUNT = 2 * POSITIONS + CHILDREN
TOP, SECOND, NEXT = 0, 1, 4

# Finite, so that a parser that has strayed from the known heads still has a move.
_STRAYING = -1e4


@compiled
def start(words: int, width: int) -> Ints:
    """Return the state in which all of a sentence's words are in the buffer. The table has room for `width` words."""
    state = np.zeros((_ROWS, width + 1), np.int64)
    state[BUFFER, 0] = words
    state[BUFFER, 1 : words + 1] = np.arange(words, 0, -1)
    return state


@compiled
def peek(state: Ints, pile: int, depth: int) -> int:
    """Return the word at this depth of the STACK or the BUFFER, or 0 if there is none."""
    return int(state[pile, state[pile, 0] - depth]) if depth < state[pile, 0] else 0


@compiled
def is_final(state: Ints) -> bool:
    """Return whether the tree is finished: the buffer is empty, and only the root word is on the stack."""
    return bool(state[BUFFER, 0] == 0 and state[STACK, 0] == 1)


@compiled
def _pop(state: Ints, pile: int) -> int:
    state[pile, 0] -= 1
    return int(state[pile, state[pile, 0] + 1])


@compiled
def _push(state: Ints, pile: int, word: int) -> None:
    state[pile, 0] += 1
    state[pile, state[pile, 0]] = word


@compiled
def apply(state: Ints, move: int, value: int) -> None:
    """Make a move, in place. `value` is the label of a new arc, or the tag of a shifted word."""
    if move == SHIFT:
        _push(state, STACK, _pop(state, BUFFER))
        state[_TAG, peek(state, STACK, 0)] = value + 1
        return
    top, second = _pop(state, STACK), _pop(state, STACK)
    if move == SWAP:
        _push(state, BUFFER, second)
        _push(state, STACK, top)
        return
    if move == LEFT_ARC:
        head, dependent = top, second
        outermost, next_outermost = _LEFTMOST, _NEXT_LEFT
    else:
        head, dependent = second, top
        outermost, next_outermost = _RIGHTMOST, _NEXT_RIGHT
    _push(state, STACK, head)
    state[HEAD, dependent] = head
    state[LABEL, dependent] = value + 1
    state[next_outermost, head] = state[outermost, head]
    state[outermost, head] = dependent


@compiled
def describe(state: Ints, features: Ints) -> None:
    """Write what a classifier sees of a state into the [FEATURE_COUNT] array `features`.

    The 20 positions are the top four words of the stack and of the buffer, and for each of the stack's top two, its
    two outermost dependents on each side and its outermost grandchild on each side.
    """
    for depth in range(4):
        features[depth] = peek(state, STACK, depth)
        features[NEXT + depth] = peek(state, BUFFER, depth)
    for depth in range(2):
        word = features[depth]
        first = 8 + 6 * depth
        features[first : first + 4] = state[_LEFTMOST : _NEXT_RIGHT + 1, word]
        features[first + 4] = state[_LEFTMOST, state[_LEFTMOST, word]]
        features[first + 5] = state[_RIGHTMOST, state[_RIGHTMOST, word]]
    for child in range(CHILDREN):
        features[POSITIONS + child] = state[LABEL, features[POSITIONS - CHILDREN + child]]
    for position in range(POSITIONS):
        features[POSITIONS + CHILDREN + position] = state[_TAG, features[position]]


@compiled
def move_biases(state: Ints, may_swap: bool, given: Ints) -> Floats:
    """Return what to add to each move's score: 0, minus infinity if it is illegal, or a penalty.

    The penalty is for an arc that loses one of the `given` heads, which are -1 where unknown.
    """
    biases = np.full(len(MOVES), -np.inf)
    top, second = peek(state, STACK, 0), peek(state, STACK, 1)
    if state[BUFFER, 0]:
        biases[SHIFT] = 0
    if second:
        # Only words in their first order swap, so parsing ends.
        if may_swap and second < top:
            biases[SWAP] = 0
        for move, dependent, head in ((LEFT_ARC, second, top), (RIGHT_ARC, top, second)):
            strays = len(given) > 0 and given[dependent - 1] >= 0 and given[dependent - 1] != head
            for word in range(len(given)):
                strays |= given[word] == dependent and state[HEAD, word + 1] == 0
            biases[move] = _STRAYING if strays else 0.0
    return biases
