"""`fewtrees rewrite`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import EncodingOption, emit
from fewtrees.cli.output import OverwriteOption
from fewtrees.utils.files import STANDARD_STREAM
from fewtrees.utils.terminal import counted, printable


def rewrite(
    treebank: Annotated[Path, typer.Argument(metavar="TREEBANK", help="A CoNLL-U file.")],
    rules: Annotated[
        str, typer.Argument(metavar="RULES", help="A file of rules in Grew's syntax, or one rule itself.")
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes, and write nothing.")] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="OUT", help="Write here, and leave the treebank as it is.")
    ] = None,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
) -> None:
    """Correct the same thing everywhere by rules, in place, and list each change.

    What a rule sets counts as confirmed. The rest of a draft stays a guess. A copy of the file as it was is kept.
    """
    from fewtrees.cli.reports.patterns import rewrite_text
    from fewtrees.patterns import rewriting

    with suppress(BrokenPipeError):
        result = rewriting.rewrite(treebank, rules, output, dry_run=dry_run, overwrite=overwrite, encoding=encoding)
        written = output or str(treebank)
        if written == STANDARD_STREAM and not dry_run:
            typer.echo("".join(rewrite_text(result)), err=True, nl=False)
            return
        emit(rewrite_text(result))
        sentences = counted(len({proposal.hit.index for proposal in result.applied}), "sentence")
        if dry_run:
            typer.echo(f"This would change {sentences}. Nothing was written.", err=True)
        else:
            way_back = f" To undo it, rename {result.copy.name} to {treebank.name}." if result.copy else ""
            typer.echo(printable(f"Changed {sentences} in {written}.{way_back}"), err=True)
