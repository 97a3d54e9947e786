"""Text that is already split into words: the horizontal and vertical formats."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.corpus.spacing import nfc, range_item

# A no-break space stands for a space inside a token.
_HORIZONTAL_TOKEN = re.compile(r"\S+(?:\u00a0+\S+)*")
_VERTICAL_TOKEN = re.compile(r"\S+(?:[^\S\t]+\S+)*")


class _Line(NamedTuple):
    number: int
    offset: int
    text: str


def read_horizontal(chunks: Iterable[str], source: str | None, ranges: bool) -> Iterator[Sentence]:
    """A sentence a line, with spaces between its words."""
    for line in _lines(chunks):
        if tokens := [(line, token) for token in _HORIZONTAL_TOKEN.finditer(line.text)]:
            yield _sentence(tokens, source, ranges)


def read_vertical(chunks: Iterable[str], source: str | None, ranges: bool) -> Iterator[Sentence]:
    """A word a line, in the first tab-separated field, and a blank line after each sentence."""
    for _, lines in groupby(_lines(chunks), lambda line: line.text.isspace()):
        if tokens := [(line, token) for line in lines if (token := _VERTICAL_TOKEN.search(line.text))]:
            yield _sentence(tokens, source, ranges)


def _sentence(tokens: list[tuple[_Line, re.Match[str]]], source: str | None, ranges: bool) -> Sentence:
    words = []
    for word_id, (line, token) in enumerate(tokens, 1):
        misc = [range_item(line.offset + token.start(), line.offset + token.end())] if ranges else []
        words.append(Word(word_id, nfc(" ".join(token[0].split())), misc=misc))
    return Sentence(words, source=source, line=tokens[0][0].number)


def _lines(chunks: Iterable[str]) -> Iterator[_Line]:
    """Lines with their ends, of any kind."""
    number, offset, rest = 1, 0, ""
    for chunk in chunks:
        *lines, rest = (rest + chunk).splitlines(keepends=True) or [""]
        for text in lines:
            yield _Line(number, offset, text)
            number, offset = number + 1, offset + len(text)
    if rest:
        yield _Line(number, offset, rest)
