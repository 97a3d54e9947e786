"""`fewtrees train` and `fewtrees recipes`."""

import tomllib
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import Device, DeviceOption, EncodingOption, ThreadsOption, emit
from fewtrees.errors import InputError
from fewtrees.render.terminal import table


def train(
    treebanks: Annotated[list[Path], typer.Argument(metavar="TREEBANK...", help="CoNLL-U files, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model's folder.")],
    dev: Annotated[Path | None, typer.Option(metavar="FILE", help="Trees for scores and calibration.")] = None,
    recipe: Annotated[str, typer.Option(metavar="NAME|FILE.toml", help="See 'fewtrees recipes'.")] = "default",
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, metavar="N", help="By default, scaled to the data.")] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same model.")] = 0,
    vectors: Annotated[Path | None, typer.Option(metavar="FILE", help="word2vec or fastText vectors, as text.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint.")] = False,
    skip_invalid: Annotated[bool, typer.Option("--skip-invalid", help="Leave out broken sentences.")] = False,
    trust_drafts: Annotated[bool, typer.Option("--trust-drafts", help="Learn from unchecked drafts too.")] = False,
    threads: ThreadsOption = None,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
) -> None:
    """Train a model on a treebank."""
    settings = dict(map(_setting, changes or ()))

    from fewtrees.pipeline.card import held_out_text
    from fewtrees.pipeline.manifest import read_manifest
    from fewtrees.render.progress import Reporter
    from fewtrees.training import run

    try:
        run.train(
            treebanks,
            output,
            dev=dev,
            recipe=recipe,
            settings=settings,
            epochs=epochs,
            seed=seed,
            vectors=vectors,
            resume=resume,
            skip_invalid=skip_invalid,
            trust_drafts=trust_drafts,
            threads=threads,
            device=device,
            encoding=encoding,
        )
    except KeyboardInterrupt:
        Reporter().say("Stopped. Run the same command with --resume to go on from the last checkpoint.")
        raise
    Reporter().say(f"\n{held_out_text(read_manifest(output).held_out)}\nSaved the model in {output}.")


def recipes(name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The recipe to print.")] = None) -> None:
    """List the named recipes, or print one as TOML."""
    from fewtrees.training.catalogue import named_recipes, recipe_path

    named = named_recipes()
    if name is None:
        emit([table([[known, tomllib.loads(text)["description"]] for known, text in named.items()], "<<")])
    elif path := recipe_path(name):
        emit([path.read_text("utf-8")])
    else:
        raise InputError(f"there is no recipe '{name}'. The named recipes are: {', '.join(named)}.")


def _setting(change: str) -> tuple[str, object]:
    key, equals, value = change.partition("=")
    if not equals:
        raise typer.BadParameter(f"'{change}' is not KEY=VALUE, as in regime.chains=4.", param_hint="--set")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key.strip(), value.strip()
