"""The flags that make a `Trainer`, which every command that trains takes."""

import inspect
import tomllib
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fewtrees.cli.common import Device, DeviceOption, EncodingOption, ThreadsOption

if TYPE_CHECKING:
    from fewtrees.training.trainer import Trainer

ChangesOption = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
EpochsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="By default, scaled to the data.")]
SeedOption = Annotated[
    int, typer.Option(min=0, metavar="N", help="On one kind of CPU, the same seed gives the same model.")
]


def build_trainer(
    *,
    recipe: Annotated[str | None, typer.Option(metavar="NAME|FILE.toml", help="See 'fewtrees recipes'.")] = None,
    changes: ChangesOption = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    encoder: Annotated[str | None, typer.Option(metavar="NAME|DIR", help="A Hugging Face encoder.")] = None,
    vectors: Annotated[str | None, typer.Option(metavar="FILE", help="word2vec or fastText vectors, as text.")] = None,
    lexicon: Annotated[str | None, typer.Option(metavar="FILE", help="Forms, lemmas, tags and features.")] = None,
    related: Annotated[list[str] | None, typer.Option(metavar="TREEBANK", help="Another language's trees.")] = None,
    raw: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Unannotated text to learn from.")] = None,
    origin: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="MODEL",
            help="A model to go on from, starter, starter-xlmr, or none. A UD treebank gets a starter by itself.",
        ),
    ] = None,
    skip_invalid: Annotated[bool, typer.Option("--skip-invalid", help="Leave out broken sentences.")] = False,
    trust_drafts: Annotated[bool, typer.Option("--trust-drafts", help="Learn from unchecked drafts too.")] = False,
    threads: ThreadsOption = None,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
) -> "Trainer":
    settings = read_settings(changes)

    from fewtrees.networks.devices import resolve_device
    from fewtrees.training.data.sources import Sources
    from fewtrees.training.options import RunOptions
    from fewtrees.training.trainer import Trainer
    from fewtrees.utils.progress import Reporter
    from fewtrees.utils.workers import available_cores

    sources = Sources(
        encoder=encoder,
        vectors=vectors,
        lexicon=lexicon,
        related=tuple(related or ()),
        raw=tuple(raw or ()),
        origin=origin,
    )
    options = RunOptions(
        epochs=epochs,
        seed=seed,
        threads=threads or available_cores(),
        device=resolve_device(device),
        encoding=encoding,
        skip_invalid=skip_invalid,
        trust_drafts=trust_drafts,
        reporter=Reporter(),
    )
    return Trainer.named(recipe, settings, sources, options)


def with_trainer(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command the flags of `build_trainer`, in the place of its parameter `trainer`."""
    own, flags = inspect.signature(command).parameters, inspect.signature(build_trainer).parameters

    @wraps(command)
    def run(**arguments: Any) -> None:
        command(trainer=build_trainer(**{name: arguments.pop(name) for name in flags}), **arguments)

    parameters = [parameter for parameter in (*own.values(), *flags.values()) if parameter.name != "trainer"]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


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
