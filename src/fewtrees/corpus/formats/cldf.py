"""A CLDF dataset, whose metadata file says which table holds the examples and how to read it.

The csvw library interprets the metadata. It is given only text that we have read, so it opens and fetches nothing.
"""

import csv
import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from fewtrees.corpus.formats.foreign import whole_file
from fewtrees.corpus.formats.spreadsheet import Row
from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath, lines_with_ends, read_chunks

_REMEDY = "Correct the metadata, or move it out of the folder and name the table of examples itself."


@dataclass(frozen=True)
class DescribedTable:
    """A table of a dataset. `table` is csvw's description of it."""

    path: Path
    table: Any
    dialect: Any

    @property
    def encoding(self) -> str:
        return str(self.dialect.encoding)

    def read(self, text: str) -> tuple[list[tuple[str, str]], list[Row]] | None:
        """Return each column's name and term in CLDF's ontology, and the rows. A list's items are joined by tabs.

        Return None if the header has none of the columns, as when a spreadsheet has saved the table anew.
        """
        rows = self._rows(text)
        columns = [column for column in self.table.tableSchema.columns if not column.virtual]
        names = [str(column) for column in columns]
        if self.dialect.header:
            names = [name.strip() for name in next(rows, (0, []))[1]]
            columns = [next((column for column in columns if column.has_title(name)), None) for name in names]
            if all(column is None for column in columns):
                return None
        terms = [
            "" if column is None else str(column.inherit("propertyUrl") or "").partition("#")[2] for column in columns
        ]
        values = [(line, [*map(_value, columns, cells), *cells[len(columns) :]]) for line, cells in rows]
        return list(zip(names, terms, strict=True)), values

    def _rows(self, text: str) -> Iterator[Row]:
        from csvw.dsv import UnicodeReader

        with UnicodeReader(list(lines_with_ends([text], self.path)), dialect=self.dialect, strict=True) as reader:
            line = 1
            try:
                for cells in reader:
                    if any(cells):
                        yield reader.reader.line_num - "".join(cells).count("\n"), cells
                    line = reader.reader.line_num + 1
            except csv.Error:
                message = "a cell opens a quotation mark that is not closed at its end. Close or remove it."
                raise InputError(message, self.path, line) from None


@dataclass(frozen=True)
class Dataset:
    """The tables of a dataset that lie beside its metadata."""

    examples: DescribedTable
    languages: DescribedTable | None
    # The names of all its files but the examples.
    other_files: frozenset[str]

    def language_codes(self) -> dict[str, str]:
        """Return, for each key of the table of languages, the language's ISO code, Glottocode or name."""
        table = self.languages
        found = table.read("".join(whole_file(table.path, table.encoding))) if table else None
        if not found:
            return {}
        columns, rows = found
        languages = (dict(zip((term for _, term in columns), cells, strict=False)) for _, cells in rows)
        return {
            language.get("id", ""): language.get("iso639P3code")
            or language.get("glottocode")
            or language.get("name", "")
            for language in languages
        }


def read_metadata(path: StrPath) -> Dataset:
    """Read a dataset's metadata file. Its tables must lie beside it."""
    group, folder = _table_group(Path(path)), Path(path).parent
    by_kind = {str(table.common_props.get("dc:conformsTo")).partition("#")[2]: table for table in group.tables}
    if not (examples := by_kind.get("ExampleTable")):
        raise InputError("describes no table of examples. Name a CLDF dataset with an ExampleTable.", path)
    if not (described := _described(examples, group, folder)):
        name = _file_name(examples)[:80]
        raise InputError(f"its table of examples, {name}, is not beside it. Unpack or copy it there.", path)
    languages = _described(by_kind["LanguageTable"], group, folder) if "LanguageTable" in by_kind else None
    return Dataset(
        described, languages, frozenset(_file_name(table) for table in group.tables if table is not examples)
    )


def dataset_in(folder: Path) -> Dataset | None:
    """Return the dataset with examples that a metadata file in this folder describes, if there is one."""
    for path in sorted(folder.glob("*metadata.json")):
        with suppress(InputError):
            return read_metadata(path)
    return None


def _table_group(path: Path) -> Any:
    from csvw import TableGroup  # type: ignore[import-untyped,unused-ignore]

    text = "".join(whole_file(path, None))
    try:
        metadata = json.loads(text)
        # A string in these places is an address, which the library would fetch.
        parts = [part.get(key) for part in (metadata, *metadata["tables"]) for key in ("dialect", "tableSchema")]
        if any(isinstance(part, str) for part in parts):
            raise ValueError("it refers to a schema or a dialect elsewhere, and nothing is fetched")
        with warnings.catch_warnings(action="ignore"):
            group = TableGroup.fromvalue(metadata)
    except (ValueError, TypeError, KeyError, AttributeError, AssertionError, RecursionError) as error:
        raise InputError(f"cannot be read as CLDF's metadata ({error}). {_REMEDY}", path) from None
    for column in (column for table in group.tables for column in table.tableSchema.columns):
        # We want each value as text, and a gap in one row must not refuse the rest.
        for part in (column, column._parent, column._parent._parent, group):
            part.datatype, part.required = None, False
    return group


def _described(table: Any, group: Any, folder: Path) -> DescribedTable | None:
    """Find a table's file. One that was renamed is known by its header."""
    from csvw.dsv_dialects import Dialect

    found = [path for path in folder.iterdir() if path.name == _file_name(table)]
    if not found:
        header = ",".join(map(str, table.tableSchema.columns))
        found = [path for path in folder.glob("*.csv") if _first_line(path) == header]
    return DescribedTable(found[0], table, table.dialect or group.dialect or Dialect()) if len(found) == 1 else None


def _file_name(table: Any) -> str:
    return PurePosixPath(str(table.url)).name


def _first_line(path: Path) -> str:
    with suppress(InputError):
        return next(read_chunks(path), "").partition("\n")[0].strip()
    return ""


def _value(column: Any, cell: str) -> str:
    value = cell if column is None else column.read(cell)
    return "\t".join(item or "" for item in value) if isinstance(value, list) else value or ""
