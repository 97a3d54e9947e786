"""`fewtrees accept`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import EncodingOption
from fewtrees.corpus import drafts
from fewtrees.corpus.formats.conllu import read, write
from fewtrees.utils.files import STANDARD_STREAM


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
        for sentence in drafted:
            drafts.accept(sentence)
        for sentence in sentences if strip else ():
            drafts.strip_confidence(sentence)
        if drafted or strip or str(path) == STANDARD_STREAM:
            write(sentences, path)
        typer.echo(f"{path}: accepted {len(drafted):,} of {len(sentences):,} sentences.", err=True)
