"""Parsing a stream of sentences on workers."""

import threading
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from fewtrees.corpus.sentence import Sentence, stretches
from fewtrees.errors import InputError, InputWarning, warn
from fewtrees.features.counts.corpus import Corpus
from fewtrees.model.decoding.confidence import Calibrator
from fewtrees.model.learning import with_corpus
from fewtrees.model.model import LoadOptions, Model
from fewtrees.model.parser import STRETCH_WORDS
from fewtrees.utils.threads import use_threads
from fewtrees.utils.workers import Workers

# A worker with several threads has one model, and one record of warnings.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class ParseOrder:
    """What a worker needs to parse. The names in `files` tell the model from a later one in the same folder."""

    model: LoadOptions
    files: tuple[str, ...]
    threads: int
    keep: Collection[str]
    confidence: bool
    trees: int | None
    # What a starter has made of the whole input, of which a worker sees only a part.
    corpus: Corpus | None = None
    calibrator: Calibrator | None = None

    def spread(self, sentences: Iterable[Sentence], workers: Workers) -> Iterator[Sentence]:
        """Parse on the workers, in the same stretches as without them, so that even the sums are the same."""
        for parsed, messages in workers.in_order(self._parse, stretches(sentences, STRETCH_WORDS)):
            for message in messages:
                warn(message)
            yield from parsed

    def _parse(self, sentences: list[Sentence]) -> tuple[list[Sentence], list[str]]:
        with _ONE_AT_A_TIME, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            use_threads(self.threads)
            parser = _loaded(self.model, self.files).parser
            if self.corpus:
                parser = replace(with_corpus(parser, self.corpus), calibrator=self.calibrator)
            parsed = list(parser.parse(sentences, self.keep, confidence=self.confidence, trees=self.trees))
        return parsed, [str(warning.message) for warning in caught if warning.category is InputWarning]


@lru_cache(maxsize=1)
def _loaded(options: LoadOptions, files: tuple[str, ...]) -> Model:
    if not options.folder.is_dir():
        remedy = "Put the model where all workers have the same path."
        raise InputError(f"a worker cannot see this folder. {remedy}", options.folder)
    model = Model(options)
    if tuple(model.manifest.files.values()) != files:
        remedy = "Run the command again when training is done."
        raise InputError(f"a worker finds another model here. {remedy}", options.folder)
    return model
