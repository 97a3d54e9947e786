"""Which parser judges which trees. A parser overlooks the errors that it learned, so none judges a tree that it saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, has_arcs
from fewtrees.errors import InputError
from fewtrees.metrics.evaluation import las_tally
from fewtrees.metrics.significance import Tally
from fewtrees.model.model import Model, load
from fewtrees.model.parser import Parser
from fewtrees.starter import STARTER
from fewtrees.training.data.held_out import checksum, wording
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.trainer import Trainer

FOLDS = 4
# A judge is shown all that a person has confirmed of a tree, apart from its arcs.
SHOWN_COLUMNS = TAG_COLUMNS


class Assignment(NamedTuple):
    """A parser, and the trees that it is to judge. Their unconfirmed values must have been removed."""

    parser: Parser
    trees: list[Sentence]

    def las_tally(self) -> Tally:
        """Return the counts of right, gold and parsed arcs in each tree, when the parser is shown its tags."""
        return las_tally(self.trees, self.parser.parse(self.trees, SHOWN_COLUMNS))


def is_new_to(model: Model, tree: Sentence) -> bool:
    """Tell whether the model, and any model that it went on from, trained without this sentence."""
    return checksum(tree) not in model.seen


def assign(trees: Sequence[Sentence], model: Model | None, device: str) -> list[Assignment]:
    """Give the model the trees that are new to it, and the starter all the others."""
    new, others = [], []
    for tree in trees:
        if model and is_new_to(model, tree):
            new.append(tree)
        else:
            others.append(tree)
    assignments = []
    if model and new:
        assignments.append(Assignment(model.parser, new))
    if others:
        assignments.append(Assignment(load(STARTER, device=device).parser, others))
    return assignments


def train_on_folds(data: TrainingData, trainer: Trainer) -> Iterator[tuple[list[Sentence], Model]]:
    """Yield each fold's trees, with a model of one chain that was trained on the other folds."""
    # These models need no scores of their own, and are given their words.
    settings: dict[str, object] = {"regime.chains": 1, "segmenter.iterations": 1}
    if trainer.recipe.regime.rejoins_held_out:
        settings["held_out.max_share"] = 0
    trees = list(filter(has_arcs, data.train))
    return trainer.changed(settings).cross_validate(replace(data, train=trees), FOLDS)


def assign_by_cross_validation(data: TrainingData, trainer: Trainer) -> Iterator[Assignment]:
    """Give each fold to a model that trains on the others, for half the usual epochs."""
    if len({wording(sentence) for sentence in data.train if has_arcs(sentence)}) < FOLDS:
        raise InputError(f"cross-validation needs at least {FOLDS} different trees. Annotate more, or pass --model.")
    hasty = trainer.changed({"schedule.epochs_at_10k_words": trainer.recipe.schedule.epochs_at_10k_words / 2})
    for trees, model in train_on_folds(data, hasty):
        yield from assign(trees, model, trainer.options.device)
