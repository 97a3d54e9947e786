"""`fewtrees distill`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import Device, DeviceOption, EncodingOption, LanguageOption, ModelArgument
from fewtrees.cli.output import OverwriteOption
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
    overwrite: OverwriteOption = False,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
    language: LanguageOption = None,
) -> None:
    """Teach a model's probabilities to one small, fast network."""
    settings = read_settings(changes)

    from fewtrees.training.api import make_trainer
    from fewtrees.training.transfer import distillation

    trainer = make_trainer(
        recipe=recipe,
        settings=settings,
        epochs=epochs,
        seed=seed,
        resume=resume,
        device=device,
        encoding=encoding,
        language=language,
    )
    with reporting(output):
        distillation.distill(model, raw or [], output, trainer, overwrite)
