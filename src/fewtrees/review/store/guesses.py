"""Which model made each draft on the page, and which trees were proposed with no help from a person.

Neither says whose a value is. The treebank itself records that (`corpus/guesses.py`).
"""

import hashlib
import sqlite3
from collections.abc import Iterable

from fewtrees.corpus.drafts import confirmed_by_word, drafted_fields
from fewtrees.corpus.guesses import has_records, record_of
from fewtrees.corpus.sentence import Sentence
from fewtrees.review.store.memory import Memory

Arcs = list[tuple[object, object]]


class Guesses:
    """The review's memory of the drafts that it has made or seen."""

    def __init__(self, memory: Memory):
        self._memory = memory

    def record(self, sentences: Iterable[Sentence], drafter: str) -> None:
        """Remember that `drafter` has just made these drafts."""
        rows = [(_draft_key(sentence), drafter) for sentence in sentences if has_records(sentence)]
        with self._memory.transaction() as database:
            database.executemany("REPLACE INTO drafters VALUES (?, ?)", rows)

    def drafter_of(self, sentence: Sentence) -> str | None:
        """Return who made this draft, whatever values a person has corrected since. None if it was made elsewhere."""
        with self._memory.transaction() as database:
            row = database.execute("SELECT drafter FROM drafters WHERE draft = ?", [_draft_key(sentence)]).fetchone()
        return row[0] if row else None

    def notice(self, sentences: Iterable[Sentence]) -> None:
        """Remember the trees of those drafts in which a person has confirmed no part of any arc."""
        with self._memory.transaction() as database:
            for sentence in sentences:
                if "head" in drafted_fields(sentence) and not _has_confirmed_arc(sentence):
                    add_proposal(database, wording_of(sentence), _arcs(sentence))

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


def _has_confirmed_arc(sentence: Sentence) -> bool:
    return any("head" in fields or "deprel" in fields for fields in confirmed_by_word(sentence))


def _arcs(sentence: Sentence) -> Arcs:
    return [(word.head, word.deprel) for word in sentence.words]


def _draft_key(sentence: Sentence) -> str:
    return _key(wording_of(sentence), [tuple(record_of(word) or ()) for word in sentence.words])


def _key(wording: str, analysis: object) -> str:
    return hashlib.sha256(repr((wording, analysis)).encode()).hexdigest()[:20]
