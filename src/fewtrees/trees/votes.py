"""Votes on labelled arcs: pooling them, and reading gains, relations and rivals from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewtrees.utils.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Votes:
    """One sentence's weights on (dependent, head, relation).

    heads: [n, n + 1], each row summing to one.
    arcs: [m] flat indices into `heads`, ascending: the arcs likely enough to be worth labelling.
    relations: [m, R], the weight of each such arc together with each relation. At the root, only their sum counts.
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
        """Return the votes that put all their weight on one labelled tree."""
        n = len(heads)
        return cls(np.eye(n + 1)[heads], np.arange(n) * (n + 1) + heads, np.eye(relation_count)[relations])

    def labelled_weights(self) -> Floats:
        """Return the [n, n + 1] weights of the arcs, each together with its best relation."""
        weights = np.zeros(self.heads.shape)
        weights.flat[self.arcs] = self.relations.max(1)
        return weights

    def arc_gains(self) -> Floats:
        """Return what each arc is expected to add to a tree's right heads plus its right labelled arcs.

        The best tree under these [n, n + 1] gains is the one of minimum Bayes risk.
        """
        return self.heads + self.labelled_weights() if self.gains is None else self.gains.copy()

    def renumbered(self, numbers: Ints, relation_count: int) -> "Votes":
        """Return the same votes over another list of relations, in which relation r has the number `numbers[r]`.

        Voters agree on the root relation, so all the weight of an arc from the root goes to the first number.
        """
        relations = np.zeros((len(self.arcs), relation_count))
        relations[:, numbers] = self.relations
        at_root = self.arcs % self.heads.shape[1] == 0
        relations[at_root] = relations[at_root].sum(1, keepdims=True) * np.eye(1, relation_count)
        return Votes(self.heads, self.arcs, relations)

    def relation_shares(self, heads: Ints) -> Floats:
        """Return each word's [n, R] distribution over relations, given these [n] heads."""
        return relation_shares(*np.divmod(self.arcs, self.heads.shape[1]), self.relations, heads)

    def relation_table(self, word: int) -> Floats:
        """Return one word's [n + 1, R] distributions over relations, under every head. Words count from 0."""
        width = self.heads.shape[1]
        start, end = self.arcs.searchsorted((word * width, (word + 1) * width))
        table = np.empty((width, self.relations.shape[1]))
        table[:] = self.relations[start:end].sum(0)
        table[self.arcs[start:end] % width] = self.relations[start:end]
        table /= table.sum(1, keepdims=True)
        return table


def relation_shares(arc_words: Ints, arc_heads: Ints, relations: Floats, heads: Ints) -> Floats:
    """Return each of W words' [W, R] distribution over relations, given its head in `heads`.

    The m labelled arcs have these words, which ascend from 0, these heads, and [m, R] weights. If no voter labelled a
    word's arc, the word's weights under its other heads are pooled instead.
    """
    is_chosen = arc_heads == heads[arc_words]
    is_labelled = np.zeros(len(heads), bool)
    is_labelled[arc_words[is_chosen]] = True
    rows = np.flatnonzero(is_chosen | ~is_labelled[arc_words])
    words = arc_words[rows]
    # Each round adds one arc to each word that has so many.
    ranks = np.arange(len(rows)) - words.searchsorted(words)
    shares = np.zeros((len(heads), relations.shape[1]))
    for rank in range(ranks.max() + 1):
        shares[words[ranks == rank]] += relations[rows[ranks == rank]]
    shares /= shares.sum(1, keepdims=True)
    return shares


def rivals_of(weights: Floats, heads: Ints) -> tuple[Floats, Ints, Floats]:
    """Return each word's weight for its head, its rival head, and the rival's share of the remaining weight.

    `weights` has a row for each word. A word's rival is its heaviest head other than the one in `heads`.
    """
    words = np.arange(len(heads))
    others = weights.copy()
    others[words, heads] = 0
    rivals = others.argmax(1)
    return weights[words, heads], rivals, others[words, rivals] / others.sum(1).clip(min=1e-300)


def mean_votes(voters: Sequence[Votes]) -> Votes:
    """Average several voters' votes on one sentence."""
    if len(voters) == 1:
        return voters[0]
    arcs, relations = pooled_relations([(votes.arcs, votes.relations) for votes in voters])
    scores = [table for votes in voters for table in votes.scores]
    return Votes(np.mean([votes.heads for votes in voters], axis=0), arcs, relations, None, scores)


def pooled_relations(ballots: Sequence[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    """Merge the voters' pairs of `arcs` and `relations` into one pair, with every arc and its mean weights."""
    if len(ballots) == 1:
        return ballots[0]
    arcs = np.unique(np.concatenate([voter_arcs for voter_arcs, _ in ballots]))
    relations = np.zeros((len(arcs), ballots[0][1].shape[1]))
    for voter_arcs, weights in ballots:
        relations[np.searchsorted(arcs, voter_arcs)] += weights
    return arcs, relations / len(ballots)
