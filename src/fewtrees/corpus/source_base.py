"""What the source said of a sentence when it was last read, and what it says that the treebank has not taken.

The base lets `update` tell a change in the source from one in the treebank. It is a comment of the sentence, so it
goes wherever the sentence is copied. It holds only digests, so a search and replace in the file cannot alter it:

    # source_base = v2 DOCUMENT BEFORE/AFTER COMMENTS WORD WORD ...

BEFORE and AFTER are the marks of its neighbours in the source, which show when one has been deleted from the treebank.
Version 1 lacks these two. COMMENTS is a digest of each comment's key and then of its value. A WORD has a digest for
each of `SLOTS`, with `-` for an empty one. A sentence that was joined from several has their bases, with `;` between
them. The later parts of one that was split have `continued`.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import msgspec

from fewtrees.corpus.advice import ADVICE_COMMENTS
from fewtrees.corpus.digests import digest
from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, Word, misc_value
from fewtrees.corpus.translations import keyed_comments

BASE, CLASH, SOURCE_ID = "source_base", "source_clash", "source_id"
CONTINUED = "continued"
# What a source may say of a word: its form, its tags, and items of MISC. The order is part of the stored format.
SLOTS = ("form", *TAG_COLUMNS, "Gloss", "MSeg", "MGloss", "SpaceAfter", "AlignBegin", "AlignEnd", "Translit")

# These comments place a sentence in the treebank, or are fewtrees' own, so a source has no say in them.
_UNMERGED = re.compile(r"newdoc.*|newpar.*|global\.columns|sent_id|text|draft|confidence|highlight .*")
_WRITTEN_BASE = re.compile(
    r"v[12] ([0-9a-z]{6})(?: ([0-9a-z]*)/([0-9a-z]*))? (-|(?:[0-9a-z]{6})+)((?: (?:-|[0-9a-z]{3})+)+)"
)
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SLOT = re.compile(r"-|...")
_SLOT_NAMES = {"form": "spelling", "upos": "UPOS", "xpos": "XPOS", "feats": "FEATS", "Gloss": "gloss"}

# The digests of a word's values, by their slots. An empty slot is left out.
Row = dict[str, str]


class Mark(NamedTuple):
    """Digests by which a source's sentence is recognised: of its ID, of its forms, and of its glosses and comments."""

    name: str
    forms: str
    meaning: str


@dataclass(frozen=True)
class Base:
    """Digests of a source's sentence: of its document's name, of its comments by their keys, and of its words.

    `before` and `after` hold the marks of its neighbours. They are no part of what the sentence says.
    """

    document: str
    comments: dict[str, str]
    rows: list[Row]
    before: tuple[Mark, ...] = field(default=(), compare=False)
    after: tuple[Mark, ...] = field(default=(), compare=False)


class Clash(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that the source says against the treebank. `# source_clash` holds a list of them as JSON.

    The source gives this `value` to the comment or to the word's slot that has this `name`, or else it has other
    `words`, each with its values by their slots. The treebank's words in question have these `forms`, and follow the
    form `after`.
    """

    kind: Literal["comment", "value", "words"]
    name: str = ""
    value: str = ""
    forms: list[str] = []
    after: str = ""
    words: list[dict[str, str]] = []

    def __str__(self) -> str:
        stored = " ".join(self.forms)
        if self.kind == "comment":
            return f"The source's {self.name} is '{self.value}'"
        if self.kind == "value":
            return f"The source's {_SLOT_NAMES.get(self.name, self.name)} of '{stored}' is '{self.value}'"
        if not self.words:
            return f"The source has no '{stored}'"
        offered = "'" + " ".join(word.get("form", "") for word in self.words) + "'"
        if glosses := [word["Gloss"] for word in self.words if "Gloss" in word]:
            offered += f" ({' '.join(glosses)})"
        if stored:
            return f"The source has {offered} for '{stored}'"
        return (
            f"The source has {offered} after '{self.after}'" if self.after else f"The source has {offered} at the start"
        )


def slot_values(word: Word, fields: Collection[str]) -> dict[str, str]:
    """Return the word's values by their slots. Of its tags, only those among `fields` count."""
    values = {"form": word.form}
    for slot in SLOTS[1:]:
        if slot not in TAG_COLUMNS:
            values[slot] = misc_value(word.misc, slot) or ""
        elif slot in fields:
            values[slot] = getattr(word, slot)
    return {slot: value for slot, value in values.items() if value}


def row_of(values: dict[str, str]) -> Row:
    return {slot: digest(value) for slot, value in values.items()}


def source_comments(sentence: Sentence) -> dict[str, str]:
    """Return the comments that a source may give, such as the translations and the speaker."""
    return {
        key: value
        for key, value in keyed_comments(sentence).items()
        if value and key not in (BASE, CLASH, SOURCE_ID, *ADVICE_COMMENTS) and not _UNMERGED.fullmatch(key)
    }


def base_of(sentence: Sentence, document: str) -> Base:
    """Return the base that records this sentence of a source. `document` is a digest from `with_documents`."""
    comments = {digest(key): digest(value) for key, value in source_comments(sentence).items()}
    pairs = zip(sentence.words, confirmed_by_word(sentence), strict=True)
    return Base(document, comments, [row_of(slot_values(word, confirmed)) for word, confirmed in pairs])


def with_documents(sentences: Iterable[Sentence]) -> Iterator[tuple[Sentence, str]]:
    """Yield each sentence with a digest of the name of its document."""
    name = None
    for sentence in sentences:
        name = sentence.comment("newdoc id") or name
        yield sentence, digest(name, 6)


def is_guid(source_id: str | None) -> bool:
    """Return whether a source's ID is of the kind that is unique in the world."""
    return bool(_GUID.fullmatch(source_id or ""))


def mark_of(base: Base, source_id: str | None) -> Mark:
    """Return the mark of the source's sentence that has this base and this ID. A GUID alone makes all three parts."""
    if is_guid(source_id):
        return Mark(*(digest(f"{part} {source_id}", 4) for part in Mark._fields))
    forms = " ".join(row.get("form", "") for row in base.rows)
    meaning = "".join([*(row.get("Gloss", "") for row in base.rows), *sorted(base.comments.values())])
    # The forms stand in for a missing part, which would otherwise be the same in every sentence.
    name = f"{base.document} {source_id or forms}"
    return Mark(digest(name, 4), digest(forms, 4), digest(meaning or forms, 4))


def with_neighbours(bases: list[Base], marks: list[Mark]) -> list[Base]:
    """Return the bases of one file's sentences with their neighbours' marks. The last is followed by the first."""
    return [
        replace(base, before=(marks[place - 1],), after=(marks[(place + 1) % len(marks)],))
        for place, base in enumerate(bases)
    ]


def with_bases(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Give each sentence that was just read from one file of a source its base."""
    read = list(sentences)
    bases = [base_of(sentence, document) for sentence, document in with_documents(read)]
    marks = [mark_of(base, next(iter(source_ids(s)), None)) for s, base in zip(read, bases, strict=True)]
    for sentence, base in zip(read, with_neighbours(bases, marks), strict=True):
        set_bases(sentence, [base])
    return read


def bases_of(sentence: Sentence) -> list[Base]:
    """Return the bases of the source's sentences that start in this one. A damaged or unknown one is no base."""
    found = (_WRITTEN_BASE.fullmatch(part) for part in _parts(sentence, BASE))
    return [_read_base(*base.groups()) for base in found if base]


def is_continuation(sentence: Sentence) -> bool:
    """Return whether the sentence starts with words that were split off the one before it."""
    return _parts(sentence, BASE)[:1] == [CONTINUED]


def set_bases(sentence: Sentence, bases: list[Base], *, is_continued: bool = False) -> None:
    parts = [_written_base(base) for base in bases]
    if is_continued:
        parts.insert(0, CONTINUED)
    sentence.set_comment(BASE, "; ".join(parts) or None)


def forget_neighbours(sentence: Sentence) -> None:
    """Record that the sentence was picked out of its text, so that those around it do not pass for deleted ones."""
    if bases := bases_of(sentence):
        alone = [replace(base, before=(), after=()) for base in bases]
        set_bases(sentence, alone, is_continued=is_continuation(sentence))


def source_ids(sentence: Sentence) -> list[str]:
    """Return the source's own IDs of the sentences that start in this one."""
    return _parts(sentence, SOURCE_ID)


def clashes_of(sentence: Sentence) -> list[Clash]:
    """Return what the source says that the treebank has not taken, and that nobody has looked at yet."""
    clashes: list[Clash] = []
    for name, _, written in (line[1:].partition("=") for line in sentence.comments):
        if name.strip() == CLASH:
            # A comment that was damaged in an editor names no clash.
            with suppress(msgspec.DecodeError):
                clashes += msgspec.json.decode(written, type=list[Clash])
    return clashes


def set_clashes(sentence: Sentence, clashes: Iterable[Clash]) -> None:
    distinct = dict.fromkeys(msgspec.json.encode(clash).decode() for clash in clashes)
    sentence.set_comment(CLASH, f"[{','.join(distinct)}]" if distinct else None)


def forget_source(sentence: Sentence) -> None:
    """Remove the base and the clashes, for output that will never be updated."""
    sentence.set_comment(BASE, None)
    sentence.set_comment(CLASH, None)


def _parts(sentence: Sentence, key: str) -> list[str]:
    """Return the parts of a comment. Sentences that were joined in another editor may have it twice."""
    comments = (line[1:].partition("=") for line in sentence.comments)
    return [part.strip() for name, _, value in comments if name.strip() == key for part in value.split(";")]


def _written_base(base: Base) -> str:
    comments = "".join(key + value for key, value in base.comments.items())
    words = ("".join(row.get(slot, "-") for slot in SLOTS).rstrip("-") for row in base.rows)
    before, after = ("".join(map("".join, marks)) for marks in (base.before, base.after))
    return f"v2 {base.document} {before}/{after} {comments or '-'} {' '.join(words)}"


def _read_base(document: str, before: str | None, after: str | None, comments: str, words: str) -> Base:
    rows = [
        {slot: value for slot, value in zip(SLOTS, _SLOT.findall(word), strict=False) if value != "-"}
        for word in words.split()
    ]
    return Base(document, dict(re.findall("(...)(...)", comments)), rows, _read_marks(before), _read_marks(after))


def _read_marks(written: str | None) -> tuple[Mark, ...]:
    return tuple(Mark(*parts) for parts in re.findall("(....)(....)(....)", written or ""))
