"""Tables on their way to a spreadsheet, and however it saved them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath, numbered_rows

_QUOTED_CELL = re.compile(r'"((?:[^"]|"")++)"')
_FORMULA = re.compile(r"'*[=+\-@]")
_SEPARATORS = "\t,;"
_SAMPLE_LINES = 100
_MAX_CELL_LINES = 20


def format_row(cells: Iterable[str]) -> str:
    """A line of a tab-separated file in which no spreadsheet finds a formula."""
    plain = (protected(re.sub(r"[\t\r\n]+", " ", cell).strip(" ")) for cell in cells)
    return "\t".join('"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in plain) + "\n"


def read_rows(path: StrPath, encoding: str | None = None) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its line. Tabs, commas or semicolons stand between the cells."""
    lines = ((number, line) for number, line in numbered_rows(path, encoding) if line.strip())
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (named := re.fullmatch(r'"?sep=([\t,;])"?', sample[0][1])):
        separator, sample = named[1], sample[1:]
    else:
        separator = _separator([line for _, line in sample])
    rest = chain(sample, lines)
    for number, line in rest:
        cells = _split(line, separator)
        more = islice(rest, _MAX_CELL_LINES)
        while cells is None:
            if not (following := next(more, None)):
                raise InputError(
                    "a cell opens a quotation mark that is never closed. Close or remove it.", path, number
                )
            line += f" {following[1]}"
            cells = _split(line, separator)
        if any(cells):
            yield number, list(map(unprotected, cells))


def protected(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unprotected(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def unquoted(cell: str) -> str:
    """Spreadsheets put quotes around some cells, and double the quotes inside them."""
    quoted = cell.startswith('"') and _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def unquoted_word(cell: str, unless_in: Iterable[str] = ()) -> str:
    """A word may well stand in quotes, so they go only where a quote or a separator inside would have caused them."""
    if (plain := unquoted(cell)) == cell or not {'"', ",", ";"} & set(plain):
        return cell
    return cell if any(cell in text for text in unless_in) else plain


def _separator(lines: list[str]) -> str:
    """Tabs if there are any, or else the mark that gives the most rows of one width."""

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(len(_split(line, separator) or ()) for line in lines)
        return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))

    return "\t" if any("\t" in line.strip() for line in lines) else max(_SEPARATORS, key=regularity)


def _split(line: str, separator: str) -> list[str] | None:
    """None if the last cell runs on into the next line. `csv` would take a word that is a quotation mark for one."""
    quoted = r'"(?:[^"\t\n]|"")*+'
    cells = re.findall(f'( *{quoted}" *|{quoted}(?=\n)|[^{separator}\n]*)[{separator}\n]', line + "\n")
    if len(cells[-1]) > 2 and re.fullmatch(quoted, cells[-1]):
        return None
    return ["" if cell == '""' else unquoted(cell).strip() for cell in map(str.strip, cells)]
