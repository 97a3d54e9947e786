"""The flags that make a `Trainer`, which every command that trains takes."""

import tomllib
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from fewtrees.cli.common import Device, DeviceOption, EncodingOption, LanguageOption, ThreadsOption

_FROM_HELP = "A model to go on from, starter, starter-xlmr, or none. A UD treebank gets a starter by itself."

ChangesOption = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
EpochsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="By default, scaled to the data.")]
SeedOption = Annotated[
    int, typer.Option(min=0, metavar="N", help="On one kind of CPU, the same seed gives the same model.")
]

# Each flag's type, help and default, under the name of the option of `make_trainer` that it sets.
_FLAGS: dict[str, tuple[object, object]] = {
    "recipe": (Annotated[str | None, typer.Option(metavar="NAME|FILE.toml", help="See 'fewtrees recipes'.")], None),
    "settings": (ChangesOption, None),
    "epochs": (EpochsOption, None),
    "seed": (SeedOption, 0),
    "encoder": (Annotated[str | None, typer.Option(metavar="NAME|DIR", help="A Hugging Face encoder.")], None),
    "vectors": (
        Annotated[str | None, typer.Option(metavar="FILE", help="word2vec or fastText vectors, as text.")],
        None,
    ),
    "lexicon": (Annotated[str | None, typer.Option(metavar="FILE", help="Forms, lemmas, tags and features.")], None),
    "language": (LanguageOption, None),
    "related": (Annotated[list[str] | None, typer.Option(metavar="TREEBANK", help="Another language's trees.")], None),
    "raw": (Annotated[list[str] | None, typer.Option(metavar="FILE", help="Unannotated text to learn from.")], None),
    "from_model": (Annotated[str | None, typer.Option("--from", metavar="MODEL", help=_FROM_HELP)], None),
    "skip_invalid": (Annotated[bool, typer.Option("--skip-invalid", help="Leave out broken sentences.")], False),
    "trust_drafts": (Annotated[bool, typer.Option("--trust-drafts", help="Learn from unchecked drafts too.")], False),
    "threads": (ThreadsOption, None),
    "device": (DeviceOption, Device.CPU),
    "encoding": (EncodingOption, None),
}


def with_trainer(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the training flags, and pass it the `Trainer` that they describe as its parameter `trainer`."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in _FLAGS}
        options["settings"] = read_settings(options["settings"])

        from fewtrees.training.api import make_trainer

        command(trainer=make_trainer(**options), **arguments)

    parameters = [parameter for name, parameter in signature(command).parameters.items() if name != "trainer"]
    for name, (annotation, default) in _FLAGS.items():
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default))
    # Typer reads a command's flags from these two attributes.
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def read_settings(changes: list[str] | None) -> dict[str, object]:
    """Turn each KEY=VALUE of `--set` into a recipe's key and its value."""
    return dict(map(_setting, changes or ()))


def _setting(change: str) -> tuple[str, object]:
    """Split a KEY=VALUE setting. The value is read as TOML, or else as a bare string."""
    key, equals, value = change.partition("=")
    if not equals:
        raise typer.BadParameter(f"'{change}' is not KEY=VALUE, as in regime.chains=4.", param_hint="--set")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key.strip(), value.strip()
