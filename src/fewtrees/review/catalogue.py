"""What is known of each sentence of a treebank under review. It is worked out once, so no edit's time grows with it."""

import hashlib
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from fewtrees.annotation.advising import showing
from fewtrees.corpus.advice import advice_of, has_advice
from fewtrees.corpus.drafts import highlighted
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.treebank_file import Entry
from fewtrees.features.counts import examples
from fewtrees.features.forms import fold
from fewtrees.model.learning import confirmed_part
from fewtrees.patterns.graph import Graph
from fewtrees.review.store.guesses import draft_key, proposal_key

_PREVIEW = 70
LABEL_COLUMNS = ("deprel", "upos", "xpos", "feats")


def name_of(sent_id: str | None, text: str) -> str:
    """Return what a sentence is known by: its ID, or else a hash of its text."""
    return sent_id or fingerprint(text)


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class Example(NamedTuple):
    """The confirmed part of a sentence, and a hash of all that a model counts in it."""

    sentence: Sentence
    fingerprint: int


class Card:
    """What the page lists of one sentence. `todo` has the highlighted words that still lack a confirmed arc."""

    def __init__(self, sentence: Sentence):
        self.sentence = sentence
        self.sent_id = sentence.sent_id
        self.name = self.sent_id or name_of(None, sentence.text)
        self.graph = Graph(sentence)
        self.unchecked = self.graph.guessed_arcs
        self.arcs = len(sentence.words) - len(self.unchecked)
        self.todo = sorted(self.unchecked.intersection(highlighted(sentence)))
        self.is_draft = self.graph.is_draft
        self.is_queued = self.graph.is_todo
        self.preview = (sentence.comment("text") or sentence.text)[:_PREVIEW]
        self.proposal_key = proposal_key(sentence)
        # A hash of the sentence's advice, which is empty if it has none.
        self.advice_key = fingerprint(advice_of(sentence)) if has_advice(sentence) else ""

    @cached_property
    def example(self) -> Example | None:
        """What a model may learn from the sentence, if anything."""
        part = confirmed_part(self.sentence)
        return Example(part, examples.fingerprint(part)) if part else None

    @cached_property
    def forms(self) -> frozenset[str]:
        return frozenset(fold(word.form) for word in self.sentence.words)

    @cached_property
    def untagged_forms(self) -> frozenset[str]:
        """The forms of the words whose UPOS nobody has confirmed."""
        if not self.example:
            return self.forms
        return frozenset(fold(word.form) for word in self.example.sentence.words if not word.upos)

    @cached_property
    def draft_key(self) -> str | None:
        return draft_key(self.sentence)

    @cached_property
    def checksum(self) -> str:
        """What an adviser's answer knows the sentence by."""
        return showing.checksum(self.sentence)

    def prepare(self) -> None:
        """Work out now what would otherwise be worked out when it is first asked for."""
        _ = self.untagged_forms, self.draft_key


class Catalogue:
    """The cards of all sentences. A key finds one wherever it has moved: it is its name, numbered if it repeats."""

    def __init__(self) -> None:
        self.cards: list[Card] = []
        self.keys: list[str] = []
        self.places: dict[str, int] = {}
        self.copies: dict[str, list[int]] = {}
        # For each column, how often each value stands with each UPOS.
        self.labels: dict[str, Counter[tuple[str | None, str | None]]] = {c: Counter() for c in LABEL_COLUMNS}
        self._entries: list[Entry] = []
        self._known: dict[Entry, Card] = {}
        self._expected: dict[Entry, Card] = {}

    @property
    def arcs(self) -> int:
        return sum(card.arcs for card in self.cards)

    def expect(self, cards: dict[Entry, Card]) -> None:
        """Take ready-made cards for entries that the file is about to have."""
        self._expected = cards

    def follow(self, entries: list[Entry]) -> list[Card]:
        """Bring the cards into step with the file's entries, and return those that are new."""
        if entries is self._entries:
            return []
        added = [entry for entry in entries if entry not in self._known]
        for entry in self._known.keys() - entries:
            self._count(self._known.pop(entry).sentence, -1)
        for entry in added:
            self._known[entry] = self._expected.get(entry) or Card(entry.sentence)
            self._count(entry.sentence, 1)
        names = [card.name for card in self.cards]
        self._expected = {}
        self._entries = entries
        self.cards = [self._known[entry] for entry in entries]
        if names != [card.name for card in self.cards]:
            self._name()
        return [self._known[entry] for entry in added]

    def _name(self) -> None:
        self.keys = []
        self.copies = {}
        for index, card in enumerate(self.cards):
            copies = self.copies.setdefault(card.name, [])
            self.keys.append(f"{card.name}\t{len(copies)}" if copies else card.name)
            copies.append(index)
        self.places = {key: index for index, key in enumerate(self.keys)}

    def _count(self, sentence: Sentence, change: int) -> None:
        for column, counts in self.labels.items():
            for word in sentence.words:
                counts[getattr(word, column), word.upos] += change
