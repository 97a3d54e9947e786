"""The record of what a draft said when it was written, by which a change made in any editor is seen.

Each word has one item in MISC, such as `Drafted=v1:3:5:k2b0fq7zzm41x8c`: the version of the format, the word's ID and
head at that time, and a digest each of its lemma, UPOS, XPOS, features and relation. The item stays with its word when
words are added or deleted, so a head that was only renumbered still points to the word with the recorded ID.
"""

import re
from collections import Counter
from typing import NamedTuple

from fewtrees.corpus.digests import DIGEST_LENGTH, digest
from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, Word

RECORD_PREFIX = "Drafted=v1:"
_LABEL_FIELDS = (*TAG_COLUMNS, "deprel")
_RECORD = re.compile(rf"{RECORD_PREFIX}([0-9]{{1,9}}):([0-9]{{1,9}}|_):([0-9a-z]{{15}})")


class Record(NamedTuple):
    """A word's ID, its head and the digests of its labels, as fewtrees last wrote them."""

    id: int
    head: int | None
    labels: str


class Changes(NamedTuple):
    """The fields of a word that a person has `changed`, and those of which that is `unclear`."""

    changed: set[str]
    unclear: set[str]


def record_item(word: Word) -> str:
    """Return the MISC item that records the word as it now stands."""
    head = "_" if word.head is None else word.head
    return f"{RECORD_PREFIX}{word.id}:{head}:{_label_digests(word)}"


def record_of(word: Word) -> Record | None:
    """Return the word's record, or None if it has none that can be read."""
    for item in word.misc:
        if item.startswith(RECORD_PREFIX) and (found := _RECORD.fullmatch(item)):
            return Record(int(found[1]), None if found[2] == "_" else int(found[2]), found[3])
    return None


def without_record(misc: list[str]) -> list[str]:
    """Return MISC without the record, for output that is never read back."""
    return [item for item in misc if not item.startswith(RECORD_PREFIX)]


def has_records(sentence: Sentence) -> bool:
    """Return whether any word has a record. The drafts of versions 0.1.0 and 0.2.0 have none."""
    return any(map(record_of, sentence.words))


def changes_by_word(sentence: Sentence) -> list[Changes]:
    """Compare each word with its record. In a sentence without any record, no change can be seen."""
    records = [record_of(word) for word in sentence.words]
    if not any(records):
        return [Changes(set(), set()) for _ in records]
    numbering = _Numbering(records)
    return [_changes(word, record, numbering) for word, record in zip(sentence.words, records, strict=True)]


class _Numbering:
    """The IDs that a sentence's words had when they were recorded. The root is always 0."""

    def __init__(self, records: list[Record | None]):
        self.earlier_ids = {0: 0} | {word_id: record.id for word_id, record in enumerate(records, 1) if record}
        # A deleted word's ID is borne by none, and that of a copied line by two.
        self.bearers = Counter(self.earlier_ids.values())


def _changes(word: Word, record: Record | None, numbering: _Numbering) -> Changes:
    if record is None:
        # The word was added, or its MISC was emptied.
        return Changes(set(), {*_LABEL_FIELDS, "head"})
    changes = Changes(_changed_labels(word, record), set())
    if numbering.bearers[record.id] > 1:
        # A person copied this line, and may have meant the values that they left in it.
        changes.unclear.update(_LABEL_FIELDS, ["head"])
    if word.head is None:
        return changes
    if record.head is None:
        changes.changed.add("head")
    elif numbering.earlier_ids.get(word.head) == record.head:
        # A relation confirms the head that it is on.
        if "deprel" in changes.changed and word.deprel is not None:
            changes.changed.add("head")
    elif word.head == record.head or not numbering.bearers[record.head]:
        # The head's number was left behind in a renumbering, or its word is gone and an editor may have chosen another.
        changes.unclear.update(["head", "deprel"])
        if word.head == 0:
            changes.changed.discard("deprel")
    else:
        changes.changed.add("head")
    return changes


def _changed_labels(word: Word, record: Record) -> set[str]:
    labels = _label_digests(word)
    if labels == record.labels:
        return set()
    places = [slice(start, start + DIGEST_LENGTH) for start in range(0, len(labels), DIGEST_LENGTH)]
    return {field for field, place in zip(_LABEL_FIELDS, places, strict=True) if labels[place] != record.labels[place]}


def _label_digests(word: Word) -> str:
    return f"{digest(word.lemma)}{digest(word.upos)}{digest(word.xpos)}{digest(word.feats)}{digest(word.deprel)}"
