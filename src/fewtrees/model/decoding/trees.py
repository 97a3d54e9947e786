"""From a sentence's votes to its labelled tree, with the uncalibrated evidence for each arc."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewtrees.corpus.sentence import Sentence, Word, about
from fewtrees.errors import warn
from fewtrees.model.columns import spans_of
from fewtrees.model.decoding.constrained import ConstrainedSearch
from fewtrees.model.decoding.tagging import Tagging
from fewtrees.trees.batch_decoding import decode_batch
from fewtrees.trees.labelling import Labeller
from fewtrees.trees.votes import Decoder, Votes, best_tree, rivals_of
from fewtrees.ud.rules import Constraints
from fewtrees.utils.arrays import Floats, Ints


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

    def choose(self, votes: Sequence[Votes], sentences: Sequence[Sentence], tagging: Tagging) -> list[ArcChoice]:
        """For one batch. Given heads and relations are kept. A tag that `tagging` guessed may change."""
        gains = [self._gains(own, sentence.words) for own, sentence in zip(votes, sentences, strict=True)]
        arcs = decode_batch(votes, gains, given_heads(tagging.columns.given), self.decoder, self.labeller.root_number)
        relations, rival_relations = self.labeller.named(arcs.relations), self.labeller.named(arcs.rival_relations)
        choices = []
        for own, its_gains, sentence, span in zip(votes, gains, sentences, spans_of(sentences), strict=True):
            chosen = arcs.heads[span], relations[span], arcs.head_shares[span], arcs.relation_shares[span]
            choice = ArcChoice(*chosen, arcs.rivals[span], rival_relations[span], arcs.rival_shares[span], own)
            if any(word.deprel for word in sentence.words):
                choices.append(self._around_relations(choice, sentence, tagging, span))
            else:
                choices.append(self._mended(choice, its_gains, self.decoder, tagging, span))
        return choices

    def judge(self, votes: Votes, heads: Ints, given: Sequence[str | None]) -> ArcChoice:
        """The evidence for these heads, with the given relations, and elsewhere the likeliest."""
        relations, shares = self.labeller.label(votes, heads, given)
        head_shares, rivals, rival_shares = rivals_of(votes.heads, heads)
        rival_relations = self.labeller.label(votes, rivals, [None] * len(heads))[0]
        return ArcChoice(heads, relations, head_shares, shares, rivals, rival_relations, rival_shares, votes)

    def _gains(self, votes: Votes, words: list[Word]) -> Floats:
        gains = votes.arc_gains()
        # A relation given without its head still says whether the word is the root.
        if any(word.deprel for word in words):
            gains[:, 0] += 2 * len(words) * self.labeller.root_pulls(words)
        return gains

    def _around_relations(self, free: ArcChoice, sentence: Sentence, tagging: Tagging, span: slice) -> ArcChoice:
        """Kept relations may leave no projective tree with the right root."""
        votes, words = free.votes, sentence.words
        decoders: list[Decoder] = [self.decoder, "chu-liu-edmonds"]
        for decoder in decoders:
            gains = self._gains(votes, words)
            heads = free.heads if decoder == self.decoder else best_tree(gains, decoder, given_heads(words))
            choice = self._mended(
                self.judge(votes, heads, [word.deprel for word in words]), gains, decoder, tagging, span
            )
            if all(map(self.labeller.fits, choice.heads.tolist(), choice.relations)):
                return choice
        warn(about(sentence, f"the kept arcs do not have '{self.root_relation}' at the root alone. Check them."))
        return choice

    def _mended(self, choice: ArcChoice, gains: Floats, decoder: Decoder, tagging: Tagging, span: slice) -> ArcChoice:
        """The nearest tree that keeps to the rules."""
        if not self.rules:
            return choice
        own, first = tagging.columns[span], span.start
        words = own.words(choice.heads.tolist(), choice.relations)
        search = ConstrainedSearch(choice.votes, own.given, self.labeller, lambda n: tagging.upos_shares(first + n))
        if not search.mend(words, self.rules, gains, lambda table: best_tree(table, decoder, given_heads(own.given))):
            return choice
        for place, word in enumerate(words, first):
            tagging.retag(place, word.upos)
        return self.judge(choice.votes, np.array([word.head for word in words]), [word.deprel for word in words])


def given_heads(words: list[Word]) -> Ints:
    return np.array([-1 if word.head is None else word.head for word in words])
