"""CoNLL-U and CoNLL-X: a valid file is read and written back byte for byte, one sentence at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.formats.spreadsheet import unquoted
from fewtrees.corpus.sentence import MultiwordToken, Sentence, Word, about
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.utils.files import BARE_RETURNS, StrPath, display_name, read_chunks, split_lines, write_text

_NUMBER = "(0|[1-9][0-9]{0,8})"
_HEAD = re.compile(_NUMBER)
_RANGE = re.compile(f"{_NUMBER}-{_NUMBER}")
_EMPTY_NODE = re.compile(rf"{_NUMBER}\.{_NUMBER}")


@dataclass(frozen=True, slots=True)
class Block:
    """The lines of one sentence, and where the first of them stands."""

    lines: list[str]
    source: str | None
    line: int


class _RowError(Exception):
    pass


def read(path: StrPath, *, encoding: str | None = None) -> Iterator[Sentence]:
    """The sentences of a CoNLL-U or CoNLL-X file. Heads may be missing, but must fit one tree."""
    return map(parse_block, read_blocks(path, encoding))


def write(sentences: Iterable[Sentence], path: StrPath) -> None:
    """Write CoNLL-U. The file appears whole or not at all."""
    write_text(path, map(format_sentence, sentences))


def read_blocks(path: StrPath, encoding: str | None = None) -> Iterator[Block]:
    path = located_file(path)
    return split_blocks(split_lines(read_chunks(path, encoding)), display_name(path))


def split_blocks(lines: Iterable[str], source: str | None) -> Iterator[Block]:
    block: Block | None = None
    for number, line in enumerate(lines, 1):
        # Files that were joined end to end keep their byte-order marks.
        line = line.removeprefix("\ufeff")
        if line.strip():
            block = block or Block([], source, number)
            block.lines.append(line)
        elif block:
            yield block
            block = None
    if block:
        yield block


def parse_block(block: Block, *, arcs: bool = True) -> Sentence:
    """With `arcs=False` the heads need not fit a tree, and one that is no number is unknown."""
    sentence = Sentence([], source=block.source, line=block.line)
    word_lines: list[int] = []
    for number, line in enumerate(block.lines, block.line):
        try:
            _add_line(sentence, line, arcs)
        except _RowError as error:
            raise InputError(about(sentence, str(error), number)) from None
        if len(word_lines) < len(sentence.words):
            word_lines.append(number)
    if not sentence.words:
        raise InputError(about(sentence, _no_words_message(block)))
    if sentence.multiwords and (token := sentence.multiwords[-1]).last > len(sentence.words):
        message = f"the range {token.first}-{token.last} runs past the last word. Correct the range."
        line_number = word_lines[min(token.first, len(word_lines)) - 1] - 1
        raise InputError(about(sentence, message, line_number))
    if arcs and (fault := tree_fault([word.head for word in sentence.words])):
        raise InputError(about(sentence, fault.message, word_lines[fault.word - 1]))
    return sentence


def format_sentence(sentence: Sentence) -> str:
    starts = {token.first: token for token in sentence.multiwords}
    lines = [*sentence.comments, *sentence.empty_nodes.get(0, ())]
    for word in sentence.words:
        if token := starts.get(word.id):
            cells = f"{token.first}-{token.last}", token.form, *token.cells, "|".join(token.misc)
            lines.append("\t".join(cell or "_" for cell in cells))
        lines.append(
            f"{word.id}\t{word.form or '_'}\t{word.lemma or '_'}\t{word.upos or '_'}\t{word.xpos or '_'}\t"
            f"{word.feats or '_'}\t{'_' if word.head is None else word.head}\t{word.deprel or '_'}\t"
            f"{word.deps or '_'}\t{'|'.join(word.misc) or '_'}"
        )
        lines += sentence.empty_nodes.get(word.id, ())
    return "\n".join(lines) + "\n\n"


def _add_line(sentence: Sentence, line: str, arcs: bool) -> None:
    if line.startswith(("#", '"#')):
        if sentence.words:
            raise _RowError("a comment stands among the words. Put a blank line before it, or move it up.")
        sentence.comments.append(_unquoted(line.rstrip("\t")).lstrip('"'))
        return
    # Quotes that the sentence's text shows too are the word's own.
    cells = [_unquoted(cell, unless_in=sentence.comments) or "_" for cell in _cells(line)]
    next_id = len(sentence.words) + 1
    if cells[0] == str(next_id):
        sentence.words.append(_word(next_id, cells, arcs))
    elif span := _RANGE.fullmatch(cells[0]):
        first, last = int(span[1]), int(span[2])
        overlaps = sentence.multiwords and sentence.multiwords[-1].last >= first
        if first != next_id or last < first or overlaps:
            raise _RowError(
                f"the range {cells[0]} is misplaced. Put it just before its first word, "
                "with the lower ID first, and let no two ranges overlap."
            )
        sentence.multiwords.append(MultiwordToken(first, last, cells[1], _misc(cells[9]), tuple(cells[2:9])))
    elif (node := _EMPTY_NODE.fullmatch(cells[0])) and int(node[1]) == next_id - 1:
        sentence.empty_nodes.setdefault(next_id - 1, []).append("\t".join(cells))
    else:
        raise _RowError(
            f"the ID is '{cells[0][:20]}' where {next_id} is due. Number each sentence's words from 1, "
            "with a blank line between sentences. (Spreadsheets turn ranges such as 2-3 into dates.)"
        )


def _cells(line: str) -> list[str]:
    cells = [cell.strip(" ") for cell in line.split("\t")]
    while len(cells) > 10 and not cells[-1]:
        cells.pop()
    if len(cells) < 10 <= len(line.split()) and line.split()[0][0].isdigit():
        raise _RowError("the columns are separated by spaces. Separate them by tabs.")
    if len(cells) != 10:
        raise _RowError(
            f"the row has {len(cells)} tab-separated columns where CoNLL-U has 10. Give it 10, with _ for an empty one."
        )
    if not cells[1].strip():
        raise _RowError("FORM is empty. Write the word in the second column.")
    return cells


def _unquoted(cell: str, unless_in: Iterable[str] = ()) -> str:
    """A word may well stand in quotes, so they go only where a quote or a comma inside would have caused them."""
    if (plain := unquoted(cell)) == cell or not {'"', ","} & set(plain):
        return cell
    return cell if any(cell in text for text in unless_in) else plain


def _word(word_id: int, cells: list[str], arcs: bool) -> Word:
    lemma, upos, xpos, feats, head, deprel, deps = (None if cell == "_" else cell for cell in cells[2:9])
    head_id = int(head) if head and _HEAD.fullmatch(head) else None
    if arcs and head and head_id is None:
        raise _RowError(f"HEAD is '{head[:20]}'. Write a word's ID, 0 for the root, or _ if it is unknown.")
    if upos and not feats:
        feats = ""
    return Word(word_id, cells[1], lemma, upos, xpos, feats, head_id, deprel, deps, _misc(cells[9]))


def _misc(cell: str) -> list[str]:
    return [] if cell == "_" else cell.split("|")


def _no_words_message(block: Block) -> str:
    if "\r" in block.lines[0]:
        return BARE_RETURNS
    return "there are comments but no words. Remove the blank line after the comments, or the comments."
