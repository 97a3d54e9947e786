"""UD's level 1: what its validator asks of a file's lines, beyond what the reader needs to understand them."""

import re
from collections.abc import Iterator, Sequence

from fewtrees.corpus.spacing import nfc
from fewtrees.ud.wellformed import Finding

REWRITE = "'fewtrees split' writes the file without this fault."

_COLUMNS = "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"
_MAY_HOLD_SPACES = "FORM", "LEMMA", "MISC"
_RANGE, _EMPTY_NODE = re.compile(r"\d+-\d"), re.compile(r"\d+\.\d")
_SPACE = re.compile(r"[^\S\t]")


def file_faults(lines: Sequence[str]) -> Iterator[Finding]:
    """Yield the faults of a file's lines, which are given with their ends."""
    if returns := [number for number, line in enumerate(lines, 1) if line.endswith(("\r", "\r\n"))]:
        yield Finding("non-unix-newline", None, "lines end in a carriage return", REWRITE, line=returns[0])
    previous = ""
    for number, line in enumerate((line.rstrip("\r\n") for line in lines), 1):
        if line.isspace():
            yield Finding("pseudo-empty-line", None, "the blank line holds white space", REWRITE, line=number)
        elif not (line or previous):
            yield Finding("extra-empty-line", None, "there is a blank line too many", REWRITE, line=number)
        elif line[:1] == "\ufeff":
            yield Finding("invalid-line", None, "the line starts with a byte-order mark", REWRITE, line=number)
        elif nfc(line) != line:
            message = "letters and their accents are not in Unicode's composed form (NFC)"
            yield Finding("unicode-normalization", None, message, REWRITE, line=number)
        elif _RANGE.match(previous) and _EMPTY_NODE.match(line):
            message = "an empty node stands between a multiword token and its first word"
            yield Finding("misplaced-empty-node", None, message, REWRITE, line=number)
        previous = line.strip()
    if previous:
        yield Finding("missing-empty-line", None, "no blank line ends the last sentence", REWRITE, line=len(lines))


def row_faults(row: str) -> Iterator[Finding]:
    """Yield the faults of one row's cells: their number, and their white space."""
    cells = row.split("\t")
    word = int(cells[0]) if cells[0].isdecimal() else None
    if len(cells) != len(_COLUMNS):
        yield Finding("number-of-columns", word, f"the row has {len(cells)} columns, and not 10", REWRITE)
    elif "" in cells:
        yield Finding("empty-column", word, f"{_COLUMNS[cells.index('')]} is empty, and not _", REWRITE)
    for column, cell in zip(_COLUMNS, cells, strict=False) if _SPACE.search(row) else ():
        if cell != cell.strip():
            rule = "leading-whitespace" if cell[0].isspace() else "trailing-whitespace"
            yield Finding(rule, word, f"{column} starts or ends with white space", "Remove it.")
        if re.search(r"\s\s", cell):
            yield Finding("repeated-whitespace", word, f"{column} has two spaces together", "Keep one.")
        if _SPACE.search(cell) and column not in _MAY_HOLD_SPACES:
            yield Finding("invalid-whitespace", word, f"{column} holds white space", "Write _ or - in its place.")
        if _SPACE.search(cell) and column == "FORM" and "-" in cells[0]:
            yield Finding("invalid-whitespace-mwt", word, "a multiword token holds white space", "Split the token.")
