"""`fewtrees demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from fewtrees.cli.common import ThreadsOption, emit
from fewtrees.pipeline.storage.card import held_out_text
from fewtrees.pipeline.storage.manifest import read_manifest
from fewtrees.render.terminal import format_trees

SAMPLE = Path(__file__).parent.parent / "sample" / "english.conllu"

_NEW_TEXT = """
    My sister didn't find the old map. Will the students record the story before the rain starts?
    We watched the man with the telescope. Colourless green ideas sleep furiously.
"""


def demo(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Keep the model here.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Fewer are quicker, and worse.")] = None,
    threads: ThreadsOption = None,
) -> None:
    """Train on 200 bundled English sentences, and parse a few new ones."""
    from fewtrees.training.api import train

    typer.echo("The sample is model-labelled: it shows how fewtrees works, and is no gold standard.", err=True)
    with TemporaryDirectory() as scratch:
        folder = output or Path(scratch) / "english"
        sentences = train(SAMPLE, folder, epochs=epochs, threads=threads).parse(_NEW_TEXT)
        typer.echo(f"\n{held_out_text(read_manifest(folder).held_out)}", nl=False, err=True)
    emit(["\nNew sentences, with the probability that each arc is right:\n\n", *format_trees(sentences)])
