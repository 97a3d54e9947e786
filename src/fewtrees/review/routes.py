"""The routes behind the review page. They serve that page alone, and may change."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, PlainTextResponse, Response
from starlette.concurrency import run_in_threadpool

from fewtrees.corpus.treebank_file import ConflictError
from fewtrees.errors import InputError
from fewtrees.render.exports import files_of
from fewtrees.review import hits, language_form, views
from fewtrees.review.advising import Order
from fewtrees.review.commands import Command, Commands
from fewtrees.review.editing.glosses import QuestionError
from fewtrees.review.editing.rebasing import ChangedError, GoneError
from fewtrees.review.likeliest import Column
from fewtrees.review.recordings import clip_of
from fewtrees.review.search import precedents
from fewtrees.review.session import Review
from fewtrees.utils.settings import JSON_FAULTS
from fewtrees.utils.web.hosting import new_app

# The longest requests hold a sentence's comments, the ticked hits of a search, or a chat's answer.
_MAX_REQUEST_BYTES = 1_000_000

T = TypeVar("T")


class _TooLongError(InputError):
    """A request is over the limit."""


_STATUSES = {ConflictError: 409, ChangedError: 409, GoneError: 410, _TooLongError: 413}


def review_app(review: Review) -> FastAPI:
    """Return the server of one review. Requests that read or change the treebank take turns."""
    app = new_app("fewtrees review", Path(__file__).parent / "static", {"/": "review.html"}, local=True)
    threading.Thread(target=review.prepare_search, daemon=True).start()
    catalogue = review.editor.catalogue
    commands = Commands(review)

    def answer(make: Callable[[], object]) -> Response:
        with review.turn:
            return _json(make())

    def index_of(key: str, word: int = 1) -> int:
        index = catalogue.places.get(key)
        if index is None or not 1 <= word <= len(catalogue.cards[index].sentence.words):
            raise GoneError
        return index

    async def refuse(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), _STATUSES[type(error)])

    for refusal in _STATUSES:
        app.add_exception_handler(refusal, refuse)

    @app.exception_handler(QuestionError)
    async def ask(_: Request, error: QuestionError) -> Response:
        return _json({"question": str(error), "name": error.name, "proposal": error.proposal})

    @app.post("/command")
    async def command(request: Request) -> Response:
        given = await _posted(request, Command)
        return await run_in_threadpool(answer, lambda: commands.answer(given))

    @app.get("/training")
    async def training() -> Response:
        review.upkeep.nudge()
        return _json(views.training_view(review))

    @app.get("/search")
    def search(query: str, count: str = "") -> Response:
        selection = hits.Selection(query, _decoded(count, hits.Count) if count else None)

        def found() -> list[tuple[str, list[int]]]:
            review.editor.refresh()
            # A count that was clicked must find what it counted.
            if not selection.count:
                review.update_drafts()
            places = hits.places(selection, review.searchables())
            return [(catalogue.keys[index], words) for index, words in places]

        return answer(found)

    @app.get("/counts")
    def counts(query: str, by: str) -> Response:
        return answer(lambda: hits.counts_view(query, _decoded(by, list[str]), review.searchables()))

    @app.post("/preview")
    async def preview(request: Request) -> Response:
        revision = await _posted(request, hits.Revision)
        return await run_in_threadpool(answer, lambda: hits.preview(revision, catalogue))

    @app.get("/alike")
    def alike(key: str, word: int, field: str, old: str) -> Response:
        return answer(lambda: hits.like_places(index_of(key, word), word, field, old, review.searchables()))

    @app.get("/language")
    def language() -> Response:
        return answer(lambda: language_form.form_view(review.language_file))

    @app.get("/advice")
    def advice_form() -> Response:
        return answer(review.consultation.form_view)

    @app.post("/advice")
    async def advice_plan(request: Request) -> Response:
        order = await _posted(request, Order)
        return await run_in_threadpool(answer, lambda: review.consultation.plan(order))

    @app.get("/precedents")
    def elsewhere(key: str, word: int) -> Response:
        return answer(lambda: precedents(index_of(key, word), word, review.searchables()))

    @app.get("/likeliest")
    def likeliest(key: str, word: int, column: Column) -> Response:
        return answer(lambda: review.likeliest_labels(index_of(key, word), word, column))

    @app.get("/files")
    def files(key: str) -> Response:
        return answer(lambda: files_of(catalogue.cards[index_of(key)].sentence))

    @app.get("/sound")
    def sound(key: str) -> Response:
        with review.turn:
            clip = clip_of(catalogue.cards[index_of(key)].sentence, review.folders)
        if not clip or not clip.path:
            raise InputError("this sentence's recording is not found. Put it beside the treebank.")
        return FileResponse(clip.path)

    return app


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")


async def _posted(request: Request, kind: type[T]) -> T:
    """Read a request's body, which must be JSON of this kind and within the limit."""
    # Another site's form cannot send this type without asking first, and is then refused.
    if request.headers.get("content-type") != "application/json":
        raise InputError("commands are JSON. Reload the page.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_REQUEST_BYTES:
            raise _TooLongError(f"that is over {_MAX_REQUEST_BYTES:,} bytes, so it is not saved.")
    return _decoded(body, kind)


def _decoded(text: str | bytearray, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except JSON_FAULTS:
        raise InputError("the server did not understand that request. Reload the page.") from None
