"""Training in the background of a review, and the learning curve that it leaves."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec

from fewtrees.corpus.sentence import count_heads
from fewtrees.errors import InputError
from fewtrees.pipeline.storage.manifest import read_manifest
from fewtrees.training.data.sources import Sources
from fewtrees.training.options import RunOptions
from fewtrees.training.trainer import Trainer
from fewtrees.utils.files import write_bytes
from fewtrees.utils.progress import Reporter
from fewtrees.utils.settings import Settings
from fewtrees.utils.versioned import read_versioned

FORMAT = 1


class Point(Settings, frozen=True):
    """Held-out LAS, with its 95% interval, from this many confirmed arcs."""

    arcs: int
    las: float
    low: float
    high: float


class _Curve(Settings, frozen=True):
    format: int
    points: list[Point]


class Retrainer(Reporter):
    """The model and the curve are kept in `folder`. A new model has the recipe and the sources of `like`.

    Those in `sources` replace them.
    """

    def __init__(self, folder: Path, like: Path | None, sources: Sources, options: RunOptions):
        super().__init__(False)
        self._like, self._sources, self._options = like, sources, replace(options, reporter=self)
        self.model, self._curve_path = folder / "model", folder / "curve.json"
        self.curve = self._read_curve()
        # None when no training is under way.
        self.progress: float | None = None
        self.failure: str | None = None
        self._thread, self._is_stopped = threading.Thread(), False

    def start(self, treebanks: list[Path], when_done: Callable[[Path], None]) -> None:
        """The treebanks are read before this returns, so editing can go on."""
        if self.progress is not None:
            raise InputError("a training is already under way. Wait for it to end.")
        recorded = Sources.recorded(self._like, [path.parent for path in treebanks]) if self._like else Sources()
        trainer = Trainer.named(None, None, recorded.updated(self._sources), self._options)
        data = trainer.read(treebanks)

        def train() -> None:
            try:
                trainer.train(data, self.model)
                if scores := read_manifest(self.model).held_out:
                    self.curve.append(Point(count_heads(data.train), scores.given_words["LAS"], *scores.las_interval))
                    write_bytes(self._curve_path, msgspec.json.encode(_Curve(FORMAT, self.curve)))
                when_done(self.model)
            except (InputError, OSError, RuntimeError) as error:
                self.failure = str(error)
            finally:
                self.progress = None

        self.progress, self.failure, self._thread = 0.0, None, threading.Thread(target=train)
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
            self.progress = share

        yield advance

    def _read_curve(self) -> list[Point]:
        if not self._curve_path.exists():
            return []
        return read_versioned(self._curve_path, _Curve, FORMAT, "the learning curve", "Delete it.").points
