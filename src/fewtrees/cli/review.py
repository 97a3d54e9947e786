"""`fewtrees review`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import Device, DeviceOption, EncodingOption, PortOption, use_threads
from fewtrees.corpus.downloads import located_file
from fewtrees.errors import InputError, require_extra
from fewtrees.pipeline.storage.manifest import MANIFEST
from fewtrees.utils.files import check_exists


def review(
    treebank: Annotated[Path, typer.Argument(metavar="TREEBANK", help="The CoNLL-U file to edit.")],
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="By default, the last one retrained here.")
    ] = None,
    pool: Annotated[Path | None, typer.Option(metavar="FILE", help="Text to suggest words from.")] = None,
    queue: Annotated[Path | None, typer.Option(metavar="FILE.json", help="What 'audit --json' wrote.")] = None,
    also: Annotated[list[Path] | None, typer.Option(metavar="TREEBANK", help="Retrain on these trees too.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, metavar="N", help="For retraining.")] = None,
    vectors: Annotated[Path | None, typer.Option(metavar="FILE", help="For retraining.")] = None,
    port: PortOption = 8002,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
) -> None:
    """Correct a treebank on a local web page, with the model parsing again around each correction."""
    require_extra("web", "fastapi", "uvicorn")
    for path in filter(None, (treebank, pool and located_file(pool), vectors)):
        check_exists(path)
    if not treebank.is_file():
        raise InputError("is not a file. Name the one CoNLL-U file to edit, and any others with --also.", treebank)

    from fewtrees.annotation.retraining import Retrainer
    from fewtrees.annotation.review import Review
    from fewtrees.annotation.suspects import read_suspects
    from fewtrees.annotation.treebank_file import TreebankFile
    from fewtrees.networks.devices import resolve_device
    from fewtrees.pipeline.pipeline import load_pipeline
    from fewtrees.training.data.sources import Sources
    from fewtrees.training.options import RunOptions
    from fewtrees.utils.progress import Reporter
    from fewtrees.web.hosting import LOOPBACK, listen
    from fewtrees.web.review import review_app

    # One sentence gains nothing from more threads, and retraining needs the cores.
    use_threads(1)
    folder = treebank.resolve().with_name(f"{treebank.resolve().name}.review")
    model = model or (folder / "model" if (folder / "model" / MANIFEST).exists() else None)
    pipeline = load_pipeline(model, device=device) if model else None
    options = RunOptions(epochs=epochs, device=resolve_device(device), encoding=encoding)
    retrainer = Retrainer(folder, model, Sources(vectors=str(vectors) if vectors else None), options)
    file, suspects = TreebankFile(treebank, encoding, folder / "lock"), read_suspects(queue) if queue else []
    if pipeline:
        pipeline.warm_up()
    app = review_app(Review(file, retrainer, pipeline, pool, also or [], suspects, encoding, device))
    try:
        listen(app, LOOPBACK, port, lambda url: Reporter().say(f"Open {url} in a browser. Edits are saved at once."))
    finally:
        retrainer.stop()
