"""How a treebank writes, as far as the segmenter must know it before it can read the text."""

from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import regex

from fewtrees.corpus.sentence import Sentence, has_space_after
from fewtrees.features.spelling import APOSTROPHES, STOPS, Spelling
from fewtrees.utils.settings import Settings

_ONE_APOSTROPHE = str.maketrans(dict.fromkeys(APOSTROPHES, "'"))
_DOUBLED_STOPS = tuple(text for typed in STOPS.values() for text in typed if len(text) > 1)
_AT_EDGE = regex.compile(r"\p{L}\p{M}*'$|^'\p{L}")
_OFTEN = 0.1
# The share of tokens that start or end with an apostrophe is above this for a glottal stop, and below for an elision.
_EDGE_SHARE = 0.025

Apostrophe = Literal["letter", "punctuation", "unseen"]


class Conventions(Settings, frozen=True):
    """A treebank's habits of writing. The defaults are for a language of which nothing is known."""

    # What an apostrophe is at the edge of a word. If it is unseen, Unicode decides, for which only ʼ is a letter.
    apostrophe: Apostrophe = "letter"
    spelling: Spelling = Spelling()
    # Whether sentences often start in lower case.
    uncased: bool = False
    # The special cases of the rules that the treebank contradicts.
    overruled: tuple[int, ...] = ()

    @classmethod
    def of(cls, sentences: list[Sentence]) -> "Conventions":
        """Work out a treebank's conventions from its sentences, all but `overruled`."""
        forms = [token.form for sentence in sentences for token in sentence.tokens()]
        lower_starts = sum(sentence.words[0].form[:1].islower() for sentence in sentences)
        uncased = lower_starts >= max(2, _OFTEN * len(sentences))
        return cls(_apostrophe(sentences, forms), Spelling(marks=Spelling.of(forms).marks), uncased)

    def apart(self) -> tuple[str, ...]:
        """Return the texts that are always one pre-token, though Unicode makes them a letter or two characters."""
        return _DOUBLED_STOPS if self.apostrophe == "unseen" else (*_DOUBLED_STOPS, *APOSTROPHES)

    def plain(self, text: str) -> str:
        """Return the text without the marks and the styles of apostrophe that typists vary. Its case stays."""
        return text if text.isascii() and text.isalnum() else _plain(text, self.spelling.marks, self.apostrophe)


@lru_cache(maxsize=1 << 16)
def _plain(text: str, marks: str | None, apostrophe: Apostrophe) -> str:
    text = Spelling(marks).unmarked(text)
    return text if apostrophe == "unseen" else text.translate(_ONE_APOSTROPHE)


def _apostrophe(sentences: list[Sentence], forms: list[str]) -> Apostrophe:
    """Decide whether a treebank uses the apostrophe as a letter or as punctuation, or not at all."""
    used = Counter(c for form in forms for c in form if c in APOSTROPHES)
    if not used:
        return "unseen"
    at_edge = sum(bool(_AT_EDGE.search(form.translate(_ONE_APOSTROPHE))) for form in forms)
    is_common = at_edge >= _EDGE_SHARE * len(forms) or used.total() >= _OFTEN * len(forms)
    is_letter = is_common or used.most_common(1)[0][0].isalpha()
    parts_words = sum(map(_partings, sentences)) > _OFTEN * used.total()
    return "letter" if is_letter and not parts_words else "punctuation"


def _partings(sentence: Sentence) -> int:
    """Count the places where two tokens meet between an apostrophe and a letter, as in l'homme and in 'so'."""
    pairs = pairwise(sentence.tokens())
    joints = (first.form[-1:] + second.form[:1] for first, second in pairs if not has_space_after(first))
    return sum(bool(_AT_EDGE.search(joint.translate(_ONE_APOSTROPHE))) for joint in joints)
