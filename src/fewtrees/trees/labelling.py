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
    """Chooses and names the relations of a tree's arcs.

    `relations` are the treebank's, and are empty if it has none. `root` is the one that it gives to the root word.
    """

    relations: list[str]
    root: str | None

    @property
    def root_number(self) -> int:
        """The root relation's index in `relations`, or -1 if it is not among them."""
        return self.relations.index(self.root) if self.root in self.relations else -1

    def named(self, numbers: Ints) -> list[str | None]:
        """Return the names of these relation numbers, in which -1 stands for the root relation."""
        others = [_UNSPECIFIED] if self.relations == [self.root] else self.relations
        names: list[str | None] = [*others, self.root] if others else [None, self.root]
        return [names[number] for number in numbers.tolist()]

    def fits(self, head: int, relation: str | None) -> bool:
        """Return whether a word with this head may have this relation. An unknown relation fits any head."""
        return not relation or (head == 0) == (relation == self.root)

    def root_pulls(self, words: Sequence[Word]) -> Ints:
        """Return what each word's known relation says about its being the root: 1 it is, -1 it is not, 0 nothing."""
        pulls = np.zeros(len(words), np.int64)
        for index, word in enumerate(words):
            if word.deprel:
                pulls[index] = 1 if word.deprel == self.root else -1
        return pulls

    def without_root(self, shares: Floats) -> Floats:
        """Zero the root relation in [..., R] shares, in place, since an arc between two words cannot have it."""
        if self.root in self.relations:
            shares[..., self.root_number] = 0
        return shares

    def label(self, votes: Votes, heads: Ints, given: Sequence[str | None]) -> tuple[list[str | None], Floats]:
        """Return each word's relation under these heads, and that relation's share of the votes.

        A word keeps its given relation, and otherwise gets the likeliest. A given relation that the model does not
        know has a share of 0.
        """
        if not self.relations:
            return list(given), np.ones(len(heads))
        table = self.without_root(votes.relation_shares(heads) + 1e-300)
        best = table.argmax(1)
        shares = table[np.arange(len(best)), best]
        labels = self.named(best)
        for word, (head, relation) in enumerate(zip(heads.tolist(), given, strict=True)):
            if head == 0:
                labels[word] = relation or self.root
                shares[word] = 1.0 if self.fits(0, relation) else 0.0
            elif relation is not None:
                labels[word] = relation
                shares[word] = table[word, self.relations.index(relation)] if relation in self.relations else 0
        return labels, shares
