"""Bringing all the drafts up to date, so that a search does not find guesses that opening the sentence would change.

Many drafts are made in the background and held in memory. Only a search or new advice saves them, all in one step, so
the file is not written unasked while its owner may be at work on it in another editor.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from fewtrees.corpus.sentence import count_words, stretches
from fewtrees.corpus.treebank_file import Entry
from fewtrees.errors import InputError, warnings_into
from fewtrees.model.model import Model
from fewtrees.review.catalogue import Card
from fewtrees.review.editing.edits import redrafted_where_possible
from fewtrees.review.editor import Editor
from fewtrees.review.search import prepare

# A search waits for drafts of up to this many words, which take about a second. An encoder is ten times as slow.
_WAITED_WORDS = 4000
_ENCODER_WAITED_WORDS = 400
# An edit may have to share the processor with one batch.
_BATCH_SENTENCES = 25


class _Draft(NamedTuple):
    """A new draft that is ready to be saved, and the name of what made it."""

    entry: Entry
    card: Card
    drafter: str


class Redrafter:
    """Makes the stale drafts again. A sentence that is open in a tab is left as it stands."""

    def __init__(self, editor: Editor):
        self._editor = editor
        # Keyed by the card of the draft that each is to replace. A sentence that is edited meanwhile has another card.
        self._ready: dict[Card, _Draft] = {}
        # Who made each draft that was saved here. The review's memory cannot tell two copies of a draft apart.
        self._saved: WeakKeyDictionary[Card, str] = WeakKeyDictionary()
        # Whether the background should go through the drafts.
        self.is_wanted = False
        # How many drafts were still stale at the latest search.
        self.missed = 0

    def update(self) -> int:
        """Save the drafts that are ready, and make the rest if that is quick. Return how many are still stale."""
        editor = self._editor
        waiting = self._waiting()
        if editor.model and 0 < count_words([card.sentence for _, card in waiting]) <= _waited_words(editor.model):
            editor.learner.catch_up()
            self._keep(self._drafts(waiting, editor.model, self._drafters(waiting)))
        # A file that cannot be written can still be searched.
        with suppress(InputError):
            self._save()
        self.missed = len(self._stale())
        self.is_wanted = bool(self._waiting())
        return self.missed

    def update_advised(self) -> None:
        """Draft and save the stale sentences that have advice, as many of the nearest as can be waited for."""
        editor = self._editor
        advised = [(entry, card) for entry, card in self._waiting() if card.advice_key]
        if editor.model and advised:
            nearest = next(stretches((card.sentence for _, card in advised), _waited_words(editor.model)))
            del advised[len(nearest) :]
            editor.learner.catch_up()
            self._keep(self._drafts(advised, editor.model, self._drafters(advised)))
            with suppress(InputError):
                self._save()

    def sweep(self, turn: AbstractContextManager[object], is_stopped: Callable[[], bool]) -> None:
        """Make each stale draft once, the nearest first. It holds `turn` only briefly, so requests go ahead."""
        editor = self._editor
        with turn:
            waiting = self._waiting()
        caught_up_with = None
        for start in range(0, len(waiting), _BATCH_SENTENCES):
            batch = waiting[start : start + _BATCH_SENTENCES]
            with turn:
                if is_stopped() or not editor.model:
                    return
                if editor.learner.drafter() != caught_up_with:
                    editor.learner.catch_up()
                    caught_up_with = editor.learner.drafter()
                model = editor.model.with_parser(editor.model.parser)
                drafters = self._drafters(batch)
            drafts = self._drafts(batch, model, drafters)
            with turn:
                self._keep(drafts)
        self.is_wanted = False

    def _stale(self) -> list[int]:
        """Return the places of the stale drafts that are not on any screen."""
        editor = self._editor
        shown = {editor.catalogue.places.get(key) for key in editor.shown.values()}
        return [
            index
            for index, card in enumerate(editor.catalogue.cards)
            if index not in shown and editor.is_due(card) and self._saved.get(card) != editor.learner.drafter(card)
        ]

    def _waiting(self) -> list[tuple[Entry, Card]]:
        """Return the stale drafts for which no current one is ready, the nearest to an open sentence first."""
        editor = self._editor
        here = editor.catalogue.places.get(next(reversed(editor.shown.values()), ""), 0)
        waiting = []
        for index in sorted(self._stale(), key=lambda index: abs(index - here)):
            card = editor.catalogue.cards[index]
            if card not in self._ready or self._ready[card].drafter != editor.learner.drafter(card):
                waiting.append((editor.file.entries[index], card))
        return waiting

    def _drafters(self, stale: list[tuple[Entry, Card]]) -> list[str]:
        return [self._editor.learner.drafter(card) for _, card in stale]

    def _drafts(self, stale: list[tuple[Entry, Card]], model: Model, drafters: list[str]) -> dict[Card, _Draft]:
        """Draft these sentences, and do beforehand all the work on them that saving and searching will need."""
        # The starter's advice was given when the first of them was opened.
        with warnings_into([]):
            sentences = redrafted_where_possible([card.sentence for _, card in stale], model)
        drafts = {}
        for (old_entry, old_card), sentence, drafter in zip(stale, sentences, drafters, strict=True):
            # The file's encoding may lack a letter of a guess.
            with suppress(InputError):
                [entry] = self._editor.file.entries_for([sentence], [old_entry])
                card = Card(entry.sentence)
                card.prepare()
                prepare(card.graph)
                drafts[old_card] = _Draft(entry, card, drafter)
        return drafts

    def _keep(self, drafts: dict[Card, _Draft]) -> None:
        for card, draft in drafts.items():
            if self._editor.may_replace(card, draft.card.sentence, draft.drafter):
                self._ready[card] = draft

    def _save(self) -> None:
        editor = self._editor
        cards = editor.catalogue.cards
        drafts = {index: self._ready[cards[index]] for index in self._stale() if cards[index] in self._ready}
        if drafts:
            editor.catalogue.expect({draft.entry: draft.card for draft in drafts.values()})
            editor.guesses.record({draft.card.draft_key: draft.drafter for draft in drafts.values()})
            editor.replace_drafts({index: draft.entry for index, draft in drafts.items()})
            self._saved.update({editor.catalogue.cards[index]: draft.drafter for index, draft in drafts.items()})
        self._ready = {}


def _waited_words(model: Model) -> int:
    return _ENCODER_WAITED_WORDS if model.parser.ensemble.encoder else _WAITED_WORDS
