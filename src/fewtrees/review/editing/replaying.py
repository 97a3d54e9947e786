"""Making a past change again, or taking it back, in a sentence that has been changed in other ways since."""

from typing import NamedTuple

from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.open_drafts import checked, confirm, opened, release
from fewtrees.corpus.sentence import FIELDS, Sentence, Word
from fewtrees.corpus.validity import tree_fault
from fewtrees.model.model import Model
from fewtrees.review.editing.corrections import comments_of, notes_of, set_comments, set_notes
from fewtrees.review.editing.edits import finished
from fewtrees.review.editing.rebasing import ChangedError, followed_ids, merged_items

# What a head becomes whose word is gone.
_GONE = -1


class Replayed(NamedTuple):
    """An opened and changed copy of `original`. It `is_whole` unless a part of one change gave way to the other."""

    sentence: Sentence
    original: Sentence
    is_whole: bool

    def finished(self, model: Model | None) -> Sentence:
        return finished(self.sentence, self.original, model)


def work_of(sentence: Sentence) -> object:
    """Return all in a sentence that is a person's work, to compare versions whatever a model has guessed in them."""
    words = [
        (word.form, notes_of(word), {field: getattr(word, field) for field in fields})
        for word, fields in zip(sentence.words, confirmed_by_word(sentence), strict=True)
    ]
    return words, sentence.multiwords, comments_of(sentence)


def is_reshaped(start: Sentence, end: Sentence) -> bool:
    """Tell whether words were added, deleted, split or joined between two versions of a sentence."""
    return len(start.words) != len(end.words) or start.multiwords != end.multiwords


def replayed(current: Sentence, start: Sentence, end: Sentence) -> Replayed | None:
    """Join the change from `start` to `end` with that from `start` to `current`. Return None if that cannot be done.

    Where the two clash, the one that reshaped the sentence wins, or else `current`. They cannot both reshape it.
    """
    if not is_reshaped(start, end):
        return _with_values_changed(current, start, end)
    if not is_reshaped(start, current):
        return _with_values_changed(end, start, current)
    return None


def _with_values_changed(original: Sentence, start: Sentence, end: Sentence) -> Replayed | None:
    """Make in `original`, which may have other words, a change that left every word in its place."""
    ids = followed_ids(start, original)
    sentence, start, end = opened(original), opened(start), opened(end)
    is_whole = True
    for old, new in zip(start.words, end.words, strict=True):
        if old.id in ids:
            is_whole &= _replay_word(sentence.words[ids[old.id] - 1], old, new, ids)
        elif _work_on(old) != _work_on(new):
            is_whole = False
    if comments_of(start) != comments_of(end):
        try:
            set_comments(sentence, merged_items(comments_of(start), comments_of(end), comments_of(sentence)), ())
        except ChangedError:
            is_whole = False
    if tree_fault([word.head if "head" in checked(word) else None for word in sentence.words]):
        return None
    return Replayed(sentence, original, is_whole)


def _replay_word(word: Word, start: Word, end: Word, ids: dict[int, int]) -> bool:
    """Change each value that is still as it was at the start, and return whether all that were to change were.

    `ids` maps the heads of `start` and `end` to the words of the sentence that `word` stands in.
    """
    is_whole = True
    if start.form != end.form:
        if word.form == start.form:
            word.form = end.form
        else:
            is_whole = False
    moved_head = None if end.head is None else ids.get(end.head)
    for field in FIELDS:
        old, new = _confirmed(start, field, ids), _confirmed(end, field, ids)
        if old == new:
            continue
        if _confirmed(word, field) == old and new != _GONE:
            release(word, [field])
            setattr(word, field, moved_head if field == "head" else getattr(end, field))
            confirm(word, checked(end) & {field})
        else:
            is_whole = False
    if notes_of(start) != notes_of(end):
        try:
            set_notes(word, "|".join(merged_items(notes_of(start), notes_of(end), notes_of(word))))
        except ChangedError:
            is_whole = False
    return is_whole


def _work_on(word: Word) -> object:
    return word.form, notes_of(word), [_confirmed(word, field) for field in FIELDS]


def _confirmed(word: Word, field: str, ids: dict[int, int] | None = None) -> object:
    """Return the value of a field if it is confirmed. With `ids`, a head is given as the ID that it has there."""
    if field not in checked(word):
        return None
    value = getattr(word, field)
    return ids.get(value, _GONE) if ids and field == "head" else value
