"""`fewtrees demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from fewtrees.cli.common import ThreadsOption, emit
from fewtrees.cli.output import OverwriteOption
from fewtrees.model.storage.card import held_out_text
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.render.terminal import format_trees
from fewtrees.starter import STARTER

SAMPLE = Path(__file__).parent.parent / "sample" / "english.conllu"
GLOSSED_SAMPLE = SAMPLE.with_name("swahili.txt")

_NEW_TEXT = """
    My sister didn't find the old map. Will the students record the story before the rain starts?
    We watched the man with the telescope. Colourless green ideas sleep furiously.
"""


def demo(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Keep the model here.")] = None,
    overwrite: OverwriteOption = False,
    epochs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Fewer are quicker, and worse.")] = None,
    threads: ThreadsOption = None,
) -> None:
    """Draft trees for a glossed text with no training. Then train on 200 English sentences, and parse new ones."""
    from fewtrees.model.model import load
    from fewtrees.training.api import train

    typer.echo("The samples are model-labelled: they show how fewtrees works, and are no gold standard.", err=True)
    drafts = load(STARTER).parse_files(GLOSSED_SAMPLE)
    title = "\nDrafts from a Toolbox file of Swahili, with no trees, and the probability that each arc is right:\n\n"
    emit([title, *format_trees(drafts)])
    with TemporaryDirectory() as scratch:
        folder = output or Path(scratch) / "english"
        sentences = train(SAMPLE, folder, epochs=epochs, threads=threads, overwrite=overwrite).parse(_NEW_TEXT)
        typer.echo(f"\n{held_out_text(read_manifest(folder).held_out)}", nl=False, err=True)
    emit(["\nNew sentences, by a model of 200 English trees:\n\n", *format_trees(sentences)])
