"""`fewtrees crossval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewtrees.cli.common import JsonOption, emit
from fewtrees.cli.output import format_record
from fewtrees.cli.trainer import with_trainer

if TYPE_CHECKING:
    from fewtrees.training.trainer import Trainer


@with_trainer
def crossval(
    treebank: Annotated[Path, typer.Argument(metavar="TREEBANK", help="A CoNLL-U file, or a folder of them.")],
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="How many parts, and so how many trainings.")] = 10,
    as_json: JsonOption = False,
    *,
    trainer: "Trainer",
) -> None:
    """Score a parser on a small treebank by cross-validation, as UD asks.

    Each part of the treebank is parsed by a model that trained on the others. It takes the flags of 'train'.
    """
    from fewtrees.cli.reports.scores import folds_text
    from fewtrees.training.cross_validation import cross_validated_scores

    result = cross_validated_scores(trainer, [treebank], folds)
    emit([format_record(result) if as_json else folds_text(result)])
