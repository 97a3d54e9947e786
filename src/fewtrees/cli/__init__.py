"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import gc
import os
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from fewtrees import __version__
from fewtrees.cli.accept import accept
from fewtrees.cli.audit import audit
from fewtrees.cli.check import check
from fewtrees.cli.compare import compare
from fewtrees.cli.convert import convert
from fewtrees.cli.crossval import crossval
from fewtrees.cli.demo import demo
from fewtrees.cli.distill import distill
from fewtrees.cli.evaluate import evaluate
from fewtrees.cli.experiment import experiment
from fewtrees.cli.info import info
from fewtrees.cli.parse import parse
from fewtrees.cli.review import review
from fewtrees.cli.serve import serve
from fewtrees.cli.split import split
from fewtrees.cli.suggest import suggest
from fewtrees.cli.train import recipes, train
from fewtrees.errors import InputError, InputWarning
from fewtrees.utils.memory import keep_memory
from fewtrees.utils.terminal import printable

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(convert, train, parse, evaluate, info, recipes, distill),
    *(suggest, audit, review, accept),
    *(check, compare, crossval, split),
    *(serve, experiment, demo),
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"fewtrees {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """The dependency parser for languages with few trees."""


def main() -> NoReturn:
    keep_memory()
    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = lambda message, *_, **__: _tell("Warning", message)
    try:
        typer.main.get_command(app)(prog_name="fewtrees")
    except (InputError, OSError) as error:
        _tell("Error", error)
        sys.exit(1)
    finally:
        _close_output()
        # Or Python would search all of torch for garbage as it exits.
        gc.freeze()
    sys.exit(0)


def _tell(kind: str, message: object) -> None:
    print(f"{kind}:", "\n".join(map(printable, str(message).split("\n"))), file=sys.stderr)


def _close_output() -> None:
    """Python flushes standard output as it exits, and would complain again of a closed pipe or a full disk."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
