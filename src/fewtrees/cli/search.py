"""`fewtrees search`."""

import csv
import io
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewtrees.cli.common import EncodingOption, JsonOption, OutputOption
from fewtrees.cli.output import OutputFormat, OverwriteOption, format_record, write_pieces, write_sentences, write_table
from fewtrees.corpus.formats.spreadsheet import format_row, protected
from fewtrees.corpus.outputs import Output
from fewtrees.errors import InputError
from fewtrees.utils.files import STANDARD_STREAM, uncompressed_name

if TYPE_CHECKING:
    from fewtrees.patterns.searching import SearchResult


class SearchFormat(StrEnum):
    TEXT = "text"
    TSV = "tsv"
    CSV = "csv"
    JSON = "json"
    CONLLU = "conllu"
    TREE = "tree"
    HTML = "html"
    SVG = "svg"
    LATEX = "latex"
    GB4E = "gb4e"
    EXPEX = "expex"


_BY_SUFFIX = {
    "": SearchFormat.TEXT,
    ".txt": SearchFormat.TEXT,
    ".tsv": SearchFormat.TSV,
    ".csv": SearchFormat.CSV,
    ".json": SearchFormat.JSON,
    ".conllu": SearchFormat.CONLLU,
    ".html": SearchFormat.HTML,
    ".svg": SearchFormat.SVG,
    ".tex": SearchFormat.GB4E,
}


def search(
    treebanks: Annotated[list[Path], typer.Argument(metavar="TREEBANK...", help="CoNLL-U files, or folders of them.")],
    request: Annotated[
        str,
        typer.Argument(
            metavar="REQUEST",
            help="A short query such as rel:obj, or a request in Grew's syntax, or a file that holds such a request.",
        ),
    ],
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="Count the hits by a key, such as V.lemma, e.label or V#O. Two make a table."),
    ] = None,
    lists_hits: Annotated[bool, typer.Option("--list", help="With --by, list each hit with its keys.")] = False,
    drafts: Annotated[bool, typer.Option("--drafts", help="Search the drafts too, and show their hits apart.")] = False,
    as_json: JsonOption = False,
    output: OutputOption = STANDARD_STREAM,
    output_format: Annotated[
        SearchFormat | None,
        typer.Option(help="What to write. By default OUT's suffix chooses, and .tex is glossed examples in gb4e."),
    ] = None,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
) -> None:
    """Find a construction in the confirmed trees, and list it, count it, or make examples of it."""
    from fewtrees.cli.reports.patterns import search_summary
    from fewtrees.patterns import searching

    chosen = SearchFormat.JSON if as_json else output_format or _BY_SUFFIX.get(uncompressed_name(output).suffix)
    if not chosen:
        suffixes = ", ".join(filter(None, _BY_SUFFIX))
        raise InputError(f"is no kind of file that a search writes. End the name in one of {suffixes}.", output)
    if output != STANDARD_STREAM and Path(output).resolve() in [treebank.resolve() for treebank in treebanks]:
        raise InputError("is the treebank itself, which would be lost. Give the output another name.", output)
    target = Output(output, treebanks, overwrite=overwrite)
    result = searching.search(treebanks, request, by=by or (), drafts=drafts, encoding=encoding)
    _write(result, chosen, lists_hits or not by, target)
    typer.echo(search_summary(result), err=True)


def _write(result: "SearchResult", chosen: SearchFormat, lists_hits: bool, target: Output) -> None:
    from fewtrees.cli.reports.patterns import search_text
    from fewtrees.render import examples, hits

    match chosen:
        case SearchFormat.TEXT:
            write_pieces(search_text(result, lists_hits), target)
        case SearchFormat.TSV | SearchFormat.CSV:
            rows = hits.hit_rows(result) if lists_hits else hits.count_rows(result)
            write_table(map(format_row, rows) if chosen == SearchFormat.TSV else _csv_lines(rows), target)
        case SearchFormat.JSON:
            write_pieces([format_record(hits.search_record(result))], target)
        case SearchFormat.HTML:
            write_pieces(hits.format_hits_html(result), target)
        case SearchFormat.GB4E:
            write_pieces(examples.format_gb4e(result.all_hits), target)
        case SearchFormat.EXPEX:
            write_pieces(examples.format_expex(result.all_hits), target)
        case _:
            write_sentences(result.sentences, OutputFormat(chosen), target)


def _csv_lines(rows: Iterable[list[str]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(map(protected, row))
        yield line.getvalue()
