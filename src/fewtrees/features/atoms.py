"""Atoms: the pieces of text between which the segmenter decides.

An atom is a web address, a run of letters, a run of digits, or any other single grapheme. In scripts
written without spaces, each grapheme is an atom.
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
_ATOM = regex.compile(
    rf"({_SPACE}*+)((?:{ADDRESS}|\p{{Cf}}{{0,9}}{_LETTER}[{_LETTER}\p{{M}}\p{{Cf}}]{{0,900}}|\p{{Nd}}{{1,900}}"
    rf"|\p{{Regional_Indicator}}{{1,2}}|(?!\p{{Grapheme_Cluster_Break=Prepend}})\X|.)[\p{{M}}\p{{Cf}}]{{0,9}})",
    regex.VERSION1,
)
# More than the longest atom, so that where a chunk ends changes nothing.
_LOOKAHEAD = 1000


class Atom(NamedTuple):
    """`text` is in NFC, and `raw` as it was written, at offset `start`, after the white space `space`."""

    text: str
    raw: str
    start: int
    space: str


def read_atoms(chunks: Iterable[str]) -> Iterator[Atom]:
    """The atoms of a stream of text, and then an empty one that holds the final white space."""
    buffer, offset = "", 0
    for chunk in chain(chunks, [None]):
        buffer += chunk or ""
        limit, position = len(buffer) - (0 if chunk is None else _LOOKAHEAD), 0
        while (match := _ATOM.match(buffer, position)) and match.start(2) < limit:
            space, raw = match.groups()
            yield Atom(nfc(raw), raw, offset + position + len(space), space)
            position = match.end()
        buffer, offset = buffer[position:], offset + position
    yield Atom("", "", offset + len(buffer), buffer)


def atoms_of(text: str) -> list[Atom]:
    return list(read_atoms([text]))[:-1]


def spell(atoms: list[Atom]) -> str:
    """The form of a token made of these atoms. Any white space inside it becomes one space."""
    if len(atoms) == 1:
        return atoms[0].text
    return atoms[0].text + "".join([" " * bool(atom.space) + atom.text for atom in atoms[1:]])
