"""What both servers share: their pages, their guards, and listening."""

import ipaddress
import mimetypes
import socket
from collections.abc import Callable, Collection
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fewtrees.errors import InputError

LOOPBACK = "127.0.0.1"

# Python otherwise asks the Windows registry, where programs often give .js as text/plain, which browsers will not run.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def new_app(
    title: str,
    static: Path,
    pages: dict[str, str],
    *,
    local: bool,
    described: bool = False,
    origins: Collection[str] = (),
) -> FastAPI:
    """Return a guarded app that serves the files in `static`, and the shared ones beside this module.

    `pages` maps routes to files in `static`. FastAPI's docs pages are left out, because they load scripts from the
    network.
    """
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    schema = "/openapi.json" if described else None
    app = FastAPI(title=title, version=version("fewtrees"), openapi_url=schema, docs_url=None, redoc_url=None)
    app.add_middleware(_Guard, local=local, origins=origins)
    app.state.is_stopping = lambda: False
    app.mount("/static", StaticFiles(directory=static, packages=[("fewtrees.utils.web", "static")]))
    for route, name in pages.items():
        app.get(route, include_in_schema=False)(_page(static / name))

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
    """Serve the app until Ctrl-C or SIGTERM, which make `app.state.is_stopping()` true. `say` gets the address."""
    try:
        server = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror or error).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from None
    with server:
        say(f"http://{f'[{host}]' if ':' in host else host}:{server.getsockname()[1]}")
        running = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5))
        app.state.is_stopping = lambda: running.should_exit
        running.run([server])


def _page(path: Path) -> Callable[[], Response]:
    return lambda: FileResponse(path)


class _Guard:
    """Middleware that adds the security headers, and keeps other web sites from reaching a local server."""

    def __init__(self, app: ASGIApp, local: bool, origins: Collection[str]):
        self.app = app
        self.local = local
        self.origins = origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_refused = scope["type"] == "http" and self.local and _is_foreign(Headers(scope=scope), self.origins)
        refusal = PlainTextResponse("Requests from other hosts and origins are refused. Use 127.0.0.1.\n", 403)
        await (refusal if is_refused else self.app)(scope, receive, send_with_headers)


def _is_foreign(headers: Headers, origins: Collection[str]) -> bool:
    """Tell whether a request names another host, or comes from a page of a site that is not among the `origins`."""
    host = headers.get("host", "")
    try:
        is_own_host = is_loopback(urlsplit(f"//{host}").hostname)
    except ValueError:
        return True
    if "origin" in headers and {"*", headers["origin"]} & {*origins}:
        return not is_own_host
    is_embedded = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site") and headers.get("sec-fetch-dest") != "document"
    )
    return not is_own_host or is_embedded or headers.get("origin", f"http://{host}") != f"http://{host}"
