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
        n = len(heads)
        return cls(np.eye(n + 1)[heads], np.arange(n) * (n + 1) + heads, np.eye(relation_count)[relations])

    def labelled_weights(self) -> Floats:
        """[n, n + 1]: the weight of each arc with its best relation."""
        return _labelled_weights(self.arcs, self.relations, len(self.heads))

    def arc_gains(self) -> Floats:
        """The tree of minimum Bayes risk is the best one under these: right heads plus right labelled arcs."""
        return self.heads + self.labelled_weights() if self.gains is None else self.gains.copy()

    def renumbered(self, numbers: Ints, relation_count: int) -> "Votes":
        """With relation r called `numbers[r]`. Voters agree on the root's, so all its weight goes to one."""
        relations = np.zeros((len(self.arcs), relation_count))
        relations[:, numbers] = self.relations
        at_root = self.arcs % self.heads.shape[1] == 0
        relations[at_root] = relations[at_root].sum(1, keepdims=True) * np.eye(1, relation_count)
        return Votes(self.heads, self.arcs, relations)

    def relation_shares(self, heads: Ints) -> Floats:
        """[n] heads to [n, R]: each word's distribution over relations, given that head."""
        return relation_shares(self.arcs, self.relations, heads)

    def relation_table(self, word: int) -> Floats:
        """[n + 1, R]: the same for one word, counted from 0, under every head."""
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
    """An arc that nobody labelled takes what its word has under its other heads."""
    n, count = len(heads), relations.shape[1]
    shares, totals, is_labelled = np.zeros((n, count)), np.zeros(n), np.zeros(n, np.bool_)
    for arc in arcs:
        is_labelled[arc // (n + 1)] |= heads[arc // (n + 1)] == arc % (n + 1)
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
    """Each word's weight for its head, its heaviest other head, and that one's share of all the others' weight."""
    n = len(heads)
    own, rivals, shares = np.empty(n), np.zeros(n, np.int64), np.empty(n)
    for word in range(n):
        best, total = 0.0, 0.0
        for head in range(n + 1):
            if head != heads[word]:
                total += weights[word, head]
                if weights[word, head] > best:
                    best, rivals[word] = weights[word, head], head
        own[word], shares[word] = weights[word, heads[word]], best / max(total, 1e-300)
    return own, rivals, shares


def mean_votes(voters: Sequence[Votes]) -> Votes:
    if len(voters) == 1:
        return voters[0]
    arcs, relations = pooled_relations([(votes.arcs, votes.relations) for votes in voters])
    scores = [table for votes in voters for table in votes.scores]
    return Votes(np.mean([votes.heads for votes in voters], axis=0), arcs, relations, None, scores)


def pooled_relations(ballots: Sequence[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    """Each voter's `arcs` and `relations`, to all their arcs and the mean weights."""
    if len(ballots) == 1:
        return ballots[0]
    arcs = np.unique(np.concatenate([own for own, _ in ballots]))
    relations = np.zeros((len(arcs), ballots[0][1].shape[1]))
    for own, weights in ballots:
        relations[np.searchsorted(arcs, own)] += weights
    return arcs, relations / len(ballots)


def best_tree(scores: Floats, decoder: Decoder, given: Ints) -> Ints:
    """The best tree around the given heads, which are -1 where free. They may cross, whatever the decoder."""
    return best_tree_around(scores, decoder == "eisner", given)


@compiled
def best_tree_around(scores: Floats, projective: bool, given: Ints) -> Ints:
    if given.max() >= 0:
        scores, bonus = scores.copy(), (scores.max() - scores.min()) * len(scores) + 1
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
    """Each word's best head, and whether those have no ties and form a tree, so that no decoder is needed."""
    n = len(scores)
    heads, roots = np.zeros(n, np.int64), 0
    for word in range(n):
        best, is_tied = scores[word, 0], False
        for head in range(1, n + 1):
            if head != word + 1 and scores[word, head] >= best:
                is_tied, best, heads[word] = scores[word, head] == best, scores[word, head], head
        if is_tied:
            return heads, False
        roots += heads[word] == 0
    reached_from = np.zeros(n + 1, np.int64)
    for start in range(1, n + 1):
        word = start
        while word and not reached_from[word]:
            reached_from[word], word = start, heads[word - 1]
        if reached_from[word] == start:
            return heads, False
    return heads, roots == 1
