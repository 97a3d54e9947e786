"""A lexicon in a table: which of its columns hold what."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from fewtrees.corpus.formats.spreadsheet import read_rows
from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath


class Entry(NamedTuple):
    """A row of a lexicon. A value that is not given is empty."""

    form: str
    lemma: str
    tag: str
    feats: str


# Where two headings name one field, the earlier in its list wins.
_HEADINGS = {
    "form": "form wordform surfaceform inflectedform surface inflected word token",
    "lemma": "lemma citationform headword lexeme baseform dictionaryform",
    "tag": "tag upos upostag pos postag partofspeech wordclass category xpos",
    "feats": "feats features morphology msd",
}
_ROWS_ABOVE_HEADER = 20
_ROWS_TO_JUDGE = 2000
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|DIV/0!|N/A)|Err:\d{3}")
_REMEDY = "Give FORM, LEMMA, TAG and FEATS on each line, with tabs between them, or name the columns in the first line."
_NAME_THEM = "Name the columns in the first line, as form, lemma, tag and feats, in the order that they have."

_Row = tuple[int, list[str]]


def read_entries(path: StrPath, encoding: str | None, say: Callable[[str], None]) -> Iterator[Entry]:
    """Yield a table's entries. `say` is told which column is read as what."""
    rows = ((number, cells) for number, cells in read_rows(path, encoding) if not _is_comment(cells))
    top = list(islice(rows, _ROWS_TO_JUDGE))
    header: list[str] = []
    above = next((n for n, (_, cells) in enumerate(top[:_ROWS_ABOVE_HEADER], 1) if len(_named(cells)) > 1), 0)
    if above:
        header = _trimmed(top[above - 1][1])
        places = _header_places(header, path, top[above - 1][0])
    else:
        above = next((n for n, (_, cells) in enumerate(top) if sum(map(bool, cells)) > 1), 0)
        _check_usual_order(top[above:], path)
        places = {field: place for place, field in enumerate(Entry._fields)}
    if not top[above:]:
        raise InputError(f"holds no entries. {_REMEDY}", path)
    say(_account(path, top[above], header, places))
    for number, cells in chain(top[above:], rows):
        if _trimmed(cells) != header:
            yield _entry(cells, places, len(header or places), path, number)


def _entry(cells: list[str], places: dict[str, int], width: int, path: StrPath, line: int) -> Entry:
    if (count := len(_trimmed(cells))) > width or len(cells) == 1:
        columns = "1 column" if count == 1 else f"{count} columns"
        raise InputError(f"this line has {columns}. {_REMEDY}", path, line)
    given = {field: cells[place] for field, place in places.items() if place < len(cells)}
    if not given.get("form"):
        raise InputError(f"this line has no form. {_REMEDY}", path, line)
    if error := next(filter(_SPREADSHEET_ERROR.fullmatch, given.values()), None):
        cause = f"a spreadsheet took a cell for a formula, and left {error}"
        raise InputError(f"{cause}. Type the cell again, with an apostrophe before it.", path, line)
    return Entry(given["form"], *("" if given.get(field, "_") == "_" else given[field] for field in Entry._fields[1:]))


def _named(cells: Sequence[str]) -> dict[str, list[int]]:
    """Return, for each field that some cell names, the places of its best name."""
    names = [re.sub(r"\(.*\)|[\W_]", "", cell[:100].lower()).removesuffix("s") for cell in cells]
    return {
        field: [place for place, name in enumerate(names) if name == best]
        for field, known in _HEADINGS.items()
        if (best := next((name for name in re.sub(r"s\b", "", known).split() if name in names), None))
    }


def _header_places(header: list[str], path: StrPath, line: int) -> dict[str, int]:
    named = _named(header)
    if "form" not in named:
        raise InputError(f"none of the columns ({', '.join(header)}) is named form. {_NAME_THEM}", path, line)
    for field, places in named.items():
        if len(places) > 1:
            raise InputError(f"{len(places)} columns could hold the {field}. Rename all but one.", path, line)
    return {field: places[0] for field, places in named.items()}


def _check_usual_order(rows: list[_Row], path: StrPath) -> None:
    """Refuse a table with no header if its columns do not look like FORM, LEMMA, TAG and FEATS."""
    if not (table := [[*cells, "", ""][:3] for _, cells in rows if any(cells[1:])]):
        return
    first, second, third = zip(*table, strict=True)
    # A word such as "form" may be an entry, but then its lemma looks like it.
    names = _named(table[0][:2]).keys() & {"form", "lemma"}
    if names and first[0][:3].lower() != second[0][:3].lower():
        cause = f"this line looks like a header, but only one of its names ({', '.join(_trimmed(rows[0][1]))}) is known"
    elif _mostly(third, r"\S+;\S+"):
        cause = "the third column holds features, as in UniMorph's order: lemma, form, feats"
    elif _mostly(second, r"[A-Z]{1,6}") and not _mostly(first, r"[A-Z]+") and len(second) > 2:
        cause = "the second column holds tags, where lemmas are expected"
    elif len({*second}) > 1.5 * len({*first}) + 1:
        cause = "the first column repeats its words as lemmas do, and forms are expected there"
    else:
        return
    raise InputError(f"{cause}. {_NAME_THEM}", path, rows[0][0])


def _account(path: StrPath, first: _Row, header: list[str], places: dict[str, int]) -> str:
    line, cells = first
    fields = {place: field for field, place in places.items() if place < len(header or _trimmed(cells))}
    names = [repr(name[:30]) for name in header] or [f"column {place + 1}" for place in fields]
    values = [cell[:30] or "_" for cell in cells] + ["_"] * len(names)
    read = [f"{names[place]} as {field} ({values[place]})" for place, field in sorted(fields.items())]
    unused = [names[place] for place, name in enumerate(header[:50]) if name and place not in fields]
    account = f"Read {path} from line {line}: {', '.join(read)}."
    return f"{account} Not used: {', '.join(unused)}." if unused else account


def _is_comment(cells: list[str]) -> bool:
    is_prose = len(cells) == 1 or cells[0].startswith("# ") or not any(cells[1:])
    return cells[0].startswith("#") and is_prose and len(_named(cells)) < 2


def _mostly(cells: Sequence[str], pattern: str) -> bool:
    return sum(bool(re.fullmatch(pattern, cell[:100])) for cell in cells) > len(cells) / 2


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(place for place, cell in enumerate(cells) if cell) + 1]
