"""`fewtrees accept`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import EncodingOption
from fewtrees.cli.output import OutputFormat, write_sentences
from fewtrees.corpus import drafts
from fewtrees.corpus.formats.conllu import read
from fewtrees.corpus.outputs import Output, keep_copy
from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import warn
from fewtrees.utils.files import STANDARD_STREAM
from fewtrees.utils.terminal import printable


def accept(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CoNLL-U files, changed in place.")],
    strip: Annotated[bool, typer.Option("--strip", help="Remove the confidences too, for a release.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before confirming unread guesses.")] = False,
    encoding: EncodingOption = None,
) -> None:
    """Confirm every draft in the files, so that training takes them as gold.

    If that confirms guesses that nobody checked, it asks first in a terminal, and keeps a copy of the file as it was.
    """
    # All are read first, so that a fault in one leaves every file as it was.
    treebanks = {path: list(read(path, encoding=encoding)) for path in files}
    to_write = [path for path in files if strip or _is_stream(path) or any(map(drafts.drafted_fields, treebanks[path]))]
    outputs = {path: Output(path, [path], overwrite=True) for path in to_write}
    guesses = {path: _count_guesses(sentences) for path, sentences in treebanks.items()}
    if any(guesses.values()) and not yes and sys.stdin.isatty() and not any(map(_is_stream, files)):
        _ask(guesses)
    for path, sentences in treebanks.items():
        copy = keep_copy(path, "accept") if guesses[path] and path.is_file() else None
        accepted = _accept_all(sentences, strip)
        if path in outputs:
            write_sentences(sentences, OutputFormat.CONLLU, outputs[path])
        typer.echo(f"{printable(str(path))}: accepted {accepted:,} of {len(sentences):,} sentences.", err=True)
        if guesses[path]:
            cause = f"this confirmed {guesses[path]:,} values that a model guessed and nobody had marked as checked"
            way_back = f" To undo it, rename {copy.name} to {path.name}." if copy else ""
            warn(f"{cause}. They now count as a person's work.{way_back}", path)


def _is_stream(path: Path) -> bool:
    return str(path) == STANDARD_STREAM


def _count_guesses(sentences: list[Sentence]) -> int:
    return sum(sum(drafts.unchecked_values(sentence)) for sentence in sentences)


def _ask(guesses: dict[Path, int]) -> None:
    """End the command unless the person at the terminal agrees."""
    for path, number in guesses.items():
        if number:
            typer.echo(f"{printable(str(path))} holds {number:,} guesses that nobody has marked as checked.", err=True)
    typer.confirm("Have you read them, so that they can count as your own work?", abort=True, err=True)


def _accept_all(sentences: list[Sentence], strip: bool) -> int:
    """Confirm the drafts among the sentences, and return how many there were."""
    drafted = [sentence for sentence in sentences if drafts.drafted_fields(sentence)]
    for sentence in drafted:
        drafts.accept(sentence)
    if strip:
        for sentence in sentences:
            drafts.strip_confidence(sentence)
    return len(drafted)
