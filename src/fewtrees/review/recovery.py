"""Noticing that another program has saved over work that was done on the page, and putting that work back.

A text editor that had the file open before an edit on the page saves its older copy without that edit.
"""

from typing import NamedTuple

from fewtrees.annotation.updating.alignment import likeness
from fewtrees.corpus.advice import adviser_of, examples_shown, follow_advice, has_advice_items
from fewtrees.corpus.outputs import keep_copy
from fewtrees.corpus.sentence import Sentence, copied
from fewtrees.errors import warn
from fewtrees.review.catalogue import Card, name_of
from fewtrees.review.editing.rebasing import followed_ids
from fewtrees.review.editing.replaying import is_reshaped, replayed, work_of
from fewtrees.review.editor import Editor
from fewtrees.review.store.history import Change


class Loss(NamedTuple):
    """The names of the sentences that have lost edits of the page, are gone from the file, or have lost advice."""

    edited: list[str]
    deleted: list[str]
    advised: list[str]


class _Recovered(NamedTuple):
    """The file's sentences with the lost edits in them, and the names of those where the other program's gave way."""

    sentences: list[Sentence]
    overruled: list[str]


class Recovery:
    """Watches the file between the page's commands. Call `look` before each, and `settle` after it."""

    def __init__(self, editor: Editor):
        self._editor = editor
        self._cards = editor.catalogue.cards
        # The names of the sentences that other programs have changed.
        self._touched: set[str] = set()
        # By its name, each sentence that they have deleted, and the name of the one that it followed.
        self._deleted: dict[str, tuple[Sentence, str | None]] = {}
        # By its name, each sentence as it was before they removed its advice.
        self._advised: dict[str, Sentence] = {}
        self.loss: Loss | None = None

    def look(self) -> None:
        """Take in what other programs have done to the file since the last command, and work out what it lost."""
        self._editor.refresh()
        cards = self._editor.catalogue.cards
        if cards is not self._cards:
            self._note(self._cards, cards)
            self._note_advice(self._cards, cards)
            self._cards = cards
            self.loss = self._loss()
            if not self.loss:
                self._forget()

    def settle(self) -> None:
        """Take the file as the page's own work."""
        self._cards = self._editor.catalogue.cards
        self._editor.newly_advised.clear()

    def restore(self) -> None:
        """Put back what was lost. What the other program changed besides stays, or else is kept in a copy."""
        present = set(map(id, self._editor.file.sentences))
        edited, overruled = self._recovered()
        sentences = list(map(self._with_lost_advice, edited))
        if overruled:
            copy = keep_copy(self._editor.file.path, "review")
            cause = f"the other program's changes to {', '.join(dict.fromkeys(overruled))} did not fit your edits"
            warn(f"{cause}. The file as it saved it is kept as {copy.name}.")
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
        self._advised.clear()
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

    def _note_advice(self, before: list[Card], after: list[Card]) -> None:
        earlier = {card.name: card.sentence for card in before if card.advice_key}
        earlier |= self._advised | self._editor.newly_advised
        self._advised = {}
        for name, sentence in earlier.items():
            # Of several sentences with one name, some may never have had advice.
            places = self._editor.catalogue.copies.get(name, [])
            if all(_lacks_advice_of(after[place].sentence, sentence) for place in places):
                self._advised[name] = sentence

    def _with_lost_advice(self, sentence: Sentence) -> Sentence:
        """Return a copy of the sentence with the advice that it has lost, or the sentence itself if there is none."""
        advised = self._advised.get(_name(sentence))
        if not (advised and _lacks_advice_of(sentence, advised)):
            return sentence
        mended = copied(sentence)
        follow_advice(advised, mended, followed_ids(advised, mended).get)
        return mended

    def _loss(self) -> Loss | None:
        present = set(map(id, self._editor.file.sentences))
        names = [_name(sentence) for sentence in self._recovered().sentences if id(sentence) not in present]
        edited = [name for name in names if name not in self._deleted]
        advised = [name for name in self._advised if name in self._editor.catalogue.copies]
        return Loss(edited, list(self._deleted), advised) if names or advised else None

    def _recovered(self) -> _Recovered:
        """Make the lost edits again. The sentences that have lost none are the file's own."""
        cards = self._editor.catalogue.cards
        sentences = [card.sentence for card in cards]
        names = [card.name for card in cards]
        for name, (sentence, previous) in self._deleted.items():
            place = names.index(previous) + 1 if previous in names else 0
            sentences.insert(place, sentence)
            names.insert(place, name)
        touched = set(self._touched)
        journal = self._editor.history.journal
        latest = {_name(entry.sentence): entry.sentence for change in journal for entry in change.new}
        overruled = []
        for change in journal:
            if not touched.isdisjoint(_names(change)):
                touched.update(_names(change))
                overruled += _replay(change, sentences, names, latest)
        # An edit and its undoing leave a sentence as it was.
        originals = {card.name: card.sentence for card in cards if card.name in touched}
        for place, name in enumerate(names):
            original = originals.get(name)
            if original and work_of(original) == work_of(sentences[place]):
                sentences[place] = original
        return _Recovered(sentences, overruled)


def _replay(change: Change, sentences: list[Sentence], names: list[str], latest: dict[str, Sentence]) -> list[str]:
    """Make a change again in these sentences, as far as they lack it. `names` is kept in step with them.

    `latest` has each sentence as the page last left it. Return the names of those whose other changes gave way.
    """
    old = [entry.sentence for entry in change.old]
    new = [entry.sentence for entry in change.new]
    places = [place for place, name in enumerate(names) if name == _name(old[0])] if old else []
    if not places:
        return []
    start = min(places, key=lambda place: abs(place - change.start))
    stop = start + len(old)
    current = sentences[start]
    is_single = len(old) == len(new) == 1
    # The file's words tell whether it was loaded before this change, or after a later one that reshaped the sentence.
    before = _likeness(current, old[0])
    at_last = _likeness(current, latest.get(names[start], old[0]))
    overruled = []
    if list(map(work_of, sentences[start:stop])) == list(map(work_of, old)):
        result = new
    elif is_single and not is_reshaped(old[0], new[0]):
        merged = replayed(current, old[0], new[0]) if before >= at_last else None
        result = [merged.finished(None) if merged else current]
    elif new and names[start:stop] == list(map(_name, old)) and before > max(_likeness(current, new[0]), at_last):
        merged = replayed(current, old[0], new[0]) if is_single else None
        result = [merged.finished(None)] if merged else new
        if not (merged and merged.is_whole):
            overruled = names[start:stop]
    else:
        return []
    sentences[start:stop] = result
    names[start:stop] = map(_name, result)
    return overruled


def _likeness(first: Sentence, second: Sentence) -> float:
    """Return how alike two versions are in their words and multiword tokens, from 0 to 1."""
    forms = [[word.form for word in version.words] for version in (first, second)]
    tokens = [[token.form for token in version.multiwords] for version in (first, second)]
    return likeness(forms[0] + tokens[0], forms[1] + tokens[1])


def _lacks_advice_of(sentence: Sentence, advised: Sentence) -> bool:
    """Tell whether a sentence has no advice, or older advice than this other version: given with fewer examples."""
    if not has_advice_items(sentence):
        return has_advice_items(advised)
    return adviser_of(sentence) == adviser_of(advised) and examples_shown(sentence) < examples_shown(advised)


def _names(change: Change) -> list[str]:
    return [_name(entry.sentence) for entry in change.old + change.new]


def _name(sentence: Sentence) -> str:
    return name_of(sentence.sent_id, sentence.text)


def _letters(sentence: Sentence) -> str:
    return "".join(sentence.text.split())
