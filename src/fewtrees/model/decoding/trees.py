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
    """One sentence's chosen arcs, with their shares of the votes. Each field but `votes` has a value for each word.

    A word's rival is its likeliest head other than the chosen one.
    """

    heads: Ints
    relations: list[str | None]
    head_shares: Floats
    # The relation's share, given that the head is right.
    relation_shares: Floats
    rivals: Ints
    rival_relations: list[str | None]
    # The rival's share, given that the head is wrong.
    rival_shares: Floats
    votes: Votes


@dataclass(frozen=True)
class TreeDecoder:
    """Chooses labelled trees from votes, within UD's rules if it has `constraints`.

    `relations` is empty for a treebank that has none.
    """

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
        """Choose the tree of each sentence in a batch. Given arcs are kept, and a tag that was guessed may change."""
        gains = [self._gains(ballot, sentence.words) for ballot, sentence in zip(votes, sentences, strict=True)]
        arcs = decode_batch(votes, gains, given_heads(tagging.columns.given), self.decoder, self.labeller.root_number)
        relations, rival_relations = self.labeller.named(arcs.relations), self.labeller.named(arcs.rival_relations)
        choices = []
        for ballot, sentence_gains, sentence, span in zip(votes, gains, sentences, spans_of(sentences), strict=True):
            chosen = arcs.heads[span], relations[span], arcs.head_shares[span], arcs.relation_shares[span]
            choice = ArcChoice(*chosen, arcs.rivals[span], rival_relations[span], arcs.rival_shares[span], ballot)
            if any(word.deprel for word in sentence.words):
                choices.append(self._around_relations(choice, sentence, tagging, span))
            else:
                choices.append(self._mended(choice, sentence_gains, self.decoder, tagging, span))
        return choices

    def judge(self, votes: Votes, heads: Ints, given: Sequence[str | None]) -> ArcChoice:
        """Return the votes' evidence for these heads, labelled with the given relations and elsewhere the likeliest."""
        relations, shares = self.labeller.label(votes, heads, given)
        head_shares, rivals, rival_shares = rivals_of(votes.heads, heads)
        rival_relations = self.labeller.label(votes, rivals, [None] * len(heads))[0]
        return ArcChoice(heads, relations, head_shares, shares, rivals, rival_relations, rival_shares, votes)

    def _gains(self, votes: Votes, words: list[Word]) -> Floats:
        """Return the arc gains under which a sentence's tree is decoded."""
        gains = votes.arc_gains()
        # A relation given without its head still says whether the word is the root.
        if any(word.deprel for word in words):
            gains[:, 0] += 2 * len(words) * self.labeller.root_pulls(words)
        return gains

    def _around_relations(self, free: ArcChoice, sentence: Sentence, tagging: Tagging, span: slice) -> ArcChoice:
        """Choose a tree that keeps the given relations. Its arcs cross if it needs that for the right root."""
        votes = free.votes
        words = sentence.words
        decoders: list[Decoder] = [self.decoder, "chu-liu-edmonds"]
        for decoder in decoders:
            gains = self._gains(votes, words)
            heads = free.heads if decoder == self.decoder else best_tree(gains, decoder, given_heads(words))
            labelled = self.judge(votes, heads, [word.deprel for word in words])
            choice = self._mended(labelled, gains, decoder, tagging, span)
            if all(map(self.labeller.fits, choice.heads.tolist(), choice.relations)):
                return choice
        warn(about(sentence, f"the kept arcs do not have '{self.root_relation}' at the root alone. Check them."))
        return choice

    def _mended(self, choice: ArcChoice, gains: Floats, decoder: Decoder, tagging: Tagging, span: slice) -> ArcChoice:
        """Return the choice if it keeps to the rules, and otherwise the nearest tree that does."""
        if not self.rules:
            return choice
        columns = tagging.columns[span]
        given = columns.given
        words = columns.words(choice.heads.tolist(), choice.relations)
        search = ConstrainedSearch(choice.votes, given, self.labeller, lambda n: tagging.upos_shares(span.start + n))
        was_changed = search.mend(words, self.rules, gains, lambda table: best_tree(table, decoder, given_heads(given)))
        if not was_changed:
            return choice
        for place, word in enumerate(words, span.start):
            tagging.retag(place, word.upos)
        return self.judge(choice.votes, np.array([word.head for word in words]), [word.deprel for word in words])


def given_heads(words: list[Word]) -> Ints:
    """Return the words' heads as an array, with -1 for an unknown one."""
    return np.array([-1 if word.head is None else word.head for word in words])
