"""Text that is already split into words: the horizontal and vertical formats."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, repeat
from typing import NamedTuple

from fewtrees.corpus.formats.spreadsheet import unquoted_word
from fewtrees.corpus.sentence import MAX_WORDS, Sentence, Word, check_length
from fewtrees.corpus.spacing import nfc, range_item
from fewtrees.errors import warn
from fewtrees.utils.files import lines_with_ends

# As in UDPipe, only spaces and tabs separate: Mongolian, for one, writes a narrow space inside its words.
_HORIZONTAL_TOKEN = re.compile(r"\S++(?:[^\S \t]++\S++)*+")
_VERTICAL_TOKEN = re.compile(r"\S++(?:[^\S\t]++\S++)*+")
# A no-break space stands for a space inside a token, and so does whatever could break a row.
_AS_SPACE = re.compile(r"\s{2,}|[\xa0\v\f\x1c-\x1f\x85\u2028\u2029]")


class _Line(NamedTuple):
    number: int
    offset: int
    text: str


def read_horizontal(chunks: Iterable[str], source: str | None, ranges: bool) -> Iterator[Sentence]:
    """Read a sentence from each line, with spaces between its words."""
    lines = _noting_odd_spaces(_lines(chunks, source), source)
    return _sentences((zip(repeat(line), _HORIZONTAL_TOKEN.finditer(line.text)) for line in lines), source, ranges)


def read_vertical(chunks: Iterable[str], source: str | None, ranges: bool) -> Iterator[Sentence]:
    """Read a word from the first tab-separated field of each line, with a blank line after each sentence."""
    groups = groupby(_lines(chunks, source), lambda line: line.text.isspace())
    tokens = (((line, token) for line in lines if (token := _VERTICAL_TOKEN.search(line.text))) for _, lines in groups)
    for sentence in _sentences(tokens, source, ranges):
        for word in sentence.words:
            word.form = unquoted_word(word.form)
        yield sentence


def _sentences(
    groups: Iterable[Iterable[tuple[_Line, re.Match[str]]]], source: str | None, ranges: bool
) -> Iterator[Sentence]:
    for number, tokens in enumerate(filter(None, (list(islice(group, MAX_WORDS + 1)) for group in groups)), 1):
        sentence = Sentence([], source=source, line=tokens[0][0].number)
        for word_id, (line, token) in enumerate(tokens, 1):
            misc = [range_item(line.offset + token.start(), line.offset + token.end())] if ranges else []
            sentence.words.append(Word(word_id, nfc(_AS_SPACE.sub(" ", token[0])), misc=misc))
        if len(tokens) > MAX_WORDS:
            sentence.set_comment("sent_id", str(number))
            check_length(sentence)
        yield sentence


def _noting_odd_spaces(lines: Iterable[_Line], source: str | None) -> Iterator[_Line]:
    """Pass the lines on, and warn once if one has no ordinary space, as text from a web page may."""
    is_said = False
    for line in lines:
        if not is_said and " " not in line.text and "\t" not in line.text and len(line.text.split(maxsplit=3)) > 3:
            cause = "this line has only no-break or other unusual spaces, so it is read as one word"
            warn(f"{cause}. Put ordinary spaces between words.", source, line.number)
            is_said = True
        yield line


def _lines(chunks: Iterable[str], source: str | None) -> Iterator[_Line]:
    offset = 0
    for number, text in enumerate(lines_with_ends(chunks, source), 1):
        # Files that were joined end to end keep their byte-order marks, which ranges count.
        yield _Line(number, offset, re.sub("^\ufeff", " ", text))
        offset += len(text)
