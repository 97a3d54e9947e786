"""Training in the background of a review."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fewtrees import __version__
from fewtrees.errors import InputError, warnings_into
from fewtrees.language.file import find_language
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.training.data.sources import Sources
from fewtrees.training.options import RunOptions
from fewtrees.training.trainer import Trainer
from fewtrees.utils.progress import Reporter


class Retrainer(Reporter):
    """Trains a review's model in a thread, and keeps the progress for the page to ask about.

    The model is kept in `folder`. It has the recipe and the sources of the model `like`, apart from those that
    `sources` names.
    """

    def __init__(self, folder: Path, like: Path | None, sources: Sources, options: RunOptions):
        super().__init__(False)
        self._like = like
        self._sources = sources
        self._options = replace(options, reporter=self, expects_drafts=True)
        self.model = folder / "model"
        # None when no training is under way.
        self.progress: float | None = None
        self.failure: str | None = None
        # What the latest training warned of, after the treebanks had been read.
        self.warnings: list[str] = []
        self._thread = threading.Thread()
        self._is_stopped = False

    def start(self, treebanks: list[Path], when_done: Callable[[Path], None]) -> None:
        """Read the treebanks, and start training on them. Editing can go on as soon as this returns."""
        if self.progress is not None:
            raise InputError("a training is already under way. Wait for it to end.")
        recorded = Sources.recorded(self._like, [path.parent for path in treebanks]) if self._like else Sources()
        sources = recorded.updated(self._sources)
        trainer = Trainer.named(self._newer_recipe(sources), None, sources, self._options)
        trainer = trainer.with_language(find_language(None, treebanks[0]))
        data = trainer.read(treebanks)

        def train() -> None:
            try:
                with warnings_into(self.warnings):
                    trainer.train(data, self.model)
                    when_done(self.model)
            except (InputError, OSError, RuntimeError) as error:
                self.failure = str(error)
            finally:
                self.progress = None

        self.failure = None
        self.warnings = []
        self.progress = 0.0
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
            self.progress = share

        yield advance

    def _newer_recipe(self, sources: Sources) -> str | None:
        """Return "default" if `like` was trained with an earlier version's default recipe, and else None, for its own.

        A model that goes on from another must keep that one's network.
        """
        if not self._like or sources.earlier_model():
            return None
        manifest = read_manifest(self._like)
        is_outdated = manifest.recipe_name == "default" and manifest.written_by != f"fewtrees {__version__}"
        return "default" if is_outdated else None
