"""How often an adviser is right. That starts from what is usual, and is learned from confirmed trees with advice.

Until there are such trees, the only evidence is how far the advice agrees with the model.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from fewtrees.corpus.advice import advice_of, adviser_of, examples_shown, has_advice, saw_tree
from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.sentence import Sentence
from fewtrees.model.seen import checksum
from fewtrees.ud.inventory import universal

# What is asked of an advised arc: whether its head is right, and then whether its relation is.
Part = Literal["head", "relation"]
PARTS: tuple[Part, ...] = ("head", "relation")

# A large language model's accuracy in either part, without examples in its request and with this many.
_USUAL_ACCURACY = (0.88, 0.93)
_MANY_EXAMPLES = 20
_MANY_ARCS = 150
# An adviser's usual accuracy weighs as much as this many confirmed arcs, and its accuracy over all relations weighs as
# much as this many arcs of one relation.
_ADVISER_PRIOR = 60
_RELATION_PRIOR = 8
# Advice is of no use below the first of these accuracies, and is weighed in full above the second.
_USEFUL_ACCURACY = (0.25, 0.7)
# Advice is senseless when its backing falls this far below what good advice gets.
_BACKING_RANGE = 0.5
# Advice only echoes the model if it departs from it less than the first of these shares of its expected errors.
_ECHO = (0.2, 0.5)
# These keep a short sentence from condemning its adviser by chance.
_BACKING_PRIOR = 1.0
_DEPARTURES_PRIOR = 5.0


class Adviser(NamedTuple):
    """Whom trust is given to. A language model that is shown examples is another adviser than one that is not."""

    name: str | None
    had_examples: bool

    @classmethod
    def of(cls, sentence: Sentence) -> "Adviser":
        return cls(adviser_of(sentence), examples_shown(sentence) > 0)


class Agreement(NamedTuple):
    """How some advice compares with a model's votes, in sums over the advised words.

    `backing` is the model's probability for what was advised, and `expected_backing` is what the truth would get if
    the model were calibrated. Both are counted from chance, so their ratio is near 1 for good advice, and near 0 for
    random advice. `departures` counts the advice that is not the model's first choice.
    """

    backing: float = 0.0
    expected_backing: float = 0.0
    departures: float = 0.0
    expected_errors: float = 0.0

    def plus(self, other: "Agreement") -> "Agreement":
        return Agreement(*(first + second for first, second in zip(self, other, strict=True)))

    def sense(self, familiarity: float) -> float:
        """Return 1 for advice with the backing that good advice gets, falling to 0 for senseless advice."""
        # A model that hardly knows the language often fails to back the truth.
        usual = float(np.interp(familiarity, (0, 2), (0.72, 0.92)))
        ratio = (self.backing + _BACKING_PRIOR) / (self.expected_backing + _BACKING_PRIOR)
        return float(np.interp(ratio, (usual - _BACKING_RANGE, usual), (0, 1)))

    def independence(self) -> float:
        """Return 1 for a second opinion, falling to 0 for advice that repeats the model's own and so adds nothing."""
        ratio = (self.departures + _DEPARTURES_PRIOR) / (self.expected_errors + _DEPARTURES_PRIOR)
        return float(np.interp(ratio, _ECHO, (0, 1)))


@dataclass(frozen=True)
class Trust:
    """What is known of each adviser, for one model.

    `judged` and `right` count confirmed arcs by their advised relation, and under None for all relations together.
    `known_arcs` is the number of the language's arcs that the model has learned or read, and `learned` has the
    checksums of the sentences whose advice it was trained on.
    """

    judged: Counter[tuple[Adviser, Part, str | None]] = field(default_factory=Counter)
    right: Counter[tuple[Adviser, Part, str | None]] = field(default_factory=Counter)
    agreements: dict[tuple[Adviser, Part], Agreement] = field(default_factory=dict)
    known_arcs: int = 0
    learned: frozenset[int] = frozenset()

    @property
    def familiarity(self) -> float:
        """How well the model knows the language: 0 with no trees, about 1 with 20, and at most 4."""
        return min(math.log1p(self.known_arcs / 100), 4.0)

    def taught_by(self, confirmed: Iterable[Sentence]) -> "Trust":
        """Return the trust after the confirmed arcs of these sentences too.

        They count only for advisers that have not been judged yet, since the same trees may come by two ways.
        """
        judged = self.judged.copy()
        right = self.right.copy()
        for sentence in filter(has_advice, confirmed):
            adviser = Adviser.of(sentence)
            if self.judged[adviser, "head", None]:
                continue
            for part, relation, is_right in _verdicts(sentence):
                for key in {(adviser, part, None), (adviser, part, relation)}:
                    judged[key] += 1
                    right[key] += is_right
        return replace(self, judged=judged, right=right)

    def accuracy(self, sentence: Sentence, part: Part, relation: str | None = None) -> float:
        """Return how often this sentence's adviser is right in this part: on the whole, or when it names a relation."""
        adviser = Adviser.of(sentence)
        usual = float(np.interp(examples_shown(sentence), (0, _MANY_EXAMPLES), _USUAL_ACCURACY))
        sense = self.agreements.get((adviser, part), Agreement()).sense(self.familiarity)
        overall = self._smoothed((adviser, part, None), usual * sense, _ADVISER_PRIOR)
        return self._smoothed((adviser, part, relation), overall, _RELATION_PRIOR) if relation else overall

    def weight(self, sentence: Sentence, part: Part) -> float:
        """Return how much this part of the sentence's advice counts at all, from 0 to 1."""
        usefulness = float(np.interp(self.accuracy(sentence, part), _USEFUL_ACCURACY, (0, 1)))
        return usefulness * self.agreements.get((Adviser.of(sentence), part), Agreement()).independence()

    def has_learned(self, sentence: Sentence) -> bool:
        """Tell whether the model was trained on advice about this sentence."""
        return bool(self.learned) and checksum(sentence) in self.learned

    def acquaintance(self, sentence: Sentence) -> float:
        """Return how far the treebank's conventions bear on this sentence's draft, from 0 to 1."""
        judged = self.judged[Adviser.of(sentence), "head", None]
        # A model that was trained on advice may know only the adviser's conventions.
        known = 0 if self.learned else self.known_arcs
        return min(max(examples_shown(sentence) / _MANY_EXAMPLES, max(judged, known) / _MANY_ARCS), 1.0)

    def _smoothed(self, key: tuple[Adviser, Part, str | None], prior: float, weight: float) -> float:
        return (self.right[key] + weight * prior) / (self.judged[key] + weight)


def _verdicts(sentence: Sentence) -> Iterable[tuple[Part, str | None, bool]]:
    """Yield each part of an advised arc that a confirmed arc can judge, its relation, and whether it is right."""
    if saw_tree(sentence) or len(sentence.words) == 1:
        return
    for word, advice, confirmed in zip(sentence.words, advice_of(sentence), confirmed_by_word(sentence), strict=True):
        if advice and "head" in confirmed:
            yield "head", advice.relation, advice.head == word.head
            if advice.head == word.head != 0 and advice.relation and word.deprel and "deprel" in confirmed:
                # An adviser that saw no examples cannot know the subtypes, which are then left to the model.
                expected = word.deprel if examples_shown(sentence) or ":" in advice.relation else universal(word.deprel)
                yield "relation", advice.relation, advice.relation == expected
