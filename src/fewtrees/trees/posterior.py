"""A distribution over labelled trees: an equal mixture of arc-factored ones, labelled from the pooled votes."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fewtrees.corpus.validity import tree_fault
from fewtrees.trees.edmonds import chu_liu_edmonds
from fewtrees.trees.marginals import batch_marginals, constrain, draw_rows, draw_tree
from fewtrees.utils.arrays import Floats, Ints

# What stands in for an impossible arc's score, since the decoders need finite ones.
_IMPOSSIBLE = -1e4


class LabelledTree(NamedTuple):
    """Each word's head, and the number of its relation."""

    heads: tuple[int, ...]
    labels: tuple[int, ...]


class LabelShares(NamedTuple):
    """A distribution over relations for every arc: arc (d, h) has `shares[rows[d, h]]`.

    Most arcs share a row, so the table of a long sentence stays small.
    """

    rows: Ints
    shares: Floats


class TreePosterior:
    """The probabilities of one sentence's labelled trees, from which trees can be drawn or the likeliest listed.

    `tables` holds K tables of [n, n + 1] arc scores, one for each component of the mixture. `given` has each word's
    known head, or -1.
    """

    def __init__(self, tables: Iterable[Floats], labels: LabelShares, given: Ints):
        self._tables = np.stack([constrain(table, given) for table in tables])
        log_partitions, marginals = batch_marginals(self._tables, np.full(len(self._tables), len(given)))
        self._labels = labels
        self._words = np.arange(len(given))
        self._log_partitions = log_partitions
        self._root_shares = marginals[:, :, 0].copy()
        self._marginals: Floats = np.mean(marginals, axis=0)

    def probability(self, tree: LabelledTree) -> float:
        """Return the probability of a labelled tree under the whole mixture."""
        return float(np.exp(self._log_probability(tree)))

    def sample(self, random: "np.random.Generator") -> LabelledTree:
        """Draw a component, then a tree from it, and then its relations."""
        component = random.integers(len(self._tables))
        heads = draw_tree(self._tables[component], self._root_shares[component], random)
        labels = draw_rows(self._label_shares(heads), random)
        return LabelledTree(tuple(heads.tolist()), tuple(labels.tolist()))

    def likeliest(
        self, count: int, seeds: Iterable[LabelledTree] = (), admits: Callable[[LabelledTree], bool] = lambda _: True
    ) -> list[LabelledTree]:
        """Return up to `count` of the likeliest trees that `admits` accepts, the likeliest first.

        The search is a best-first walk from the `seeds` and from each component's best tree, one changed arc at a time.
        """
        changes = self._likely_arcs(3 * count + 10 + len(self._words))
        # A likely tree may lie beyond a less likely one, or beyond one that is not admitted.
        # So each kind has its own frontier, which keeps only the trees that the walk can still reach.
        frontiers: dict[bool, list[tuple[float, LabelledTree]]] = {True: [], False: []}
        found: list[tuple[float, LabelledTree]] = []
        visited: set[LabelledTree] = set()
        steps = {True: 2 * count, False: 2 * count}
        new = {*seeds, *self._seeds(count)}
        while True:
            for tree in new - visited - {tree for frontier in frontiers.values() for _, tree in frontier}:
                frontiers[admits(tree)].append((-self._log_probability(tree), tree))
            frontiers = {kind: sorted(frontier)[: steps[kind]] for kind, frontier in frontiers.items()}
            kinds = [kind for kind, frontier in frontiers.items() if frontier]
            if not kinds:
                return [tree for cost, tree in sorted(found)[:count] if cost < np.inf]
            is_admitted = min(kinds, key=lambda kind: frontiers[kind][0])
            cost, tree = frontiers[is_admitted].pop(0)
            steps[is_admitted] -= 1
            visited.add(tree)
            if is_admitted:
                found.append((cost, tree))
            new = set(self._neighbours(tree, *changes))

    def _log_probability(self, tree: LabelledTree) -> float:
        by_component = self._tables[:, self._words, tree.heads].sum(1) - self._log_partitions
        with np.errstate(divide="ignore"):
            labelling = np.log(self._chosen_shares(tree)).sum()
        return float(np.logaddexp.reduce(by_component) - np.log(len(by_component)) + labelling)

    def _label_shares(self, heads: Ints) -> Floats:
        """Return each word's [n, R] distribution over relations, given these heads."""
        return self._labels.shares[self._labels.rows[self._words, heads]]

    def _chosen_shares(self, tree: LabelledTree) -> Floats:
        """Return the probability of each word's relation in this tree, given its head."""
        return self._labels.shares[self._labels.rows[self._words, tree.heads], tree.labels]

    def _labelled(self, heads: Ints) -> LabelledTree:
        """Give each of these arcs its likeliest relation."""
        return LabelledTree(tuple(heads.tolist()), tuple(self._label_shares(heads).argmax(1).tolist()))

    def _seeds(self, count: int) -> Iterator[LabelledTree]:
        """Yield the trees that the walk starts from: each component's best, and the best with each likely rival arc.

        Taking a rival arc may need several changes at once, which the walk alone would not find.
        """
        for table in self._tables:
            yield self._labelled(chu_liu_edmonds(np.maximum(table, _IMPOSSIBLE)))
        pooled = np.log(self._marginals.clip(1e-300))
        rivals = self._marginals * (pooled < pooled.max(1, keepdims=True))
        for arc in np.argsort(-rivals, axis=None)[:count]:
            forced = pooled.copy()
            if rivals.flat[arc] > 0:
                forced.flat[arc] -= _IMPOSSIBLE
            yield self._labelled(chu_liu_edmonds(forced))

    def _likely_arcs(self, count: int) -> tuple[Ints, Floats]:
        """Return each word's likeliest labelled arcs, as [n, count] flat indices into [n + 1, R], and their weights."""
        arcs, weights = [], []
        for marginals, rows in zip(self._marginals, self._labels.rows, strict=True):
            table = (marginals[:, None] * self._labels.shares[rows]).ravel()
            arcs.append(np.argpartition(-table, min(count, table.size) - 1)[:count].copy())
            weights.append(table[arcs[-1]])
        return np.array(arcs), np.array(weights)

    def _neighbours(self, tree: LabelledTree, arcs: Ints, weights: Floats) -> Iterator[LabelledTree]:
        """Yield the trees that differ from this one in one word's arc, for the few changes that lose the least."""
        count = arcs.shape[1]
        present = self._marginals[self._words, tree.heads] * self._chosen_shares(tree)
        odds = weights / present.clip(1e-100)[:, None]
        for change in np.argpartition(-odds, count - 1, axis=None)[:count].tolist():
            word = change // count
            head, label = divmod(int(arcs.flat[change]), self._labels.shares.shape[1])
            heads, labels = list(tree.heads), list(tree.labels)
            heads[word], labels[word] = head, label
            if odds.flat[change] > 0 and (head == tree.heads[word] or not tree_fault(heads)):
                yield LabelledTree(tuple(heads), tuple(labels))
