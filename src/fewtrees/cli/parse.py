"""`fewtrees parse`."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import (
    Device,
    DeviceOption,
    EncodingOption,
    ExamplesOption,
    IdPrefixOption,
    InputFormatOption,
    LanguageOption,
    MapOption,
    ModelArgument,
    OutputOption,
    SchedulerOption,
    TagsOption,
    ThreadsOption,
    WritingSystemOption,
    choices,
)
from fewtrees.cli.output import OutputFormat, OutputFormatOption, OverwriteOption, chosen_format, write_sentences
from fewtrees.corpus.drafts import columns_to_keep
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.outputs import Output
from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import InputError
from fewtrees.language.file import find_language, language_or_remembered, read_language
from fewtrees.starter import model_folder
from fewtrees.utils.files import STANDARD_STREAM
from fewtrees.utils.threads import use_threads


def parse(
    context: typer.Context,
    model: ModelArgument,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE...]", help="Files or folders, of any kind that 'convert' reads. By default, standard input."
        ),
    ] = None,
    output: OutputOption = STANDARD_STREAM,
    overwrite: OverwriteOption = False,
    input_format: InputFormatOption = None,
    output_format: OutputFormatOption = OutputFormat.CONLLU,
    keep: Annotated[
        str, typer.Option(metavar="COLUMNS", help="Hold the input's lemma,upos,xpos,feats,arc, or what is checked.")
    ] = "",
    examples: ExamplesOption = None,
    fast: Annotated[bool, typer.Option("--fast", help="Use one averaged network.")] = False,
    samples: Annotated[int | None, typer.Option(min=1, metavar="K", help="Let K of the samples vote.")] = None,
    voters: Annotated[
        list[Path] | None, typer.Option("--with", metavar="MODEL", help="Let another model vote on the arcs.")
    ] = None,
    no_confidence: Annotated[bool, typer.Option("--no-confidence", help="Leave the probabilities out.")] = False,
    unconstrained: Annotated[bool, typer.Option("--unconstrained", help="Let trees break UD's rules.")] = False,
    ranges: Annotated[bool, typer.Option("--ranges", help="Give each token's offsets in the text.")] = False,
    trees: Annotated[int | None, typer.Option(min=1, metavar="N", help="Write N likely trees a sentence.")] = None,
    id_prefix: IdPrefixOption = "",
    workers: Annotated[int, typer.Option(min=1, metavar="N", help="Parse in N processes.")] = 1,
    scheduler: SchedulerOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
    maps: MapOption = None,
    tags: TagsOption = None,
    writing_system: WritingSystemOption = None,
    language: LanguageOption = None,
) -> None:
    """Turn text into trees, with the probability of each arc. Glossed text keeps its own tags and lemmas."""
    if fast and samples:
        raise typer.BadParameter("--fast uses no samples. Give one or the other.", param_hint="--samples")
    if scheduler and workers > 1:
        raise typer.BadParameter("a cluster has its own workers. Give one or the other.", param_hint="--workers")
    try:
        kept = columns_to_keep(keep)
    except InputError as error:
        raise typer.BadParameter(str(error), param_hint="--keep") from None

    chosen = choices(maps, tags, writing_system)
    output_format = chosen_format(context, output_format, output)
    model = model_folder(model)
    voters = [model_folder(voter) for voter in voters or ()]
    inputs = files or [STANDARD_STREAM]
    language = find_language(language, output, *inputs, *(examples or ()))
    stated = read_language(language) if language else None
    is_conllu = output_format == OutputFormat.CONLLU
    target = Output(output, inputs, overwrite=overwrite, may_keep=is_conllu, encoding=encoding)

    from fewtrees.utils.workers import open_workers

    is_spread = workers > 1 or bool(scheduler)
    with open_workers(workers, scheduler, "fewtrees.model.parallel") if is_spread else nullcontext() as pool:
        from fewtrees.model.drafting import given_part
        from fewtrees.model.model import LoadOptions, Model, load_segmenter
        from fewtrees.model.parallel import ParseOrder
        from fewtrees.model.storage.manifest import read_manifest
        from fewtrees.reading.reader import Reader
        from fewtrees.utils.progress import Reporter

        use_threads(1 if is_spread else threads)
        options = LoadOptions(
            model, fast, samples, tuple(voters), device.value, unconstrained, tuple(examples or ()), stated
        )
        manifest = read_manifest(model)
        here = replace(options, device=Device.CPU.value) if scheduler else options
        # With workers, this process needs the networks only if it is to read the whole input first.
        loaded = Model(here) if not pool or manifest.is_starter else None
        segmenter = loaded.segmenter if loaded else load_segmenter(model, here.device)
        reader = Reader(segmenter, kept, ranges, output, language=language_or_remembered(stated, manifest.language))
        text = reader.files(inputs, input_format, encoding, chosen)
        sentences: Iterable[Sentence] = identified(text, id_prefix)
        if target.has_work_at_stake:
            # What parsing will keep is known beforehand, so a refusal need not wait for it.
            sentences = list(sentences)
            target.check(given_part(sentence, kept) for sentence in sentences)
        parser = None
        if loaded:
            parser, sentences = loaded.adapted(sentences, kept, Reporter().reading)
        if pool:
            threads_each = max((threads or 1) // workers, 1)
            files_stored = tuple(manifest.files.values())
            order = ParseOrder(options.absolute(), files_stored, threads_each, kept, not no_confidence, trees)
            if parser:
                order = replace(order, corpus=parser.corpus, calibrator=parser.calibrator)
            parsed = order.spread(sentences, pool)
        elif parser:
            parsed = parser.parse(sentences, kept, confidence=not no_confidence, trees=trees)
        # With several trees for a sentence, more words are written than were parsed.
        counted = Reporter().counted(parsed, target.is_stream, "Wrote" if trees else "Parsed")
        write_sentences(counted, output_format, target)
