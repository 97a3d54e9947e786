"""CoNLL-U, CoNLL-U Plus and CoNLL-X: a valid file is read and written back byte for byte, one sentence at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.formats import conllu_plus
from fewtrees.corpus.formats.conllu_plus import STANDARD, Columns
from fewtrees.corpus.formats.foreign import refuse_foreign
from fewtrees.corpus.formats.spreadsheet import unquoted_word
from fewtrees.corpus.sentence import MultiwordToken, Sentence, Word, about
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath, display_name, read_chunks, split_lines

MAX_SENTENCE_CHARACTERS = 5_000_000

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
    columns: Columns = STANDARD


class UnreadableSentenceError(InputError):
    """A block that is no sentence, with the parts of its message."""

    def __init__(self, sentence: Sentence, line: int, cause: str, remedy: str):
        super().__init__(about(sentence, f"{cause}. {remedy}", line))
        self.sent_id = sentence.sent_id
        self.line = line
        self.cause = cause
        self.remedy = remedy

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        # A worker process sends its errors back by pickling them.
        return InputError, (str(self),)


class _RowError(Exception):
    """What is wrong with a row. Its arguments are the cause and the remedy."""


def read(path: StrPath, *, encoding: str | None = None) -> Iterator[Sentence]:
    """Read the sentences of a CoNLL-U or CoNLL-X file. Heads may be missing, but must fit one tree."""
    return map(parse_block, read_blocks(path, encoding))


def read_blocks(path: StrPath, encoding: str | None = None) -> Iterator[Block]:
    path = located_file(path)
    refuse_foreign(path)
    return split_blocks(split_lines(read_chunks(path, encoding), display_name(path)), display_name(path))


def split_blocks(lines: Iterable[str], source: str | None) -> Iterator[Block]:
    """Split lines into sentences. A `# global.columns` line, or a header row, sets the columns from there on."""
    block: list[str] = []
    columns = STANDARD
    start = size = 0
    for number, line in enumerate(chain(lines, [""]), 1):
        # Files that were joined end to end keep their byte-order marks.
        line = line.removeprefix("\ufeff")
        if not line.strip():
            if block and not (len(block) == 1 and conllu_plus.declared_columns(block[0])):
                yield Block(block, source, start, columns)
            block = []
            size = 0
        elif not block and columns[0] == "ID" and (named := conllu_plus.header_columns(line)):
            columns = _checked(named, source, number)
        else:
            if "global.columns" in line and (named := conllu_plus.declared_columns(line)):
                columns = _checked(named, source, number)
            if not block:
                start = number
            size += len(line)
            block.append(line)
            if size > MAX_SENTENCE_CHARACTERS:
                cause = f"the sentence that starts here has more than {MAX_SENTENCE_CHARACTERS:,} characters, the limit"
                raise InputError(f"{cause}. Put a blank line after each sentence.", source, start)


def parse_block(block: Block, *, arcs: bool = True) -> Sentence:
    """Read one sentence. With `arcs=False` the heads need not fit a tree, and one that is no number is unknown."""
    sentence = Sentence([], source=block.source, line=block.line)
    word_lines: list[int] = []
    for number, line in enumerate(block.lines, block.line):
        try:
            _add_line(sentence, line, block.columns, arcs)
        except _RowError as error:
            raise UnreadableSentenceError(sentence, number, *error.args) from None
        if len(word_lines) < len(sentence.words):
            word_lines.append(number)
    if not sentence.words:
        remedy = "Remove the blank line after the comments, or the comments."
        raise UnreadableSentenceError(sentence, block.line, "there are comments but no words", remedy)
    if sentence.multiwords and (token := sentence.multiwords[-1]).last > len(sentence.words):
        cause = f"the range {token.first}-{token.last} runs past the last word"
        line_number = word_lines[min(token.first, len(word_lines)) - 1] - 1
        raise UnreadableSentenceError(sentence, line_number, cause, "Correct the range.")
    if arcs and (fault := tree_fault([word.head for word in sentence.words])):
        raise UnreadableSentenceError(sentence, word_lines[fault.word - 1], fault.cause, fault.remedy)
    return sentence


def format_sentences(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Yield the text of a whole file. It is CoNLL-U Plus if its first sentence came from the top of one."""
    columns = None
    for sentence in sentences:
        if columns is None:
            declared = next(filter(None, map(conllu_plus.declared_columns, sentence.comments)), STANDARD)
            if (columns := conllu_plus.completed(declared)) != declared:
                yield f"# global.columns = {' '.join(columns)}\n"
        yield format_sentence(sentence, columns)


def format_sentence(sentence: Sentence, columns: Columns = STANDARD) -> str:
    """Return a sentence's text. Values with no column stay in MISC, and a line that declares other columns goes."""
    comments = [line for line in sentence.comments if conllu_plus.declared_columns(line) in (None, (), columns)]
    starts = {token.first: token for token in sentence.multiwords}
    lines = [*sentence.empty_nodes.get(0, ())]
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
    if columns != STANDARD:
        lines = [conllu_plus.in_columns(line, columns) for line in lines]
    return "\n".join(comments + lines) + "\n\n"


def _checked(columns: Columns, source: str | None, line: int) -> Columns:
    if "FORM" not in columns or len({*columns}) < len(columns):
        raise InputError("the columns must include FORM, and no two may share a name. Rename them.", source, line)
    return columns


def _add_line(sentence: Sentence, line: str, columns: Columns, arcs: bool) -> None:
    if line.startswith(("#", '"#')) and (columns[0] == "ID" or "\t" not in line.rstrip()):
        if sentence.words:
            raise _RowError("a comment stands among the words", "Put a blank line before it, or move it up.")
        sentence.comments.append(unquoted_word(line.rstrip("\t")).lstrip('"'))
        return
    cells = line.split("\t")
    # Nearly every row needs no cleaning, which would take half of the time of reading it.
    is_regular = columns == STANDARD and len(cells) == len(STANDARD) and all(cells) and not cells[1].isspace()
    if not is_regular or " " in line or '"' in line:
        # Quotes that the sentence's text shows too are the word's own.
        cells = [unquoted_word(cell, unless_in=sentence.comments) or "_" for cell in _cells(line, columns)]
    next_id = len(sentence.words) + 1
    if columns != STANDARD:
        cells = conllu_plus.standard_cells(cells, columns, next_id)
    if cells[0] == str(next_id):
        sentence.words.append(_word(next_id, cells, arcs))
    elif span := _RANGE.fullmatch(cells[0]):
        first, last = int(span[1]), int(span[2])
        overlaps = sentence.multiwords and sentence.multiwords[-1].last >= first
        if first != next_id or last < first or overlaps:
            raise _RowError(
                f"the range {cells[0]} is misplaced",
                "Put it just before its first word, with the lower ID first, and let no two ranges overlap.",
            )
        sentence.multiwords.append(MultiwordToken(first, last, cells[1], _misc(cells[9]), tuple(cells[2:9])))
    elif (node := _EMPTY_NODE.fullmatch(cells[0])) and int(node[1]) == next_id - 1:
        sentence.empty_nodes.setdefault(next_id - 1, []).append("\t".join(cells))
    elif conllu_plus.header_columns(line):
        raise _RowError("this row names the columns", "Move it to the top of the file, or delete it.")
    else:
        raise _RowError(
            f"the ID is '{cells[0][:20]}' where {next_id} is due",
            "Number each sentence's words from 1, with a blank line between sentences. "
            "(Spreadsheets turn ranges such as 2-3 into dates.)",
        )


def _cells(line: str, columns: Columns) -> list[str]:
    cells = [cell.strip(" ") for cell in line.split("\t")]
    width = len(columns)
    while len(cells) > width and not cells[-1]:
        cells.pop()
    if len(cells) != width:
        raise _RowError(*_wrong_width(line, len(cells), columns))
    if not cells[columns.index("FORM")].strip():
        raise _RowError("FORM is empty", f"Write the word in column {columns.index('FORM') + 1}.")
    return cells


def _wrong_width(line: str, count: int, columns: Columns) -> tuple[str, str]:
    """Return the cause and the remedy for a row with another number of cells than the columns."""
    width = len(columns)
    for name, separator in {"spaces": None, "semicolons": ";", "commas": ","}.items():
        cells = line.split(separator)
        if count < width <= len(cells) and re.match(r'[ "]*([0-9]|(?i:id)\b)', line):
            return f"the columns are separated by {name}", "Separate them by tabs."
    if columns != STANDARD:
        return f"the row has {count} tab-separated columns where the file names {width}", "Write _ in an empty one."
    if count > width:
        remedy = (
            f"Remove the others, or name them all in the first line: # global.columns = {' '.join(columns)} MY:NOTE"
        )
        return f"the row has {count} tab-separated columns where CoNLL-U has 10", remedy
    return f"the row has {count} tab-separated columns where CoNLL-U has 10", "Give it 10, with _ for an empty one."


def _word(word_id: int, cells: list[str], arcs: bool) -> Word:
    lemma, upos, xpos, feats, head, deprel, deps = [None if cell == "_" else cell for cell in cells[2:9]]
    head_id = int(head) if head and _HEAD.fullmatch(head) else None
    if arcs and head and head_id is None:
        raise _RowError(f"HEAD is '{head[:20]}'", "Write a word's ID, 0 for the root, or _ if it is unknown.")
    if upos and not feats:
        feats = ""
    return Word(word_id, cells[1], lemma, upos, xpos, feats, head_id, deprel, deps, _misc(cells[9]))


def _misc(cell: str) -> list[str]:
    return [] if cell == "_" else cell.split("|")
