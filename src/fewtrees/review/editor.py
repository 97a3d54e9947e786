"""Editing a treebank's file, for several tabs at once and beside other editors."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from fewtrees.corpus.sentence import FIELDS, MAX_WORDS, Sentence, has_arcs
from fewtrees.errors import InputError
from fewtrees.model.model import Model, load
from fewtrees.model.storage.manifest import Manifest
from fewtrees.review.catalogue import Catalogue, fingerprint, name_of
from fewtrees.review.editing.corrections import notes_of
from fewtrees.review.editing.edits import Edit, apply_edit, take_back
from fewtrees.review.store.guesses import Guesses
from fewtrees.review.store.history import Change, History
from fewtrees.review.store.memory import Memory
from fewtrees.review.store.treebank_file import ConflictError, Entry, TreebankFile
from fewtrees.review.suspect_queue import SuspectQueue


def load_drafting_model(folder: Path, device: str) -> Model:
    """Load a model and warm it up, so that the first edit is answered as quickly as the rest."""
    model = load(folder, device=device)
    model.warm_up()
    return model


def identity_of(manifest: Manifest) -> str:
    return fingerprint(manifest.files)


def stamps(entry: Entry) -> list[str]:
    """A hash of the sentence, and then one of each word, by which an edit says what its author saw."""
    words, forms = entry.sentence.words, fingerprint([word.form for word in entry.sentence.words])
    own = (fingerprint(forms, w.id, [getattr(w, field) for field in FIELDS], notes_of(w)) for w in words)
    return [fingerprint(entry.lines), *own]


class Editor:
    def __init__(self, file: TreebankFile, memory: Memory, model: Model | None):
        self.file, self.model = file, model
        self.catalogue, self.guesses, self.history = Catalogue(), Guesses(memory), History()
        self.suspects = SuspectQueue(self.catalogue, memory)
        self._compared: set[tuple[Entry, str]] = set()
        self.refresh()

    def refresh(self) -> None:
        self.file.refresh()
        self._follow()

    def sentence(self, index: int) -> Sentence:
        """With what a person has corrected in another editor marked as checked."""
        entry, model = self.file.entries[index], self.model
        if (
            model
            and self._is_foreign_draft(entry.sentence)
            and (entry, identity_of(model.manifest)) not in self._compared
        ):
            self._compared.add((entry, identity_of(model.manifest)))
            # It may have been corrected before it was first seen here. If this model drafted it, that shows.
            with suppress(InputError):
                parsed = next(model.parser.parse([entry.sentence], ["checked"]))
                self.guesses.recognise(entry.sentence, parsed, identity_of(model.manifest))
        return self.guesses.with_corrections([entry.sentence])[0]

    def is_stale(self, index: int) -> bool:
        """Whether the model at hand might fill or draft it otherwise."""
        card = self.catalogue.cards[index]
        return bool(
            self.model and card.unchecked and self.guesses.model_of(card.sentence) != identity_of(self.model.manifest)
        )

    def freshen(self, index: int) -> None:
        """Draft it again with the model at hand, where that can cost nobody's work."""
        sentence = self.file.entries[index].sentence
        if self.is_stale(index) and (not has_arcs(sentence) or self.guesses.model_of(sentence)):
            # A file that cannot be written can still be read.
            with suppress(InputError):
                self._apply(Edit("redraft", index))

    def check_seen(self, edit: Edit, stamp: str) -> None:
        """A change to one word goes ahead if only other words have changed since the page showed it."""
        whole, *words = stamps(self.file.entries[edit.sentence])
        if stamp != whole and (edit.action not in ("set", "confirm") or [stamp] != words[edit.word - 1 : edit.word]):
            raise ConflictError

    def edit(self, edit: Edit, tab: str) -> None:
        if not 0 <= edit.sentence < len(self.file.entries):
            raise InputError("there is no such sentence. Reload the page.")
        doubted = self.suspects.in_sentence(edit.sentence).items() if edit.action == "confirm" else ()
        cleared = next((arc for arc, suspect in doubted if suspect.word == edit.word), None)
        change = self._apply(edit)
        if cleared:
            self.suspects.toggle(cleared)
        self.history.add(tab, change._replace(cleared=cleared))

    def append(self, sentences: list[Sentence], tab: str | None) -> None:
        """A tab adds the model's drafts. Without one, the sentences come from a file, and it cannot be undone."""
        end = len(self.file.entries)
        change = self._write(end, end, sentences, is_parsed=tab is not None)
        if tab is not None:
            self.history.add(tab, change)

    def draft(self, start: int, counted: Callable[[Iterator[Sentence]], Iterator[Sentence]]) -> None:
        """Each sentence from this one on that has no arcs."""
        sentences = self.file.sentences[start:]
        places = [place for place, s in enumerate(sentences) if not has_arcs(s) and len(s.words) <= MAX_WORDS]
        if self.model and places:
            drafts = list(counted(self.model.parser.parse([sentences[place] for place in places], ["checked"])))
            self.guesses.record(drafts, identity_of(self.model.manifest))
            for place, draft in zip(places, drafts, strict=True):
                sentences[place] = draft
            self._write(start, len(self.file.entries), sentences, is_parsed=False)

    def take_step(self, tab: str, step: str) -> Change:
        return self.history.take(tab, step, self._reverse)

    def mark_corrections(self) -> None:
        """Write into the file what has been corrected in other editors, so that training learns from it."""
        sentences = self.file.sentences
        for index, marked in enumerate(self.guesses.with_corrections(sentences)):
            if marked is not sentences[index]:
                self.file.replace(index, index + 1, [marked])
        self._follow()

    def _is_foreign_draft(self, sentence: Sentence) -> bool:
        return sentence.confidence is not None and not self.guesses.model_of(sentence)

    def _apply(self, edit: Edit) -> Change:
        start = edit.sentence
        stop = min(start + 1 + (edit.action == "join-sentence"), len(self.file.entries))
        edited = list(map(self.sentence, range(start, stop)))
        results = apply_edit(edit, edited, self.file.sentences, self.model)
        return self._write(start, stop, results, edit.action != "comments")._replace(word=edit.word)

    def _write(self, start: int, stop: int, sentences: list[Sentence], is_parsed: bool = True) -> Change:
        # First, so that a kill in between cannot make the new guesses pass for corrections.
        if self.model and is_parsed:
            self.guesses.record([s for s in sentences if s.confidence is not None], identity_of(self.model.manifest))
        self.guesses.record([s for s in sentences if s.confidence is None], "")
        change = Change(start, self.file.entries[start:stop], self.file.replace(start, stop, sentences))
        self._follow()
        return change

    def _reverse(self, change: Change) -> Change | None:
        reversal = self._restore(change) or self._take_back(change)
        if reversal and change.cleared:
            self.suspects.toggle(change.cleared)
        return reversal and reversal._replace(word=change.word, cleared=change.cleared)

    def _restore(self, change: Change) -> Change | None:
        if (start := change.place(self.file.entries)) is None:
            return None
        stop = start + len(change.new)
        reversal = Change(start, self.file.entries[start:stop], self.file.restore(start, stop, change.old))
        self._follow()
        return reversal

    def _take_back(self, change: Change) -> Change | None:
        """For a sentence that has been changed again since."""
        if not len(change.old) == len(change.new) == 1:
            return None
        after, before = self.guesses.with_corrections([change.new[0].sentence, change.old[0].sentence])
        if not (copies := self.catalogue.copies.get(name_of(after.sent_id, after.text))):
            return None
        index = min(copies, key=lambda place: abs(place - change.start))
        sentence = take_back(self.sentence(index), after, before, self.model)
        return self._write(index, index + 1, [sentence]) if sentence else None

    def _follow(self) -> None:
        if new := self.catalogue.follow(self.file.entries):
            self.guesses.notice(new)
