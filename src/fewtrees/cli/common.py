"""Options and output that several commands share."""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.corpus.files import STANDARD_STREAM, StrPath, write_text


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"
    AUTO = "auto"


ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that 'train' wrote.")]
DeviceOption = Annotated[Device, typer.Option(help="Where the networks run.")]
ThreadsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use. All by default.")]
EncodingOption = Annotated[str | None, typer.Option(metavar="NAME", help="The input's encoding, if not UTF-8.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def emit(pieces: Iterable[str], path: StrPath = STANDARD_STREAM) -> None:
    """A reader that has seen enough, such as `head`, is no fault."""
    with suppress(BrokenPipeError):
        write_text(path, pieces)
