"""Write commands.md from the commands' own help: `python docs/generate_commands.py`."""

import inspect
from collections import Counter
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
# An option that means the same in at least so many commands is explained once, at the end.
SHARED_FROM = 3


def page():
    commands = typer.main.get_command(app).commands
    index = [f"| [`{name}`](#fewtrees-{name}) | {paragraphs(command)[0]} |" for name, command in commands.items()]
    uses = Counter(option for command in commands.values() for option in explained(command))
    shared = sorted(option for option, count in uses.items() if count >= SHARED_FROM and option[0].startswith("--"))
    sections = [section(name, command, shared) for name, command in commands.items()]
    closing = f"## Shared options\n\n{table(shared)}\n"
    return "\n".join([OPENING, "| Command | What it does |", "|---|---|", *index, "", *sections, closing])


def section(name, command, shared):
    hints = get_type_hints(command.callback)
    shown = [parameter for parameter in command.params if not parameter.hidden]
    needed = [usage(parameter, hints) for parameter in shown if parameter.required or is_argument(parameter)]
    synopsis = " ".join(["fewtrees", name, *needed])
    if len(needed) < len(shown):
        synopsis += " [OPTIONS]"
    parts = [f"## `fewtrees {name}`", *paragraphs(command), f"```text\n{synopsis}\n```"]
    options = explained(command)
    if particular := [option for option in options if option not in shared]:
        parts.append(table(particular))
    if flags := [f"`{text.split()[0]}`" for text, help_text in options if (text, help_text) in shared]:
        parts.append(f"[Shared options](#shared-options): {', '.join(flags)}.")
    return "\n\n".join(parts) + "\n"


def explained(command):
    """Return each of a command's arguments and options, as its usage and its meaning."""
    hints = get_type_hints(command.callback)
    return [(usage(parameter, hints), meaning(parameter)) for parameter in command.params if not parameter.hidden]


def table(options):
    rows = [f"| `{escaped(text)}` | {escaped(help_text)} |" for text, help_text in options]
    return "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows])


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
