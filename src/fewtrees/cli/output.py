"""The formats that `parse` and `convert` write, and choosing one by the output's name."""

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from itertools import chain
from typing import Annotated

import typer

from fewtrees.cli.common import emit
from fewtrees.corpus.formats.conllu import format_sentences
from fewtrees.corpus.formats.table import format_table
from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import warn
from fewtrees.render.json_format import format_json
from fewtrees.render.latex import format_latex
from fewtrees.render.pages import format_html
from fewtrees.render.svg import format_svg
from fewtrees.render.terminal import format_trees
from fewtrees.utils.files import STANDARD_STREAM, uncompressed_name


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

_WRITERS: dict[OutputFormat, Callable[[Iterable[Sentence]], Iterator[str]]] = {
    OutputFormat.CONLLU: format_sentences,
    OutputFormat.TSV: format_table,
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
    """The option, if it was given, wins over the name."""
    if (source := context.get_parameter_source("output_format")) and source.name != "DEFAULT":
        return option
    if (suffix := uncompressed_name(output).suffix) in _NOT_WRITTEN:
        warn(f"will hold CoNLL-U, since {suffix} is not written. For a table use .tsv, and for drawings .html.", output)
    return _BY_SUFFIX.get(suffix, option)


def write_sentences(sentences: Iterable[Sentence], output_format: OutputFormat, output: str) -> None:
    write = emit_table if output_format == OutputFormat.TSV else emit
    write(_WRITERS[output_format](sentences), output)


def emit_table(rows: Iterable[str], output: str) -> None:
    """Excel takes a file for UTF-8 only if it starts with a byte-order mark."""
    emit(chain(["\ufeff"] * (output != STANDARD_STREAM), rows), output)
