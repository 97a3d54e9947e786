"""The routes behind the review page. They serve that page alone, and may change."""

import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, PlainTextResponse, Response
from starlette.concurrency import run_in_threadpool

from fewtrees.corpus.treebank_file import ConflictError
from fewtrees.errors import InputError, warnings_into
from fewtrees.render.exports import files_of
from fewtrees.review import views
from fewtrees.review.editing.edits import Edit
from fewtrees.review.editing.glosses import QuestionError
from fewtrees.review.recordings import clip_of
from fewtrees.review.search import precedents, search
from fewtrees.review.session import Review
from fewtrees.utils.settings import JSON_FAULTS, Count, Settings
from fewtrees.utils.web.hosting import new_app

# A command holds one edit, and the longest of those is a sentence's comments.
_MAX_REQUEST_BYTES = 1_000_000


class _Command(Settings, frozen=True):
    """A request from the page. The answer shows the sentence with this `key`, or else the one numbered `show`.

    `version` is the file's, as the page last saw it. An edit's `stamp` says what its author saw.
    """

    name: Literal["show", "open", "edit", "undo", "redo", "suggest", "audit", "retrain"]
    tab: str
    version: str = ""
    show: int = 0
    edit: Edit | None = None
    words: Count = 100
    key: str | None = None
    stamp: str = ""
    width: Annotated[int, msgspec.Meta(ge=200)] | None = None


def review_app(review: Review) -> FastAPI:
    """Return the server of one review. Requests that read or change the treebank take turns."""
    app = new_app("fewtrees review", Path(__file__).parent / "static", {"/": "review.html"}, local=True)
    turn = review.turn
    warned_of: set[str] = set()
    threading.Thread(target=review.prepare_search, daemon=True).start()
    catalogue = review.editor.catalogue

    def answer(make: Callable[[], object]) -> Response:
        with turn:
            return _json(make())

    def index_of(key: str) -> int:
        if key not in catalogue.places:
            raise ConflictError
        return catalogue.places[key]

    @app.exception_handler(ConflictError)
    async def conflict(_: Request, error: ConflictError) -> Response:
        return PlainTextResponse(str(error), 409)

    @app.exception_handler(QuestionError)
    async def ask(_: Request, error: QuestionError) -> Response:
        return _json({"question": str(error), "name": error.name, "proposal": error.proposal})

    @app.post("/command")
    async def command(request: Request) -> Response:
        # Another site's form cannot send this type without asking first, and is then refused.
        if request.headers.get("content-type") != "application/json":
            raise InputError("commands are JSON. Reload the page.")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_REQUEST_BYTES:
                return PlainTextResponse(f"that is over {_MAX_REQUEST_BYTES:,} bytes, so it is not saved.\n", 413)
        try:
            given = msgspec.json.decode(body, type=_Command)
        except JSON_FAULTS:
            raise InputError("the server did not understand that request. Reload the page.") from None
        return await run_in_threadpool(answer, lambda: _with_warnings(given, review, warned_of))

    @app.get("/training")
    async def training() -> Response:
        review.upkeep.nudge()
        return _json(views.training_view(review))

    @app.get("/search")
    def find(query: str) -> Response:
        def hits() -> list[tuple[str, list[int]]]:
            review.editor.refresh()
            review.update_drafts()
            return [(catalogue.keys[index], words) for index, words in search(query, review.searchables())]

        return answer(hits)

    @app.get("/precedents")
    def elsewhere(key: str, word: int) -> Response:
        def ways() -> object:
            index = index_of(key)
            if not 1 <= word <= len(catalogue.cards[index].sentence.words):
                raise ConflictError
            return precedents(index, word, review.searchables())

        return answer(ways)

    @app.get("/files")
    def files(key: str) -> Response:
        return answer(lambda: files_of(catalogue.cards[index_of(key)].sentence))

    @app.get("/sound")
    def sound(key: str) -> Response:
        with turn:
            clip = clip_of(catalogue.cards[index_of(key)].sentence, review.folders)
        if not clip or not clip.path:
            raise InputError("this sentence's recording is not found. Put it beside the treebank.")
        return FileResponse(clip.path)

    return app


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")


def _with_warnings(command: _Command, review: Review, warned_of: set[str]) -> views.Json:
    """Carry out a command, and add its warnings to the answer's notice. `warned_of` holds those given before."""
    messages: list[str] = []
    with warnings_into(messages):
        view = _carry_out(command, review)
    # Every edit drafts its sentence again, and would repeat what was said at the first.
    if command.name not in ("suggest", "audit", "retrain"):
        messages = [message for message in messages if message not in warned_of]
    warned_of.update(messages)
    if messages:
        view["notice"] = " ".join([view.get("notice", ""), *(f"Note: {message}" for message in messages)]).strip()
    return view


def _carry_out(command: _Command, review: Review) -> views.Json:
    """Do what the command asks, and return what the page is to show."""
    editor = review.editor
    told: views.Json = {}
    editor.refresh()
    is_in_step = command.version == editor.file.version
    keys = editor.catalogue.keys
    show = editor.catalogue.places.get(command.key or "", max(min(command.show, len(keys) - 1), 0))
    match command.name:
        case "open" if keys:
            editor.freshen(show)
        case "edit" if command.edit:
            editor.edit(_located(command, command.edit, review), command.tab)
        case "undo" | "redo":
            change = editor.take_step(command.tab, command.name)
            show = change.start
            told = {"word": change.word}
        case "suggest":
            show = len(keys)
            review.suggest(command.words, command.tab)
        case "audit":
            told = {"notice": review.audit()}
        case "retrain":
            review.retrain()
    show = max(min(show, len(editor.file.entries) - 1), 0)
    if editor.file.entries:
        editor.shown[command.tab] = editor.catalogue.keys[show]
    view = views.sentence_view(review, show, command.tab, command.width or math.inf) | told
    if not command.version and "notice" not in told:
        view["notice"] = " ".join(review.notices)
    # An edit within one sentence is answered in a time that does not grow with the treebank.
    is_local = is_in_step and command.name in ("show", "open", "edit") and keys is editor.catalogue.keys
    if not is_local:
        view["summaries"] = views.summaries(editor.catalogue)
        view["suspects"] = views.suspects(review)
    return view


def _located(command: _Command, edit: Edit, review: Review) -> Edit:
    """Return the edit, aimed at the sentence that its author saw, wherever that now stands."""
    editor = review.editor
    if (index := editor.catalogue.places.get(command.key or "")) is None:
        raise ConflictError
    edit = msgspec.structs.replace(edit, sentence=index)
    editor.check_seen(edit, command.stamp)
    return edit
