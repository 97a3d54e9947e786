"""Training in the background of a review, and the learning curve that it leaves."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from fewtrees.corpus.files import write_bytes
from fewtrees.corpus.sentence import count_heads
from fewtrees.errors import InputError
from fewtrees.pipeline.manifest import read_manifest
from fewtrees.pipeline.parts import Parts, resolve_device
from fewtrees.render.progress import Reporter
from fewtrees.settings import JSON_FAULTS, Settings
from fewtrees.training.chains import available_cores
from fewtrees.training.data import load_data
from fewtrees.training.planning import plan_job
from fewtrees.training.recipe import Recipe
from fewtrees.training.resources import Resources
from fewtrees.training.running import Runner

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
    """The model and the curve are kept in `folder`. A new model gets the encoder, lexicon and vectors of `like`."""

    def __init__(
        self, folder: Path, recipe: Recipe, recipe_name: str, epochs: int | None, device: str, like: Path | None = None
    ):
        super().__init__(False)
        self._like = like
        self.model, self._curve_path = folder / "model", folder / "curve.json"
        self._recipe, self._name, self._epochs, self._device = recipe, recipe_name, epochs, resolve_device(device)
        self.curve = self._read_curve()
        # None when no training is under way.
        self.progress: float | None = None
        self.failure: str | None = None
        self._thread, self._is_stopped = threading.Thread(), False

    def start(
        self, treebanks: list[Path], encoding: str | None, vectors: Path | None, when_done: Callable[[Path], None]
    ) -> None:
        """The treebanks are read before this returns, so editing can go on."""
        if self.progress is not None:
            raise InputError("a training is already under way. Wait for it to end.")
        data = load_data(treebanks, None, encoding=encoding, skip_invalid=False, trust_drafts=False, say=self.say)
        data = data.thinned(self._recipe.held_out)

        def train() -> None:
            try:
                resources = self._resources().with_vectors(vectors, self._recipe.network, data.train)
                job = plan_job(data.train, data.dev, self._recipe, self._epochs, resources=resources)
                Runner(available_cores(), self._device, self).run(job, data, resources, self._name, self.model)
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

    def _resources(self) -> Resources:
        if not self._like:
            return Resources()
        return Resources.of(Parts.read(self._like, read_manifest(self._like), self._device).parser)

    def _read_curve(self) -> list[Point]:
        if not self._curve_path.exists():
            return []
        try:
            curve = msgspec.json.decode(self._curve_path.read_bytes(), type=_Curve)
        except JSON_FAULTS as error:
            raise InputError(f"the learning curve is damaged: {error}. Delete it.", self._curve_path) from None
        if curve.format != FORMAT:
            raise InputError("the learning curve is from a newer fewtrees. Upgrade.", self._curve_path)
        return curve.points
