"""Comparing two spellings of the same words."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{N}]+")
_CONTROLS = regex.compile(r"[\p{Cc}\p{Cs}\ufeff\u200e\u200f]")
_COMPARED_LETTERS = 500
_ALIKE = 0.65


def cleaned(text: str) -> str:
    """Return the text on one line, in NFC, with single spaces and no control characters."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = " ".join(_CONTROLS.sub("", text).split())
    return unicodedata.normalize("NFC", text)


@lru_cache(maxsize=1 << 16)
def letters(text: str) -> str:
    """Return the letters and digits alone, without case or accents."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFD", text.casefold()))


def shared_letters(word: str, pieces: Iterable[str]) -> Iterator[int]:
    """Yield, after each piece, the length of the longest subsequence that the word shares with those so far."""
    # The bit-vector algorithm of Crochemore and others (2001): a zero for each of the word's letters that is matched.
    places: dict[str, int] = {}
    for place, letter in enumerate(word):
        places[letter] = places.get(letter, 0) | 1 << place
    row = full = (1 << len(word)) - 1
    for piece in pieces:
        for letter in piece:
            matched = row & places.get(letter, 0)
            row = (row + matched | row - matched) & full
        yield len(word) - row.bit_count()


def are_alike(pairs: Iterable[tuple[str, str]]) -> bool:
    """Tell whether, on the whole, the two sides spell the same words."""
    shared = total = 0
    for pair in pairs:
        first, second = (letters(text[:_COMPARED_LETTERS]) for text in pair)
        shared += 2 * next(shared_letters(first, [second]))
        total += len(first) + len(second)
    return shared > _ALIKE * total
