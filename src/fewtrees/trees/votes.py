"""Votes on labelled arcs, and the tree of minimum Bayes risk under them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fewtrees.trees.arrays import Floats, Ints
from fewtrees.trees.edmonds import chu_liu_edmonds
from fewtrees.trees.eisner import eisner

Decoder = Literal["eisner", "chu-liu-edmonds"]


@dataclass(frozen=True, slots=True)
class Votes:
    """One sentence's weights on (dependent, head, relation).

    heads: [n, n + 1], each row summing to one.
    arcs: [m] flat indices into `heads`, ascending: the arcs likely enough to be worth labelling.
    relations: [m, R], the weight of each such arc together with each relation.
    gains: [n, n + 1], what each arc adds to a tree, if that is not to follow from the other fields.
    scores: each voter's [n, n + 1] arc scores, where `heads` is the mean of their marginals.
    """

    heads: Floats
    arcs: Ints
    relations: Floats
    gains: Floats | None = None
    scores: Sequence[Floats] = ()

    @classmethod
    def of_tree(cls, heads: Ints, relations: Ints, relation_count: int) -> "Votes":
        n = len(heads)
        return cls(np.eye(n + 1)[heads], np.arange(n) * (n + 1) + heads, np.eye(relation_count)[relations])

    def labelled_weights(self) -> Floats:
        """[n, n + 1]: the weight of each arc with its best relation."""
        weights = np.zeros_like(self.heads)
        weights.flat[self.arcs] = self.relations.max(1)
        return weights

    def arc_gains(self) -> Floats:
        """The tree of minimum Bayes risk is the best one under these: right heads plus right labelled arcs."""
        return self.heads + self.labelled_weights() if self.gains is None else self.gains.copy()

    def renumbered(self, numbers: Ints, relation_count: int) -> "Votes":
        """With relation r called `numbers[r]`. The root's relation is implied, so all its weight goes to one."""
        relations = np.zeros((len(self.arcs), relation_count))
        relations[:, numbers] = self.relations
        at_root = self.arcs % self.heads.shape[1] == 0
        relations[at_root] = relations[at_root].sum(1, keepdims=True) * np.eye(1, relation_count)
        return Votes(self.heads, self.arcs, relations)

    def relation_shares(self, heads: Ints) -> Floats:
        """[n] heads to [n, R]: each word's distribution over relations, given that head."""
        n = len(heads)
        wanted = np.arange(n) * (n + 1) + heads
        rows = np.searchsorted(self.arcs, wanted).clip(max=len(self.arcs) - 1)
        weights = self.relations[rows]
        # An arc that nobody labelled takes what its word has under its other heads.
        for word in np.flatnonzero(self.arcs[rows] != wanted):
            weights[word] = self.relations[self.arcs // (n + 1) == word].sum(0)
        shares: Floats = weights / weights.sum(1, keepdims=True)
        return shares


def mean_votes(voters: Sequence[Votes]) -> Votes:
    if len(voters) == 1:
        return voters[0]
    arcs = np.unique(np.concatenate([votes.arcs for votes in voters]))
    relations = np.zeros((len(arcs), voters[0].relations.shape[1]))
    for votes in voters:
        relations[np.searchsorted(arcs, votes.arcs)] += votes.relations
    scores = [table for votes in voters for table in votes.scores]
    return Votes(np.mean([votes.heads for votes in voters], axis=0), arcs, relations / len(voters), None, scores)


def best_tree(scores: Floats, decoder: Decoder, given: Ints) -> Ints:
    """The best tree around the given heads, which are -1 where free. They may cross, whatever the decoder."""
    if (fixed := np.flatnonzero(given >= 0)).size:
        scores = scores.copy()
        scores[fixed, given[fixed]] += np.ptp(scores) * len(scores) + 1
    if decoder == "eisner" and np.array_equal((heads := eisner(scores))[fixed], given[fixed]):
        return heads
    return chu_liu_edmonds(scores)
