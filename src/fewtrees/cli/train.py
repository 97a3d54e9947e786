"""`fewtrees train` and `fewtrees recipes`."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import Device, DeviceOption, EncodingOption, ThreadsOption, emit
from fewtrees.errors import InputError
from fewtrees.render.terminal import table

ChangesOption = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
EpochsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="By default, scaled to the data.")]
SeedOption = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same model.")]
ResumeOption = Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint.")]


def train(
    treebanks: Annotated[
        list[Path] | None, typer.Argument(metavar="[TREEBANK...]", help="CoNLL-U files, or folders of them.")
    ] = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model's folder.")],
    dev: Annotated[Path | None, typer.Option(metavar="FILE", help="Trees for scores and calibration.")] = None,
    recipe: Annotated[str | None, typer.Option(metavar="NAME|FILE.toml", help="See 'fewtrees recipes'.")] = None,
    changes: ChangesOption = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    encoder: Annotated[str | None, typer.Option(metavar="NAME|DIR", help="A Hugging Face encoder.")] = None,
    vectors: Annotated[Path | None, typer.Option(metavar="FILE", help="word2vec or fastText vectors, as text.")] = None,
    lexicon: Annotated[Path | None, typer.Option(metavar="FILE", help="Forms, lemmas, tags and features.")] = None,
    related: Annotated[list[Path] | None, typer.Option(metavar="TREEBANK", help="Another language's trees.")] = None,
    raw: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Unannotated text to learn from.")] = None,
    origin: Annotated[Path | None, typer.Option("--from", metavar="MODEL", help="Go on from this model.")] = None,
    resume: ResumeOption = False,
    skip_invalid: Annotated[bool, typer.Option("--skip-invalid", help="Leave out broken sentences.")] = False,
    trust_drafts: Annotated[bool, typer.Option("--trust-drafts", help="Learn from unchecked drafts too.")] = False,
    threads: ThreadsOption = None,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
) -> None:
    """Train a model on a treebank."""
    if not (treebanks or related):
        raise typer.BadParameter("name a treebank, or a relative's with --related.", param_hint="TREEBANK")
    settings = read_settings(changes)

    from fewtrees.training import run

    with reporting(output):
        run.train(
            treebanks or (),
            output,
            dev=dev,
            recipe=recipe,
            settings=settings,
            epochs=epochs,
            seed=seed,
            encoder=encoder,
            vectors=vectors,
            lexicon=lexicon,
            related=related or (),
            raw=raw or (),
            from_model=origin,
            resume=resume,
            skip_invalid=skip_invalid,
            trust_drafts=trust_drafts,
            threads=threads,
            device=device,
            encoding=encoding,
        )


@contextmanager
def reporting(output: Path) -> Iterator[None]:
    """Say how the training in this block ended."""
    from fewtrees.pipeline.card import held_out_text
    from fewtrees.pipeline.manifest import read_manifest
    from fewtrees.render.progress import Reporter

    try:
        yield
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


def read_settings(changes: list[str] | None) -> dict[str, object]:
    return dict(map(_setting, changes or ()))


def _setting(change: str) -> tuple[str, object]:
    key, equals, value = change.partition("=")
    if not equals:
        raise typer.BadParameter(f"'{change}' is not KEY=VALUE, as in regime.chains=4.", param_hint="--set")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key.strip(), value.strip()
