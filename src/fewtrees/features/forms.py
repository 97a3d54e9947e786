"""What a network may know about a word from its spelling."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from typing import Literal
from zlib import crc32

from fewtrees.corpus.spacing import nfc

Feature = Literal["word", "characters", "spelling", "affixes", "prefixes", "suffixes", "shape", "flags", "tag"]

_PLAIN_QUOTES = str.maketrans(dict.fromkeys("‘’‚‛ʼ", "'") | dict.fromkeys("“”„‟", '"'))
_FIRST_CHARACTERS, _LAST_CHARACTERS = 6, 10


def lower(text: str) -> str:
    """Return the text in lower case and at the same length, so that positions carry over. Only İ would grow."""
    return text.replace("İ", "i").lower()


@lru_cache(maxsize=1 << 15)
def fold(form: str) -> str:
    """Return a form without what typists vary: case, the style of quotes, and how accents are encoded."""
    return form.lower() if form.isascii() else lower(nfc(form)).translate(_PLAIN_QUOTES)


# Cached, because the tokenizer and the network both ask for the shape of every word.
@lru_cache(maxsize=1 << 15)
def shape(form: str) -> str:
    """Return the Unicode classes of a form's first runs of characters: "Lu Ll" for "Dublin", "Nd Po Nd" for "3.14"."""
    categories = map(unicodedata.category, nfc(form).translate(_PLAIN_QUOTES))
    runs = [category for category, _ in groupby(c for c in categories if c[0] not in "MC")]
    return " ".join(runs[:3])


def hash_text(text: str) -> int:
    """Return a hash that, unlike Python's, is the same in every process."""
    return crc32(text.encode(errors="surrogatepass"))


def _characters(form: str) -> list[str]:
    """Return a form's characters between marks for its ends, without the middle of a very long form."""
    characters = list(form)
    del characters[_FIRST_CHARACTERS:-_LAST_CHARACTERS]
    return ["<w>", *characters, "</w>"]


def _affixes(form: str) -> list[str]:
    folded = fold(form)
    prefixes = [f"{folded[:size]}-" for size in range(1, 5) if size <= len(folded)]
    return prefixes + [f"-{folded[-size:]}" for size in range(1, 6) if size <= len(folded)]


def _flags(form: str) -> list[str]:
    categories = [unicodedata.category(character) for character in form]
    flags = {
        "digit": "Nd" in categories,
        "hyphen": "Pd" in categories,
        "punctuation": all(category[0] == "P" for category in categories),
        "capital": form[:1].isupper(),
        "capitals": form.isupper(),
    }
    return [name for name, is_set in flags.items() if is_set] or ["plain"]


# Each is computed from a word's form, except "tag", which is its UPOS.
FEATURES: dict[str, Callable[[str], list[str]]] = {
    "word": lambda form: [fold(form)],
    "characters": lambda form: _characters(fold(form)),
    "spelling": lambda form: _characters(nfc(form)),
    "affixes": _affixes,
    "prefixes": lambda form: [f"{size} {fold(form)[:size]}" for size in (2, 3)],
    "suffixes": lambda form: [f"{size} {fold(form)[-size:]}" for size in (2, 3)],
    "flags": _flags,
    "shape": lambda form: [shape(form), f"length {min(len(fold(form)), 20)}"],
    "tag": lambda upos: [upos] if upos else [],
}
