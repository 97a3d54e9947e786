"""Which parser judges which trees. A parser overlooks the errors that it learned, so none judges a tree that it saw."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, has_arcs, stretches
from fewtrees.errors import InputError
from fewtrees.language.statements import Language
from fewtrees.metrics.evaluation import las_tally
from fewtrees.metrics.significance import Tally
from fewtrees.model import learning
from fewtrees.model.model import Model, load
from fewtrees.model.parser import Parser
from fewtrees.model.seen import checksum, wording
from fewtrees.starter import STARTER
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.trainer import Trainer

FOLDS = 4
# A judge is shown all that a person has confirmed of a tree, apart from its arcs.
SHOWN_COLUMNS = TAG_COLUMNS
# The trees of this many words are left out of the counts at a time, which bounds the memory.
_STRETCH_WORDS = 20_000


class Assignment(NamedTuple):
    """A parser, and the trees that it is to judge. Their unconfirmed values must have been removed."""

    parser: Parser
    trees: list[Sentence]

    def las_tally(self) -> Tally:
        """Return the counts of right, gold and parsed arcs in each tree, when the parser is shown its tags."""
        return las_tally(self.trees, self.parser.without_advice().parse(self.trees, SHOWN_COLUMNS))


def is_new_to(model: Model, tree: Sentence) -> bool:
    """Tell whether the model, and any model that it went on from, trained without this sentence."""
    return checksum(tree) not in model.seen


def assign(
    trees: Sequence[Sentence],
    model: Model | None,
    examples: Sequence[Sentence],
    device: str,
    language: Language | None = None,
) -> Iterator[Assignment]:
    """Give the model the trees that are new to it, and the starter all the others.

    A judge that learns at once reads the `examples`, which include the trees, all but the one that it is judging.
    Both go by the `language`, or else by the one that the model remembers.
    """
    language = language or (model.language if model else Language())
    new, others = [], []
    for tree in trees:
        if model and is_new_to(model, tree):
            new.append(tree)
        else:
            others.append(tree)
    if model and new:
        yield from _after_reading(model.with_language(language), examples, new)
    if others:
        yield from _after_reading(load(STARTER, device=device).with_language(language), examples, others)


def left_out_in_turn(parser: Parser, examples: Sequence[Sentence], trees: Sequence[Sentence]) -> Iterator[Assignment]:
    """Assign the trees to a parser that has read these examples, so that no tree reads itself or a copy of itself."""
    if not parser.learns_at_once:
        yield Assignment(parser, list(trees))
        return
    copies = defaultdict(list)
    for example in examples:
        copies[wording(example)].append(example)
    for stretch in stretches(trees, _STRETCH_WORDS):
        left_out = [example for words in dict.fromkeys(map(wording, stretch)) for example in copies[words]]
        yield Assignment(learning.leaving_out(parser, left_out), stretch)


def _after_reading(model: Model, examples: Sequence[Sentence], trees: Sequence[Sentence]) -> Iterator[Assignment]:
    if not model.parser.learns_at_once:
        return left_out_in_turn(model.parser, (), trees)
    parser = model.parser
    if model.reads_corpus:
        parser = learning.with_corpus(parser, learning.read_corpus(parser, examples, SHOWN_COLUMNS))
    examples = learning.uncounted(parser, examples)
    return left_out_in_turn(learning.with_changes(parser, examples, ()), examples, trees)


def assign_by_cross_validation(data: TrainingData, trainer: Trainer) -> Iterator[Assignment]:
    """Give each fold to a model of one chain that trains on the others, for half the usual epochs."""
    if len({wording(sentence) for sentence in data.train if has_arcs(sentence)}) < FOLDS:
        raise InputError(f"cross-validation needs at least {FOLDS} different trees. Annotate more, or leave it out.")
    # These models need no scores of their own, and are given their words.
    settings: dict[str, object] = {
        "regime.chains": 1,
        "segmenter.iterations": 1,
        "schedule.epochs_at_10k_words": trainer.recipe.schedule.epochs_at_10k_words / 2,
    }
    if trainer.recipe.regime.rejoins_held_out:
        settings["held_out.max_share"] = 0
    for trees, model in trainer.changed(settings).cross_validate(data, FOLDS):
        yield from assign(trees, model, data.train, trainer.options.device)
