"""Drafts: which values a model filled in, and which a person has confirmed."""

from collections.abc import Collection

from fewtrees.corpus.sentence import COLUMNS, Sentence, Word, forget, is_known, misc_value, misc_without
from fewtrees.errors import InputError

CONFIDENCE_ITEMS = ("AltArc", "ArcProb", "HeadProb")


def draft_columns(sentence: Sentence) -> list[str]:
    named = (sentence.comment("draft") or "").replace(",", " ").split()
    return [column for column in COLUMNS if column in named]


def checked_columns(word: Word) -> list[str]:
    return (misc_value(word.misc, "Checked") or "").split(",")


def confirmed_columns(word: Word, drafted: Collection[str]) -> list[str]:
    """The columns in which the word has a value that a person gave or confirmed."""
    checked = checked_columns(word)
    return [c for c in COLUMNS if is_known(word, c) and (c not in drafted or c in checked)]


def columns_to_keep(keep: Collection[str]) -> set[str]:
    names = {name.strip().lower() for name in (keep.split(",") if isinstance(keep, str) else keep)} - {""}
    if unknown := names - {*COLUMNS, "checked"}:
        raise InputError(f"cannot keep '{min(unknown)}'. Name some of {', '.join(COLUMNS)}, or checked.")
    return names


def forget_unchecked(sentence: Sentence) -> int:
    """Make the model's own guesses unknown, and count them."""
    count = 0
    for column in draft_columns(sentence):
        for word in sentence.words:
            if column not in checked_columns(word):
                count += is_known(word, column)
                forget(word, column)
    return count


def mark_draft(sentence: Sentence, drafted: Collection[str], confirmed: list[list[str]]) -> None:
    """`confirmed` lists, for each word, the columns whose values came from a person."""
    sentence.set_comment("draft", " ".join(column for column in COLUMNS if column in drafted) or None)
    for word, columns in zip(sentence.words, confirmed, strict=True):
        word.misc = misc_without(word.misc, "Checked")
        if checked := sorted(column for column in columns if column in drafted):
            word.misc.append("Checked=" + ",".join(checked))


def accept(sentence: Sentence) -> None:
    mark_draft(sentence, (), [[] for _ in sentence.words])


def strip_confidence(sentence: Sentence) -> None:
    sentence.set_comment("confidence", None)
    for word in sentence.words:
        word.misc = misc_without(word.misc, *CONFIDENCE_ITEMS)
