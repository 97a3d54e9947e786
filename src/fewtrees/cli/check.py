"""`fewtrees check`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import EncodingOption, JsonOption, emit
from fewtrees.cli.output import format_record


def check(
    treebanks: Annotated[list[Path], typer.Argument(metavar="TREEBANK...", help="CoNLL-U files, or folders of them.")],
    as_json: JsonOption = False,
    encoding: EncodingOption = None,
) -> None:
    """List where a treebank breaks UD's rules, with the remedies, and count its unconfirmed drafts.

    The exit status is 1 if there is an error. A draft is not an error.
    """
    from fewtrees.cli.reports.findings import report_text
    from fewtrees.ud import check as treebank_check

    report = treebank_check.check(*treebanks, encoding=encoding)
    emit([format_record(report)] if as_json else report_text(report))
    if report.findings:
        raise typer.Exit(1)
