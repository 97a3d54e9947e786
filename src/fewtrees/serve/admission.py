"""Limits on what a parsing server takes on, each with a quick refusal that says what to do.

The servers' limits do not serve here. uvicorn's `limit_concurrency` counts idle connections and covers every route, so
a busy server would refuse /health too. Neither uvicorn nor Starlette limits the time that a body takes to arrive.
Starlette's `max_body_size` answers "Content Too Large" without the limit or a remedy, and leaves the body unread, so
that many clients would see only a broken connection.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from fastapi.responses import PlainTextResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_DISCARD_SECONDS = 0.5


@dataclass(frozen=True)
class Limits:
    """The largest request in bytes, the most requests to hold at once, and the longest time for one to arrive."""

    max_bytes: int
    queue: int
    # A slow sender would otherwise hold its place in the queue for ever.
    upload_seconds: float = 30


class _RefusalError(Exception):
    """Carries the response with which a request is turned away."""

    def __init__(self, message: str, status: int):
        self.response = PlainTextResponse(message + "\n", status, {"Retry-After": "1"} if status == 503 else None)


class Admission:
    """Middleware that holds requests to `routes` to the limits.

    A request takes a place in the queue before its body is kept, which bounds the memory.
    """

    def __init__(self, app: ASGIApp, limits: Limits, routes: Collection[str]):
        self.app = app
        self.limits = limits
        self.routes = routes
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] not in self.routes:
            return await self.app(scope, receive, send)
        self._held += 1
        try:
            if self._held > self.limits.queue:
                raise _RefusalError(f"The server is busy with {self.limits.queue} requests. Try again shortly.", 503)
            body = [await self._read(scope, receive)]

            async def replay() -> Message:
                return {"type": "http.request", "body": body.pop()} if body else await receive()

            return await self.app(scope, replay, send)
        except _RefusalError as refusal:
            response = refusal.response
        finally:
            self._held -= 1
        await self._discard(scope, receive)
        return await response(scope, receive, send)

    async def _read(self, scope: Scope, receive: Receive) -> bytes:
        """Return the request's whole body, or refuse it as soon as it is known to be too large or too slow."""
        room = self.limits.max_bytes - len(scope["query_string"])
        body = bytearray()
        declared = int(Headers(scope=scope).get("content-length", 0))
        try:
            async with asyncio.timeout(self.limits.upload_seconds):
                while max(declared, len(body)) <= room:
                    message = await receive()
                    body += message.get("body", b"")
                    if message["type"] != "http.request":
                        raise _RefusalError("The request was cut short. Send it again.", 400)
                    if not message.get("more_body") and len(body) <= room:
                        return bytes(body)
        except TimeoutError:
            raise _RefusalError(
                f"The request took over {self.limits.upload_seconds:g} seconds to arrive.", 408
            ) from None
        raise _RefusalError(f"The request is larger than {self.limits.max_bytes:,} bytes. Send it in parts.", 413)

    async def _discard(self, scope: Scope, receive: Receive) -> None:
        """Read and drop what is left of a refused body, for a moment.

        Many clients read no answer until they have sent everything, and would see only a broken connection.
        """
        if "expect" not in Headers(scope=scope):
            with suppress(TimeoutError):
                async with asyncio.timeout(_DISCARD_SECONDS):
                    while (await receive()).get("more_body"):
                        pass
