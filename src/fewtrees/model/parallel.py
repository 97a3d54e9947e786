"""Parsing a stream of sentences on workers."""

import threading
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from fewtrees.corpus.sentence import Sentence, stretches
from fewtrees.errors import InputError, InputWarning, warn
from fewtrees.model.annotator import STRETCH_WORDS
from fewtrees.model.pipeline import Pipeline, load_pipeline
from fewtrees.utils.threads import use_threads
from fewtrees.utils.workers import Workers

# A worker with several threads has one model, and one record of warnings.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Order:
    """What a worker needs to parse. `files` tell the model from a later one in the same folder."""

    folder: Path
    files: tuple[str, ...]
    fast: bool
    samples: int | None
    voters: tuple[Path, ...]
    device: str
    threads: int
    keep: Collection[str]
    confidence: bool
    trees: int | None
    unconstrained: bool = False

    def spread(self, sentences: Iterable[Sentence], workers: Workers) -> Iterator[Sentence]:
        """In the same stretches as without workers, so that even the sums are the same."""
        for parsed, messages in workers.in_order(self._parse, stretches(sentences, STRETCH_WORDS)):
            for message in messages:
                warn(message)
            yield from parsed

    def _parse(self, sentences: list[Sentence]) -> tuple[list[Sentence], list[str]]:
        with _ONE_AT_A_TIME, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            use_threads(self.threads)
            pipeline = _loaded(
                self.folder, self.files, self.fast, self.samples, self.voters, self.device, self.unconstrained
            )
            parsed = list(pipeline.parse(sentences, self.keep, self.confidence, self.trees))
        return parsed, [str(warning.message) for warning in caught if warning.category is InputWarning]


@lru_cache(maxsize=1)
def _loaded(
    folder: Path,
    files: tuple[str, ...],
    fast: bool,
    samples: int | None,
    voters: tuple[Path, ...],
    device: str,
    unconstrained: bool,
) -> Pipeline:
    if not folder.is_dir():
        raise InputError("a worker cannot see this folder. Put the model where all workers have the same path.", folder)
    pipeline = load_pipeline(folder, fast, samples, voters, device, unconstrained)
    if tuple(pipeline.manifest.files.values()) != files:
        raise InputError("a worker finds another model here. Run the command again when training is done.", folder)
    return pipeline
