"""Telling a correction made in another editor from a model's guess.

The guesses of each draft are remembered with its confidences. A person who corrects a value leaves the confidences as
they were, whereas a model that parses the sentence again writes new ones.
"""

import hashlib
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from fewtrees.corpus.drafts import ARC, confirmed_fields, drafted_fields
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.review.editing.checks import close, confirm, opened
from fewtrees.review.store.memory import Memory

# Of each sentence, the first draft is kept and so many of the latest.
_KEPT = 30
# Rounding, and doubt about the tokens of running text, move a probability by this much.
_TOLERANCE = 0.021


class _Word(msgspec.Struct, frozen=True, array_like=True):
    guesses: dict[str, str | int | None]
    probabilities: tuple[float | None, float | None]


class _Draft(NamedTuple):
    """`model` is empty where it is not known who made these guesses."""

    id: int
    model: str
    words: list[_Word]


_DECODER = msgspec.json.Decoder(list[_Word])


class Guesses:
    def __init__(self, memory: Memory):
        self._memory = memory

    def record(self, sentences: Iterable[Sentence], model: str) -> None:
        """Drafts that this model has just made."""
        with self._memory.transaction() as database:
            for sentence in filter(drafted_fields, sentences):
                _store(database, sentence, model, _words(sentence))

    def notice(self, sentences: Iterable[Sentence]) -> None:
        """Sentences as the file now has them. A draft that is new here is taken to be all guesses."""
        with self._memory.transaction() as database:
            for sentence in filter(drafted_fields, sentences):
                if not _source(database, sentence, words := _words(sentence)):
                    _store(database, sentence, "", words)

    def model_of(self, sentence: Sentence) -> str:
        with self._memory.transaction() as database:
            source = _source(database, sentence, _words(sentence))
        return source.model if source else ""

    def recognise(self, sentence: Sentence, parsed: Sentence, model: str) -> None:
        """`parsed` is this model's own draft. If the confidences agree, it shows what the sentence's guesses were."""
        words, fresh = _words(sentence), _words(parsed)
        pairs = list(zip(words, fresh, strict=True))
        telling = [_are_close(own, its) for own, its in pairs if 0 < (own.probabilities[0] or 0) < 0.95]
        if sum(telling) < max(2, 0.7 * len(telling)):
            return
        guessed = [_Word((its if _are_close(own, its) else own).guesses, own.probabilities) for own, its in pairs]
        with self._memory.transaction() as database:
            if source := _source(database, sentence, words):
                # Corrections that have been noticed already still stand.
                for word, own, earlier in zip(guessed, words, source.words, strict=True):
                    word.guesses.update({field: earlier.guesses[field] for field in _changed(own, earlier)})
                database.execute("DELETE FROM guesses WHERE id = ?", [source.id])
            _store(database, sentence, model, guessed)

    def with_corrections(self, sentences: list[Sentence]) -> list[Sentence]:
        """Each sentence itself, or a copy in which the guesses that a person has changed are marked as checked."""
        with self._memory.transaction() as database:
            return [_marked(database, sentence) if drafted_fields(sentence) else sentence for sentence in sentences]

    def untouched(self, sentences: list[Sentence]) -> list[Sentence]:
        """Those whose tree is, arc for arc, what a model proposed unaided."""
        with self._memory.transaction() as database:
            return [s for s in sentences if any(_has_arcs_of(s, draft) for draft in _drafts(database, s))]


def _words(sentence: Sentence) -> list[_Word]:
    drafted = drafted_fields(sentence)

    def guesses(word: Word) -> dict[str, str | int | None]:
        return {field: getattr(word, field) for field in drafted - confirmed_fields(word, drafted)}

    return [_Word(guesses(word), (word.arc_prob, word.head_prob)) for word in sentence.words]


def _wording(sentence: Sentence) -> str:
    return hashlib.sha256("\t".join(word.form for word in sentence.words).encode()).hexdigest()[:20]


def _store(database: sqlite3.Connection, sentence: Sentence, model: str, words: list[_Word]) -> None:
    wording = _wording(sentence)
    database.execute("INSERT INTO guesses VALUES (NULL, ?, ?, ?)", [wording, model, msgspec.json.encode(words)])
    rows = database.execute("SELECT id FROM guesses WHERE wording = ? ORDER BY id", [wording]).fetchall()
    database.executemany("DELETE FROM guesses WHERE id = ?", rows[1:-_KEPT])


def _drafts(database: sqlite3.Connection, sentence: Sentence) -> list[_Draft]:
    rows = database.execute("SELECT id, model, content FROM guesses WHERE wording = ?", [_wording(sentence)])
    return [_Draft(number, model, _DECODER.decode(content)) for number, model, content in rows]


def _source(database: sqlite3.Connection, sentence: Sentence, words: list[_Word]) -> _Draft | None:
    """The remembered draft that this sentence comes from by the fewest corrections."""
    drafts = [draft for draft in _drafts(database, sentence) if _could_come_from(words, draft.words)]
    return min(drafts, key=lambda draft: (_changed_words(words, draft.words), -draft.id), default=None)


def _could_come_from(words: list[_Word], earlier: list[_Word]) -> bool:
    pairs = list(zip(words, earlier, strict=True))
    if not all(word.guesses.keys() <= old.guesses.keys() for word, old in pairs):
        return False
    if same := [word.probabilities == old.probabilities for word, old in pairs if None not in word.probabilities]:
        return all(same)
    # With no confidences to go by, a person changes few words, and another model many.
    is_alike = all(None in old.probabilities for old in earlier)
    return is_alike and _changed_words(words, earlier) <= max(1, len(words) / 3)


def _changed(word: _Word, old: _Word) -> set[str]:
    """A value that was only deleted is left for the model to fill."""
    return {
        field
        for field, value in word.guesses.items()
        if value is not None and value != old.guesses[field] and (value, old.guesses[field]) != ("", None)
    }


def _changed_words(words: list[_Word], earlier: list[_Word]) -> int:
    return sum(map(bool, map(_changed, words, earlier)))


def _marked(database: sqlite3.Connection, sentence: Sentence) -> Sentence:
    words = _words(sentence)
    if not (source := _source(database, sentence, words)) or not _changed_words(words, source.words):
        return sentence
    marked = opened(sentence)
    for word, fields in zip(marked.words, map(_changed, words, source.words), strict=True):
        confirm(word, fields | ARC if "deprel" in fields and word.head is not None else fields)
    close(marked)
    return marked


def _are_close(word: _Word, other: _Word) -> bool:
    """A person may have deleted the probabilities of the word that they corrected."""
    pairs = zip(word.probabilities, other.probabilities, strict=True)
    is_close = all(own is None or abs(own - (its or 0)) <= _TOLERANCE for own, its in pairs)
    return is_close and word.guesses.keys() <= other.guesses.keys()


def _has_arcs_of(sentence: Sentence, draft: _Draft) -> bool:
    proposed = [(word.guesses.get("head"), word.guesses.get("deprel")) for word in draft.words]
    return proposed == [(word.head, word.deprel) for word in sentence.words]
