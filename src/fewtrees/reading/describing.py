"""`fewtrees.describe_language`: write a language file to fill in, from a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.outputs import Output
from fewtrees.language.file import read_language
from fewtrees.language.inventory import Census, Inventory
from fewtrees.language.statements import Language
from fewtrees.language.template import filled_in
from fewtrees.reading.conversion import choices_from
from fewtrees.reading.reader import Reader
from fewtrees.utils.files import STANDARD_STREAM, StrPath


def describe_language(
    *sources: StrPath,
    output: StrPath | None = None,
    language: StrPath | None = None,
    overwrite: bool = False,
    input_format: str | None = None,
    encoding: str | None = None,
    roles: Mapping[str, str | Sequence[str]] | None = None,
    tags: Mapping[str, str] | StrPath | None = None,
    writing_system: str | None = None,
    progress: bool = True,
) -> Inventory:
    """Return a corpus's parts of speech, labels, glosses and clitics, with their counts and what each is taken for.

    With `output`, also write them as a language file to fill in. It begins with all that the file `language` holds,
    or, unless `overwrite` is set, all that `output` holds. The other arguments are those of `convert`.
    """
    choices = choices_from(roles, tags, writing_system)
    return write_language_file(sources, output, language, overwrite, input_format, encoding, choices, progress)


def write_language_file(
    sources: Sequence[StrPath],
    output: StrPath | None,
    earlier: StrPath | None,
    overwrite: bool,
    input_format: str | None,
    encoding: str | None,
    choices: Choices,
    progress: bool = True,
) -> Inventory:
    """Do the work of `describe_language`, for a caller that has made its choices."""
    is_file = output is not None and str(output) != STANDARD_STREAM and Path(output).is_file()
    if output is not None and is_file and not (earlier or overwrite) and Path(output).suffix == ".toml":
        earlier = output
    language = read_language(earlier)
    # Adding to a file loses nothing of it.
    is_added_to = bool(is_file and output and earlier and Path(output).samefile(earlier))
    target = Output(output, sources, overwrite=overwrite or is_added_to) if output is not None else None
    reader = Reader(output=output, is_conversion=True, progress=progress, language=language, as_exported=True)
    census = Census(reader.files(sources, input_format, encoding, choices))
    inventory = _with_listed_tags(census.inventory(language), language, choices)
    if target:
        target.write_text([filled_in(language, inventory).text])
    return inventory


def _with_listed_tags(inventory: Inventory, language: Language, choices: Choices) -> Inventory:
    """Return the inventory with the tags of --tags, so that the new file can take that table's place."""
    table = language.tag_table(choices.tags)
    tags = []
    for item in inventory.tags:
        label = item.key if table.is_listed(item.key) else item.key.replace("_", " ")
        tags.append(item._replace(value=table.upos(label) or "_") if table.is_listed(label) else item)
    return replace(inventory, tags=tags)
