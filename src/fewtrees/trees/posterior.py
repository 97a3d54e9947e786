"""A distribution over labelled trees: an equal mixture of arc-factored ones, labelled from the pooled votes."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fewtrees.corpus.validity import tree_fault
from fewtrees.trees.edmonds import chu_liu_edmonds
from fewtrees.trees.marginals import constrain, tree_marginals
from fewtrees.utils.arrays import Floats, Ints

# What stands in for an impossible arc's score, since the decoders need finite ones.
_IMPOSSIBLE = -1e4


class LabelledTree(NamedTuple):
    heads: tuple[int, ...]
    labels: tuple[int, ...]


class LabelShares(NamedTuple):
    """Arc (d, h) has the distribution `shares[rows[d, h]]`. Most arcs share one, so long sentences stay small."""

    rows: Ints
    shares: Floats


class TreePosterior:
    """tables: [K, n, n + 1] arc scores. given: [n] heads, or -1."""

    def __init__(self, tables: Iterable[Floats], labels: LabelShares, given: Ints):
        self._tables = np.stack([constrain(table, given) for table in tables])
        log_partitions, marginals = zip(*map(tree_marginals, self._tables), strict=True)
        self._labels, self._words = labels, np.arange(len(given))
        self._log_partitions = np.array(log_partitions)
        self._marginals: Floats = np.mean(marginals, axis=0)

    def probability(self, tree: LabelledTree) -> float:
        return float(np.exp(self._log_probability(tree)))

    def sample(self, random: np.random.Generator) -> LabelledTree:
        """Each word draws its head given those before it, which stays exact however strongly a cycle pulls."""
        table, heads = self._tables[random.integers(len(self._tables))], np.full(len(self._words), -1)
        for word in self._words:
            shares = tree_marginals(constrain(table, heads))[1][word]
            heads[word] = random.choice(len(shares), p=shares / shares.sum())
        labels = [int(random.choice(len(row), p=row / row.sum())) for row in self._label_shares(heads)]
        return LabelledTree(tuple(heads.tolist()), tuple(labels))

    def likeliest(
        self, count: int, seeds: Iterable[LabelledTree] = (), admits: Callable[[LabelledTree], bool] = lambda _: True
    ) -> list[LabelledTree]:
        """A best-first walk from the `seeds` and from each component's best tree, one changed arc at a time."""
        changes = self._likely_arcs(3 * count + 10 + len(self._words))
        # A likely tree may lie beyond a less likely one, or beyond one that is not admitted.
        # So each kind has its own frontier, which keeps only the trees that the walk can still reach.
        frontiers: dict[bool, list[tuple[float, LabelledTree]]] = {True: [], False: []}
        found: list[tuple[float, LabelledTree]] = []
        visited: set[LabelledTree] = set()
        steps, new = {True: 2 * count, False: 2 * count}, {*seeds, *self._seeds(count)}
        while True:
            for tree in new - visited - {tree for frontier in frontiers.values() for _, tree in frontier}:
                frontiers[admits(tree)].append((-self._log_probability(tree), tree))
            frontiers = {kind: sorted(frontier)[: steps[kind]] for kind, frontier in frontiers.items()}
            if not (kinds := [kind for kind, frontier in frontiers.items() if frontier]):
                return [tree for cost, tree in sorted(found)[:count] if cost < np.inf]
            is_admitted = min(kinds, key=lambda kind: frontiers[kind][0])
            cost, tree = frontiers[is_admitted].pop(0)
            steps[is_admitted] -= 1
            visited.add(tree)
            found += [(cost, tree)] * is_admitted
            new = set(self._neighbours(tree, *changes))

    def _log_probability(self, tree: LabelledTree) -> float:
        by_component = self._tables[:, self._words, tree.heads].sum(1) - self._log_partitions
        with np.errstate(divide="ignore"):
            labelling = np.log(self._own_shares(tree)).sum()
        return float(np.logaddexp.reduce(by_component) - np.log(len(by_component)) + labelling)

    def _label_shares(self, heads: Ints) -> Floats:
        return self._labels.shares[self._labels.rows[self._words, heads]]

    def _own_shares(self, tree: LabelledTree) -> Floats:
        return self._labels.shares[self._labels.rows[self._words, tree.heads], tree.labels]

    def _labelled(self, heads: Ints) -> LabelledTree:
        return LabelledTree(tuple(heads.tolist()), tuple(self._label_shares(heads).argmax(1).tolist()))

    def _seeds(self, count: int) -> Iterator[LabelledTree]:
        """Also the best tree with each likely rival arc, which may take several changes at once."""
        for table in self._tables:
            yield self._labelled(chu_liu_edmonds(np.maximum(table, _IMPOSSIBLE)))
        pooled = np.log(self._marginals.clip(1e-300))
        rivals = self._marginals * (pooled < pooled.max(1, keepdims=True))
        for arc in np.argsort(-rivals, axis=None)[:count]:
            forced = pooled.copy()
            forced.flat[arc] -= _IMPOSSIBLE * (rivals.flat[arc] > 0)
            yield self._labelled(chu_liu_edmonds(forced))

    def _likely_arcs(self, count: int) -> tuple[Ints, Floats]:
        """Each word's likeliest labelled arcs: [n, count] flat indices into [n + 1, R], and their probabilities."""
        arcs, weights = [], []
        for marginals, rows in zip(self._marginals, self._labels.rows, strict=True):
            table = (marginals[:, None] * self._labels.shares[rows]).ravel()
            arcs.append(np.argpartition(-table, min(count, table.size) - 1)[:count].copy())
            weights.append(table[arcs[-1]])
        return np.array(arcs), np.array(weights)

    def _neighbours(self, tree: LabelledTree, arcs: Ints, weights: Floats) -> Iterator[LabelledTree]:
        """The few changes to one word's arc that lose the least."""
        odds = weights / (self._marginals[self._words, tree.heads] * self._own_shares(tree)).clip(1e-100)[:, None]
        for change in np.argpartition(-odds, arcs.shape[1] - 1, axis=None)[: arcs.shape[1]].tolist():
            word, (head, label) = change // arcs.shape[1], divmod(int(arcs.flat[change]), self._labels.shares.shape[1])
            heads, labels = list(tree.heads), list(tree.labels)
            heads[word], labels[word] = head, label
            if odds.flat[change] > 0 and (head == tree.heads[word] or not tree_fault(heads)):
                yield LabelledTree(tuple(heads), tuple(labels))
