"""From a sentence's votes to its labelled tree, with the uncalibrated evidence for each arc."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewtrees.corpus.sentence import Sentence, Word, about
from fewtrees.errors import warn
from fewtrees.trees.arrays import Floats, Ints
from fewtrees.trees.votes import Decoder, Votes, best_tree, rivals_of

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
    votes: Votes


@dataclass(frozen=True)
class TreeDecoder:
    """`relations` is empty for a treebank that has none."""

    decoder: Decoder
    relations: list[str]
    root_relation: str | None

    def choose(self, votes: Votes, sentence: Sentence) -> ArcChoice:
        """Heads and relations that the words already have are kept."""
        words = sentence.words
        given = np.array([-1 if word.head is None else word.head for word in words])
        gains = self._gains(votes, words)
        # Kept relations may leave no projective tree with the right root.
        decoders: list[Decoder] = [self.decoder, "chu-liu-edmonds"]
        for decoder in decoders:
            choice = self.judge(votes, best_tree(gains, decoder, given), [word.deprel for word in words])
            arcs = zip(choice.heads.tolist(), choice.relations, strict=True)
            if all((head == 0) == (name == self.root_relation) for head, name in arcs if name):
                return choice
        warn(about(sentence, f"the kept arcs do not have '{self.root_relation}' at the root alone. Check them."))
        return choice

    def judge(self, votes: Votes, heads: Ints, given: Sequence[str | None]) -> ArcChoice:
        """The evidence for these heads, with the given relations, and elsewhere the likeliest."""
        head_shares, rivals, rival_shares = rivals_of(votes.heads, heads)
        relations, shares = self._label(votes, heads, given)
        rival_relations = self._label(votes, rivals, [None] * len(heads))[0]
        return ArcChoice(heads, relations, head_shares, shares, rivals, rival_relations, rival_shares, votes)

    def _gains(self, votes: Votes, words: list[Word]) -> Floats:
        """A relation given without its head still says whether the word is the root."""
        pulls = [(1 if word.deprel == self.root_relation else -1) if word.deprel else 0 for word in words]
        gains = votes.arc_gains()
        if any(pulls):
            gains[:, 0] += 2 * len(words) * np.array(pulls)
        return gains

    def _label(self, votes: Votes, heads: Ints, given: Sequence[str | None]) -> tuple[list[str | None], Floats]:
        """The root relation is chosen where the head is 0, and nowhere else. An unknown relation has no share."""
        if not self.relations:
            return list(given), np.ones(len(heads))
        table = votes.relation_shares(heads)
        if self.root_relation in self.relations:
            table[:, self.relations.index(self.root_relation)] = -1
        best = table.argmax(1)
        shares = table[np.arange(len(best)), best]
        labels: list[str | None] = [self.relations[number] for number in best.tolist()]
        if self.relations == [self.root_relation]:
            labels, shares = [_UNSPECIFIED] * len(labels), np.zeros(len(labels))
        for word, (head, relation) in enumerate(zip(heads.tolist(), given, strict=True)):
            if head == 0:
                labels[word] = relation or self.root_relation
                shares[word] = labels[word] == self.root_relation
            elif relation is not None:
                labels[word] = relation
                shares[word] = max(table[word, self.relations.index(relation)], 0) if relation in self.relations else 0
        return labels, shares
