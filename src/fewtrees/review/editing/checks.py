"""A sentence opened for editing: every word lists its confirmed fields, so they stay with it however it moves."""

from collections.abc import Iterable

from fewtrees.corpus.drafts import confirmed_fields, drafted_fields, mark_checked, mark_draft
from fewtrees.corpus.sentence import FIELDS, Sentence, Word, copied

_ALL = set(FIELDS)


def opened(sentence: Sentence) -> Sentence:
    sentence, drafted = copied(sentence), drafted_fields(sentence)
    mark_draft(sentence, _ALL, [confirmed_fields(word, drafted) for word in sentence.words])
    return sentence


def close(sentence: Sentence) -> None:
    """It stays a draft in the columns that hold a guess."""
    confirmed = list(map(checked, sentence.words))
    guessed = {
        field
        for word, fields in zip(sentence.words, confirmed, strict=True)
        for field in _ALL - fields
        # Once written, a tagged word without features is read as having none.
        if getattr(word, field) is not None or (field == "feats" and word.upos)
    }
    mark_draft(sentence, guessed, confirmed)


def checked(word: Word) -> set[str]:
    return confirmed_fields(word, _ALL)


def confirm(word: Word, fields: Iterable[str]) -> None:
    mark_checked(word, checked(word) | set(fields))


def release(word: Word, fields: Iterable[str] = FIELDS) -> None:
    """Make these values unknown, for a model or a person to fill."""
    for field in fields:
        setattr(word, field, None)
    mark_checked(word, checked(word))
