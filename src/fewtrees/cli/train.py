"""`fewtrees train` and `fewtrees recipes`."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewtrees.cli.common import emit
from fewtrees.cli.output import OverwriteOption
from fewtrees.cli.trainer import with_trainer
from fewtrees.errors import InputError
from fewtrees.utils.terminal import table

if TYPE_CHECKING:
    from fewtrees.training.trainer import Trainer

ResumeOption = Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint.")]


@with_trainer
def train(
    treebanks: Annotated[
        list[Path] | None, typer.Argument(metavar="[TREEBANK...]", help="CoNLL-U files, or folders of them.")
    ] = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model's folder.")],
    dev: Annotated[Path | None, typer.Option(metavar="FILE", help="Trees for scores and calibration.")] = None,
    resume: ResumeOption = False,
    overwrite: OverwriteOption = False,
    trainer: "Trainer",
) -> None:
    """Train a model on a treebank. With no trees, make one from the starter and a --lexicon."""
    if not (treebanks or trainer.sources.related or trainer.sources.lexicon):
        raise typer.BadParameter("name a treebank, a relative's with --related, or a --lexicon.", param_hint="TREEBANK")

    from fewtrees.training.api import train_model

    trainer = replace(trainer, options=replace(trainer.options, resume=resume))
    with reporting(output):
        train_model(trainer, treebanks or (), dev, output, overwrite)


@contextmanager
def reporting(output: Path) -> Iterator[None]:
    """Say how the training in this block ended."""
    from fewtrees.model.storage.card import scores_text
    from fewtrees.model.storage.manifest import read_manifest
    from fewtrees.utils.progress import Reporter

    try:
        yield
    except KeyboardInterrupt:
        Reporter().say("Stopped. Run the same command with --resume to go on from the last checkpoint.")
        raise
    Reporter().say(f"\n{scores_text(read_manifest(output))}\nSaved the model in {output}.")


def recipes(name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The recipe to print.")] = None) -> None:
    """List the named recipes, or print one as TOML."""
    from fewtrees.training.recipes.catalogue import named_recipes, recipe_path

    named = named_recipes()
    if name is None:
        emit([table([[known, tomllib.loads(text)["description"]] for known, text in named.items()], "<<")])
    elif path := recipe_path(name):
        emit([path.read_text("utf-8")])
    else:
        raise InputError(f"there is no recipe '{name}'. The named recipes are: {', '.join(named)}.")
