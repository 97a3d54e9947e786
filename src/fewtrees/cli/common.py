"""Options and output that several commands share."""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.utils.files import STANDARD_STREAM, StrPath, write_text


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"
    AUTO = "auto"


class InputFormat(StrEnum):
    TEXT = "text"
    LINES = "lines"
    HORIZONTAL = "horizontal"
    VERTICAL = "vertical"
    CONLLU = "conllu"


ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that 'train' wrote.")]
DeviceOption = Annotated[Device, typer.Option(help="Where the networks run.")]
ThreadsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use. All by default.")]
EncodingOption = Annotated[str | None, typer.Option(metavar="NAME", help="The input's encoding, if not UTF-8.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OutputOption = Annotated[str, typer.Option("--output", "-o", metavar="OUT", help="The file to write.")]
IdPrefixOption = Annotated[str, typer.Option(metavar="TEXT", help="Put this before new sentence IDs.")]
InputFormatOption = Annotated[
    InputFormat | None, typer.Option(help="By default, conllu for .conllu files and text for others.")
]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster's workers.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]


def emit(pieces: Iterable[str], path: StrPath = STANDARD_STREAM) -> None:
    """A reader that has seen enough, such as `head`, is no fault."""
    with suppress(BrokenPipeError):
        write_text(path, pieces)


def use_threads(threads: int | None) -> None:
    import torch

    if threads:
        torch.set_num_threads(threads)
