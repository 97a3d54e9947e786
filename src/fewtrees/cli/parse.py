"""`fewtrees parse`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import (
    Device,
    DeviceOption,
    EncodingOption,
    IdPrefixOption,
    InputFormatOption,
    ModelArgument,
    OutputOption,
    SchedulerOption,
    ThreadsOption,
    emit,
    use_threads,
)
from fewtrees.corpus.drafts import columns_to_keep
from fewtrees.corpus.formats.conllu import format_sentence
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import InputError
from fewtrees.render.json_format import format_json
from fewtrees.render.pages import format_html
from fewtrees.render.terminal import format_trees
from fewtrees.utils.files import STANDARD_STREAM


class OutputFormat(StrEnum):
    CONLLU = "conllu"
    JSON = "json"
    TREE = "tree"
    HTML = "html"


_WRITERS: dict[OutputFormat, Callable[[Iterable[Sentence]], Iterator[str]]] = {
    OutputFormat.CONLLU: partial(map, format_sentence),
    OutputFormat.JSON: format_json,
    OutputFormat.TREE: format_trees,
    OutputFormat.HTML: format_html,
}


def parse(
    model: ModelArgument,
    files: Annotated[list[str] | None, typer.Argument(metavar="[FILE...]", help="By default, standard input.")] = None,
    output: OutputOption = STANDARD_STREAM,
    input_format: InputFormatOption = None,
    output_format: Annotated[OutputFormat, typer.Option(help="What to write.")] = OutputFormat.CONLLU,
    keep: Annotated[
        str, typer.Option(metavar="COLUMNS", help="Hold the input's lemma,upos,xpos,feats,arc, or what is checked.")
    ] = "",
    fast: Annotated[bool, typer.Option("--fast", help="Use one averaged network.")] = False,
    samples: Annotated[int | None, typer.Option(min=1, metavar="K", help="Use only K samples.")] = None,
    voters: Annotated[
        list[Path] | None, typer.Option("--with", metavar="MODEL", help="Let another model vote on the arcs.")
    ] = None,
    no_confidence: Annotated[bool, typer.Option("--no-confidence", help="Leave the probabilities out.")] = False,
    ranges: Annotated[bool, typer.Option("--ranges", help="Give each token's offsets in the text.")] = False,
    trees: Annotated[int | None, typer.Option(min=1, metavar="N", help="Write N likely trees a sentence.")] = None,
    id_prefix: IdPrefixOption = "",
    workers: Annotated[int, typer.Option(min=1, metavar="N", help="Parse in N processes.")] = 1,
    scheduler: SchedulerOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
) -> None:
    """Turn text into trees, with the probability of each arc."""
    if fast and samples:
        raise typer.BadParameter("--fast uses no samples. Give one or the other.", param_hint="--samples")
    if scheduler and workers > 1:
        raise typer.BadParameter("a cluster has its own workers. Give one or the other.", param_hint="--workers")
    try:
        kept = columns_to_keep(keep)
    except InputError as error:
        raise typer.BadParameter(str(error), param_hint="--keep") from None

    from fewtrees.utils.workers import open_workers

    is_spread = workers > 1 or bool(scheduler)
    with open_workers(workers, scheduler, "fewtrees.pipeline.parallel") if is_spread else nullcontext() as pool:
        from fewtrees.pipeline.parallel import Order
        from fewtrees.pipeline.pipeline import load_pipeline, load_segmenter
        from fewtrees.pipeline.reader import Reader
        from fewtrees.pipeline.storage.manifest import read_manifest
        from fewtrees.utils.progress import Reporter

        use_threads(1 if is_spread else threads)
        pipeline = None if pool else load_pipeline(model, fast, samples, voters or (), device)
        segmenter = pipeline.segmenter if pipeline else load_segmenter(model, Device.CPU if scheduler else device)
        text = Reader(segmenter, kept, ranges).files(files or [STANDARD_STREAM], input_format, encoding)
        sentences = identified(text, id_prefix)
        if pipeline:
            parsed = pipeline.parse(sentences, kept, not no_confidence, trees)
        elif pool:
            folder, others = model.resolve(), tuple(voter.resolve() for voter in voters or ())
            stored, each = tuple(read_manifest(model).files.values()), max((threads or 1) // workers, 1)
            order = Order(folder, stored, fast, samples, others, device.value, each, kept, not no_confidence, trees)
            parsed = order.spread(sentences, pool)
        emit(_WRITERS[output_format](Reporter().counted(parsed, output == STANDARD_STREAM)), output)
