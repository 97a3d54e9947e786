"""From a sentence's votes to its labelled tree, with the uncalibrated evidence for each arc."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fewtrees.corpus.sentence import Sentence, Word, about
from fewtrees.errors import warn
from fewtrees.pipeline.tagging import Tagging
from fewtrees.trees.arrays import Floats, Ints
from fewtrees.trees.constrained import ConstrainedSearch
from fewtrees.trees.constraints import Constraints
from fewtrees.trees.labelling import Labeller
from fewtrees.trees.votes import Decoder, Votes, best_tree, rivals_of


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
    constraints: Constraints | None = None

    @cached_property
    def labeller(self) -> Labeller:
        return Labeller(self.relations, self.root_relation)

    @cached_property
    def rules(self) -> frozenset[str]:
        return frozenset(self.constraints.rules if self.constraints else ())

    def choose(self, votes: Votes, sentence: Sentence, tagging: Tagging) -> ArcChoice:
        """Heads and relations that the words already have are kept. A tag that `tagging` guessed may change."""
        words = sentence.words
        given = np.array([-1 if word.head is None else word.head for word in words])
        # Kept relations may leave no projective tree with the right root.
        decoders: list[Decoder] = [self.decoder, "chu-liu-edmonds"]
        for decoder in decoders:
            choice = self._decode(votes, words, partial(best_tree, decoder=decoder, given=given), tagging)
            if all(map(self.labeller.fits, choice.heads.tolist(), choice.relations)):
                return choice
        warn(about(sentence, f"the kept arcs do not have '{self.root_relation}' at the root alone. Check them."))
        return choice

    def judge(self, votes: Votes, heads: Ints, given: Sequence[str | None]) -> ArcChoice:
        """The evidence for these heads, with the given relations, and elsewhere the likeliest."""
        return self._evidence(votes, heads, *self.labeller.label(votes, heads, given))

    def _evidence(self, votes: Votes, heads: Ints, relations: list[str | None], shares: Floats) -> ArcChoice:
        head_shares, rivals, rival_shares = rivals_of(votes.heads, heads)
        rival_relations = self.labeller.label(votes, rivals, [None] * len(heads))[0]
        return ArcChoice(heads, relations, head_shares, shares, rivals, rival_relations, rival_shares, votes)

    def _decode(self, votes: Votes, words: list[Word], decode: Callable[[Floats], Ints], tagging: Tagging) -> ArcChoice:
        gains = votes.arc_gains()
        # A relation given without its head still says whether the word is the root.
        if any(word.deprel for word in words):
            gains[:, 0] += 2 * len(words) * self.labeller.root_pulls(words)
        heads = decode(gains)
        relations, shares = self.labeller.label(votes, heads, [word.deprel for word in words])
        search = ConstrainedSearch(votes, words, self.labeller, tagging.upos_shares)
        if not (mended := self.rules and search.run(heads, relations, self.rules, gains, decode)):
            return self._evidence(votes, heads, relations, shares)
        for word, new in zip(words, mended, strict=True):
            tagging.retag(word, new.upos)
        return self.judge(votes, np.array([word.head for word in mended]), [word.deprel for word in mended])
