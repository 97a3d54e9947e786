"""The routes behind the review page. They serve that page alone, and may change."""

import threading
import warnings
from collections.abc import Callable
from typing import Any, Literal

import msgspec
from fastapi import FastAPI, Request
from fastapi.responses import PlainTextResponse, Response
from starlette.concurrency import run_in_threadpool

from fewtrees.annotation.edits import Edit
from fewtrees.annotation.review import Review
from fewtrees.annotation.treebank_file import ConflictError
from fewtrees.corpus.drafts import confirmed_fields, drafted_fields, highlighted
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError, InputWarning
from fewtrees.render.json_format import sentence_object
from fewtrees.render.svg import draw, is_right_to_left
from fewtrees.utils.settings import JSON_FAULTS, Count, Settings
from fewtrees.web.hosting import new_app

_PREVIEW = 70


class _Command(Settings, frozen=True):
    """`version` is the file's, as the page last saw it. The answer shows the sentence numbered `show`."""

    name: Literal["show", "edit", "undo", "suggest", "audit", "retrain"]
    version: str = ""
    show: int = 0
    edit: Edit | None = None
    words: Count = 100


def review_app(review: Review) -> FastAPI:
    app, turn = new_app("fewtrees review", {"/": "review.html"}, local=True), threading.Lock()
    # Drafts are the point here, and the page shows what else a warning would say.
    warnings.simplefilter("ignore", InputWarning)

    def answer(make: Callable[[], object]) -> Response:
        with turn:
            return Response(msgspec.json.encode(make()), media_type="application/json")

    @app.exception_handler(ConflictError)
    async def conflict(_: Request, error: ConflictError) -> Response:
        return PlainTextResponse(str(error), 409)

    @app.post("/command")
    async def command(request: Request) -> Response:
        # Another site's form cannot send this type without asking first, and is then refused.
        if request.headers.get("content-type") != "application/json":
            raise InputError("commands are JSON. Reload the page.")
        try:
            given = msgspec.json.decode(await request.body(), type=_Command)
        except JSON_FAULTS as error:
            raise InputError(f"not a command: {error}. Reload the page.") from None
        return await run_in_threadpool(answer, lambda: _carry_out(given, review))

    @app.get("/training")
    async def training() -> Response:
        retrainer = review.retrainer
        state = {"progress": retrainer.progress, "failure": retrainer.failure, "curve": retrainer.curve}
        return Response(msgspec.json.encode(state), media_type="application/json")

    return app


def _carry_out(command: _Command, review: Review) -> dict[str, Any]:
    review.file.refresh()
    show, is_in_step = command.show, command.version == review.file.version
    match command.name:
        case "edit" if command.edit:
            review.edit(command.version, command.edit)
        case "undo":
            review.check(command.version)
            show = review.file.undo(command.version)
        case "suggest":
            show = review.suggest(command.version, command.words)
        case "audit":
            review.audit()
        case "retrain":
            review.retrain()
    sentences = review.file.sentences
    show = max(min(show, len(sentences) - 1), 0)
    view = {
        "name": review.file.path.name,
        "version": review.file.version,
        "index": show,
        "count": len(sentences),
        "sentence": _detail(sentences[show]) if sentences else None,
        "suspects": [{"index": index, **msgspec.to_builtins(suspect)} for index, suspect in review.open_suspects()],
        "can": {
            "undo": review.file.can_undo,
            "suggest": bool(review.pool and review.pipeline),
            "audit": bool(review.pipeline),
        },
    }
    # An edit within one sentence is answered in a time that does not grow with the treebank.
    is_local = command.name == "show" or (command.edit and not command.edit.action.endswith("sentence"))
    if not (is_in_step and is_local):
        view |= {"summaries": list(map(_summary, sentences)), "labels": review.labels()}
    return view


def _summary(sentence: Sentence) -> dict[str, Any]:
    """`arcs` counts the confirmed ones, and `todo` lists the highlighted words that still lack one."""
    drafted = drafted_fields(sentence)
    unchecked = [
        w.id for w in sentence.words if w.head is None or (drafted and "head" not in confirmed_fields(w, drafted))
    ]
    marked = highlighted(sentence)
    return {
        "text": (sentence.comment("text") or sentence.text)[:_PREVIEW],
        "arcs": len(sentence.words) - len(unchecked),
        "todo": [word_id for word_id in marked if word_id in unchecked],
        "queued": bool(set(marked) & set(unchecked) if marked else drafted or unchecked),
        "draft": bool(drafted or unchecked),
    }


def _detail(sentence: Sentence) -> dict[str, Any]:
    detail, drafted = sentence_object(sentence), drafted_fields(sentence)
    for shown, word in zip(detail["words"], sentence.words, strict=True):
        shown |= {"feats": word.feats, "checked": sorted(confirmed_fields(word, drafted))}
    fault = tree_fault([word.head for word in sentence.words])
    return detail | {
        "svg": draw(sentence),
        "rtl": is_right_to_left(sentence),
        "fault": fault and fault.message,
        "summary": _summary(sentence),
    }
