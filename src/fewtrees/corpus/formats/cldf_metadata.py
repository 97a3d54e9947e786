"""A CLDF dataset's metadata file: which table holds the examples, and what its columns mean."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec

from fewtrees.errors import InputError
from fewtrees.utils.files import read_chunks


class _Column(msgspec.Struct, rename="camel"):
    name: str = ""
    property_url: str = ""
    separator: str | None = None


class TableSchema(msgspec.Struct):
    columns: list[_Column] = []

    def term(self, name: str) -> str:
        """The column's term in CLDF's ontology, such as `primaryText`."""
        return next((column.property_url.partition("#")[2] for column in self.columns if column.name == name), "")

    def separator(self, name: str) -> str | None:
        return next((column.separator for column in self.columns if column.name == name), None)


class _Table(msgspec.Struct):
    url: str = ""
    kind: str = msgspec.field(name="dc:conformsTo", default="")
    schema: TableSchema = msgspec.field(name="tableSchema", default_factory=TableSchema)


class _Metadata(msgspec.Struct):
    tables: list[_Table] = []


def described_table(text: str, source: str | None) -> tuple[TableSchema, Path]:
    """The table must lie beside the metadata: nothing is fetched. One that was renamed is known by its header."""
    table, folder = _examples(text, source), Path(source or "").parent
    name = PurePosixPath(table.url).name
    if found := [path for path in folder.iterdir() if path.name == name]:
        return table.schema, found[0]
    header = ",".join(column.name for column in table.schema.columns)
    if len(found := [path for path in folder.glob("*.csv") if _first_line(path) == header]) != 1:
        raise InputError(f"its table of examples, {name[:80]}, is not beside it. Unpack or copy it there.", source)
    return table.schema, found[0]


def schema_beside(table: Path) -> TableSchema:
    """What a metadata file in the same folder says of this table. Without one, the columns' names must do."""
    for path in sorted(table.parent.glob("*metadata.json")):
        with suppress(InputError):
            if (examples := _examples("".join(read_chunks(path)), None)).url == table.name:
                return examples.schema
    return TableSchema()


def _examples(text: str, source: str | None) -> _Table:
    try:
        tables = msgspec.json.decode(text, type=_Metadata).tables
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"is not CLDF's metadata ({error}). Name the table of examples itself.", source) from None
    if not (examples := [table for table in tables if table.kind.endswith("#ExampleTable")]):
        raise InputError("describes no table of examples. Name a CLDF dataset with an ExampleTable.", source)
    return examples[0]


def _first_line(path: Path) -> str:
    with suppress(InputError):
        return next(read_chunks(path)).partition("\n")[0].strip()
    return ""
