"""Training in the background of a review, and then cross-validation, for the learning curve and for an audit."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from fewtrees.annotation.audit import FOLDS, audit, judges, needed_columns
from fewtrees.annotation.suspects import Suspect
from fewtrees.corpus.sentence import Sentence, count_heads
from fewtrees.errors import InputError
from fewtrees.metrics.evaluation import las_tally
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.networks.devices import resolve_device
from fewtrees.review.store.curve import LEAST_TREES, cross_validated_point, read_curve, write_curve
from fewtrees.training.data.held_out import checksum
from fewtrees.training.data.sources import Sources
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.options import RunOptions
from fewtrees.training.trainer import Trainer
from fewtrees.utils.progress import Reporter

Tree = tuple[tuple[str, int | None, str | None], ...]


def tree_of(sentence: Sentence) -> Tree:
    return tuple((word.form, word.head, word.deprel) for word in sentence.words)


class Retrainer(Reporter):
    """The model and the curve are kept in `folder`. A new model has the recipe and the sources of `like`.

    Those in `sources` replace them.
    """

    def __init__(self, folder: Path, like: Path | None, sources: Sources, options: RunOptions):
        super().__init__(False)
        self._like, self._sources, self._options = like, sources, replace(options, reporter=self)
        self.model, self._curve_path = folder / "model", folder / "curve.json"
        self.curve = read_curve(self._curve_path)
        # None when no training is under way.
        self.progress: float | None = None
        self.stage: Literal["training", "scoring"] = "training"
        self.failure: str | None = None
        # For each tree of the last cross-validation, the arcs that its judge disputed.
        self.verdicts: dict[Tree, list[Suspect]] = {}
        self._thread, self._is_stopped, self._span = threading.Thread(), False, (0.0, 1.0)

    def start(self, treebanks: list[Path], when_done: Callable[[Path], None], unscored: Collection[int] = ()) -> None:
        """The treebanks are read before this returns, so editing can go on.

        `unscored` holds the checksums of trees that would flatter the curve.
        """
        if self.progress is not None:
            raise InputError("a training is already under way. Wait for it to end.")
        recorded = Sources.recorded(self._like, [path.parent for path in treebanks]) if self._like else Sources()
        trainer = Trainer.named(None, None, recorded.updated(self._sources), self._options)
        data = trainer.read(treebanks)

        def train() -> None:
            try:
                trainer.train(data, self.model)
                when_done(self.model)
                self._cross_validate(data, trainer, unscored)
            except (InputError, OSError, RuntimeError) as error:
                self.failure = str(error)
            finally:
                self.progress = None

        self.progress, self.stage, self.failure, self._span = 0.0, "training", None, (0.0, 1.0)
        self._thread = threading.Thread(target=train)
        self._thread.start()

    def stop(self) -> None:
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

    def _cross_validate(self, data: TrainingData, trainer: Trainer, unscored: Collection[int]) -> None:
        """Partial trees are not scored: their arcs were chosen for being hard."""

        seen = _seen_by(trainer.sources.earlier_model())
        left_out = seen.union(unscored)

        def is_scored(sentence: Sentence) -> bool:
            return count_heads([sentence]) == len(sentence.words) and checksum(sentence) not in left_out

        if len(set(map(checksum, filter(is_scored, data.train)))) < LEAST_TREES:
            return
        at_once, tallies = self._options.threads, []
        self.progress, self.stage, self._span = 0.0, "scoring", (0.0, min(at_once / FOLDS, 1))
        for done, (own, judge) in enumerate(judges(data, trainer), 1):
            self._span = done / FOLDS, min((done + at_once) / FOLDS, 1)
            if gold := list(filter(is_scored, own)):
                tallies.append(las_tally(gold, judge.parse(gold, needed_columns(judge))))
            by_place: dict[tuple[str | None, int | None], list[Suspect]] = {(s.source, s.line): [] for s in own}
            for suspect in audit(judge, own):
                by_place[suspect.file, suspect.line].append(suspect)
            self.verdicts |= {tree_of(s): by_place[s.source, s.line] for s in own if checksum(s) not in seen}
        self.curve = [*self.curve, cross_validated_point(count_heads(data.train), tallies)]
        write_curve(self._curve_path, self.curve)


def _seen_by(model: Path | None) -> set[int]:
    """A training that goes on from this model has seen these trees, whatever fold they are in."""
    return set(ModelFiles.read(model, read_manifest(model), resolve_device("cpu")).parser.tables.seen if model else ())
