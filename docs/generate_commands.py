"""Write commands.md from the commands' own help: `python docs/generate_commands.py`."""

import inspect
from enum import Enum
from pathlib import Path
from typing import get_args, get_type_hints

import typer

from fewtrees.cli import app

PAGE = Path(__file__).with_name("commands.md")
OPENING = """\
<!-- Written by docs/generate_commands.py. Change the help strings in src/fewtrees/cli, and run that again. -->
# Look up a command

This page lists every command with its options, as `fewtrees COMMAND --help` does. `fewtrees --version` prints the
version. The [reference](reference.md) describes the files, the limits and the exit status.
"""


def page():
    commands = typer.main.get_command(app).commands
    index = [f"| [`{name}`](#fewtrees-{name}) | {paragraphs(command)[0]} |" for name, command in commands.items()]
    sections = [section(name, command) for name, command in commands.items()]
    return "\n".join([OPENING, "| Command | What it does |", "|---|---|", *index, "", *sections])


def section(name, command):
    hints = get_type_hints(command.callback)
    shown = [(parameter, usage(parameter, hints)) for parameter in command.params if not parameter.hidden]
    needed = [text for parameter, text in shown if parameter.required or is_argument(parameter)]
    synopsis = " ".join(["fewtrees", name, *needed, *["[OPTIONS]"] * (len(needed) < len(shown))])
    rows = [f"| `{escaped(text)}` | {escaped(meaning(parameter))} |" for parameter, text in shown]
    table = "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows])
    return "\n\n".join([f"## `fewtrees {name}`", *paragraphs(command), f"```text\n{synopsis}\n```", table]) + "\n"


def paragraphs(command):
    return [" ".join(paragraph.split()) for paragraph in inspect.cleandoc(command.help).split("\n\n")]


def is_argument(parameter):
    return parameter.param_type_name == "argument"


def usage(parameter, hints):
    hint = hints[parameter.name]
    kinds = [kind for kind in (hint, *get_args(hint)) if inspect.isclass(kind) and issubclass(kind, Enum)]
    value = parameter.metavar or "|".join(member.value for kind in kinds for member in kind) or parameter.name.upper()
    if is_argument(parameter):
        return value
    flags = parameter.opts[-1:] if parameter.required else parameter.opts[::-1]
    return ", ".join(flags) + ("" if parameter.is_flag else f" {value}")


def meaning(parameter):
    default, notes = getattr(parameter.default, "value", parameter.default), [parameter.help or ""]
    if default == "-":
        notes.append("The default is standard output.")
    elif default not in (None, "") and default is not False:
        notes.append(f"The default is `{default}`.")
    if parameter.multiple and not is_argument(parameter) and "repeated" not in notes[0]:
        notes.append("It may be repeated.")
    return " ".join(notes).strip()


def escaped(cell):
    return cell.replace("|", r"\|")


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
