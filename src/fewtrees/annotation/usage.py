"""How a treebank usually attaches and labels its words, by counting.

A parser that does not know a treebank's conventions disputes every arc that follows them. These counts know them.
Each estimate starts from a general context, such as a word's tag, and is refined by ever more particular ones.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.forms import fold
from fewtrees.utils.arrays import Floats

# The estimate from the more general context counts as this many observations in the next.
_SMOOTHING = 2
# Words further apart than this count as equally far.
_FAR = 3
# Before anything is counted: the chance that a word depends on a given other, and that an arc crosses another.
_FIRST_GUESS = 0.1


class Pair(NamedTuple):
    """What is counted of a word and a possible head. `distance` is negative to the left, and 0 for the root."""

    form: str
    tag: str | None
    head_tag: str | None
    distance: int

    @classmethod
    def of(cls, words: Sequence[Word], word: Word, head: int) -> "Pair":
        if head == 0:
            return cls(fold(word.form), word.upos, None, 0)
        return cls(fold(word.form), word.upos, words[head - 1].upos, max(-_FAR, min(head - word.id, _FAR)))

    def head_contexts(self) -> list[Hashable]:
        """Return the contexts in which arcs are counted, the most general first."""
        form, tag, head_tag, distance = self
        side = _side(distance)
        return [
            distance,
            (tag, distance),
            (tag, head_tag, side),
            (tag, head_tag, distance),
            (form, tag, head_tag, side),
        ]

    def relation_contexts(self) -> list[Hashable]:
        """Return the contexts in which relations are counted, the most general first."""
        form, tag, head_tag, distance = self
        is_root = distance == 0
        side = _side(distance)
        return [is_root, (tag, is_root), (tag, head_tag, side), (form, tag, head_tag, side)]


@dataclass
class Counts:
    """By context: how many pairs of words there are, how many of those are arcs, and the arcs' relations."""

    pairs: Counter[Hashable] = field(default_factory=Counter)
    arcs: Counter[Hashable] = field(default_factory=Counter)
    relations: dict[Hashable, Counter[str]] = field(default_factory=dict)
    all_arcs: int = 0
    crossing_arcs: int = 0

    @classmethod
    def of(cls, trees: Iterable[Sentence]) -> "Counts":
        counts = cls()
        pairs: Counter[Pair] = Counter()
        for tree in trees:
            words = tree.words
            for word in words:
                if word.head is not None:
                    pairs.update(Pair.of(words, word, head) for head in range(len(words) + 1) if head != word.id)
                    counts._add_arc(Pair.of(words, word, word.head), word.deprel, crosses(words, word, word.head))
        for pair, count in pairs.items():
            for context in pair.head_contexts():
                counts.pairs[context] += count
        return counts

    def _add_arc(self, pair: Pair, relation: str | None, is_crossing: bool) -> None:
        self.all_arcs += 1
        self.crossing_arcs += is_crossing
        self.arcs.update(pair.head_contexts())
        if relation:
            for context in pair.relation_contexts():
                self.relations.setdefault(context, Counter())[relation] += 1


@dataclass(frozen=True)
class Usage:
    """Estimates from a treebank's counts, less those of the trees being judged, so that no slip vouches for itself."""

    treebank: Counts
    left_out: Counts

    def crossing_rate(self) -> float:
        """Return the share of arcs that cross another."""
        crossing = self.treebank.crossing_arcs - self.left_out.crossing_arcs
        return _refined(_FIRST_GUESS, crossing, self.treebank.all_arcs - self.left_out.all_arcs)

    def arc_rate(self, pair: Pair) -> float:
        """Return how often such a word depends on such a head, where a sentence has both."""
        rate = _FIRST_GUESS
        for context in pair.head_contexts():
            arcs = self.treebank.arcs[context] - self.left_out.arcs[context]
            rate = _refined(rate, arcs, self.treebank.pairs[context] - self.left_out.pairs[context])
        return rate

    def relation_shares(self, pair: Pair, numbers: dict[str, int]) -> Floats:
        """Return the share of each relation among such arcs. `numbers` gives each relation's place in the result."""
        shares = np.full(len(numbers), 1 / len(numbers))
        for context in pair.relation_contexts():
            counts = np.zeros(len(numbers))
            for relation, count in self.treebank.relations.get(context, {}).items():
                counts[numbers[relation]] += count
            for relation, count in self.left_out.relations.get(context, {}).items():
                counts[numbers[relation]] -= count
            shares = (counts + _SMOOTHING * shares) / (counts.sum() + _SMOOTHING)
        return shares


def crosses(words: Sequence[Word], word: Word, head: int) -> bool:
    """Tell whether an arc from the word to this head would cross a known arc of another word."""
    left, right = sorted((word.id, head))
    for other in words:
        if other.head is not None and other is not word:
            start, end = sorted((other.id, other.head))
            if left < start < right < end or start < left < end < right:
                return True
    return False


def _refined(rate: float, hits: int, chances: int) -> float:
    return (hits + _SMOOTHING * rate) / (chances + _SMOOTHING)


def _side(distance: int) -> str:
    if distance == 0:
        return "root"
    return "left" if distance < 0 else "right"
