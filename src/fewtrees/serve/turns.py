"""Requests take turns on one thread, so that a large one neither holds up the others nor outlives its client.

Waiting requests have their first sentences parsed in one batch, which is several times as fast for short requests.
A starter first reads each request as its corpus, so that request is parsed alone.
"""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from fastapi import Request
from fastapi.responses import PlainTextResponse, Response

from fewtrees.corpus.sentence import Sentence, count_words, stretches
from fewtrees.errors import InputError
from fewtrees.features.counts.corpus import CorpusSample
from fewtrees.model.drafting import given_part
from fewtrees.model.learning import read_twice
from fewtrees.model.model import Model

_TURN_SECONDS = 0.1
# A turn cannot end inside a stretch of this many words.
_STRETCH_WORDS = 2000


class Annotation(NamedTuple):
    """What is to be done to sentences, as for `Parser.parse`. Requests that ask the same can share a batch."""

    model: Model
    keep: frozenset[str]
    untouched: frozenset[str] = frozenset()

    def __call__(self, sentences: list[Sentence]) -> Iterator[Sentence]:
        return self.model.parser.parse(sentences, self.keep, self.untouched, confidence="arc" not in self.untouched)


class Work(NamedTuple):
    """What a request asks for: sentences to read, what to do to them, and how to write them as pieces of a JSON text.

    Nothing is worked out before it is asked for.
    """

    sentences: Iterator[Sentence]
    annotation: Annotation | None
    write: Callable[[Iterable[Sentence]], Iterator[str]]

    def pieces(self, done: Iterable[Sentence] = ()) -> Iterator[str]:
        """Yield the pieces of the answer: for the sentences that are `done` already, and then for the rest."""
        annotation, sentences = self.annotation, self.sentences
        if annotation and annotation.model.reads_corpus:
            first_pass, sentences = read_twice(sentences)
            sample = CorpusSample()
            for sentence in first_pass:
                sample.add(given_part(sentence, annotation.keep))
                # An empty piece lets the turn end.
                yield ""
            parser, _ = annotation.model.adapted(sample.sentences(), annotation.keep)
            annotation = annotation._replace(model=annotation.model.with_parser(parser))
        annotate = annotation or iter
        rest = (sentence for stretch in stretches(sentences, _STRETCH_WORDS) for sentence in annotate(stretch))
        yield from self.write(chain(done, rest))


@dataclass
class _Answer:
    """A request on its way. `start` plans its work, and `pieces` is the rest of its answer once that has begun."""

    start: Callable[[], Work]
    pieces: Iterator[str] | None = None


class Turns:
    """Answers requests in turns, on a thread apart from the one that answers /health."""

    def __init__(self, is_stopping: Callable[[], bool]):
        self._thread = ThreadPoolExecutor(1)
        self._is_stopping = is_stopping
        self._waiting: deque[_Answer] = deque()

    async def answer(self, request: Request, start: Callable[[], Work]) -> Response:
        """Take turns until the answer is whole, and give up if the client leaves or the server stops."""
        answer = _Answer(start)
        done: list[bytes] = []
        self._waiting.append(answer)
        while await asyncio.get_running_loop().run_in_executor(self._thread, self._turn, answer, done):
            if self._is_stopping() or await request.is_disconnected():
                return PlainTextResponse("The server is stopping. Try again when it is back.\n", 503)
        return Response(b"".join(done), media_type="application/json")

    def _turn(self, answer: _Answer, done: list[bytes]) -> bool:
        """Add pieces of one answer to `done` for the length of a turn, and return whether there may be more."""
        if self._is_stopping():
            return True
        end = time.monotonic() + _TURN_SECONDS
        if self._waiting and self._waiting[0] is answer:
            self._start_waiting()
        answer.pieces = answer.pieces or answer.start().pieces()
        for piece in answer.pieces:
            done.append(piece.encode())
            if time.monotonic() > end:
                return True
        return False

    def _start_waiting(self) -> None:
        """Parse the first sentences of the waiting requests together.

        After an error, each request of the batch starts again alone, so that only the faulty one is refused.
        """
        batches: dict[Annotation, list[tuple[_Answer, Work, list[Sentence]]]] = defaultdict(list)
        words = 0
        while self._waiting and words < _STRETCH_WORDS:
            answer = self._waiting.popleft()
            with suppress(InputError):
                work = answer.start()
                if work.annotation and not work.annotation.model.reads_corpus:
                    first = next(stretches(work.sentences, _STRETCH_WORDS), [])
                    batches[work.annotation].append((answer, work, first))
                    words += count_words(first)
        for annotation, batch in batches.items():
            with suppress(InputError):
                done = iter(list(annotation([sentence for _, _, first in batch for sentence in first])))
                for answer, work, first in batch:
                    answer.pieces = work.pieces(list(islice(done, len(first))))
