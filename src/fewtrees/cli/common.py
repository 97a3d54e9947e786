"""Options and output that several commands share."""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewtrees.errors import InputError
from fewtrees.utils.files import STANDARD_STREAM, write_text

if TYPE_CHECKING:
    from fewtrees.corpus.interlinear.roles import Choices


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"
    AUTO = "auto"


class InputFormat(StrEnum):
    TEXT = "text"
    LINES = "lines"
    HORIZONTAL = "horizontal"
    VERTICAL = "vertical"
    CONLLU = "conllu"
    FLEX = "flex"
    TOOLBOX = "toolbox"
    ELAN = "elan"
    CLDF = "cldf"
    TABLE = "table"
    LATEX = "latex"
    ALIGNED = "aligned"


ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A folder that 'train' wrote, or starter or starter-xlmr.")
]
DeviceOption = Annotated[Device, typer.Option(help="Where the networks run.")]
ThreadsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use. All by default.")]
EncodingOption = Annotated[str | None, typer.Option(metavar="NAME", help="The input's encoding, if not UTF-8.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OutputOption = Annotated[str, typer.Option("--output", "-o", metavar="OUT", help="The file to write.")]
ExamplesOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--examples", metavar="TREEBANK", help="Confirmed trees for a starter to learn from, with no training."
    ),
]
IdPrefixOption = Annotated[str, typer.Option(metavar="TEXT", help="Put this before new sentence IDs.")]
InputFormatOption = Annotated[
    InputFormat | None,
    typer.Option(
        help="By default it is recognised, and plain text is running text. In lines, each line is a sentence. "
        "In horizontal, it is also split into words already. In vertical, each line is a word."
    ),
]
MapOption = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="ROLE=NAME",
        help="Read this tier, marker or column as the text, word, morph, gloss, pos, lemma, translation, "
        "speaker or reference. With no NAME, leave the role unused. It may be repeated.",
    ),
]
LanguageOption = Annotated[
    Path | None,
    typer.Option("--language", metavar="FILE", help="What you know of the language. See 'fewtrees language'."),
]
TagsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of your own parts of speech, each beside its UPOS.")
]
WritingSystemOption = Annotated[
    str | None, typer.Option(metavar="CODE", help="Prefer this script or gloss language, where FLEx gives several.")
]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster's workers.")]
PortOption = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]


def emit(pieces: Iterable[str]) -> None:
    """Print to standard output. A reader that has seen enough, such as `head`, is no fault."""
    with suppress(BrokenPipeError):
        write_text(STANDARD_STREAM, pieces)


def choices(maps: list[str] | None, tags: Path | None, writing_system: str | None) -> "Choices":
    """Return how glossed text is to be read, from the options --map, --tags and --writing-system."""
    from fewtrees.corpus.interlinear.roles import Choices
    from fewtrees.corpus.interlinear.tags import TagTable, read_tags

    roles: dict[str, list[str]] = {}
    for role, equals, name in (given.partition("=") for given in maps or ()):
        if not equals:
            raise typer.BadParameter("write it as ROLE=NAME, as in gloss=ge.", param_hint="--map")
        roles.setdefault(role.strip().lower(), []).extend(filter(None, [name.strip()]))
    table = read_tags(tags) if tags else TagTable()
    try:
        return Choices(roles, table, writing_system)
    except InputError as error:
        raise typer.BadParameter(str(error), param_hint="--map") from None
