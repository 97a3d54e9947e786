"""`fewtrees review`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import (
    Device,
    DeviceOption,
    EncodingOption,
    InputFormatOption,
    LanguageOption,
    MapOption,
    PortOption,
    TagsOption,
    ThreadsOption,
    WritingSystemOption,
    choices,
)
from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.utils.files import check_exists
from fewtrees.utils.threads import use_threads
from fewtrees.utils.workers import available_cores


def review(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The CoNLL-U file to edit, or any text that 'convert' reads.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="TREEBANK",
            help="Edit this treebank, after bringing FILE into it as 'update' does. "
            "By default, FILE with the suffix .conllu.",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="The model that drafts, until Retrain has made a newer one. By default, the starter.",
        ),
    ] = None,
    pool: Annotated[Path | None, typer.Option(metavar="FILE", help="Text for the Suggest button.")] = None,
    queue: Annotated[Path | None, typer.Option(metavar="FILE.json", help="What 'audit --json' wrote.")] = None,
    also: Annotated[list[Path] | None, typer.Option(metavar="TREEBANK", help="Learn from these trees too.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Epochs for retraining.")] = None,
    vectors: Annotated[Path | None, typer.Option(metavar="FILE", help="Word vectors for retraining.")] = None,
    input_format: InputFormatOption = None,
    maps: MapOption = None,
    tags: TagsOption = None,
    writing_system: WritingSystemOption = None,
    language: LanguageOption = None,
    port: PortOption = 8002,
    threads: ThreadsOption = None,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
) -> None:
    """Correct a treebank on a local web page, with the model parsing again around each correction."""
    for path in filter(None, (file, pool and located_file(pool), vectors, language)):
        check_exists(path)
    chosen = choices(maps, tags, writing_system)

    from fewtrees.networks.devices import resolve_device
    from fewtrees.review import opening
    from fewtrees.review.learner import FurtherTreebanks
    from fewtrees.review.retraining import Retrainer
    from fewtrees.review.routes import review_app
    from fewtrees.review.session import Review
    from fewtrees.review.store.memory import Memory
    from fewtrees.training.data.sources import Sources
    from fewtrees.training.options import RunOptions
    from fewtrees.utils.progress import Reporter
    from fewtrees.utils.web.hosting import LOOPBACK, listen

    # One sentence gains nothing from more threads, and retraining needs the cores.
    use_threads(1)
    source = opening.Source(file, input_format, encoding, chosen, language)
    treebank = source.treebank(output)
    treebank_encoding = encoding if source.is_same(treebank) else None
    read_treebanks(also or (), treebank_encoding)
    with opening.review_folder(treebank) as (folder, tentative):
        memory = Memory(folder / "memory.sqlite")
        further = FurtherTreebanks(also or (), treebank_encoding)
        editor, notices = opening.open_editor(source, treebank, folder, memory, model, further, device)
        if queue:
            notices += opening.load_queue(queue, editor.suspects)
        cores = threads or available_cores()
        options = RunOptions(epochs=epochs, threads=cores, device=resolve_device(device), encoding=treebank_encoding)
        like = editor.model.options.folder if editor.model else None
        retrainer = Retrainer(folder, like, Sources(vectors=str(vectors) if vectors else None), options)
        folders = [treebank.parent, file if file.is_dir() else file.parent]
        sitting = Review(editor, retrainer, memory, pool, also or [], folders, treebank_encoding, device, notices)

        def announce(url: str) -> None:
            tentative.clear()
            Reporter().say("\n".join([f"Open {url} in a browser. Edits are saved at once, in {treebank}.", *notices]))

        try:
            listen(review_app(sitting), LOOPBACK, port, announce)
        finally:
            sitting.stop()
