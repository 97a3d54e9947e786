"""`fewtrees compare`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import EncodingOption, JsonOption, emit
from fewtrees.cli.output import OverwriteOption, format_record
from fewtrees.corpus.outputs import Output
from fewtrees.errors import InputError
from fewtrees.utils.files import STANDARD_STREAM
from fewtrees.utils.terminal import printable


def compare(
    first: Annotated[Path, typer.Argument(metavar="A", help="One annotator's CoNLL-U file, or a folder of them.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="The other's. The two may overlap in part.")],
    as_json: JsonOption = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="MERGED", help="Write both as one draft, with the disagreements open."),
    ] = None,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
) -> None:
    """Measure how far two annotators agree, list where they do not, and merge their work for review."""
    from fewtrees.annotation import comparison
    from fewtrees.cli.reports.agreement import compared_text

    if output and output.resolve() in (first.resolve(), second.resolve()):
        raise InputError("is an annotator's own file, which would be lost. Give the merged file another name.", output)
    target = Output(output, [first, second], overwrite=overwrite, may_keep=True) if output else None
    result = comparison.compare(first, second, encoding=encoding)
    if target:
        target.write_sentences(result.merged)
    if str(output) == STANDARD_STREAM:
        return
    facts = {name: value for name, value in vars(result).items() if name != "merged"}
    emit([format_record(facts)] if as_json else compared_text(result))
    if output:
        typer.echo(printable(f"Wrote {output}. To settle the disagreements, run: fewtrees review {output}"), err=True)
