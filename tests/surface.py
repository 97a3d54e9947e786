"""The public surface as lines of text: commands, flags, routes and all that `fewtrees.__all__` lists.

`python tests/surface.py` prints them. stored/format-1/surface.txt is what it printed at the first release.
"""

import inspect
from enum import Enum
from typing import get_args, get_type_hints

import typer
from fastapi.routing import APIRoute

import fewtrees
from fewtrees.cli import app
from fewtrees.serve.admission import Limits
from fewtrees.serve.service import service_app

# A line with this in it is a duty of the caller's. Every other line is something that the caller may rely on.
REQUIRES = " requires "


def surface():
    return sorted({*_commands(), *_routes(), *_python()})


def _commands():
    main = typer.main.get_command(app)
    for name, command in {"": main, **main.commands}.items():
        yield (subject := f"fewtrees {name}".strip())
        arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
        hints = get_type_hints(command.callback)
        for parameter in command.params:
            is_argument = parameter in arguments
            for flag in [f"argument {arguments.index(parameter) + 1}"] if is_argument else parameter.opts:
                yield f"{subject} {flag}"
                yield f"{subject}{REQUIRES}{flag}" if parameter.required else _default(subject, flag, parameter.default)
                yield f"{subject} {flag} takes {'no' if getattr(parameter, 'is_flag', False) else 'a'} value"
                yield from (f"{subject} {flag} {choice}" for choice in _choices(hints.get(parameter.name)))
                if parameter.multiple or parameter.nargs == -1:
                    yield f"{subject} {flag} repeats"


def _choices(hint):
    if inspect.isclass(hint) and issubclass(hint, Enum):
        return [member.value for member in hint]
    return [hint] if isinstance(hint, str) else [choice for part in get_args(hint) for choice in _choices(part)]


def _routes():
    service = service_app({}, Limits(1, 1), True)
    yield from (f"{m} {route.path}" for route in service.routes if isinstance(route, APIRoute) for m in route.methods)
    described = service.openapi()
    yield from (f"POST /process {given['name']}" for given in described["paths"]["/process"]["post"]["parameters"])
    body = described["components"]["schemas"]["ParseRequest"]
    for name, field in body["properties"].items():
        yield f"POST /parse {name}"
        yield (
            f"POST /parse{REQUIRES}{name}"
            if name in body["required"]
            else _default("POST /parse", name, field.get("default"))
        )
        yield from (f"POST /parse {name} {choice}" for choice in field.get("enum", ()))


def _python():
    for name in fewtrees.__all__:
        public, subject = getattr(fewtrees, name), f"fewtrees.{name}"
        yield subject
        if not inspect.isclass(public):
            yield from _parameters(subject, public)
            continue
        yield from (f"{subject} is a {base.__name__}" for base in public.__mro__[1:] if base.__module__ == "builtins")
        # Programs make these. They are handed the others.
        if name in ("Sentence", "Word", "MultiwordToken"):
            yield from _parameters(subject, public)
        own = [base for base in public.__mro__ if base.__module__.startswith("fewtrees")]
        for member in {member for base in own for member in (*vars(base), *inspect.get_annotations(base))}:
            if not member.startswith("_"):
                yield f"{subject}.{member}"
                if inspect.isfunction(method := getattr(public, member, None)):
                    yield from _parameters(f"{subject}.{member}()", method)


def _parameters(subject, function):
    yield subject
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield f"{subject} takes any number from place {place}"
            continue
        yield f"{subject} takes {name}"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{subject} takes {name} in place {place}"
        is_required = parameter.default is parameter.empty
        yield f"{subject}{REQUIRES}{name}" if is_required else _default(subject, name, parameter.default)


def _default(subject, name, value):
    return f"{subject} {name} = {value.value if isinstance(value, Enum) else value!r}"


if __name__ == "__main__":
    print(*surface(), sep="\n")
