"""Reading a word as the treebank would have written it, whatever its typist added or put in a character's place."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from functools import lru_cache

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
    """A treebank's habits of spelling. With the defaults, only invisible characters are ignored."""

    # The optional marks that the treebank writes, or None to keep them all.
    marks: str | None = None
    unused_accents: str = ""
    # For each apostrophe or stop that the treebank lacks, the one that it writes in its place.
    stand_ins: dict[str, str] = {}
    # As in Turkish, where I is the capital of ı.
    dotless_i: bool = False

    @classmethod
    def of(cls, forms: Iterable[str]) -> "Spelling":
        """Work out the habits of a treebank from all its forms."""
        words = Counter(map(nfc, forms))
        text = _nfd(" ".join(words.elements()))
        marks = Counter(_OPTIONAL_MARK.findall(text))
        return cls(
            marks="".join(sorted(mark for mark in marks if marks[mark] >= _USUAL_SHARE * words.total())),
            unused_accents="".join(sorted({*_ACCENTS} - {*_ACCENT.findall(text)})),
            stand_ins=_apostrophe_stand_ins(words) | _stop_stand_ins(words),
            dotless_i=text.count("ı") >= _USUAL_SHARE * max(text.count("i"), 1),
        )

    def unmarked(self, text: str) -> str:
        """Return the text in NFC, without invisible characters or the optional marks that the treebank leaves out."""
        kept = self.marks
        if text.isascii() or kept is None:
            return visible(text)
        return nfc(_OPTIONAL_MARK.sub(lambda mark: mark[0] if mark[0] in kept else "", _nfd(visible(text))))


class Speller:
    """Respells words as the treebank would. The folded words in `known`, which a model has met, keep their marks."""

    def __init__(self, spelling: Spelling, known: Container[str]):
        self.spelling = spelling
        self._known = known
        self._apostrophes = {ord(typed): usual for typed, usual in spelling.stand_ins.items() if typed in APOSTROPHES}
        self.form: Callable[[str], str] = lru_cache(1 << 16)(self._form)

    def sentence(self, sentence: Sentence) -> Sentence:
        """Return the sentence with its forms respelled. It is copied only if a form changes."""
        typed = [word.form for word in sentence.words]
        forms = list(map(self.form, typed))
        if forms == typed:
            return sentence
        pairs = zip(sentence.words, forms, strict=True)
        return replace(
            sentence, words=[word if form == word.form else replace(word, form=form) for word, form in pairs]
        )

    def _form(self, form: str) -> str:
        """Return the first respelling of a form that the model knows, or else the form without its optional marks."""
        if form.isascii() and form.isalnum():
            return form
        text = visible(form)
        # Alone, these open a quotation.
        if text in ("‘", "`"):
            return text
        usual = self.spelling.stand_ins.get(text) or text.translate(self._apostrophes)
        unmarked = self.spelling.unmarked(usual)
        bare = nfc(_ACCENT.sub(lambda mark: "" if mark[0] in self.spelling.unused_accents else mark[0], _nfd(unmarked)))
        return next((guess for guess in (usual, text, unmarked, bare) if fold(guess) in self._known), unmarked) or form


@lru_cache(maxsize=1 << 16)
def visible(text: str) -> str:
    """Return the text in NFC, without invisible characters such as soft hyphens."""
    return text if text.isascii() else nfc(_INVISIBLE.sub("", text))


def _nfd(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _apostrophe_stand_ins(words: Counter[str]) -> dict[str, str]:
    """Map each apostrophe that the treebank's words lack, and the three that are never told apart, to its usual one."""
    used = Counter(c for form in words.elements() if any(map(str.isalpha, form)) for c in form if c in APOSTROPHES)
    if not used:
        return {}
    usual = max(used, key=used.__getitem__)
    plain = max((c for c in APOSTROPHES[:3] if used[c]), key=used.__getitem__, default=usual)
    return {c: usual for c in APOSTROPHES if not used[c]} | dict.fromkeys(APOSTROPHES[:3], plain)


def _stop_stand_ins(words: Counter[str]) -> dict[str, str]:
    """Map each way of typing a stop that the treebank lacks to the way that it uses most."""
    groups = [(stop, *typed) for stop, typed in STOPS.items() if words[stop] or words[typed[0]]]
    return {stop: max(group, key=words.__getitem__) for group in groups for stop in group if not words[stop]}
