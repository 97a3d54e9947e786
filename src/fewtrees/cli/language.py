"""`fewtrees language`."""

from contextlib import suppress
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
)
from fewtrees.cli.output import OverwriteOption
from fewtrees.utils.files import STANDARD_STREAM


def language(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Files or folders, of any kind that 'convert' reads.")
    ],
    output: OutputOption = STANDARD_STREAM,
    overwrite: OverwriteOption = False,
    earlier: LanguageOption = None,
    input_format: InputFormatOption = None,
    maps: MapOption = None,
    tags: TagsOption = None,
    writing_system: WritingSystemOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Write a language file to fill in: your tags and gloss labels, and what each is taken for.

    If the file exists, it keeps all that it holds, and gains an entry for each new tag and label.
    """
    from fewtrees.reading.describing import write_language_file
    from fewtrees.utils.progress import Reporter
    from fewtrees.utils.terminal import counted

    chosen = choices(maps, tags, writing_system)
    with suppress(BrokenPipeError):
        found = write_language_file(sources, output, earlier, overwrite, input_format, encoding, chosen)
        counts = [counted(len(found.tags), "tag"), counted(len(found.features), "label")]
        Reporter().say(
            f"Listed {', '.join(counts)} and {counted(len(found.clitics), 'clitic')}. "
            "Correct the file in a text editor, and give it to any command with --language."
        )
