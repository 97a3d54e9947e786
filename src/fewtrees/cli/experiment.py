"""`fewtrees experiment`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import Device, DeviceOption, emit
from fewtrees.errors import InputError


def experiment(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="The recipes, treebanks, tests and seeds.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="By default, the file's name without .toml.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Runs at once; by default, one a core. 0 only reports.")
    ] = None,
    work: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For checkpoints, which experiments can share. By default, -o.")
    ] = None,
    device: DeviceOption = Device.CPU,
) -> None:
    """Run a grid of trainings and tests, and make its tables and plots. Finished runs are skipped."""
    if not (find_spec("scipy") and find_spec("matplotlib")):
        raise InputError("experiments need an extra. In your clone of fewtrees, run: pip install '.[experiments]'")

    from fewtrees.experiments.runner import run_experiment
    from fewtrees.training.chains import available_cores

    folder = output or file.with_suffix("")
    emit([run_experiment(file, folder, work or folder, available_cores() if workers is None else workers, device)])
