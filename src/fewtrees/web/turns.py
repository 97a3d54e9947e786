"""Requests take turns on one thread, so that a large one neither holds up the others nor outlives its client."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from fastapi import Request
from fastapi.responses import PlainTextResponse, Response

from fewtrees.corpus.sentence import Sentence, stretches

_TURN_SECONDS = 0.1
# A turn cannot end inside a stretch of this many words.
_STRETCH_WORDS = 2000


def in_stretches(
    annotate: Callable[[list[Sentence]], Iterable[Sentence]], sentences: Iterable[Sentence]
) -> Iterator[Sentence]:
    return (sentence for stretch in stretches(sentences, _STRETCH_WORDS) for sentence in annotate(stretch))


class Turns:
    """The thread is not the one that answers /health."""

    def __init__(self, is_stopping: Callable[[], bool]):
        self._thread, self._is_stopping = ThreadPoolExecutor(1), is_stopping

    async def answer(self, request: Request, pieces: Iterator[str]) -> Response:
        """The pieces of a JSON text, which are worked out only as they are asked for."""
        done: list[bytes] = []
        while not (self._is_stopping() or await request.is_disconnected()):
            if not await asyncio.get_running_loop().run_in_executor(self._thread, _turn, pieces, done):
                return Response(b"".join(done), media_type="application/json")
        return PlainTextResponse("The server is stopping. Try again when it is back.\n", 503)


def _turn(pieces: Iterator[str], done: list[bytes]) -> bool:
    """Returns whether there may be more."""
    end = time.monotonic() + _TURN_SECONDS
    for piece in pieces:
        done.append(piece.encode())
        if time.monotonic() > end:
            return True
    return False
