"""Drafts: which values a model filled in, and which a person has given or confirmed.

A value in a draft is one of three things. It is *confirmed* if it is marked `Checked`, stands in a column that the
`# draft` comment does not name, or differs from the word's record (`guesses.py`). It is *kept* if it may be a person's
but nothing shows that: it is not learned from, and no model replaces it unasked. Otherwise it is a *guess*.

Comments and marks name columns, where "arc" is short for the two fields head and deprel.
"""

from collections.abc import Collection, Iterable

from fewtrees.corpus.advice import MODEL_ARC
from fewtrees.corpus.guesses import RECORD_PREFIX, changes_by_word, has_records, record_item
from fewtrees.corpus.sentence import COLUMNS, FIELDS, Sentence, Word, has_arcs, is_bare, misc_without
from fewtrees.errors import InputError

CONFIDENCE_ITEMS = ("AltArc", "ArcProb", "HeadProb", MODEL_ARC)
# The comment in which `compare` gives both annotators' values.
DISPUTED = "disputed"
# The comment on a draft whose model was trained on that very sentence, so that no score counts it.
LEARNED = "learned_by_model"
ARC = frozenset({"head", "deprel"})
# The MISC items that list a word's confirmed fields, and its kept ones.
CHECKED, KEPT = "Checked", "Kept"
_MARK_PREFIXES = (f"{CHECKED}=", f"{KEPT}=", RECORD_PREFIX)
_HIGHLIGHTS = ("highlight tokens", "highlight deprels")


def fields_of(columns: Iterable[str]) -> set[str]:
    """Return the fields of `Word` that these columns stand for."""
    return {field for column in columns for field in (ARC if column == "arc" else [column])}


def drafted_fields(sentence: Sentence) -> set[str]:
    """Return the fields that the `# draft` comment names.

    A comment that cannot be understood covers every field, so that a slip never makes gold.
    """
    drafted: set[str] = set()
    for comment in filter(_is_draft_comment, sentence.comments):
        named = fields_of(_names(comment.partition("=")[2]))
        drafted |= named if named and named <= set(FIELDS) else set(FIELDS)
    return drafted


def is_conversion(sentence: Sentence) -> bool:
    """Return whether this is glossed text that no model has parsed.

    Only such a draft has no arcs and names FEATS, with at most the other columns that glosses give a guess at.
    """
    return {"feats"} <= drafted_fields(sentence) <= {"lemma", "upos", "feats"} and not has_arcs(sentence)


def draft_columns(sentence: Sentence) -> list[str]:
    """Return the columns in which the sentence is a draft."""
    return _columns_touching(drafted_fields(sentence))


def confirmed_by_word(sentence: Sentence) -> list[set[str]]:
    """Return, for each word, the fields whose values a person gave or confirmed, on the page or in any editor."""
    drafted = drafted_fields(sentence)
    if not drafted:
        return [known_fields(word) for word in sentence.words]
    pairs = zip(sentence.words, changes_by_word(sentence), strict=True)
    return [_confirmed(word, drafted, marked_fields(word, CHECKED) | changes.changed) for word, changes in pairs]


def kept_by_word(sentence: Sentence) -> list[set[str]]:
    """Return, for each word, the fields whose values are unconfirmed but may be a person's."""
    if not drafted_fields(sentence):
        return [set() for _ in sentence.words]
    if drafted_fields(sentence) == {"feats"} and not (has_arcs(sentence) or has_records(sentence)):
        # No model has been here, so any features are the linguist's.
        pairs = zip(sentence.words, confirmed_by_word(sentence), strict=True)
        return [filled_fields(word) - confirmed for word, confirmed in pairs]
    rows = zip(sentence.words, changes_by_word(sentence), confirmed_by_word(sentence), strict=True)
    return [
        ((marked_fields(word, KEPT) | changes.unclear) & filled_fields(word)) - confirmed
        for word, changes, confirmed in rows
    ]


def known_fields(word: Word) -> set[str]:
    """Return the fields that have a value, where "no features" counts as one."""
    if is_bare(word):
        return set()
    return {field for field in FIELDS if getattr(word, field) is not None}


def filled_fields(word: Word) -> set[str]:
    """Return the fields that are not written as `_`."""
    return {field for field in FIELDS if getattr(word, field) not in (None, "")}


def columns_to_keep(keep: Collection[str]) -> set[str]:
    """Return the names that `--keep` was given, and refuse any that it does not know."""
    names = set(_names(keep if isinstance(keep, str) else " ".join(keep)))
    if unknown := names - {*COLUMNS, "checked"}:
        raise InputError(f"cannot keep '{min(unknown)}'. Name some of {', '.join(COLUMNS)}, or checked.")
    return names


def forget_unchecked(sentence: Sentence) -> int:
    """Make every unconfirmed value unknown, and return how many there were."""
    if not drafted_fields(sentence):
        return 0
    count = 0
    for word, confirmed in zip(sentence.words, confirmed_by_word(sentence), strict=True):
        unconfirmed = known_fields(word) - confirmed
        count += len(_columns_touching(unconfirmed))
        for field in unconfirmed:
            setattr(word, field, None)
    return count


def unchecked_values(sentence: Sentence) -> list[int]:
    """Return, for each word, how many of its columns hold a value that nobody confirmed. An empty FEATS holds none."""
    if not (drafted := drafted_fields(sentence)):
        return [0] * len(sentence.words)
    pairs = zip(sentence.words, confirmed_by_word(sentence), strict=True)
    return [len(_columns_touching((filled_fields(word) & drafted) - confirmed)) for word, confirmed in pairs]


def mark_draft(
    sentence: Sentence, drafted: set[str], confirmed: list[set[str]], kept: list[set[str]] | None = None
) -> None:
    """Mark the sentence as a draft in these fields, and record its values, so that a later change to one is seen.

    `confirmed` and `kept` hold those fields of each word. With nothing `drafted`, all marks are removed.
    """
    columns = _columns_touching(drafted)
    set_draft_comment(sentence, columns)
    covered = fields_of(columns)
    for index, word in enumerate(sentence.words):
        if word.misc:
            word.misc = without_marks(word.misc)
        if confirmed[index]:
            set_mark(word, CHECKED, confirmed[index] & covered)
        if kept and kept[index]:
            set_mark(word, KEPT, kept[index] & covered)
        if columns:
            word.misc.append(record_item(word))


def set_draft_comment(sentence: Sentence, columns: Collection[str]) -> None:
    """Name these columns in the `# draft` comment where it stands. With no columns, remove it."""
    comments = sentence.comments
    place = next((i for i, comment in enumerate(comments) if _is_draft_comment(comment)), len(comments))
    sentence.comments = [comment for comment in comments if not _is_draft_comment(comment)]
    if columns:
        sentence.comments.insert(place, f"# draft = {' '.join(columns)}")


def marked_fields(word: Word, mark: str) -> set[str]:
    """Return the fields that the word's `Checked` or `Kept` lists."""
    return {field for item in word.misc for field in _listed_by(item, mark)}


def set_mark(word: Word, mark: str, fields: set[str]) -> None:
    """Make the word's `Checked` or `Kept` list just these fields."""
    word.misc = [item for item in word.misc if not _listed_by(item, mark)]
    if fields:
        columns = (fields - ARC) | {"arc"} if fields >= ARC else fields
        word.misc.append(f"{mark}={','.join(sorted(columns))}")


def without_marks(misc: list[str]) -> list[str]:
    """Return MISC without the items that say which values are whose."""
    return [item for item in misc if not _is_mark(item)]


def highlighted(sentence: Sentence) -> list[int]:
    """Return the IDs of the words that ConlluEditor's comments mark."""
    return sorted({int(n) for key in _HIGHLIGHTS for n in (sentence.comment(key) or "").split() if n.isdecimal()})


def highlight(sentence: Sentence, word_ids: Iterable[int]) -> None:
    """Mark just these words, with ConlluEditor's comments."""
    numbers = " ".join(map(str, sorted(word_ids)))
    for key in _HIGHLIGHTS:
        sentence.set_comment(key, numbers or None)


def accept(sentence: Sentence) -> None:
    """Confirm every value, by removing all that marks the sentence as a draft."""
    highlight(sentence, ())
    sentence.set_comment(DISPUTED, None)
    sentence.set_comment(LEARNED, None)
    mark_draft(sentence, set(), [set() for _ in sentence.words])


def strip_confidence(sentence: Sentence) -> None:
    """Remove a model's probabilities from the sentence and its words."""
    if sentence.confidence is not None:
        sentence.set_comment("confidence", None)
    sentence.set_comment("tree_probability", None)
    for word in sentence.words:
        if word.misc:
            word.misc = misc_without(word.misc, *CONFIDENCE_ITEMS)


def _confirmed(word: Word, drafted: set[str], checked: set[str]) -> set[str]:
    guessed = drafted - checked
    # "_" in FEATS says "no features" only on the word of whoever gave the tag.
    if not word.feats and "upos" in guessed and "feats" not in checked:
        guessed.add("feats")
    return known_fields(word) - guessed


def _is_mark(item: str) -> bool:
    if not item.startswith(_MARK_PREFIXES):
        return False
    return item.startswith(RECORD_PREFIX) or bool(_listed_by(item, CHECKED) or _listed_by(item, KEPT))


def _listed_by(item: str, mark: str) -> set[str]:
    """Return the fields that this MISC item lists. One that names a person or a date is the treebank's own note."""
    name, _, value = item.partition("=")
    if name != mark:
        return set()
    return fields_of(_names(value)) & set(FIELDS)


def _is_draft_comment(comment: str) -> bool:
    return comment[1:].partition("=")[0].strip().lower() == "draft"


def _names(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _columns_touching(fields: set[str]) -> list[str]:
    return [column for column in COLUMNS if fields_of([column]) & fields]
