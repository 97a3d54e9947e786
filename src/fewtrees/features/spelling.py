"""Reading a word as the treebank would have written it, whatever its typist added or put in a character's place."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from functools import lru_cache
from operator import is_

import regex

from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.spacing import nfc
from fewtrees.features.forms import fold
from fewtrees.utils.settings import Settings

# Soft hyphens, direction marks and the like. Joiners, Mongolian's vowel separator and a flag's tags are spelling.
_INVISIBLE = regex.compile(r"[[\p{Cf}&&\p{DI}]--[\u200c\u200d\u180e\U000e0000-\U000e007f]]", regex.VERSION1)

# No orthography tells the first three apart. Some set one of the others against them.
APOSTROPHES = "'’ʼ‘ʻʹʾʿꞌꞋ´`′‛＇"
# Stops that many keyboards lack, each with what is typed in its place.
STOPS = {"።": ("፡፡", "::"), "।": ("|",), "॥": ("।।", "||"), "։": (":",)}

# Aids to reading: stress in Cyrillic, Vedic accents, and the vowel points of Hebrew, Arabic and Syriac.
_OPTIONAL_MARK = regex.compile(
    r"(?i)(?<=[аеиоуыэюяієәөүұ]\u0308?)[\u0300\u0301]|[\u0951\u0952\u0640\u064c-\u0652\u0670\u0730-\u074a]"
    r"|(?=\p{Hebrew})\p{Mn}"
)
# A treebank that has such a mark on this share of its words spells with it.
_USUAL_SHARE = 0.02
# Grave, acute, tilde, macron and breve. In Latin letters they show stress or length in one language, and spell another.
_ACCENTS = "\u0300\u0301\u0303\u0304\u0306"
_ACCENT = regex.compile(f"(?i)(?<=[aeiouy])[{_ACCENTS}]")


class Spelling(Settings, frozen=True):
    """The defaults ignore only what is invisible."""

    # The optional marks that the treebank writes, or None to keep them all.
    marks: str | None = None
    unused_accents: str = ""
    # The treebank's own apostrophe or stop, for each that it lacks.
    stand_ins: dict[str, str] = {}
    # As in Turkish, where I is the capital of ı.
    dotless_i: bool = False

    @classmethod
    def of(cls, forms: Iterable[str]) -> "Spelling":
        words = Counter(map(nfc, forms))
        text = _nfd(" ".join(words.elements()))
        marks = Counter(_OPTIONAL_MARK.findall(text))
        return cls(
            marks="".join(sorted(mark for mark in marks if marks[mark] >= _USUAL_SHARE * words.total())),
            unused_accents="".join(sorted({*_ACCENTS} - {*_ACCENT.findall(text)})),
            stand_ins=_own_apostrophes(words) | _own_stops(words),
            dotless_i=text.count("ı") >= _USUAL_SHARE * max(text.count("i"), 1),
        )

    def unmarked(self, text: str) -> str:
        """In NFC, without what is invisible, and without the optional marks that the treebank leaves out."""
        if text.isascii() or (kept := self.marks) is None:
            return visible(text)
        return nfc(_OPTIONAL_MARK.sub(lambda mark: mark[0] * (mark[0] in kept), _nfd(visible(text))))


class Speller:
    """`known` holds the folded words that a model has met, which keep their marks."""

    def __init__(self, spelling: Spelling, known: Container[str]):
        self.spelling, self._known = spelling, known
        self._apostrophes = {ord(c): own for c, own in spelling.stand_ins.items() if c in APOSTROPHES}
        self.form: Callable[[str], str] = lru_cache(1 << 16)(self._form)

    def sentence(self, sentence: Sentence) -> Sentence:
        """A copy, if any form changes."""
        words = [w if (form := self.form(w.form)) == w.form else replace(w, form=form) for w in sentence.words]
        return sentence if all(map(is_, words, sentence.words)) else replace(sentence, words=words)

    def _form(self, form: str) -> str:
        if form.isascii() and form.isalnum():
            return form
        text = visible(form)
        # Alone, these open a quotation.
        if text in ("‘", "`"):
            return text
        own = self.spelling.stand_ins.get(text) or text.translate(self._apostrophes)
        unmarked = self.spelling.unmarked(own)
        bare = nfc(_ACCENT.sub(lambda mark: mark[0] * (mark[0] not in self.spelling.unused_accents), _nfd(unmarked)))
        return next((guess for guess in (own, text, unmarked, bare) if fold(guess) in self._known), unmarked) or form


@lru_cache(maxsize=1 << 16)
def visible(text: str) -> str:
    """In NFC, without what is invisible."""
    return text if text.isascii() else nfc(_INVISIBLE.sub("", text))


def _nfd(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _own_apostrophes(words: Counter[str]) -> dict[str, str]:
    used = Counter(c for form in words.elements() if any(map(str.isalpha, form)) for c in form if c in APOSTROPHES)
    if not used:
        return {}
    usual = max(used, key=used.__getitem__)
    plain = max((c for c in APOSTROPHES[:3] if used[c]), key=used.__getitem__, default=usual)
    return {c: usual for c in APOSTROPHES if not used[c]} | dict.fromkeys(APOSTROPHES[:3], plain)


def _own_stops(words: Counter[str]) -> dict[str, str]:
    groups = [(stop, *typed) for stop, typed in STOPS.items() if words[stop] or words[typed[0]]]
    return {stop: max(group, key=words.__getitem__) for group in groups for stop in group if not words[stop]}
