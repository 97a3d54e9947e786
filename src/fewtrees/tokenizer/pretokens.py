"""Pre-tokens: the pieces of text between which the segmenter decides.

A pre-token is a web address, a run of letters, a run of digits, or any other single grapheme. In scripts
written without spaces, each grapheme is a pre-token.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import regex

from fewtrees.corpus.spacing import nfc

UNSPACED_SCRIPTS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Line_Break=SA}\p{Javanese}\p{Balinese}ー]"
# Python counts four control characters as white space that Unicode does not.
_SPACE = r"[\s\x1c-\x1f]"
_IN_ADDRESS = rf"""[^{_SPACE}<>"“”«»\u3000-\u303f\uff00-\uffef{UNSPACED_SCRIPTS}\p{{So}}]"""
ADDRESS = (
    rf"(?i:https?://|ftp://|www\.){_IN_ADDRESS}{{0,900}}[\w/=#&&{_IN_ADDRESS}]"
    r"|[a-zA-Z0-9][a-zA-Z0-9_.+\-]{0,63}+@(?:[a-zA-Z0-9\-]{1,63}\.){1,5}[a-zA-Z]{2,24}"
)
_LETTER = rf"[\p{{L}}--{UNSPACED_SCRIPTS}]"
_PRETOKEN = regex.compile(
    rf"({_SPACE}*+)((?:{ADDRESS}|\p{{Cf}}{{0,9}}{_LETTER}[{_LETTER}\p{{M}}\p{{Cf}}]{{0,900}}|\p{{Nd}}{{1,900}}"
    rf"|\p{{Regional_Indicator}}{{1,2}}|(?!\p{{Grapheme_Cluster_Break=Prepend}})\X|.)[\p{{M}}\p{{Cf}}]{{0,9}})",
    regex.VERSION1,
)
# More than the longest pre-token, so that where a chunk ends changes nothing.
_LOOKAHEAD = 1000


class PreToken(NamedTuple):
    """`text` is in NFC, and `raw` as it was written, at offset `start`, after the white space `space`."""

    text: str
    raw: str
    start: int
    space: str


def read_pretokens(chunks: Iterable[str]) -> Iterator[PreToken]:
    """The pre-tokens of a stream of text, and then an empty one that holds the final white space."""
    buffer, offset = "", 0
    for chunk in chain(chunks, [None]):
        buffer += chunk or ""
        limit, position = len(buffer) - (0 if chunk is None else _LOOKAHEAD), 0
        while (match := _PRETOKEN.match(buffer, position)) and match.start(2) < limit:
            space, raw = match.groups()
            yield PreToken(nfc(raw), raw, offset + position + len(space), space)
            position = match.end()
        buffer, offset = buffer[position:], offset + position
    yield PreToken("", "", offset + len(buffer), buffer)


def pretokens_of(text: str) -> list[PreToken]:
    return list(read_pretokens([text]))[:-1]


def spell(pretokens: list[PreToken]) -> str:
    """The form of a token made of these pre-tokens. Any white space inside it becomes one space."""
    if len(pretokens) == 1:
        return pretokens[0].text
    return pretokens[0].text + "".join([" " * bool(pretoken.space) + pretoken.text for pretoken in pretokens[1:]])
