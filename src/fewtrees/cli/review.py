"""`fewtrees review`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from fewtrees.cli.common import Device, DeviceOption, EncodingOption, PortOption, use_threads
from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.files import check_exists
from fewtrees.errors import InputError, require_extra
from fewtrees.pipeline.manifest import MANIFEST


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
    from fewtrees.pipeline.stages import load_stages
    from fewtrees.render.progress import Reporter
    from fewtrees.training.recipe import Recipe, load_recipe
    from fewtrees.web.hosting import LOOPBACK, listen
    from fewtrees.web.review import review_app

    # One sentence gains nothing from more threads, and retraining needs the cores.
    use_threads(1)
    folder = treebank.resolve().with_name(f"{treebank.resolve().name}.review")
    model = model or (folder / "model" if (folder / "model" / MANIFEST).exists() else None)
    stages = load_stages(model, device=device) if model else None
    recipe = msgspec.convert(stages.manifest.recipe, Recipe) if stages else load_recipe("default")
    retrainer = Retrainer(folder, recipe, stages.manifest.recipe_name if stages else "default", epochs, device, model)
    file, suspects = TreebankFile(treebank, encoding, folder / "lock"), read_suspects(queue) if queue else []
    if stages:
        stages.warm_up()
    app = review_app(Review(file, retrainer, stages, pool, also or [], suspects, encoding, device, vectors))
    try:
        listen(app, LOOPBACK, port, lambda url: Reporter().say(f"Open {url} in a browser. Edits are saved at once."))
    finally:
        retrainer.stop()
