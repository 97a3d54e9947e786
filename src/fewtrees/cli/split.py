"""`fewtrees split`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import EncodingOption, LanguageOption, emit
from fewtrees.cli.output import OverwriteOption
from fewtrees.errors import warn
from fewtrees.utils.files import read_chunks
from fewtrees.utils.terminal import printable, table


def split(
    treebanks: Annotated[list[Path], typer.Argument(metavar="TREEBANK...", help="CoNLL-U files, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The release's folder.")],
    name: Annotated[
        str | None,
        typer.Option(
            metavar="LANG_NAME", help="The language's code and a short name: wo_wtb. A language file may give the code."
        ),
    ] = None,
    language: LanguageOption = None,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
) -> None:
    """Lay out a release for UD: the confirmed trees in train, dev and test files, and a README.

    Give the same folder for each later release, so that sentences keep their sides.
    """
    from fewtrees.language import releasing
    from fewtrees.ud.check import check
    from fewtrees.ud.readme import TO_FILL_IN, readme_path
    from fewtrees.ud.registration import registration_path
    from fewtrees.utils.terminal import counted

    result = releasing.split(
        *treebanks, output=output, name=name, language=language, encoding=encoding, overwrite=overwrite
    )
    rows = [[str(side.path), f"{side.sentences:,}", f"{side.words:,}"] for side in result.sides.values()]
    lines = [f"Left out {counted(result.drafts, 'draft')} and {counted(result.unfinished, 'unfinished sentence')}."]
    if result.moved:
        moved = counted(result.moved, "sentence")
        lines.append(
            f"Moved {moved} out of the test file, to make room for training. Say so in the README's changelog."
        )
    readme = readme_path(output)
    if TO_FILL_IN in "".join(read_chunks(readme)):
        lines.append(f"Fill in each {TO_FILL_IN} in {readme}.")
    if not (output / "LICENSE.txt").exists():
        lines.append(f"Put the text of your licence in {output / 'LICENSE.txt'}.")
    lines.append(f"Register with UD the relations, features and auxiliaries in {registration_path(output)}.")
    emit([table([["File", "Sentences", "Words"], *rows], "<>>"), *(f"{printable(line)}\n" for line in lines)])
    if findings := check(*(side.path for side in result.sides.values())).findings:
        warn(f"UD would refuse it for {counted(len(findings), 'error')}. 'fewtrees check' lists them.", output)
