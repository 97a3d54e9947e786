"""Pre-tokens: the pieces of text between which the segmenter decides.

A pre-token is a web address, a run of letters, a run of digits, or any other single grapheme. In scripts
written without spaces, each grapheme is a pre-token.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

import regex

from fewtrees.corpus.spacing import nfc
from fewtrees.features.spelling import visible

UNSPACED_SCRIPTS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Line_Break=SA}\p{Javanese}\p{Balinese}ー]"
# Python counts four control characters as white space that Unicode does not.
_SPACE = r"[\s\x1c-\x1f]"
_IN_ADDRESS = rf"""[^{_SPACE}<>"“”«»\u3000-\u303f\uff00-\uffef{UNSPACED_SCRIPTS}\p{{So}}]"""
ADDRESS = (
    rf"(?i:https?://|ftp://|www\.){_IN_ADDRESS}{{0,900}}[\w/=#&&{_IN_ADDRESS}]"
    r"|[a-zA-Z0-9][a-zA-Z0-9_.+\-]{0,63}+@(?:[a-zA-Z0-9\-]{1,63}\.){1,5}[a-zA-Z]{2,24}"
)
_FORMAT = r"[\p{Cf}&&\p{DI}]"
# Marks that no visible character precedes or follows count as white space, as does a joined file's byte-order mark.
_BLANK = rf"(?:{_SPACE}|\ufeff|\p{{DI}}{{1,40}}+(?={_SPACE}|\p{{DI}}|\Z))*+"
# More than the longest pre-token, so that where a chunk ends changes nothing.
_LOOKAHEAD = 1100


class PreToken(NamedTuple):
    """One piece of text, which the segmenter never cuts.

    `raw` is the piece as it was written, at offset `start`, after the white space `space`. `text` is what the
    segmenter reads. `kind` is given only where the context overrules the kind that the text has.
    """

    text: str
    raw: str
    start: int
    space: str
    kind: str = ""


def read_pretokens(chunks: Iterable[str], apart: tuple[str, ...] = ()) -> Iterator[PreToken]:
    """Yield the pre-tokens of a stream of text, and then an empty one that holds the final white space.

    Each of `apart` is a pre-token wherever it stands.
    """
    pattern = _pattern(apart)
    buffer = ""
    offset = 0
    for chunk in chain(chunks, [None]):
        buffer += chunk or ""
        limit = len(buffer) if chunk is None else len(buffer) - _LOOKAHEAD
        position = 0
        for match in pattern.finditer(buffer):
            start = match.start(2)
            if start >= limit:
                break
            space, raw = match.groups()
            yield PreToken(visible(raw), raw, offset + start, space)
            position = start + len(raw)
        buffer = buffer[position:]
        offset += position
    yield PreToken("", "", offset + len(buffer), buffer)


def pretokens_of(text: str, apart: tuple[str, ...] = ()) -> list[PreToken]:
    """Return the pre-tokens of a string, without the empty one at the end."""
    return list(read_pretokens([text], apart))[:-1]


def spell(pretokens: list[PreToken]) -> str:
    """Return the form of a token made of these pre-tokens, in NFC. Any white space inside it becomes one space."""
    if len(pretokens) == 1:
        return nfc(pretokens[0].raw)
    rest = [f" {pretoken.raw}" if pretoken.space else pretoken.raw for pretoken in pretokens[1:]]
    return nfc(pretokens[0].raw + "".join(rest))


@cache
def _pattern(apart: tuple[str, ...]) -> regex.Pattern[str]:
    """Return the pattern whose two groups match the white space before a pre-token, and the pre-token."""
    letter = rf"[\p{{L}}--[{UNSPACED_SCRIPTS}{''.join(filter(str.isalpha, apart))}]]"
    pieces = [
        ADDRESS,
        rf"\p{{Cf}}{{0,9}}{letter}[{letter}\p{{M}}\p{{Cf}}]{{0,900}}",
        r"\p{Nd}{1,900}",
        *(regex.escape(text) for text in apart if len(text) > 1),
        r"\p{Regional_Indicator}{1,2}|(?!\p{Grapheme_Cluster_Break=Prepend})\X|.",
    ]
    return regex.compile(
        rf"\G({_BLANK})({_FORMAT}{{0,40}}+(?:{'|'.join(pieces)})[\p{{M}}\p{{Cf}}]{{0,40}})", regex.VERSION1
    )
