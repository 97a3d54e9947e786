"""Steering a model's votes by what a linguist has stated: the usual word order, and what a gloss usually is.

A statement is a strong hint and no law. It makes some labelled arcs likelier, and the marginals are then found again,
so that the other words make room and the shares still say how sure each arc is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewtrees.corpus.sentence import Word
from fewtrees.language.statements import Language
from fewtrees.model.columns import given_heads
from fewtrees.model.decoding.trees import ArcChoice
from fewtrees.trees.marginals import batch_marginals, constrain
from fewtrees.trees.tables import padded
from fewtrees.trees.votes import Votes
from fewtrees.ud.inventory import universal
from fewtrees.utils.arrays import Floats, Ints

# What the weight of a relation is multiplied by on the side of its head where it is not usual, and on the usual one.
_WRONG_SIDE = 0.03
_RIGHT_SIDE = 3.0
# A gloss's relation gets about half of its word's vote, so where the model disagrees, the confidence is middling.
# A trained model that is all but certain outvotes it. A starter's certainty is of other languages, and cannot.
_GLOSS_SHARE = 0.49
_GLOSS_SHARE_WITH_STARTER = 0.55
# Such a word prefers the heads under which the model finds that relation likely. Any other head keeps this weight.
_UNLIKELY_HEAD = 0.02
# An arc that becomes this likely is given relations, though the model had passed it over.
_LABELLED_SHARE = 0.02
_FLOOR = 1e-30


class _Push(NamedTuple):
    """Each voter's arc scores for a sentence after the statements, with what is needed to label its arcs again.

    `wanted` has the relations that glosses ask for, by their words' places. `is_after` is 1 for each arc whose word
    follows its head. `shares` has the labelled arcs' relations before the statements, and `pooled` each word's.
    """

    scores: list[Floats]
    wanted: dict[int, int]
    is_after: Ints
    shares: Floats
    pooled: Floats


@dataclass(frozen=True)
class Steering:
    """A language's statements, as weights on a model's `relations`."""

    language: Language
    relations: Sequence[str]
    root_relation: str | None
    is_starter: bool = False

    def number_of(self, relation: str | None) -> int | None:
        """Return a relation's place among the model's. A subtype that the model lacks is steered as its relation."""
        known = (name for name in (relation, universal(relation or "")) if name in self.relations)
        return next(map(self.relations.index, known), None)

    def steered(
        self, votes: Sequence[Votes], words: Sequence[list[Word]], usual: Sequence[Sequence[str | None]]
    ) -> list[Votes]:
        """Return each sentence's votes after the statements. `usual` has each word's relation by its gloss, if any."""
        pushes = {row: push for row, push in enumerate(map(self._push, votes, words, usual)) if push}
        steered = list(votes)
        if pushes:
            tables = [
                constrain(table, given_heads(words[row])) for row, push in pushes.items() for table in push.scores
            ]
            marginals = batch_marginals(*padded(tables))[1]
            for (row, push), by_voter in zip(pushes.items(), np.split(marginals, len(pushes)), strict=True):
                n = len(words[row])
                steered[row] = self._relabelled(votes[row], push, by_voter[:, :n, : n + 1].mean(0))
        return steered

    def _push(self, votes: Votes, words: list[Word], usual: Sequence[str | None]) -> _Push | None:
        """Return what the statements do to a sentence's arc scores, or None if they do nothing."""
        numbers = {place: self.number_of(name) for place, name in enumerate(usual) if name and not words[place].deprel}
        wanted = {place: number for place, number in numbers.items() if number is not None}
        if len(words) == 1 or not (wanted or (self._by_side != 1).any()):
            return None
        n = len(words)
        # An arc that the model did not label has the relations that its word has under all its other heads.
        pooled = self._shares(votes.relation_shares(np.arange(1, n + 1)))
        is_after = (np.arange(1, n + 1)[:, None] > np.arange(n + 1)).astype(np.int64)
        by_side = [self._weighed(pooled, np.arange(n), np.full(n, side), wanted)[1] for side in (0, 1)]
        factors = np.where(is_after, by_side[1][:, None], by_side[0][:, None])
        shares = self._shares(votes.relations)
        factors.flat[votes.arcs] = self._weighed(shares, votes.arcs // (n + 1), is_after.flat[votes.arcs], wanted)[1]
        factors[:, 0] = 1.0
        for place, number in wanted.items():
            factors[place, 0] = 1 / _UNLIKELY_HEAD if self.relations[number] == self.root_relation else _UNLIKELY_HEAD

        tables = [table + np.log(factors) for table in votes.scores or [np.log(votes.heads.clip(_FLOOR))]]
        return _Push(tables, wanted, is_after, shares, pooled)

    def _relabelled(self, votes: Votes, push: _Push, heads: Floats) -> Votes:
        """Return the votes that have these new marginals, and the relations that the statements give their arcs."""
        tables, wanted, is_after, shares, pooled = push
        n = len(heads)
        arcs = np.union1d(votes.arcs, np.flatnonzero(heads > _LABELLED_SHARE))
        all_shares = pooled[arcs // (n + 1)]
        all_shares[np.searchsorted(arcs, votes.arcs)] = shares
        relations = self._weighed(all_shares, arcs // (n + 1), is_after.flat[arcs], wanted)[0]
        return Votes(heads, arcs, relations * heads.flat[arcs].clip(_FLOOR)[:, None], scores=tables)

    def with_subtypes(self, choice: ArcChoice, words: list[Word], usual: Sequence[str | None]) -> ArcChoice:
        """Return the choice with the stated subtypes that the model lacks, where it chose their relation."""
        if not any(usual):
            return choice
        relations = [
            stated
            if stated and not word.deprel and stated not in self.relations and universal(stated) == chosen
            else chosen
            for word, chosen, stated in zip(words, choice.relations, usual, strict=True)
        ]
        return replace(choice, relations=relations)

    @cached_property
    def _by_side(self) -> Floats:
        """The [2, R] weights of the relations, for a word before its head and for one after it."""
        weights = np.ones((2, max(len(self.relations), 1)))
        for number, relation in enumerate(self.relations):
            if side := self.language.side_of(relation):
                weights[:, number] = (_RIGHT_SIDE, _WRONG_SIDE) if side == "before" else (_WRONG_SIDE, _RIGHT_SIDE)
        return weights

    def _shares(self, weights: Floats) -> Floats:
        """Turn [m, R] weights into distributions over the relations that an arc between two words can have."""
        shares: Floats = weights / weights.sum(1, keepdims=True).clip(1e-300) + _FLOOR
        if self.root_relation in self.relations and len(self.relations) > 1:
            shares[:, self.relations.index(self.root_relation)] = 0
        shares /= shares.sum(1, keepdims=True)
        return shares

    def _weighed(self, shares: Floats, places: Ints, sides: Ints, wanted: dict[int, int]) -> tuple[Floats, Floats]:
        """Return m arcs' [m, R] shares after the statements, and the [m] factors by which the arcs' weights change.

        `places` are the arcs' dependents, and `sides` is 1 for one that stands after its head.
        """
        weights = self._by_side[sides]
        shares = shares * weights
        factors = shares.sum(1)
        shares /= factors[:, None]
        gloss_share = _GLOSS_SHARE_WITH_STARTER if self.is_starter else _GLOSS_SHARE
        for place, number in wanted.items():
            if self.relations[number] != self.root_relation:
                rows = places == place
                factors[rows] = weights[rows, number] * (_UNLIKELY_HEAD + shares[rows, number])
                shares[rows] *= 1 - gloss_share
                shares[rows, number] += gloss_share
        return shares, factors
