"""Drafts: which values a model filled in, and which a person has confirmed.

Comments and `Checked` name columns, where "arc" is short for the two fields head and deprel.
"""

from collections.abc import Collection, Iterable

from fewtrees.corpus.sentence import COLUMNS, FIELDS, Sentence, Word, is_bare, misc_without
from fewtrees.errors import InputError

CONFIDENCE_ITEMS = ("AltArc", "ArcProb", "HeadProb")
_HIGHLIGHTS = ("highlight tokens", "highlight deprels")
# The comment in which `compare` gives both annotators' values.
DISPUTED = "disputed"
ARC = frozenset({"head", "deprel"})


def fields_of(names: Iterable[str]) -> set[str]:
    return {field for name in names for field in (ARC if name == "arc" else [name])}


def drafted_fields(sentence: Sentence) -> set[str]:
    """A draft comment that cannot be understood covers everything, so that a slip never makes gold."""
    drafted: set[str] = set()
    for comment in filter(_is_draft_comment, sentence.comments):
        named = fields_of(_names(comment.partition("=")[2]))
        drafted |= named if named and named <= set(FIELDS) else set(FIELDS)
    return drafted


def draft_columns(sentence: Sentence) -> list[str]:
    return _columns_touching(drafted_fields(sentence))


def confirmed_fields(word: Word, drafted: set[str]) -> set[str]:
    """The fields in which the word has a value that a person gave or confirmed."""
    if is_bare(word):
        return set()
    checked = {field for item in word.misc for field in _checked_by(item)}
    guessed = drafted - checked
    # "_" in FEATS says "no features" only on the word of whoever gave the tag.
    if not word.feats and "upos" in guessed and "feats" not in checked:
        guessed.add("feats")
    return {field for field in FIELDS if getattr(word, field) is not None} - guessed


def columns_to_keep(keep: Collection[str]) -> set[str]:
    names = set(_names(keep if isinstance(keep, str) else " ".join(keep)))
    if unknown := names - {*COLUMNS, "checked"}:
        raise InputError(f"cannot keep '{min(unknown)}'. Name some of {', '.join(COLUMNS)}, or checked.")
    return names


def forget_unchecked(sentence: Sentence) -> int:
    """Make the model's own guesses unknown, and count them."""
    count = 0
    if drafted := drafted_fields(sentence):
        for word in sentence.words:
            guessed = set(FIELDS) - confirmed_fields(word, drafted)
            count += len(_columns_touching({field for field in guessed if getattr(word, field) is not None}))
            for field in guessed:
                setattr(word, field, None)
    return count


def unchecked_values(sentence: Sentence) -> list[int]:
    """For each word, how many of its columns hold a guess that nobody confirmed. An empty FEATS holds none."""
    if not (drafted := drafted_fields(sentence)):
        return [0] * len(sentence.words)
    guessed = [(word, drafted - confirmed_fields(word, drafted)) for word in sentence.words]
    return [
        len(_columns_touching({f for f in fields if getattr(word, f) not in (None, "")})) for word, fields in guessed
    ]


def mark_draft(sentence: Sentence, drafted: set[str], confirmed: list[set[str]]) -> None:
    """`confirmed` holds, for each word, the fields whose values came from a person."""
    columns = _columns_touching(drafted)
    comments = sentence.comments
    place = next((i for i, comment in enumerate(comments) if _is_draft_comment(comment)), len(comments))
    sentence.comments = [comment for comment in comments if not _is_draft_comment(comment)]
    if columns:
        sentence.comments.insert(place, f"# draft = {' '.join(columns)}")
    covered = fields_of(columns)
    for word, fields in zip(sentence.words, confirmed, strict=True):
        if fields or word.misc:
            mark_checked(word, fields & covered)


def mark_checked(word: Word, fields: set[str]) -> None:
    word.misc = without_checks(word.misc)
    if fields:
        word.misc.append("Checked=" + ",".join(sorted(fields - ARC | {"arc"} if fields >= ARC else fields)))


def without_checks(misc: list[str]) -> list[str]:
    return [item for item in misc if not _checked_by(item)]


def highlighted(sentence: Sentence) -> list[int]:
    """The IDs of the words that ConlluEditor's comments mark."""
    return sorted({int(n) for key in _HIGHLIGHTS for n in (sentence.comment(key) or "").split() if n.isdecimal()})


def highlight(sentence: Sentence, word_ids: Iterable[int]) -> None:
    numbers = " ".join(map(str, sorted(word_ids)))
    for key in _HIGHLIGHTS:
        sentence.set_comment(key, numbers or None)


def accept(sentence: Sentence) -> None:
    highlight(sentence, ())
    sentence.set_comment(DISPUTED, None)
    mark_draft(sentence, set(), [set() for _ in sentence.words])


def strip_confidence(sentence: Sentence) -> None:
    if sentence.confidence is not None:
        sentence.set_comment("confidence", None)
    sentence.set_comment("tree_probability", None)
    for word in sentence.words:
        if word.misc:
            word.misc = misc_without(word.misc, *CONFIDENCE_ITEMS)


def _checked_by(item: str) -> set[str]:
    """A `Checked` that names no field, but a person or a date, is the treebank's own note."""
    return fields_of(_names(item.removeprefix("Checked="))) & set(FIELDS) if item.startswith("Checked=") else set()


def _is_draft_comment(comment: str) -> bool:
    return comment[1:].partition("=")[0].strip().lower() == "draft"


def _names(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _columns_touching(fields: set[str]) -> list[str]:
    return [column for column in COLUMNS if fields_of([column]) & fields]
