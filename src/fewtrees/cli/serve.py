"""`fewtrees serve`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import Device, DeviceOption, LanguageOption, PortOption, ThreadsOption
from fewtrees.errors import InputError
from fewtrees.utils.threads import use_threads

_MAX_BYTES = 4 * 1024 * 1024


def serve(
    models: Annotated[
        list[Path], typer.Argument(metavar="MODEL...", help="The models to offer. The first is the default.")
    ],
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: PortOption = 8001,
    fast: Annotated[bool, typer.Option("--fast", help="Use one averaged network of each model.")] = False,
    max_bytes: Annotated[
        int, typer.Option(min=1, metavar="N", help="The size of the largest request, in bytes.")
    ] = _MAX_BYTES,
    queue: Annotated[int, typer.Option(min=1, metavar="N", help="Requests held at once; more get 'busy'.")] = 32,
    cors: Annotated[
        list[str] | None,
        typer.Option(metavar="ORIGIN", help="Let the web pages of this site, or with * of any, call the server."),
    ] = None,
    language: LanguageOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = Device.CPU,
) -> None:
    """Parse over HTTP, with UDPipe's REST interface and a JSON route."""
    origins = [origin.lower().rstrip("/") for origin in cors or ()]
    if not all(re.fullmatch(r"\*|https?://[^/\s]+", origin) for origin in origins):
        raise typer.BadParameter("give a site with no path, as in https://example.org, or *.", param_hint="--cors")

    from fewtrees.model.model import load
    from fewtrees.serve.admission import Limits
    from fewtrees.serve.service import service_app
    from fewtrees.utils.progress import Reporter
    from fewtrees.utils.web.hosting import is_loopback, listen

    use_threads(threads)
    loaded = {}
    for folder in models:
        name = folder.resolve().name
        if name in loaded:
            raise InputError(f"two models are named '{name}'. Rename one of their folders.", folder)
        loaded[name] = load(folder, fast=fast, device=device, language=language)
        loaded[name].warm_up()
    app = service_app(loaded, Limits(max_bytes, queue), is_loopback(host), origins)
    listen(app, host, port, lambda url: Reporter().say(f"Serving {', '.join(loaded)} at {url} until Ctrl-C."))
