"""Tables on their way to a spreadsheet, and however it saved them."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

from fewtrees.corpus.formats.foreign import MAX_WHOLE_BYTES, too_large
from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath, display_name, read_chunks, split_lines

# A row's first line, and its cells.
Row = tuple[int, list[str]]

_QUOTED_CELL = re.compile(r'"((?:[^"]|"")++)"')
_FORMULA = re.compile(r"'*[=+\-@]")
_SEPARATORS = "\t,;"
_SAMPLE_LINES = 100
_MAX_CELL_LINES = 50
_MAX_COLUMNS = 500


def format_row(cells: Iterable[str]) -> str:
    """Return a line of a tab-separated file in which no spreadsheet finds a formula."""
    plain = (protected(re.sub(r"[\t\r\n]+", " ", cell).strip(" ")) for cell in cells)
    return "\t".join('"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in plain) + "\n"


def read_rows(path: StrPath, encoding: str | None = None) -> Iterator[Row]:
    """Yield the rows of a table that we may have written, and that a spreadsheet may have saved since."""
    source = display_name(path)
    for line, cells in split_rows(list(split_lines(read_chunks(path, encoding), source)), source):
        yield line, [unprotected(cell.strip().replace("\n", " ")) for cell in cells]


def split_rows(lines: Sequence[str], source: str | None, may_be_unquoted: bool = False) -> Iterator[Row]:
    """Yield each row that is not blank. Tabs, commas or semicolons stand between the cells.

    Between tabs, many programs quote nothing. With `may_be_unquoted`, a quotation that stays open there is text.
    """
    sample = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
    named = re.fullmatch(r'"?sep=([\t,;])"?', sample[0]) if sample else None
    separator = named[1] if named else max(_SEPARATORS, key=lambda mark: _regularity(sample, mark)[0])
    width = _regularity(sample, separator)[1]
    start = lines.index(sample[0]) + 1 if named else 0
    while start < len(lines):
        try:
            cells, length = _record(lines, start, separator, width, may_be_unquoted and separator == "\t")
        except csv.Error:
            message = "a cell opens a quotation mark that is never closed, or is too long. Close or remove the mark."
            raise InputError(message, source, start + 1) from None
        if any(map(str.strip, cells)):
            yield start + 1, cells
        start += length


def read_sheets(path: StrPath) -> dict[str, list[Row]]:
    """Return the rows of each visible sheet of an Excel workbook, with formulas' last results."""
    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WHOLE_BYTES:
                raise too_large(path)
        # It warns of every feature that it would lose in saving, and we save nothing.
        with Path(path).open("rb") as stream, warnings.catch_warnings(action="ignore"):
            sheets = {}
            for sheet in load_workbook(stream, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    # Some programs declare a wrong size.
                    sheet.reset_dimensions()  # type: ignore[attr-defined,unused-ignore]
                    rows = ([_shown(value) for value in row[:_MAX_COLUMNS]] for row in sheet.values)
                    sheets[sheet.title] = [(line, row) for line, row in enumerate(rows, 1) if any(map(str.strip, row))]
            return sheets
    except InputError:
        raise
    except Exception:  # A damaged workbook can fail anywhere in the library, with any error.
        raise InputError("is no Excel workbook, or is damaged. Open it, and save it as CSV in UTF-8.", path) from None


def protected(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unprotected(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def unquoted_word(cell: str, unless_in: Iterable[str] = ()) -> str:
    """Take off a spreadsheet's quotes. A word may well stand in quotes, so only those that had a cause go."""
    quoted = cell.startswith('"') and _QUOTED_CELL.fullmatch(cell)
    if not quoted or not {'"', ",", ";"} & set(quoted[1]) or any(cell in text for text in unless_in):
        return cell
    return quoted[1].replace('""', '"')


def _shown(value: object) -> str:
    return "" if value is None else str(value)


def _regularity(lines: Sequence[str], separator: str) -> tuple[int, int]:
    """Return how many rows have the commonest number of cells when split at this separator, and that number."""
    widths = Counter(len(_cells(line[:10_000], separator)) for line in lines)
    rows, width = max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))
    # Commas may be as regular inside the cells of a file with tabs. But tabs inside cells are not in the header.
    if separator == "\t" and all("\t" in line for line in lines):
        return len(lines) + 1, width
    return rows, width


def _record(
    lines: Sequence[str], start: int, separator: str, width: int, may_be_unquoted: bool
) -> tuple[list[str], int]:
    """Return the cells of the row that starts at this line, and how many lines it takes."""
    text, end = lines[start], start + 1
    if '"' not in text:
        return text.split(separator), 1
    as_typed = text.split(separator)
    # A word that is a quotation mark opens no cell.
    has_only_lone_quotes = all(cell == '"' or '"' not in cell for cell in as_typed)
    if has_only_lone_quotes and (len(as_typed) >= width if separator == "\t" else text.count('"') == 1):
        return as_typed, 1
    while (cells := _cells(text, separator))[-1].endswith("\n"):
        # A cell may hold a line break, but not whole rows.
        is_next_a_row = end < len(lines) and width > 1 and _is_whole_row(lines[end], separator, width)
        if is_next_a_row or end == len(lines) or end - start > _MAX_CELL_LINES:
            if may_be_unquoted and len(as_typed) >= width:
                return as_typed, 1
            raise csv.Error
        text += f"\n{lines[end]}"
        end += 1
    if end == start + 1 and len(cells) == len(as_typed):
        # A cell such as `"Go," he said` only starts with a quotation.
        cells = [cell if typed.rstrip().endswith('"') else typed for cell, typed in zip(cells, as_typed, strict=True)]
    return cells, end - start


def _is_whole_row(line: str, separator: str, width: int) -> bool:
    """Tell a row from the rest of a cell, which would end in one quotation mark too many, or have fewer cells."""
    return line.count('"') % 2 == 0 and len(_cells(line, separator)) >= width


def _cells(text: str, separator: str) -> list[str]:
    """Split a row. If a quoted cell is still open at the end, it ends in a line break."""
    return next(csv.reader([text + "\n"], delimiter=separator, skipinitialspace=True), None) or [""]
