"""Training in the background of a review, and then cross-validation, for the learning curve and for an audit."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from fewtrees.annotation.judges import FOLDS, Assignment, is_new_to, train_on_folds
from fewtrees.corpus.sentence import Sentence, count_heads
from fewtrees.errors import InputError, warnings_into
from fewtrees.model.model import load
from fewtrees.review.store.curve import LEAST_TREES, cross_validated_point, read_curve, write_curve
from fewtrees.review.store.folds import FoldModels
from fewtrees.training.data.held_out import checksum
from fewtrees.training.data.sources import Sources
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.options import RunOptions
from fewtrees.training.trainer import Trainer
from fewtrees.utils.progress import Reporter


class Retrainer(Reporter):
    """Trains a review's model in a thread, and keeps the progress for the page to ask about.

    The model, the folds and the curve are kept in `folder`. A new model has the recipe and the sources of the model
    `like`, apart from those that `sources` names.
    """

    def __init__(self, folder: Path, like: Path | None, sources: Sources, options: RunOptions):
        super().__init__(False)
        self._like = like
        self._sources = sources
        self._options = replace(options, reporter=self, expects_drafts=True)
        self.model = folder / "model"
        self._curve_path = folder / "curve.json"
        self.curve = read_curve(self._curve_path)
        # None when no training is under way.
        self.progress: float | None = None
        self.stage: Literal["training", "scoring"] = "training"
        self.failure: str | None = None
        # What the latest training warned of, after the treebanks had been read.
        self.warnings: list[str] = []
        self.folds = FoldModels(folder / "folds")
        self._thread = threading.Thread()
        self._is_stopped = False
        # The part of the stage's progress that the current bar stands for.
        self._span = (0.0, 1.0)

    def start(self, treebanks: list[Path], when_done: Callable[[Path], None], unscored: Collection[int] = ()) -> None:
        """Read the treebanks, and start training on them. Editing can go on as soon as this returns.

        `unscored` holds the checksums of trees that would flatter the curve.
        """
        if self.progress is not None:
            raise InputError("a training is already under way. Wait for it to end.")
        recorded = Sources.recorded(self._like, [path.parent for path in treebanks]) if self._like else Sources()
        trainer = Trainer.named(None, None, recorded.updated(self._sources), self._options)
        data = trainer.read(treebanks)

        def train() -> None:
            try:
                with warnings_into(self.warnings):
                    # The earlier model may be the one that this training is about to replace.
                    earlier = trainer.sources.earlier_model()
                    left_out = {*unscored, *(load(earlier).seen if earlier else ())}
                    trainer.train(data, self.model)
                    when_done(self.model)
                    self._cross_validate(data, trainer, left_out)
            except (InputError, OSError, RuntimeError) as error:
                self.failure = str(error)
            finally:
                self.progress = None

        self.failure = None
        self.warnings = []
        self._begin("training", 1.0)
        self._thread = threading.Thread(target=train)
        self._thread.start()

    def stop(self) -> None:
        """Interrupt any training, and wait for its thread to end."""
        self._is_stopped = True
        if self._thread.is_alive():
            self._thread.join()

    @contextmanager
    def bar(self, title: str) -> Iterator[Callable[[float], None]]:
        def advance(share: float) -> None:
            if self._is_stopped:
                raise InterruptedError
            start, end = self._span
            self.progress = start + share * (end - start)

        yield advance

    def _begin(self, stage: Literal["training", "scoring"], first_bars_share: float) -> None:
        self.stage = stage
        self.progress = 0.0
        self._span = (0.0, first_bars_share)

    def _cross_validate(self, data: TrainingData, trainer: Trainer, unscored: Collection[int]) -> None:
        """Train a model for each fold, keep them for Audit, and add their score to the curve."""

        def is_scored(sentence: Sentence) -> bool:
            # The arcs of a partial tree were chosen for being hard.
            return count_heads([sentence]) == len(sentence.words) and checksum(sentence) not in unscored

        if len(set(map(checksum, filter(is_scored, data.train)))) < LEAST_TREES:
            return
        at_once = self._options.threads
        self._begin("scoring", min(at_once / FOLDS, 1))
        tallies = []
        for done, (trees, model) in enumerate(train_on_folds(data, trainer), 1):
            self._span = (done / FOLDS, min((done + at_once) / FOLDS, 1))
            self.folds.store(done, model, trees)
            if gold := [tree for tree in trees if is_scored(tree) and is_new_to(model, tree)]:
                tallies.append(Assignment(model.parser, gold).las_tally())
        if sum(map(len, tallies)) >= LEAST_TREES:
            self.curve = [*self.curve, cross_validated_point(count_heads(data.train), tallies)]
            write_curve(self._curve_path, self.curve)
