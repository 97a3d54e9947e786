"""What both servers share: their pages, their guards, and listening."""

import ipaddress
import os
import socket
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fewtrees import __version__
from fewtrees.errors import InputError

LOOPBACK = "127.0.0.1"

_STATIC = Path(__file__).parent / "static"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def new_app(title: str, pages: dict[str, str], *, local: bool, described: bool = False) -> FastAPI:
    """`pages` maps routes to files. FastAPI's own docs pages are left out, for they load scripts from the network."""
    schema = "/openapi.json" if described else None
    app = FastAPI(title=title, version=__version__, openapi_url=schema, docs_url=None, redoc_url=None)
    app.add_middleware(_Guard, local=local)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for route, name in pages.items():
        app.get(route, include_in_schema=False)(_page(name))

    @app.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> Response:
        return PlainTextResponse(f"{error}\n".encode(errors="backslashreplace"), 400)

    return app


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def listen(app: FastAPI, host: str, port: int, say: Callable[[str], None]) -> None:
    """Until Ctrl-C. `say` is given the address."""
    try:
        server = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from None
    with server:
        say(f"http://{f'[{host}]' if ':' in host else host}:{server.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)).run([server])


def _page(name: str) -> Callable[[], Response]:
    return lambda: FileResponse(_STATIC / name)


class _Guard:
    """A local server answers only to its own name and its own pages, so no web site can reach it through a browser."""

    def __init__(self, app: ASGIApp, local: bool):
        self.app, self.local = app, local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_refused = scope["type"] == "http" and self.local and _is_foreign(Headers(scope=scope))
        refusal = PlainTextResponse("Requests from other hosts and origins are refused. Use 127.0.0.1.\n", 403)
        await (refusal if is_refused else self.app)(scope, receive, send_with_headers)


def _is_foreign(headers: Headers) -> bool:
    host = headers.get("host", "")
    try:
        is_own_host = is_loopback(urlsplit(f"//{host}").hostname)
    except ValueError:
        return True
    is_embedded = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site") and headers.get("sec-fetch-dest") != "document"
    )
    return not is_own_host or is_embedded or headers.get("origin", f"http://{host}") != f"http://{host}"
