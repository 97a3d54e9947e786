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
    """

    heads: Floats
    arcs: Ints
    relations: Floats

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
    return Votes(np.mean([votes.heads for votes in voters], axis=0), arcs, relations / len(voters))


def minimum_risk_tree(votes: Votes, decoder: Decoder, given: Ints | None = None) -> Ints:
    """The tree with the most right heads and right labelled arcs expected, around any given heads.

    `given` is -1 where a head is free. Given arcs may cross, whatever the decoder.
    """
    gains = votes.heads.copy()
    gains.flat[votes.arcs] += votes.relations.max(1)
    if given is not None and (fixed := np.flatnonzero(given >= 0)).size:
        gains[fixed, given[fixed]] += np.ptp(gains) * len(gains) + 1
        heads = eisner(gains) if decoder == "eisner" else chu_liu_edmonds(gains)
        return heads if np.array_equal(heads[fixed], given[fixed]) else chu_liu_edmonds(gains)
    return eisner(gains) if decoder == "eisner" else chu_liu_edmonds(gains)
