"""`fewtrees suggest`."""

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
    TagsOption,
    ThreadsOption,
    WritingSystemOption,
    choices,
)
from fewtrees.cli.output import OutputFormat, OverwriteOption, write_pieces, write_sentences
from fewtrees.corpus.drafts import highlighted
from fewtrees.corpus.outputs import Output
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.language.file import find_language
from fewtrees.utils.files import STANDARD_STREAM
from fewtrees.utils.threads import use_threads


def suggest(
    model: ModelArgument,
    pool: Annotated[
        str, typer.Argument(metavar="POOL", help="A file or folder of text, glossed text or CoNLL-U drafts.")
    ],
    words: Annotated[int, typer.Option(min=1, metavar="N", help="How many words to choose.")],
    output: OutputOption = STANDARD_STREAM,
    overwrite: OverwriteOption = False,
    whole_sentences: Annotated[bool, typer.Option("--whole-sentences", help="Choose sentences, not words.")] = False,
    as_word_list: Annotated[
        bool, typer.Option("--word-list", help="List the commonest unknown forms, as a lexicon to correct.")
    ] = False,
    exclude: Annotated[list[Path] | None, typer.Option(metavar="TREEBANK", help="Leave these sentences out.")] = None,
    examples: ExamplesOption = None,
    id_prefix: IdPrefixOption = "",
    input_format: InputFormatOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = Device.CPU,
    encoding: EncodingOption = None,
    maps: MapOption = None,
    tags: TagsOption = None,
    writing_system: WritingSystemOption = None,
    language: LanguageOption = None,
) -> None:
    """Choose the words most worth annotating, and write their sentences as drafts."""
    if as_word_list and whole_sentences:
        raise typer.BadParameter("a word list holds no sentences. Give one or the other.", param_hint="--word-list")
    chosen_roles = choices(maps, tags, writing_system)
    target = Output(output, [pool], overwrite=overwrite)

    from fewtrees.annotation.suggest import suggest_words
    from fewtrees.annotation.word_list import format_word_list, word_list
    from fewtrees.model.model import load
    from fewtrees.reading.reader import Reader
    from fewtrees.utils.progress import Reporter

    use_threads(threads)
    language = find_language(language, pool, *(exclude or ()), *(examples or ()))
    drafter = load(model, device=device, examples=examples or (), language=language)
    annotated = read_treebanks(exclude or (), encoding) + drafter.examples
    reporter = Reporter()
    read = Reader(drafter.segmenter, output=output, language=drafter.language).files(
        [pool], input_format, encoding, chosen_roles
    )
    parser, sentences = drafter.adapted(read, ["checked"], reporter.reading)
    if as_word_list:
        rows = word_list(parser, reporter.counted(sentences, False), words, annotated)
        write_pieces(format_word_list(rows), target)
        reporter.say(f"Listed {len(rows):,} forms. Correct their tags, and give the file to 'train --lexicon'.")
        return
    chosen = suggest_words(parser, reporter.counted(sentences, False), words, annotated, whole_sentences, id_prefix)
    write_sentences(chosen, OutputFormat.CONLLU, target)
    count = sum(len(highlighted(sentence)) for sentence in chosen)
    message = f"Chose {count:,} words in {len(chosen):,} sentences."
    if count < words:
        message += " The pool holds no more that are new and unannotated."
    reporter.say(message)
