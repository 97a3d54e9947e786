"""Making a past change again, or taking it back, in a sentence that has been changed in other ways since."""

from typing import NamedTuple

from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.open_drafts import checked, confirm, opened, release
from fewtrees.corpus.sentence import FIELDS, Sentence, Word
from fewtrees.corpus.validity import tree_fault
from fewtrees.review.editing.corrections import comments_of, notes_of, set_comments, set_notes


class Replayed(NamedTuple):
    """An opened sentence. It `is_whole` unless a part of the change gave way to a later change."""

    sentence: Sentence
    is_whole: bool


def work_of(sentence: Sentence) -> object:
    """Return all in a sentence that is a person's work, to compare versions whatever a model has guessed in them."""
    words = [
        (word.form, notes_of(word), {field: getattr(word, field) for field in fields})
        for word, fields in zip(sentence.words, confirmed_by_word(sentence), strict=True)
    ]
    return words, sentence.multiwords, comments_of(sentence)


def replayed(current: Sentence, start: Sentence, end: Sentence) -> Replayed | None:
    """Make in `current` the change that leads from `start` to `end`. Return None if their words do not correspond."""
    sentence, start, end = opened(current), opened(start), opened(end)
    has_same_forms = [word.form for word in sentence.words] == [word.form for word in start.words]
    if not has_same_forms or len(start.words) != len(end.words) or start.multiwords != end.multiwords:
        return None
    results = [_replay_word(*versions) for versions in zip(sentence.words, start.words, end.words, strict=True)]
    is_whole = all(results)
    if comments_of(start) != comments_of(end):
        if comments_of(sentence) == comments_of(start):
            set_comments(sentence, comments_of(end), ())
        else:
            is_whole = False
    if tree_fault([word.head if "head" in checked(word) else None for word in sentence.words]):
        return None
    return Replayed(sentence, is_whole)


def _replay_word(word: Word, start: Word, end: Word) -> bool:
    """Change each value that is still as it was at the start, and return whether all that were to change were."""
    is_whole = True
    word.form = end.form
    for field in FIELDS:
        if _confirmed(start, field) == _confirmed(end, field):
            continue
        if _confirmed(word, field) == _confirmed(start, field):
            release(word, [field])
            setattr(word, field, getattr(end, field))
            confirm(word, checked(end) & {field})
        else:
            is_whole = False
    if notes_of(start) != notes_of(end):
        if notes_of(word) == notes_of(start):
            set_notes(word, "|".join(notes_of(end)))
        else:
            is_whole = False
    return is_whole


def _confirmed(word: Word, field: str) -> object:
    return getattr(word, field) if field in checked(word) else None
