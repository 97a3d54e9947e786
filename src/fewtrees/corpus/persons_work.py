"""What a person gave or confirmed in a CoNLL-U file, and whether other sentences keep it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Set
from copy import copy
from functools import lru_cache
from pathlib import Path

from fewtrees.corpus.advice import ADVICE, ADVICE_COMMENTS
from fewtrees.corpus.drafts import (
    CONFIDENCE_ITEMS,
    confirmed_by_word,
    drafted_fields,
    kept_by_word,
    unchecked_values,
    without_marks,
)
from fewtrees.corpus.guesses import has_records
from fewtrees.corpus.sentence import Sentence, has_arcs, misc_without
from fewtrees.corpus.spacing import SPACING_ITEMS, nfc
from fewtrees.utils.files import StrPath

# A word's position, the name of a column, and its value or one of its items.
_Value = tuple[int, str, object]
_GENERATED_COMMENT = re.compile(
    r"#\s*(sent_id|text|newdoc|newpar|global\.columns|draft|confidence|tree_probability|highlight|disputed|source_\w+"
    rf"|{'|'.join(ADVICE_COMMENTS)})\b"
)
_GENERATED_ITEMS = (ADVICE, *CONFIDENCE_ITEMS, *SPACING_ITEMS, "SpaceAfter", "TokenRange")


def is_finished(sentence: Sentence) -> bool:
    """Tell whether every word has a UPOS, a head and a relation, and no value is still a guess."""
    is_whole = all(word.head is not None and word.deprel and word.upos for word in sentence.words)
    return is_whole and not any(unchecked_values(sentence))


class PersonsWork:
    """The sentences of a file that hold more than a model's guesses. New sentences tick off those that they keep."""

    def __init__(self, sentences: Iterable[Sentence], path: StrPath):
        self._path = Path(path).resolve()
        self._sentences: dict[int, Sentence] = {}
        # In a draft without records, a correction that was made in an editor cannot be told from a guess.
        self.may_hide_corrections = False
        for number, sentence in enumerate(sentences):
            drafted = drafted_fields(sentence)
            if drafted and has_arcs(sentence) and not has_records(sentence):
                self.may_hide_corrections = True
            if not drafted or _persons_values(sentence) or _items(sentence) or _notes(sentence):
                self._sentences[number] = sentence
        self._numbers: dict[object, list[int]] = defaultdict(list)
        for number, sentence in self._sentences.items():
            for key in (_forms(sentence), sentence.sent_id, sentence.line):
                if key:
                    self._numbers[key].append(number)

    def __len__(self) -> int:
        return len(self._sentences)

    def copy(self) -> "PersonsWork":
        fresh = copy(self)
        fresh._sentences = dict(self._sentences)
        return fresh

    def has_any(self, fields: Set[str]) -> bool:
        """Tell whether some word has a confirmed value in one of these fields."""
        return any(name in fields for sentence in self._sentences.values() for _, name, _ in _persons_values(sentence))

    def tick_off(self, new: Sentence) -> None:
        """Forget the one sentence, if any, whose work `new` keeps."""
        was_read_here = new.source is not None and _resolved(Path.cwd(), new.source) == self._path
        is_kept = _is_edited_as if was_read_here else _is_kept_by
        keys = (_forms(new), new.sent_id, new.line) if was_read_here else (_forms(new),)
        for key in keys:
            for number in self._numbers.get(key, ()):
                if number in self._sentences and is_kept(self._sentences[number], new):
                    del self._sentences[number]
                    return

    def description(self) -> str:
        """Say how many sentences are left, and where the first one is."""
        first = next(iter(self._sentences.values()))
        if len(self) == 1:
            return f"in the sentence at line {first.line}"
        return f"in {len(self):,} sentences from line {first.line} on"


def _is_kept_by(old: Sentence, new: Sentence) -> bool:
    keeps_values = _persons_values(old) <= _persons_values(new)
    return keeps_values and _items(old) <= _items(new) and _notes(old) <= _notes(new)


def _is_edited_as(old: Sentence, new: Sentence) -> bool:
    """Tell whether `new` differs only as a person would change it: no guess stands where a confirmed value stood."""
    drafted = drafted_fields(new)
    if len(old.words) != len(new.words):
        return drafted <= drafted_fields(old)
    confirmed = {(place, name) for place, name, _ in _persons_values(new)}
    return all(
        (place, name) in confirmed or getattr(new.words[place], name) in (None, "")
        for place, name, _ in _persons_values(old)
    )


def _persons_values(sentence: Sentence) -> set[_Value]:
    """Return the values that are, or may be, a person's. An empty FEATS may only mean that nobody has given any."""
    rows = zip(sentence.words, confirmed_by_word(sentence), kept_by_word(sentence), strict=True)
    return {
        (place, name, getattr(word, name))
        for place, (word, confirmed, kept) in enumerate(rows)
        for name in confirmed | kept
        if getattr(word, name) != ""
    }


def _items(sentence: Sentence) -> set[_Value]:
    """Return the items of MISC that fewtrees does not make by itself, such as glosses and notes."""
    return {
        (place, "misc", item)
        for place, word in enumerate(sentence.words)
        for item in misc_without(without_marks(word.misc), *_GENERATED_ITEMS)
    }


def _notes(sentence: Sentence) -> set[str]:
    """Return the comments that fewtrees does not make by itself, such as translations."""
    return {nfc(comment) for comment in sentence.comments if not _GENERATED_COMMENT.match(comment)}


def _forms(sentence: Sentence) -> tuple[str, ...]:
    return tuple(word.form for word in sentence.words)


@lru_cache(maxsize=1)
def _resolved(folder: Path, name: str) -> Path:
    return (folder / name).resolve()
