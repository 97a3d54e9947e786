"""`fewtrees accept`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import EncodingOption
from fewtrees.corpus import drafts
from fewtrees.corpus.formats.conllu import read, write
from fewtrees.errors import warn
from fewtrees.utils.files import STANDARD_STREAM
from fewtrees.utils.terminal import printable


def accept(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CoNLL-U files, changed in place.")],
    strip: Annotated[bool, typer.Option("--strip", help="Remove the confidences too, for a release.")] = False,
    encoding: EncodingOption = None,
) -> None:
    """Confirm every draft in the files, so that training takes them as gold."""
    # All are read first, so that a fault in one leaves every file as it was.
    treebanks = {path: list(read(path, encoding=encoding)) for path in files}
    for path, sentences in treebanks.items():
        drafted = [sentence for sentence in sentences if drafts.drafted_fields(sentence)]
        unchecked = sum(sum(drafts.unchecked_values(sentence)) for sentence in drafted)
        for sentence in drafted:
            drafts.accept(sentence)
        for sentence in sentences if strip else ():
            drafts.strip_confidence(sentence)
        if drafted or strip or str(path) == STANDARD_STREAM:
            write(sentences, path)
        typer.echo(f"{printable(str(path))}: accepted {len(drafted):,} of {len(sentences):,} sentences.", err=True)
        if unchecked:
            cause = f"this confirmed {unchecked:,} values that a model guessed and that nobody had marked as checked"
            warn(f"{cause}. They now count as a person's work, so read them before you train or release.", path)
