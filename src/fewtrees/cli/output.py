"""What commands write to files: the formats, choosing one by the output's name, and `--overwrite`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from itertools import chain
from typing import Annotated

import msgspec
import typer

from fewtrees.corpus.formats.table import format_table
from fewtrees.corpus.outputs import Output
from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import warn
from fewtrees.render.json_format import format_json
from fewtrees.render.latex import format_latex
from fewtrees.render.pages import format_html
from fewtrees.render.svg import format_svg
from fewtrees.render.terminal import format_trees
from fewtrees.utils.files import uncompressed_name


class OutputFormat(StrEnum):
    CONLLU = "conllu"
    TSV = "tsv"
    JSON = "json"
    TREE = "tree"
    HTML = "html"
    SVG = "svg"
    LATEX = "latex"


OutputFormatOption = Annotated[
    OutputFormat, typer.Option(help="What to write. An OUT that ends in .tsv, .json, .html, .svg or .tex chooses too.")
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace the output even if a person's work is lost with it.")
]

_WRITERS: dict[OutputFormat, Callable[[Iterable[Sentence]], Iterator[str]]] = {
    OutputFormat.JSON: format_json,
    OutputFormat.TREE: format_trees,
    OutputFormat.HTML: format_html,
    OutputFormat.SVG: format_svg,
    OutputFormat.LATEX: format_latex,
}
_BY_SUFFIX = {
    ".tsv": OutputFormat.TSV,
    ".json": OutputFormat.JSON,
    ".html": OutputFormat.HTML,
    ".htm": OutputFormat.HTML,
    ".svg": OutputFormat.SVG,
    ".tex": OutputFormat.LATEX,
}
_NOT_WRITTEN = (".csv", ".xls", ".xlsx", ".ods", ".doc", ".docx", ".pdf", ".png", ".xml", ".eaf", ".flextext")


def chosen_format(context: typer.Context, option: OutputFormat, output: str) -> OutputFormat:
    """Return the format that --output-format names or, without that option, the one that the output's name implies."""
    source = context.get_parameter_source("output_format")
    if source and source.name != "DEFAULT":
        return option
    suffix = uncompressed_name(output).suffix
    if suffix in _NOT_WRITTEN:
        warn(f"will hold CoNLL-U, since {suffix} is not written. For a table use .tsv, and for drawings .html.", output)
    return _BY_SUFFIX.get(suffix, option)


def write_sentences(sentences: Iterable[Sentence], output_format: OutputFormat, output: Output) -> None:
    """Write sentences in the chosen format. A reader that has seen enough, such as `head`, is no fault."""
    if output_format == OutputFormat.CONLLU:
        with suppress(BrokenPipeError):
            output.write_sentences(sentences)
    elif output_format == OutputFormat.TSV:
        write_table(format_table(sentences), output)
    else:
        write_pieces(_WRITERS[output_format](sentences), output)


def write_table(rows: Iterable[str], output: Output) -> None:
    """Write a table's rows. A file gets a byte-order mark, without which Excel would not take it for UTF-8."""
    write_pieces(rows if output.is_stream else chain(["\ufeff"], rows), output)


def write_pieces(pieces: Iterable[str], output: Output) -> None:
    """Write any text. A reader that has seen enough, such as `head`, is no fault."""
    with suppress(BrokenPipeError):
        output.write_text(pieces)


def format_record(record: object) -> str:
    """Return a command's result as indented JSON."""
    return msgspec.json.format(msgspec.json.encode(record)).decode() + "\n"
