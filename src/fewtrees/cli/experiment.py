"""`fewtrees experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import Device, DeviceOption, SchedulerOption, emit
from fewtrees.cli.output import OverwriteOption
from fewtrees.errors import require_extra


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
    overwrite: OverwriteOption = False,
    scheduler: SchedulerOption = None,
    device: DeviceOption = Device.CPU,
) -> None:
    """Run a grid of trainings and tests, and make its tables and plots. Finished runs are skipped."""
    require_extra("experiments", "scipy", "matplotlib")

    from fewtrees.experiments.runner import run_experiment
    from fewtrees.utils.workers import available_cores

    folder = output or file.with_suffix("")
    count = available_cores() if workers is None else workers
    emit([run_experiment(file, folder, work or folder, count, device.value, scheduler, overwrite)])
