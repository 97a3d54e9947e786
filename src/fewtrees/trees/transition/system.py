"""Arc-standard parsing, with SWAP (Nivre 2009): states, and what a classifier sees of them.

Words count from 1, and 0 is "none". The root is never on the stack: the one word that is left at the end depends on it,
so every derivation gives a single-rooted tree.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from fewtrees.utils.arrays import Ints

MOVES = SHIFT, SWAP, LEFT_ARC, RIGHT_ARC = 0, 1, 2, 3

# A state's features: the words at 20 positions, the labels of the last 12 of them, and the tags of all 20.
POSITIONS, CHILDREN = 20, 12
FEATURE_COUNT = 2 * POSITIONS + CHILDREN
TOP, SECOND, NEXT = 0, 1, 4

# Finite, so that a parser that has strayed from the known heads still has a move.
_STRAYING = -1e4


class KnownArcs(NamedTuple):
    """The arcs that a derivation is to build: each word's head or -1, and its dependents. Place 0 is the root's."""

    heads: list[int]
    dependents: list[list[int]]

    @classmethod
    def of(cls, heads: Ints) -> "KnownArcs":
        known = cls([-1, *heads.tolist()], [[] for _ in range(len(heads) + 1)])
        for word, head in enumerate(known.heads):
            if head >= 0:
                known.dependents[head].append(word)
        return known


@dataclass(slots=True)
class State:
    """A parser's state. The stack and the buffer have their tops at the end, and the other lists a place for each word.

    Labels and tags count from 1. `left` and `right` hold a word's two outermost dependents, the outer one first.
    """

    stack: list[int]
    buffer: list[int]
    heads: list[int]
    labels: list[int]
    tags: list[int]
    left: list[tuple[int, int]]
    right: list[tuple[int, int]]

    @classmethod
    def start(cls, words: int) -> "State":
        """Return the state in which all of a sentence's words are in the buffer."""
        size = words + 1
        return cls([], list(range(words, 0, -1)), [0] * size, [0] * size, [0] * size, [(0, 0)] * size, [(0, 0)] * size)

    def copy(self) -> "State":
        lists = self.stack, self.buffer, self.heads, self.labels, self.tags
        stack, buffer, heads, labels, tags = map(list.copy, lists)
        return State(stack, buffer, heads, labels, tags, self.left.copy(), self.right.copy())

    @property
    def is_final(self) -> bool:
        """Whether the tree is finished: the buffer is empty, and only the root word is on the stack."""
        return not self.buffer and len(self.stack) == 1

    def apply(self, move: int, value: int) -> None:
        """Make a move, in place. `value` is the label of a new arc, or the tag of a shifted word."""
        if move == SHIFT:
            self.stack.append(self.buffer.pop())
            self.tags[self.stack[-1]] = value + 1
        elif move == SWAP:
            self.buffer.append(self.stack.pop(-2))
        else:
            dependent = self.stack.pop(-2 if move == LEFT_ARC else -1)
            head = self.stack[-1]
            self.heads[dependent] = head
            self.labels[dependent] = value + 1
            outermost = self.left if move == LEFT_ARC else self.right
            outermost[head] = dependent, outermost[head][0]

    def features(self) -> list[int]:
        """Return the `FEATURE_COUNT` numbers that a classifier sees of this state.

        The 20 positions are the top four words of the stack and of the buffer, and for each of the stack's top two, its
        two outermost dependents on each side and its outermost grandchild on each side.
        """
        words = _top_four(self.stack) + _top_four(self.buffer)
        for word in words[:2]:
            left, right = self.left[word], self.right[word]
            words += *left, *right, self.left[left[0]][0], self.right[right[0]][0]
        return words + [self.labels[child] for child in words[-CHILDREN:]] + [self.tags[word] for word in words]

    def move_biases(self, may_swap: bool, known: KnownArcs | None = None) -> list[float]:
        """Return what to add to each move's score: 0, minus infinity if it is illegal, or a penalty.

        The penalty is for an arc that loses one of the `known` ones.
        """
        biases = [-math.inf] * len(MOVES)
        if self.buffer:
            biases[SHIFT] = 0.0
        if len(self.stack) > 1:
            second, top = self.stack[-2:]
            # Only words in their first order swap, so parsing ends.
            if may_swap and second < top:
                biases[SWAP] = 0.0
            biases[LEFT_ARC] = _STRAYING if known and self.loses_an_arc(second, top, known) else 0.0
            biases[RIGHT_ARC] = _STRAYING if known and self.loses_an_arc(top, second, known) else 0.0
        return biases

    def loses_an_arc(self, dependent: int, head: int, known: KnownArcs) -> bool:
        """Return whether attaching this word would cost it its known head, or a known dependent that is still free."""
        has_other_head = known.heads[dependent] not in (-1, head)
        return has_other_head or not all(self.heads[word] for word in known.dependents[dependent])


def _top_four(pile: list[int]) -> list[int]:
    """Return the top four words of the stack or the buffer, the top first, with 0 where there is none."""
    return [*pile[:-5:-1], 0, 0, 0, 0][:4]
