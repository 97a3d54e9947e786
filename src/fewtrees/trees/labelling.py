"""Relations for a tree's arcs. The root relation stands where the head is 0, and nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewtrees.corpus.sentence import Word
from fewtrees.trees.votes import Votes
from fewtrees.utils.arrays import Floats, Ints

# The relation of a word that is not the root, when the treebank showed no such word.
_UNSPECIFIED = "dep"


@dataclass(frozen=True)
class Labeller:
    """`relations` is empty for a treebank that has none."""

    relations: list[str]
    root: str | None

    @property
    def root_number(self) -> int:
        return self.relations.index(self.root) if self.root in self.relations else -1

    def named(self, numbers: Ints) -> list[str | None]:
        """-1 stands for the root's relation."""
        others = [_UNSPECIFIED] if self.relations == [self.root] else self.relations
        names: list[str | None] = [*others, self.root] if others else [None, self.root]
        return [names[number] for number in numbers.tolist()]

    def fits(self, head: int, relation: str | None) -> bool:
        return not relation or (head == 0) == (relation == self.root)

    def root_pulls(self, words: Sequence[Word]) -> Ints:
        """[n]: 1 where a word's relation makes it the root, -1 where it forbids that, and 0 where it has none."""
        return np.array([(1 if self.fits(0, word.deprel) else -1) if word.deprel else 0 for word in words])

    def without_root(self, shares: Floats) -> Floats:
        """[..., R] shares, changed in place into those of arcs between words."""
        if self.root in self.relations:
            shares[..., self.root_number] = 0
        return shares

    def label(self, votes: Votes, heads: Ints, given: Sequence[str | None]) -> tuple[list[str | None], Floats]:
        """The given relations, elsewhere the likeliest, and their shares. An unknown relation has no share."""
        if not self.relations:
            return list(given), np.ones(len(heads))
        table = self.without_root(votes.relation_shares(heads) + 1e-300)
        best = table.argmax(1)
        shares = table[np.arange(len(best)), best]
        labels = self.named(best)
        for word, (head, relation) in enumerate(zip(heads.tolist(), given, strict=True)):
            if head == 0:
                labels[word] = relation or self.root
                shares[word] = self.fits(0, relation)
            elif relation is not None:
                labels[word] = relation
                shares[word] = table[word, self.relations.index(relation)] if relation in self.relations else 0
        return labels, shares
