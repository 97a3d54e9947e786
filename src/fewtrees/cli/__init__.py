"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import gc
import os
import sys
import warnings
from collections.abc import Callable
from itertools import chain
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from fewtrees import __version__
from fewtrees.cli.accept import accept
from fewtrees.cli.advise import advise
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
from fewtrees.cli.language import language
from fewtrees.cli.parse import parse
from fewtrees.cli.review import review
from fewtrees.cli.rewrite import rewrite
from fewtrees.cli.search import search
from fewtrees.cli.serve import serve
from fewtrees.cli.split import split
from fewtrees.cli.suggest import suggest
from fewtrees.cli.train import recipes, train
from fewtrees.cli.update import update
from fewtrees.errors import InputError, InputWarning, locate
from fewtrees.utils.memory import keep_memory
from fewtrees.utils.terminal import printable

# The commands, under the headings and in the order that `--help` shows.
TASKS: dict[str, list[Callable[..., None]]] = {
    "Build a treebank": [
        demo,
        convert,
        language,
        review,
        update,
        advise,
        suggest,
        accept,
        search,
        rewrite,
        check,
        audit,
        compare,
        split,
    ],
    "Train and use models": [train, parse, evaluate, crossval, info, distill, serve],
    "Do research": [recipes, experiment],
}


class _CommandsByTask(TyperGroup):
    """Lists the commands under headings, which Typer itself does only when it draws boxes with Rich."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, functions in TASKS.items():
            names = [function.__name__ for function in functions]
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])


app = typer.Typer(
    cls=_CommandsByTask,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in chain.from_iterable(TASKS.values()):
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
    """Run the command that was typed, and turn its errors and warnings into one line each."""
    keep_memory()
    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = lambda message, *_, **__: _tell("Warning", message)
    try:
        typer.main.get_command(app)(prog_name="fewtrees")
    except InputError as error:
        _tell("Error", error)
        sys.exit(1)
    except OSError as error:
        _tell("Error", _in_plain_words(error))
        sys.exit(1)
    finally:
        _close_output()
        # Or Python would search all of torch for garbage as it exits.
        gc.freeze()
    sys.exit(0)


def _in_plain_words(error: OSError) -> str:
    """Describe a fault of the system that no command expected, with its file if it has one."""
    if not isinstance(error.filename, str | os.PathLike):
        return f"{error.strerror}." if error.strerror else str(error)
    remedy = "Check the folder, its permissions and the free space."
    return locate(f"cannot be written or read: {error.strerror}. {remedy}", error.filename)


def _tell(kind: str, message: object) -> None:
    print(f"{kind}:", "\n".join(map(printable, str(message).split("\n"))), file=sys.stderr)


def _close_output() -> None:
    """Flush standard output now, or Python would complain of a closed pipe or a full disk again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
