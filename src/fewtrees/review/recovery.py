"""Noticing that another program has saved over work that was done on the page, and putting that work back.

A text editor that had the file open before an edit on the page saves its older copy without that edit.
"""

from typing import NamedTuple

from fewtrees.corpus.sentence import Sentence
from fewtrees.review.catalogue import Card, name_of
from fewtrees.review.editing.edits import finished
from fewtrees.review.editing.replaying import replayed, work_of
from fewtrees.review.editor import Editor
from fewtrees.review.store.history import Change


class Loss(NamedTuple):
    """The names of the sentences that have lost edits of the page, and of those that are gone from the file."""

    edited: list[str]
    deleted: list[str]


class Recovery:
    """Watches the file between the page's commands. Call `look` before each, and `settle` after it."""

    def __init__(self, editor: Editor):
        self._editor = editor
        self._cards = editor.catalogue.cards
        # The names of the sentences that other programs have changed.
        self._touched: set[str] = set()
        # By its name, each sentence that they have deleted, and the name of the one that it followed.
        self._deleted: dict[str, tuple[Sentence, str | None]] = {}
        self.loss: Loss | None = None

    def look(self) -> None:
        """Take in what other programs have done to the file since the last command, and work out what it lost."""
        self._editor.refresh()
        cards = self._editor.catalogue.cards
        if cards is not self._cards:
            self._note(self._cards, cards)
            self._cards = cards
            self.loss = self._loss()
            if not self.loss:
                self._forget()

    def settle(self) -> None:
        """Take the file as the page's own work."""
        self._cards = self._editor.catalogue.cards

    def restore(self) -> None:
        """Put back what was lost. What the other program changed besides stays."""
        present = set(map(id, self._editor.file.sentences))
        sentences = self._recovered()
        self._editor.file.replace_all(sentences)
        self._editor.refresh()
        self._editor.make_due(place for place, sentence in enumerate(sentences) if id(sentence) not in present)
        self._forget()

    def dismiss(self) -> None:
        """Leave the file as it is, and never offer these edits again."""
        journal = self._editor.history.journal
        lost = set(self.loss.edited + self.loss.deleted) if self.loss else set()
        journal[:] = [change for change in journal if lost.isdisjoint(_names(change))]
        self._forget()

    def _forget(self) -> None:
        self._touched.clear()
        self._deleted.clear()
        self.loss = None

    def _note(self, before: list[Card], after: list[Card]) -> None:
        present = self._editor.catalogue.copies
        earlier = {name: sentence for name, (sentence, _) in self._deleted.items()}
        previous = None
        for card in before:
            earlier[card.name] = card.sentence
            if card.name not in present:
                self._deleted[card.name] = (card.sentence, previous)
            previous = card.name
        known = set(before)
        # A sentence that a model has only drafted again has lost nothing.
        added = [
            card
            for card in after
            if card not in known and (card.name not in earlier or work_of(card.sentence) != work_of(earlier[card.name]))
        ]
        self._touched.update(card.name for card in added)
        # A sentence whose words have turned up in another was only renamed, or joined to that one.
        new_wording = "".join(
            _letters(card.sentence)
            for card in added
            if card.name not in earlier or _letters(card.sentence) != _letters(earlier[card.name])
        )
        for name, (sentence, _) in list(self._deleted.items()):
            if name in present or _letters(sentence) in new_wording:
                del self._deleted[name]

    def _loss(self) -> Loss | None:
        present = set(map(id, self._editor.file.sentences))
        names = [_name(sentence) for sentence in self._recovered() if id(sentence) not in present]
        edited = [name for name in names if name not in self._deleted]
        return Loss(edited, list(self._deleted)) if names else None

    def _recovered(self) -> list[Sentence]:
        """Return the file's sentences with the lost work in them. Those that have lost nothing are the file's own."""
        cards = self._editor.catalogue.cards
        sentences = [card.sentence for card in cards]
        names = [card.name for card in cards]
        for name, (sentence, previous) in self._deleted.items():
            place = names.index(previous) + 1 if previous in names else 0
            sentences.insert(place, sentence)
            names.insert(place, name)
        touched = set(self._touched)
        for change in self._editor.history.journal:
            if not touched.isdisjoint(_names(change)):
                touched.update(_names(change))
                _replay(change, sentences, names)
        # An edit and its undoing leave a sentence as it was.
        originals = {card.name: card.sentence for card in cards if card.name in touched}
        for place, name in enumerate(names):
            original = originals.get(name)
            if original and work_of(original) == work_of(sentences[place]):
                sentences[place] = original
        return sentences


def _replay(change: Change, sentences: list[Sentence], names: list[str]) -> None:
    """Make a change again in these sentences, as far as they lack it. `names` is kept in step with them."""
    old = [entry.sentence for entry in change.old]
    new = [entry.sentence for entry in change.new]
    places = [place for place, name in enumerate(names) if name == _name(old[0])] if old else []
    if not places:
        return
    start = min(places, key=lambda place: abs(place - change.start))
    stop = start + len(old)
    if list(map(work_of, sentences[start:stop])) == list(map(work_of, old)):
        sentences[start:stop] = new
        names[start:stop] = map(_name, new)
    elif len(old) == len(new) == 1 and (result := replayed(sentences[start], old[0], new[0])):
        sentences[start] = finished(result.sentence, sentences[start], None)


def _names(change: Change) -> list[str]:
    return [_name(entry.sentence) for entry in change.old + change.new]


def _name(sentence: Sentence) -> str:
    return name_of(sentence.sent_id, sentence.text)


def _letters(sentence: Sentence) -> str:
    return "".join(sentence.text.split())
