"""Keeping the review's model in step with all that has been confirmed, by counting and with no training."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fewtrees.corpus.sentence import MAX_WORDS, Sentence, Word, has_arcs, stretches
from fewtrees.corpus.treebank import find_files, read_treebanks
from fewtrees.errors import InputError
from fewtrees.features.counts.corpus import SAMPLE_WORDS
from fewtrees.language.statements import Language
from fewtrees.model import learning
from fewtrees.model.advice.trust import Trust
from fewtrees.model.decoding.confidence import Calibrator
from fewtrees.model.model import Model
from fewtrees.model.parser import Parser
from fewtrees.model.storage.manifest import Manifest
from fewtrees.review.catalogue import Card, fingerprint

# Counts gain little from more words than this, and counting them all would hold up the start.
_MOST_WORDS_AT_ONCE = 50_000
# The corpus is read again when its number of sentences has changed by this share.
_CORPUS_CHANGE = 0.1


def identity_of(manifest: Manifest) -> str:
    """Return a hash that tells this model from any other, wherever it is stored."""
    return fingerprint(manifest.files)


class FurtherTreebanks:
    """The treebanks of `--also`, which are read again when their files change."""

    def __init__(self, treebanks: Sequence[Path] = (), encoding: str | None = None):
        self._paths = find_files(treebanks).train
        self._encoding = encoding
        self._versions: list[tuple[int, int]] = []
        self.cards: list[Card] = []

    def refresh(self) -> bool:
        """Return whether they have changed. While a file cannot be read, what was last read of them stands."""
        with suppress(OSError, InputError):
            versions = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, self._paths)]
            if versions != self._versions:
                self._versions = versions
                self.cards = list(map(Card, read_treebanks(self._paths, self._encoding)))
                return True
        return False


class Learner:
    """Holds the drafting model, and gives its parser the confirmed parts of the sentences as examples.

    Following an edit only notes what has changed. The counting waits until another sentence is to be drafted, so it
    never slows an edit. A model that reads no counts is left as it is.
    """

    def __init__(self, further: FurtherTreebanks):
        self.model: Model | None = None
        # The model as it was loaded, before it read anything here.
        self.untaught: Model | None = None
        # The review's own language file. Without one, a model goes by what it remembers.
        self.language: Language | None = None
        # Whether any arc has been confirmed.
        self.has_trees = False
        self.further = further
        self._cards: list[Card] = []
        # The sum of the fingerprints of the sentences' confirmed parts.
        self._examples_sum = 0
        self._identity = ""
        # The fingerprints of the examples at the last counting, and those examples that the parser has read.
        self._offered: set[int] = set()
        self._read: dict[int, Sentence] = {}
        self._corpus_size = 0
        self._ready_for: str | None = None
        self._calibrator: Calibrator | None = None

    @property
    def learns_at_once(self) -> bool:
        return bool(self.model and self.model.parser.learns_at_once)

    def use(self, model: Model) -> None:
        """Draft with this newly loaded model from now on."""
        if self.language:
            model = model.with_language(self.language)
        self.model = model
        self.untaught = model.with_parser(model.parser)
        self._offered = set()
        self._read = {}
        self._corpus_size = 0
        self._ready_for = None
        self._calibrator = None
        self._identity = identity_of(model.manifest) + (fingerprint(model.language.text) if model.language.text else "")
        self._sum_up()

    def state(self, language: Language) -> None:
        """Make this model, and any later one, go by this language. The examples are then read anew."""
        self.language = language
        if self.untaught:
            self.use(self.untaught)

    def follow(self, cards: list[Card]) -> None:
        """Take note of the treebank as it now stands."""
        if self.further.refresh() or cards is not self._cards:
            self._cards = cards
            self._sum_up()

    def drafter(self, card: Card | None = None) -> str:
        """Return a name for all that a new draft would depend on. A draft that was made under another name is stale.

        A sentence's own confirmed values are no part of its name, so correcting a draft does not make it stale. Its
        advice is.
        """
        name = self._identity + (card.advice_key if card else "")
        if not self.learns_at_once:
            return name
        own_part = card.example.fingerprint if card and card.example else 0
        return f"{name} {self._examples_sum - own_part:x}"

    def prepare_for(self, card: Card) -> None:
        """Make sure that the parser has read what is confirmed in all the other sentences."""
        if self.drafter(card) != self._ready_for:
            self.catch_up()
            self._ready_for = self.drafter(card)

    def catch_up(self) -> None:
        """Give the parser whatever has been confirmed or taken back since the last time."""
        if not (self.model and self.learns_at_once):
            return
        parser = self._with_changed_examples(self.model.parser)
        size = len(self._cards) + len(self.further.cards)
        if parser.is_starter and abs(size - self._corpus_size) > _CORPUS_CHANGE * self._corpus_size:
            parser = self.with_corpus(parser)
            self._corpus_size = size
        self.model.parser = replace(parser, calibrator=self._calibrator or parser.calibrator)
        self._ready_for = None

    def read_examples(self) -> list[Sentence]:
        """Return the examples that the parser has counted here, which are those that it can leave out."""
        return list(self._read.values())

    def calibrate(self, calibrator: Calibrator | None) -> None:
        """Give later drafts their confidences by these curves."""
        self._calibrator = calibrator
        self._ready_for = None

    def trust(self, trust: Trust | None) -> None:
        """Make later drafts weigh their advice by this."""
        if self.model:
            self.model.parser = replace(self.model.parser, trust=trust)

    def with_corpus(self, parser: Parser, more: Sequence[Sentence] = ()) -> Parser:
        """Return a starter that has read a sample of the treebank, and these further sentences, as its corpus."""
        cards = [card for card in (*self._cards, *self.further.cards) if len(card.sentence.words) <= MAX_WORDS]
        cards.sort(key=lambda card: zlib.crc32(card.name.encode()))
        sample = next(stretches(map(_without_guesses, cards), SAMPLE_WORDS), [])
        return learning.with_corpus(parser, learning.read_corpus(parser, [*sample, *more], ["upos", "feats"]))

    def _sum_up(self) -> None:
        cards = (*self._cards, *self.further.cards) if self.learns_at_once else ()
        self._examples_sum = sum(card.example.fingerprint for card in cards if card.example)
        self.has_trees = any(card.arcs for card in cards)

    def _with_changed_examples(self, parser: Parser) -> Parser:
        useful = self._useful_examples()
        new = {id(part): key for key, part in useful.items() if key not in self._offered}
        # Where there are too many, arcs teach more than tags alone.
        parts = sorted((useful[key] for key in new.values()), key=has_arcs, reverse=True)
        added = learning.uncounted(parser, next(stretches(parts, _MOST_WORDS_AT_ONCE), []))
        removed = [self._read.pop(key) for key in self._read.keys() - useful.keys()]
        self._read |= {new[id(part)]: part for part in added}
        self._offered = set(useful)
        return learning.with_changes(parser, added, removed) if added or removed else parser

    def _useful_examples(self) -> dict[int, Sentence]:
        """Return the examples by their fingerprints, less those without arcs whose tags no other sentence needs.

        Counting the tags of a corpus that is tagged throughout only makes the arcs worse, by about a point of LAS.
        """
        cards = [*self._cards, *self.further.cards]
        only_tagged = [card for card in cards if card.example and not card.arcs]
        untagged: set[str] = set().union(*(card.untagged_forms for card in cards)) if only_tagged else set()
        useful = [card for card in cards if card.arcs]
        if untagged:
            useful += [card for card in only_tagged if not untagged.isdisjoint(card.forms)]
        return {card.example.fingerprint: card.example.sentence for card in useful if card.example}


def _without_guesses(card: Card) -> Sentence:
    if card.example:
        return card.example.sentence
    words = [Word(number, word.form, misc=word.misc) for number, word in enumerate(card.sentence.words, 1)]
    return replace(card.sentence, words=words)
