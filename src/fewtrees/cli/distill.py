"""`fewtrees distill`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import Device, DeviceOption, EncodingOption, ModelArgument
from fewtrees.cli.train import ChangesOption, EpochsOption, ResumeOption, SeedOption, read_settings, reporting


def distill(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="STUDENT", help="The new model's folder.")],
    raw: Annotated[list[Path] | None, typer.Argument(metavar="[RAW...]", help="Text in the model's language.")] = None,
    recipe: Annotated[str, typer.Option(metavar="NAME|FILE.toml", help="The student's recipe.")] = "student",
    changes: ChangesOption = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    resume: ResumeOption = False,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
) -> None:
    """Teach a model's probabilities to one small, fast network."""
    settings = read_settings(changes)

    from fewtrees.pipeline.parts import resolve_device
    from fewtrees.render.progress import Reporter
    from fewtrees.training import distilling
    from fewtrees.training.chains import available_cores
    from fewtrees.training.run import check_numbers
    from fewtrees.training.running import Runner

    check_numbers(epochs, None, seed)
    runner = Runner(available_cores(), resolve_device(device), Reporter(), resume)
    with reporting(output):
        distilling.distill(model, raw or [], output, runner, recipe, settings, epochs, seed, encoding)
