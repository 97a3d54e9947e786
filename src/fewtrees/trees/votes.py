"""Votes on labelled arcs, and the tree of minimum Bayes risk under them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fewtrees.trees.edmonds import chu_liu_edmonds
from fewtrees.trees.eisner import crossing_arcs, eisner
from fewtrees.utils.arrays import Floats, Ints, compiled

Decoder = Literal["eisner", "chu-liu-edmonds"]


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
        return _labelled_weights(self.arcs, self.relations, len(self.heads))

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
        return relation_shares(self.arcs, self.relations, heads)

    def relation_table(self, word: int) -> Floats:
        """Return one word's [n + 1, R] distributions over relations, under every head. Words count from 0."""
        width = self.heads.shape[1]
        start, end = self.arcs.searchsorted((word * width, (word + 1) * width))
        table = np.empty((width, self.relations.shape[1]))
        table[:] = self.relations[start:end].sum(0)
        table[self.arcs[start:end] % width] = self.relations[start:end]
        table /= table.sum(1, keepdims=True)
        return table


@compiled
def _labelled_weights(arcs: Ints, relations: Floats, n: int) -> Floats:
    weights = np.zeros(n * (n + 1))
    for row, arc in enumerate(arcs):
        for weight in relations[row]:
            weights[arc] = max(weights[arc], weight)
    return weights.reshape(n, n + 1)


@compiled
def relation_shares(arcs: Ints, relations: Floats, heads: Ints) -> Floats:
    """Return each word's [n, R] distribution over relations given its head, from the fields of `Votes`.

    If no voter labelled a word's arc, the word's weights under its other heads are pooled instead.
    """
    n, count = len(heads), relations.shape[1]
    shares = np.zeros((n, count))
    totals = np.zeros(n)
    is_labelled = np.zeros(n, np.bool_)
    for arc in arcs:
        word, head = divmod(arc, n + 1)
        if head == heads[word]:
            is_labelled[word] = True
    for row, arc in enumerate(arcs):
        word, head = divmod(arc, n + 1)
        if head == heads[word] or not is_labelled[word]:
            for relation in range(count):
                shares[word, relation] += relations[row, relation]
                totals[word] += relations[row, relation]
    for word in range(n):
        for relation in range(count):
            shares[word, relation] /= totals[word]
    return shares


@compiled
def rivals_of(weights: Floats, heads: Ints) -> tuple[Floats, Ints, Floats]:
    """Return each word's weight for its head, its rival head, and the rival's share of the remaining weight.

    A word's rival is its heaviest head other than the one in `heads`.
    """
    n = len(heads)
    chosen = np.empty(n)
    rivals = np.zeros(n, np.int64)
    shares = np.empty(n)
    for word in range(n):
        best = total = 0.0
        for head in range(n + 1):
            if head != heads[word]:
                total += weights[word, head]
                if weights[word, head] > best:
                    best = weights[word, head]
                    rivals[word] = head
        chosen[word] = weights[word, heads[word]]
        shares[word] = best / max(total, 1e-300)
    return chosen, rivals, shares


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


def best_tree(scores: Floats, decoder: Decoder, given: Ints) -> Ints:
    """Return the best tree that keeps the given heads, which are -1 where a word is free.

    Given arcs may cross even if the decoder is Eisner's.
    """
    return best_tree_around(scores, decoder == "eisner", given)


@compiled
def best_tree_around(scores: Floats, projective: bool, given: Ints) -> Ints:
    """Do the work of `best_tree`, in a form that other compiled functions can call."""
    if given.max() >= 0:
        # With this bonus a given arc is worth more than any rearrangement can gain.
        bonus = (scores.max() - scores.min()) * len(scores) + 1
        scores = scores.copy()
        for word, head in enumerate(given):
            if head >= 0:
                scores[word, head] += bonus
    heads, is_tree = _best_heads(scores)
    if is_tree and not (projective and crossing_arcs(heads)):
        return heads
    if projective:
        heads = eisner(scores)
        if ((heads == given) | (given < 0)).all():
            return heads
    return chu_liu_edmonds(scores)


@compiled
def _best_heads(scores: Floats) -> tuple[Ints, bool]:
    """Return each word's best head, and whether those form a tree with no ties, so that no decoder is needed."""
    n = len(scores)
    heads = np.zeros(n, np.int64)
    roots = 0
    for word in range(n):
        best = scores[word, 0]
        is_tied = False
        for head in range(1, n + 1):
            if head != word + 1 and scores[word, head] >= best:
                is_tied = scores[word, head] == best
                best = scores[word, head]
                heads[word] = head
        if is_tied:
            return heads, False
        if heads[word] == 0:
            roots += 1
    # A walk up the heads that meets its own trail has found a cycle.
    reached_from = np.zeros(n + 1, np.int64)
    for start in range(1, n + 1):
        word = start
        while word and not reached_from[word]:
            reached_from[word] = start
            word = heads[word - 1]
        if reached_from[word] == start:
            return heads, False
    return heads, roots == 1
