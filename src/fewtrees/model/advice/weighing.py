"""Joining a sentence's advice to a model's votes, as one more vote.

An advised head's new share is the chance that it is right, given the model's share for it and the adviser's accuracy.
The other heads keep their proportions. The advised relation is treated alike, under each head.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from fewtrees.corpus.advice import Advice, advice_of, examples_shown, has_advice
from fewtrees.corpus.sentence import Sentence, has_all_heads
from fewtrees.features.counts.corpus import CorpusSample
from fewtrees.model.advice.trust import PARTS, Adviser, Agreement, Part, Trust
from fewtrees.model.decoding.confidence import BetaCalibration, Calibrator, curve_inputs
from fewtrees.trees.labelling import Labeller
from fewtrees.trees.votes import Votes
from fewtrees.ud.inventory import universal
from fewtrees.utils.arrays import Floats, Ints

# It yields the index of each sentence, with the model's own votes on it.
VotesOn = Callable[[list[Sentence]], Iterable[tuple[int, Votes]]]

_COMPARED_WORDS = 1000
_CROSSING_WEIGHT = 0.5
# A share below this says no more against the advice.
_LEAST_SHARE = 1e-4
_FLOOR = 1e-12
# What the log-odds of an advised relation lose under any other head than the advised one.
_OTHER_HEAD = 1.2
# The confidence curves of a draft whose advice is weighed in full: while nothing is known of the treebank's conventions
# and subtypes, and once confirmed trees have shown them.
_CURVES = (
    Calibrator.of((1.15, 0.9, 0.0), (0.3, 0.69, -0.55), (0.95, 0.36, -0.1)),
    Calibrator.of((0.4, 1.25, -0.75), (0.52, 0.82, -0.1), (1.5, 0.4, 0.3)),
)
# The same for a sentence whose advice the model was trained on, so that their agreement says little.
_LEARNED_CURVES = (
    Calibrator.of((0.3, 0.77, -1.05), (0.3, 0.57, -1.2), (0.33, 0.22, -0.5)),
    Calibrator.of((0.3, 1.2, -1.6), (1.0, 0.87, -0.25), (0.44, 0.77, -0.7)),
)


class _Regression(NamedTuple):
    """A logistic regression for the chance that advice is right. docs/evidence/advice.md says how it was fitted.

    A model's doubt counts for more as it knows the language better, which is `per_familiarity`.
    """

    curve: BetaCalibration
    per_familiarity: BetaCalibration
    accuracy_slope: float

    def chance(self, shares: Floats, accuracy: float, familiarity: float, handicap: Floats | float = 0.0) -> Floats:
        """Return the chances that advice is right, to which the model gives these shares."""
        accuracy = min(max(accuracy, 0.01), 0.99)
        inputs = curve_inputs(shares.clip(_LEAST_SHARE, 1 - _LEAST_SHARE))
        log_odds = inputs @ astuple(self.curve) + familiarity * (inputs @ astuple(self.per_familiarity))
        log_odds += self.accuracy_slope * math.log(accuracy / (1 - accuracy)) - handicap
        chances: Floats = 1 / (1 + np.exp(-log_odds))
        return chances


_HEAD = _Regression(BetaCalibration(0.11, 0.47, -0.2), BetaCalibration(0.14, 0.0, 0.09), 0.7)
_RELATION = _Regression(BetaCalibration(0.03, 0.43, -0.55), BetaCalibration(0.23, 0.0, 0.18), 0.9)


class Weighed(NamedTuple):
    """A sentence's votes after its advice. `model_arcs` has the model's own arc wherever that is not the advised one.

    `won_relations` are the advised relations that now have most of the vote, by their words' places.
    `weight` says how far the votes rest on advice, from 0 to 1, and `advised_curves` are for a weight of 1.
    """

    votes: Votes
    model_arcs: list[Advice | None]
    won_relations: dict[int, str]
    weight: float
    advised_curves: Calibrator

    def curves(self, models_own: Calibrator) -> Calibrator:
        """Return the confidence curves for these votes."""
        return models_own.towards(self.advised_curves, self.weight)


@dataclass(frozen=True)
class Advised:
    """A sentence with advice, and a model's votes on it. The values that its words have are given, and stay."""

    sentence: Sentence
    votes: Votes
    labeller: Labeller

    def agreement(self, part: Part) -> Agreement:
        """Compare this part of the advice with the votes."""
        total = Agreement()
        for place, advice in self._open_to_advice(part):
            if part == "head":
                shares = self.votes.heads[place]
                advised = np.array([advice.head])
                chance = 1 / len(self.sentence.words)
            else:
                shares = self._relation_table(place)[advice.head]
                advised = np.array(self._relation_numbers(advice))
                chance = 1 / len(shares)
            departs = shares.argmax() not in advised
            backing = shares[advised].sum() - chance
            total = total.plus(Agreement(backing, shares @ shares - chance, departs, 1 - shares.max()))
        return total

    def weighed(self, trust: Trust) -> Weighed:
        """Return the votes with the advice among them."""
        n = len(self.sentence.words)
        advised_arcs = [place * (n + 1) + advice.head for place, advice in self._advice]
        arcs = np.union1d(self.votes.arcs, np.array(advised_arcs, np.int64))
        heads = self._weighed_heads(trust)
        relations = self._weighed_relations(trust, arcs)
        votes = Votes(heads, arcs, relations * heads.flat[arcs].clip(_FLOOR)[:, None])
        won = {}
        for place, advice in self._open_to_advice("relation") if trust.weight(self.sentence, "relation") else []:
            shares = relations[arcs.searchsorted(place * (n + 1) + advice.head)]
            if advice.relation and shares[self._relation_numbers(advice)].sum() > 0.5:
                won[place] = advice.relation
        strange, acquainted = _LEARNED_CURVES if trust.has_learned(self.sentence) else _CURVES
        curves = strange.towards(acquainted, trust.acquaintance(self.sentence))
        weight = trust.weight(self.sentence, "head") * len(advised_arcs) / n
        return Weighed(votes, self._model_arcs(), won, weight, curves)

    def _weighed_heads(self, trust: Trust) -> Floats:
        """Return the [n, n + 1] shares of the heads, after the advice."""
        heads = self.votes.heads.copy()
        weight = trust.weight(self.sentence, "head")
        for place, advice in self._open_to_advice("head"):
            accuracy = trust.accuracy(self.sentence, "head", advice.relation)
            chance = _HEAD.chance(heads[place, [advice.head]], accuracy, trust.familiarity)
            # A word is never its own head.
            others = [head for head in range(heads.shape[1]) if head != place + 1]
            heads[place, others] = _moved(heads[None, place, others], [others.index(advice.head)], chance, weight)[0]
        return heads

    def _weighed_relations(self, trust: Trust, arcs: Ints) -> Floats:
        """Return the [m, R] shares of the relations of these m arcs, after the advice."""
        n = len(self.sentence.words)
        dependents, heads = np.divmod(arcs, n + 1)
        relations = np.concatenate([self._relation_table(place)[heads[dependents == place]] for place in range(n)])
        weight = trust.weight(self.sentence, "relation")
        for place, advice in self._open_to_advice("relation"):
            rows = dependents == place
            numbers = self._relation_numbers(advice)
            accuracy = trust.accuracy(self.sentence, "relation", advice.relation)
            handicap = np.where(heads[rows] == advice.head, 0, _OTHER_HEAD)
            chance = _RELATION.chance(relations[rows][:, numbers].sum(1), accuracy, trust.familiarity, handicap)
            relations[rows] = _moved(relations[rows], numbers, chance, weight)
        return relations

    @cached_property
    def _advice(self) -> list[tuple[int, Advice]]:
        """The place and the advice of each word that has some."""
        return [(place, advice) for place, advice in enumerate(advice_of(self.sentence)) if advice]

    def _open_to_advice(self, part: Part) -> list[tuple[int, Advice]]:
        """Return the place and the advice of each word that has advice on this part, and no given value for it."""
        words = self.sentence.words
        advised = self._advice
        if part == "head":
            return [(place, advice) for place, advice in advised if words[place].head is None and len(words) > 1]
        return [(p, advice) for p, advice in advised if not words[p].deprel and self._relation_numbers(advice)]

    def _relation_table(self, place: int) -> Floats:
        """Return a word's [n + 1, R] distributions over the relations that an arc between two words can have."""
        table = self.votes.relation_table(place) + _FLOOR
        if len(self.labeller.relations) > 1:
            self.labeller.without_root(table)
        table /= table.sum(1, keepdims=True)
        return table

    def _relation_numbers(self, advice: Advice) -> list[int]:
        """Return the numbers of the model's relations that the advised one stands for.

        Those are all its subtypes, if the adviser saw no examples of them or named one that the model lacks.
        """
        relations = self.labeller.relations
        if not (advice.head and advice.relation) or advice.relation == self.labeller.root:
            return []
        if advice.relation in relations and (":" in advice.relation or examples_shown(self.sentence)):
            return [relations.index(advice.relation)]
        return [number for number, name in enumerate(relations) if universal(name) == universal(advice.relation)]

    def _model_arcs(self) -> list[Advice | None]:
        heads = self.votes.arc_gains().argmax(1)
        relations = self.labeller.label(self.votes, heads, [word.deprel for word in self.sentence.words])[0]
        rows = zip(self.sentence.words, advice_of(self.sentence), heads.tolist(), relations, strict=True)
        arcs: list[Advice | None] = []
        for word, advice, head, relation in rows:
            names = [self.labeller.relations[number] for number in self._relation_numbers(advice)] if advice else []
            differs = advice and (head != advice.head or (names and relation not in names))
            arcs.append(Advice(head, relation) if differs and None in (word.head, word.deprel) else None)
        return arcs


def asks_to_cross(sentence: Sentence, trust: Trust) -> bool:
    """Tell whether trusted advice has crossing arcs in this sentence, which a projective decoder would undo."""
    if not has_advice(sentence) or trust.weight(sentence, "head") < _CROSSING_WEIGHT:
        return False
    # Advice need not be a tree, so this compares spans and follows no heads.
    arcs = [(word_id, advice.head) for word_id, advice in enumerate(advice_of(sentence), 1) if advice]
    starts, ends = np.sort(np.array(arcs).reshape(-1, 2)).T
    return bool(((starts[:, None] < starts) & (starts < ends[:, None]) & (ends[:, None] < ends)).any())


def compared(trust: Trust, drafts: Sequence[Sentence], votes_on: VotesOn, labeller: Labeller) -> Trust:
    """Return the trust after holding a sample of each new adviser's advice on these drafts against the model."""
    by_adviser = defaultdict(list)
    for draft in drafts:
        if has_advice(draft) and not trust.has_learned(draft) and not has_all_heads(draft):
            by_adviser[Adviser.of(draft)].append(draft)
    agreements = dict(trust.agreements)
    for adviser, sentences in by_adviser.items():
        if (adviser, "head") not in agreements:
            sample = CorpusSample(sentences, _COMPARED_WORDS).sentences()
            advised = [Advised(sample[index], votes, labeller) for index, votes in votes_on(sample)]
            for part in PARTS:
                agreements[adviser, part] = reduce(Agreement.plus, (each.agreement(part) for each in advised))
    return replace(trust, agreements=agreements)


def _moved(shares: Floats, advised: Sequence[int], chances: Floats, weight: float) -> Floats:
    """Return [m, k] distributions in which the `advised` columns have gone this share of the way to their chances."""
    is_advised = np.isin(np.arange(shares.shape[1]), advised)
    if is_advised.all():
        return shares
    inside = np.where(is_advised, shares + _FLOOR, 0)
    outside = np.where(is_advised, 0, shares + _FLOOR)
    trusting = chances[:, None] * inside / inside.sum(1, keepdims=True)
    trusting += (1 - chances[:, None]) * outside / outside.sum(1, keepdims=True)
    moved: Floats = (1 - weight) * shares + weight * trusting
    return moved
