"""From a sentence's votes to its labelled tree, with the uncalibrated evidence for each arc."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fewtrees.corpus.sentence import Sentence, Word, about
from fewtrees.errors import warn
from fewtrees.model.columns import given_heads, spans_of
from fewtrees.model.decoding.constrained import ConstrainedSearch, mend
from fewtrees.model.decoding.tagging import Tagging
from fewtrees.trees.batch_decoding import decode_heads, label_batch
from fewtrees.trees.best_trees import Decoder, best_tree
from fewtrees.trees.labelling import Labeller
from fewtrees.trees.votes import Votes, rivals_of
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


class _Decoded(NamedTuple):
    """A sentence's best tree before the rules are applied, its gains, and its words' places in the batch."""

    choice: ArcChoice
    gains: Floats
    span: slice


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
        heads = decode_heads(gains, given_heads(tagging.columns.given), self.decoder)
        arcs = label_batch(votes, heads, self.labeller.root_number)
        relations, rival_relations = self.labeller.named(arcs.relations), self.labeller.named(arcs.rival_relations)
        choices = {}
        free = {}
        for row, (sentence, span) in enumerate(zip(sentences, spans_of(sentences), strict=True)):
            chosen = arcs.heads[span], relations[span], arcs.head_shares[span], arcs.relation_shares[span]
            choice = ArcChoice(*chosen, arcs.rivals[span], rival_relations[span], arcs.rival_shares[span], votes[row])
            if any(word.deprel for word in sentence.words):
                choices[row] = self._around_relations(choice, sentence, tagging, span)
            else:
                free[row] = _Decoded(choice, gains[row], span)
        choices |= zip(free, self._mended(list(free.values()), self.decoder, tagging), strict=True)
        return [choices[row] for row in range(len(sentences))]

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
            [choice] = self._mended([_Decoded(labelled, gains, span)], decoder, tagging)
            if all(map(self.labeller.fits, choice.heads.tolist(), choice.relations)):
                return choice
        warn(about(sentence, f"the kept arcs do not have '{self.root_relation}' at the root alone. Check them."))
        return choice

    def _mended(self, trees: list[_Decoded], decoder: Decoder, tagging: Tagging) -> list[ArcChoice]:
        """Return each choice if it keeps to the rules, and otherwise the nearest tree that does."""
        if not self.rules:
            return [tree.choice for tree in trees]
        searches = [self._search(tree, tagging) for tree in trees]
        mend(searches, self.rules, decoder)
        choices = []
        for (choice, _, span), search in zip(trees, searches, strict=True):
            if search.has_changed:
                words = search.words
                for place, word in enumerate(words, span.start):
                    tagging.retag(place, word.upos)
                choice = self.judge(choice.votes, given_heads(words), [word.deprel for word in words])
            choices.append(choice)
        return choices

    def _search(self, tree: _Decoded, tagging: Tagging) -> ConstrainedSearch:
        """Start the search for a tree that keeps to the rules."""
        choice, gains, span = tree
        columns = tagging.columns[span]
        words = columns.words(choice.heads.tolist(), choice.relations)
        return ConstrainedSearch(
            words, gains, choice.votes, columns.given, self.labeller, lambda n: tagging.upos_shares(span.start + n)
        )
