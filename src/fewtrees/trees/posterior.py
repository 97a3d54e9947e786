"""A distribution over labelled trees: an equal mixture of arc-factored ones, labelled from the pooled votes."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewtrees.corpus.validity import tree_fault
from fewtrees.trees.arrays import Floats, Ints
from fewtrees.trees.edmonds import chu_liu_edmonds
from fewtrees.trees.marginals import constrain, tree_marginals

# What stands in for an impossible arc's score, since the decoders need finite ones.
_IMPOSSIBLE = -1e4


class LabelledTree(NamedTuple):
    heads: tuple[int, ...]
    labels: tuple[int, ...]


class TreePosterior:
    """tables: [K, n, n + 1] arc scores. labels: [n, n + 1, R], each arc's distribution. given: [n] heads, or -1."""

    def __init__(self, tables: Floats, labels: Floats, given: Ints):
        tables = np.stack([constrain(table, given) for table in tables])
        log_partitions, marginals = zip(*map(tree_marginals, tables), strict=True)
        self._tables, self._labels, self._words = tables, labels, np.arange(len(given))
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
        labels = [int(random.choice(len(row), p=row / row.sum())) for row in self._labels[self._words, heads]]
        return LabelledTree(tuple(heads.tolist()), tuple(labels))

    def likeliest(self, count: int) -> list[LabelledTree]:
        """A best-first walk from each component's best tree, one changed arc at a time."""
        seen = set(self._seeds(count))
        frontier = sorted((-self._log_probability(tree), tree) for tree in seen)
        found: list[tuple[float, LabelledTree]] = []
        # A likely tree may lie beyond a less likely one, so the walk goes on for a while.
        while frontier and len(found) < 2 * count:
            found.append(heapq.heappop(frontier))
            for tree in set(self._neighbours(found[-1][1], count)) - seen:
                seen.add(tree)
                heapq.heappush(frontier, (-self._log_probability(tree), tree))
        return [tree for cost, tree in sorted(found)[:count] if cost < np.inf]

    def _log_probability(self, tree: LabelledTree) -> float:
        by_component = self._tables[:, self._words, tree.heads].sum(1) - self._log_partitions
        with np.errstate(divide="ignore"):
            labelling = np.log(self._labels[self._words, tree.heads, tree.labels]).sum()
        return float(np.logaddexp.reduce(by_component) - np.log(len(by_component)) + labelling)

    def _labelled(self, heads: Ints) -> LabelledTree:
        return LabelledTree(tuple(heads.tolist()), tuple(self._labels[self._words, heads].argmax(1).tolist()))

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

    def _neighbours(self, tree: LabelledTree, count: int) -> Iterator[LabelledTree]:
        """The few changes to one word's arc that lose the least."""
        weights = self._marginals[..., None] * self._labels
        odds = weights / weights[self._words, tree.heads, tree.labels].clip(1e-100)[:, None, None]
        kept = min(3 * count + 10 + len(self._words), odds.size)
        for change in np.argpartition(-odds, kept - 1, axis=None)[:kept]:
            word, head, label = map(int, np.unravel_index(change, odds.shape))
            heads, labels = list(tree.heads), list(tree.labels)
            heads[word], labels[word] = head, label
            if odds.flat[change] > 0 and (head == tree.heads[word] or not tree_fault(heads)):
                yield LabelledTree(tuple(heads), tuple(labels))
