"""`fewtrees distill`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import Device, DeviceOption, EncodingOption, ModelArgument
from fewtrees.cli.train import ResumeOption, reporting
from fewtrees.cli.trainer import ChangesOption, EpochsOption, SeedOption, read_settings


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

    from fewtrees.networks.devices import resolve_device
    from fewtrees.training.data.sources import Sources
    from fewtrees.training.options import RunOptions
    from fewtrees.training.trainer import Trainer
    from fewtrees.training.transfer import distillation
    from fewtrees.utils.progress import Reporter

    where = resolve_device(device)
    options = RunOptions(epochs=epochs, seed=seed, device=where, resume=resume, encoding=encoding, reporter=Reporter())
    with reporting(output):
        distillation.distill(model, raw or [], output, Trainer.named(recipe, settings, Sources(), options))
