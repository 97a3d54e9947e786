"""Which model made each draft on the page, and which trees were proposed with no help from a person.

Neither says whose a value is. The treebank itself records that (`corpus/guesses.py`).
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Mapping

from fewtrees.corpus.drafts import confirmed_by_word, drafted_fields
from fewtrees.corpus.guesses import has_records, record_of
from fewtrees.corpus.sentence import Sentence
from fewtrees.review.store.memory import Memory

Arcs = list[tuple[object, object]]


class Guesses:
    """The review's memory of the drafts that it has made or seen."""

    def __init__(self, memory: Memory):
        self._memory = memory
        with memory.transaction() as database:
            self._drafters: dict[str, str] = dict(database.execute("SELECT draft, drafter FROM drafters"))

    def record(self, drafters: Mapping[str | None, str]) -> None:
        """Remember who has made the drafts with these keys."""
        rows = {key: drafter for key, drafter in drafters.items() if key}
        with self._memory.transaction() as database:
            database.executemany("REPLACE INTO drafters VALUES (?, ?)", rows.items())
        self._drafters |= rows

    def drafter_of(self, key: str | None) -> str | None:
        """Return who made the draft with this key, or None if it was made elsewhere."""
        return self._drafters.get(key or "")

    def notice(self, proposals: Iterable[str | None]) -> None:
        """Remember the trees that `proposal_key` gave these keys."""
        with self._memory.transaction() as database:
            database.executemany("INSERT OR IGNORE INTO proposals VALUES (?)", [[key] for key in proposals if key])

    def untouched(self, sentences: list[Sentence]) -> list[Sentence]:
        """Return the sentences whose tree is, arc for arc, what a model proposed unaided."""
        with self._memory.transaction() as database:
            proposed = {tree for (tree,) in database.execute("SELECT tree FROM proposals")}
        return [sentence for sentence in sentences if _key(wording_of(sentence), _arcs(sentence)) in proposed]


def add_proposal(database: sqlite3.Connection, wording: str, arcs: Arcs) -> None:
    """Remember that a model proposed these heads and relations for a sentence with this wording."""
    database.execute("INSERT OR IGNORE INTO proposals VALUES (?)", [_key(wording, arcs)])


def wording_of(sentence: Sentence) -> str:
    """Return a hash of the sentence's words."""
    return hashlib.sha256("\t".join(word.form for word in sentence.words).encode()).hexdigest()[:20]


def draft_key(sentence: Sentence) -> str | None:
    """Return a hash of the draft as a model wrote it, whatever a person has corrected since. None if it is no draft."""
    if not has_records(sentence):
        return None
    return _key(wording_of(sentence), [tuple(record_of(word) or ()) for word in sentence.words])


def proposal_key(sentence: Sentence) -> str | None:
    """Return a hash of a draft's tree, if a person has confirmed no part of any arc in it."""
    if "head" not in drafted_fields(sentence) or _has_confirmed_arc(sentence):
        return None
    return _key(wording_of(sentence), _arcs(sentence))


def _has_confirmed_arc(sentence: Sentence) -> bool:
    return any("head" in fields or "deprel" in fields for fields in confirmed_by_word(sentence))


def _arcs(sentence: Sentence) -> Arcs:
    return [(word.head, word.deprel) for word in sentence.words]


def _key(wording: str, analysis: object) -> str:
    return hashlib.sha256(repr((wording, analysis)).encode()).hexdigest()[:20]
