"""`fewtrees convert`."""

from typing import Annotated

import typer

from fewtrees.cli.common import (
    EncodingOption,
    InputFormatOption,
    LanguageOption,
    MapOption,
    OutputOption,
    TagsOption,
    WritingSystemOption,
    choices,
    emit,
)
from fewtrees.cli.output import (
    OutputFormat,
    OutputFormatOption,
    OverwriteOption,
    chosen_format,
    write_sentences,
    write_table,
)
from fewtrees.corpus.formats.spreadsheet import format_row
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.outputs import Output
from fewtrees.errors import InputError
from fewtrees.utils.files import STANDARD_STREAM, uncompressed_name


def convert(
    context: typer.Context,
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files or folders, or - for standard input.")],
    output: OutputOption = STANDARD_STREAM,
    overwrite: OverwriteOption = False,
    input_format: InputFormatOption = None,
    output_format: OutputFormatOption = OutputFormat.CONLLU,
    maps: MapOption = None,
    tags: TagsOption = None,
    writing_system: WritingSystemOption = None,
    language: LanguageOption = None,
    describe: Annotated[
        bool, typer.Option("--describe", help="Only list the tiers, markers or columns, and the role of each.")
    ] = False,
    encoding: EncodingOption = None,
) -> None:
    """Turn glossed or plain text into CoNLL-U, with no model. A LIFT file becomes a lexicon."""
    from fewtrees.corpus.formats.lift import Entry, read_lift
    from fewtrees.language.file import read_language
    from fewtrees.reading.reader import Reader, describe_files
    from fewtrees.utils.progress import Reporter

    chosen = choices(maps, tags, writing_system)
    stated = read_language(language)
    if all(uncompressed_name(path).suffix == ".lift" for path in inputs):
        if uncompressed_name(output).suffix in (".lift", ".conllu"):
            raise InputError("a dictionary becomes a table of words. Give the output a name that ends in .tsv.", output)
        target = Output(output, inputs, overwrite=overwrite)
        entries = [entry for path in inputs for entry in read_lift(path, encoding, stated.tag_table(chosen.tags))]
        write_table(map(format_row, [Entry._fields, *entries]), target)
        Reporter().say(f"{len(entries):,} entries, for {len({entry.form for entry in entries}):,} forms. No affixes.")
    elif describe:
        emit(describe_files(inputs, input_format, encoding, chosen))
    else:
        output_format = chosen_format(context, output_format, output)
        is_conllu = output_format == OutputFormat.CONLLU
        target = Output(output, inputs, overwrite=overwrite, may_keep=is_conllu, encoding=encoding)
        sentences = Reader(output=output, is_conversion=True, language=stated).files(
            inputs, input_format, encoding, chosen
        )
        write_sentences(identified(sentences), output_format, target)
