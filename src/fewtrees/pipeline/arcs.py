"""From a sentence's votes to its labelled tree, with the uncalibrated evidence for each arc."""

from dataclasses import dataclass

import numpy as np

from fewtrees.corpus.sentence import Sentence, Word, about
from fewtrees.errors import warn
from fewtrees.trees.arrays import Floats, Ints
from fewtrees.trees.votes import Decoder, Votes, best_tree

# The relation of a word that is not the root, when the treebank showed no such word.
_UNSPECIFIED = "dep"


@dataclass(frozen=True, slots=True)
class ArcChoice:
    """Each field has one value for each word. A rival is the likeliest head but the chosen one."""

    heads: Ints
    relations: list[str | None]
    head_shares: Floats
    # Given the head.
    relation_shares: Floats
    rivals: Ints
    rival_relations: list[str | None]
    # Given that the head is wrong.
    rival_shares: Floats


@dataclass(frozen=True)
class ArcChooser:
    """`relations` is empty for a treebank that has none."""

    decoder: Decoder
    relations: list[str]
    root_relation: str | None

    def choose(self, votes: Votes, sentence: Sentence) -> ArcChoice:
        """Heads and relations that the words already have are kept."""
        words = sentence.words
        rows = np.arange(len(words))
        given = np.array([-1 if word.head is None else word.head for word in words])
        heads = best_tree(self._gains(votes, words), self.decoder, given)
        others = votes.heads.copy()
        others[rows, heads] = 0
        rivals = others.argmax(1)
        rival_shares = others[rows, rivals] / np.maximum(others.sum(1), 1e-300)
        relations, relation_shares = self._label(votes, heads)
        relations = [word.deprel or relation for word, relation in zip(words, relations, strict=True)]
        if any(
            (head == 0) != (name == self.root_relation) for head, name in zip(heads, relations, strict=True) if name
        ):
            warn(about(sentence, f"the kept arcs do not have '{self.root_relation}' at the root alone. Check them."))
        rival_relations = self._label(votes, rivals)[0]
        return ArcChoice(
            heads, relations, votes.heads[rows, heads], relation_shares, rivals, rival_relations, rival_shares
        )

    def _gains(self, votes: Votes, words: list[Word]) -> Floats:
        """A relation given without its head still says whether the word is the root."""
        pulls = [(1 if word.deprel == self.root_relation else -1) if word.deprel else 0 for word in words]
        gains = votes.arc_gains()
        gains[:, 0] += 2 * len(words) * np.array(pulls)
        return gains

    def _label(self, votes: Votes, heads: Ints) -> tuple[list[str | None], Floats]:
        """The root relation stands where the head is 0, and nowhere else."""
        if not self.relations:
            return [None] * len(heads), np.ones(len(heads))
        shares = votes.relation_shares(heads)
        if self.root_relation in self.relations:
            shares[:, self.relations.index(self.root_relation)] = -1
        best = shares.max(1)
        labels: list[str | None] = [
            self.root_relation if head == 0 else self.relations[number] if share >= 0 else _UNSPECIFIED
            for head, number, share in zip(heads.tolist(), shares.argmax(1).tolist(), best.tolist(), strict=True)
        ]
        return labels, np.where(heads == 0, 1.0, best.clip(0))
