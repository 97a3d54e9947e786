"""The routes of `fewtrees serve`."""

import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import PlainTextResponse, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from fewtrees import __version__
from fewtrees.corpus.drafts import columns_to_keep
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import InputError
from fewtrees.model.model import Model
from fewtrees.render.exports import files_of
from fewtrees.render.json_format import sentence_object
from fewtrees.render.layout import is_right_to_left
from fewtrees.render.svg import draw_lines
from fewtrees.serve import udpipe
from fewtrees.serve.admission import Admission, Limits
from fewtrees.serve.turns import Annotation, Turns, Work
from fewtrees.utils.web.hosting import new_app

_PARAMETERS = {
    "data": "The input.",
    "model": "A model's name, or its start up to a hyphen.",
    "tokenizer": "If present, data is running text. Options, joined by ';': presegmented, ranges, normalized_spaces.",
    "tagger": "If present and not 'none', fill lemmas, tags and features.",
    "parser": "If present and not 'none', fill heads and relations.",
    "input": "Without a tokenizer: conllu (the default), horizontal, vertical or generic_tokenizer.",
    "output": "conllu (the default), horizontal, vertical, plaintext or matxin. Options follow an '='.",
}


class ParseRequest(BaseModel):
    """The JSON that /parse takes."""

    model_config = ConfigDict(extra="forbid")

    text: str = Field(description="The input.")
    model: str = Field("", description=_PARAMETERS["model"])
    input_format: Literal["text", "lines", "horizontal", "vertical", "conllu"] = Field(
        "text", description="As in parse."
    )
    keep: list[str] = Field([], description="The columns of CoNLL-U input to hold, as in parse --keep.")
    ranges: bool = Field(False, description="Give each token's offsets in the text.")
    drawings: bool = Field(
        False, description="Add to each sentence its tree as 'svg', whether it is 'rtl', and 'files' to save."
    )
    width: int | None = Field(
        None, ge=1, le=100_000, description="Wrap each drawing at about this many pixels, with an <svg> for each line."
    )


def service_app(models: Mapping[str, Model], limits: Limits, local: bool, origins: Collection[str] = ()) -> FastAPI:
    """Return the app that serves these models by their names. Web pages from `origins` may call it."""
    pages = {"/": "serve.html", "/docs": "routes.html"}
    app = new_app("fewtrees", Path(__file__).parent / "static", pages, local=local, described=True, origins=origins)
    app.add_middleware(Admission, limits=limits, routes=("/process", "/parse"))
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=[*origins], allow_methods=["GET", "POST"], allow_headers=["*"])
    turns = Turns(lambda: app.state.is_stopping())

    @app.exception_handler(RequestValidationError)
    async def refuse(_: Request, error: RequestValidationError) -> Response:
        faults = (f"{'.'.join(map(str, fault['loc']))!a}: {fault['msg']}" for fault in error.errors())
        return PlainTextResponse(f"{'; '.join(faults)}. /docs describes the JSON to send.\n", 400)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers at once, however busy the server is."""
        return {"status": "ok", "version": __version__}

    @app.post("/models", include_in_schema=False)
    @app.get("/models")
    async def list_models() -> Response:
        """The models and their stages, as UDPipe lists them."""
        listed = {name: ["tokenizer", "tagger", "parser"] for name in models}
        return Response(
            json.dumps({"models": listed, "default_model": next(iter(models))}), media_type="application/json"
        )

    documented = [
        {"name": k, "in": "query", "description": v, "schema": {"type": "string"}} for k, v in _PARAMETERS.items()
    ]

    @app.get("/process", include_in_schema=False)
    @app.post("/process", openapi_extra={"parameters": documented})
    async def process(request: Request) -> Response:
        """UDPipe's route, by GET or POST. Parameters may also be in a urlencoded or multipart body.

        It answers with model, acknowledgements and result.
        """
        parameters = await _parameters(request, limits.max_bytes)
        name = _model_name(parameters.get("model", ""), models)
        return await turns.answer(request, partial(_processed, name, models[name], parameters))

    @app.post("/parse")
    async def parse(request: Request, body: ParseRequest) -> Response:
        """Answers with model and sentences, each as in parse --output-format json, confidences included."""
        name = _model_name(body.model, models)
        return await turns.answer(request, partial(_parsed, name, models[name], body))

    return app


def _processed(name: str, model: Model, parameters: Mapping[str, str]) -> Work:
    """Plan the work of a request to /process, with its result wrapped in UDPipe's JSON."""
    work = udpipe.process(model, parameters)

    def write(sentences: Iterable[Sentence]) -> Iterator[str]:
        yield f'{{"model": {json.dumps(name)}, "acknowledgements": [], "result": "'
        yield from (json.dumps(piece)[1:-1] for piece in work.write(sentences))
        yield '"}'

    return work._replace(write=write)


def _parsed(name: str, model: Model, body: ParseRequest) -> Work:
    """Plan the work of a request to /parse."""

    def write(sentences: Iterable[Sentence]) -> Iterator[str]:
        yield f'{{"model": {json.dumps(name)}, "sentences": ['
        for number, sentence in enumerate(sentences):
            drawing = _drawing(sentence, body.width or math.inf) if body.drawings else {}
            separator = ", " if number else ""
            yield separator + json.dumps(sentence_object(sentence) | drawing)
        yield "]}"

    keep = columns_to_keep(body.keep)
    text = _checked_text(body.text.encode(errors="surrogatepass"))
    sentences = identified(model.reader(keep, body.ranges).text(text, body.input_format))
    return Work(sentences, Annotation(model, frozenset(keep)), write)


def _drawing(sentence: Sentence, width: float) -> dict[str, object]:
    """Return what the page needs to show a sentence and to save it."""
    return {"svg": "".join(draw_lines(sentence, width)), "rtl": is_right_to_left(sentence), "files": files_of(sentence)}


def _model_name(wanted: str, names: Iterable[str]) -> str:
    """Return the model that a request names, whole or up to a hyphen. Only loaded models count, so never a file."""
    matches = sorted((n for n in names if not wanted or f"{n}-".startswith(f"{wanted}-")), key=lambda n: n != wanted)
    if not matches:
        raise InputError(f"there is no model '{wanted[:50]}'. Use one of: {', '.join(names)}.")
    return matches[0]


async def _parameters(request: Request, max_bytes: int) -> dict[str, str]:
    """Return the parameters of a request to /process, from its query string and its body."""
    kind = request.headers.get("content-type", "").lower()
    queries = [request.scope["query_string"]]
    parameters = {}
    if kind.startswith("multipart/form-data"):
        try:
            async with request.form(max_files=20, max_fields=20, max_part_size=max_bytes) as form:
                for name, part in form.multi_items():
                    parameters[name] = _checked_text(part.encode() if isinstance(part, str) else await part.read())
        except (HTTPException, ValueError) as error:
            raise InputError(f"the multipart body cannot be read: {error}") from None
    elif kind.startswith("application/json"):
        raise InputError("/process takes a query string, or a urlencoded or multipart body. Send JSON to /parse.")
    else:
        queries.append(await request.body())
    for query in queries:
        parameters |= await run_in_threadpool(_unquoted, query)
    return parameters


def _unquoted(query: bytes) -> dict[str, str]:
    """Decode a query string. Latin-1 keeps each value's bytes as they are, so that they can be checked as UTF-8."""
    pairs = parse_qsl(query.decode("latin-1"), keep_blank_values=True, encoding="latin-1")
    return {name: _checked_text(value.encode("latin-1")) for name, value in pairs}


def _checked_text(content: bytes) -> str:
    """Decode UTF-8, and refuse anything that is not text."""
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        raise InputError(
            f"byte 0x{content[error.start]:02X} at offset {error.start} is not UTF-8. Send UTF-8."
        ) from None
    if "\0" in text:
        raise InputError("the input holds the byte 0x00, so it is not text. Send UTF-8.")
    return text
