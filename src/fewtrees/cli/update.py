"""`fewtrees update`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import (
    EncodingOption,
    InputFormatOption,
    LanguageOption,
    MapOption,
    TagsOption,
    WritingSystemOption,
    choices,
    emit,
)
from fewtrees.utils.terminal import printable

# So many sentences of each kind are named.
_NAMED = 10


def update(
    treebank: Annotated[Path, typer.Argument(metavar="TREEBANK", help="The CoNLL-U file, changed in place.")],
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="New exports, or folders of them.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    restore: Annotated[
        list[str] | None,
        typer.Option(
            "--restore",
            metavar="ID",
            help="Bring back this sentence, which was deleted from the treebank, or with 'all' every one. "
            "It may be repeated.",
        ),
    ] = None,
    input_format: InputFormatOption = None,
    maps: MapOption = None,
    tags: TagsOption = None,
    writing_system: WritingSystemOption = None,
    language: LanguageOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Bring a new export from FLEx, Toolbox, ELAN or CLDF into a treebank, keeping its trees."""
    from fewtrees.annotation.updating.update import open_for_update, update_file
    from fewtrees.language.file import find_language, read_language
    from fewtrees.reading.reader import Reader

    chosen = choices(maps, tags, writing_system)
    file = open_for_update(treebank, sources)
    stated = read_language(find_language(language, treebank))
    reader = Reader(output=treebank, is_conversion=True, language=stated, as_exported=True)
    export = reader.files(sources, input_format, encoding, chosen)
    report = update_file(file, export, stated, dry_run=dry_run, restore=restore or ())
    lines = [f"{treebank}: {report.counts()}."]
    kinds = {"New": report.new, "Changed": report.changed, "Vanished, but kept": report.vanished}
    for kind, names in kinds.items():
        if names:
            lines.append(f"{kind}: {', '.join(names[:_NAMED])}{_more(len(names))}")
    for name, clashes in list(report.clashing.items())[:_NAMED]:
        lines.append(f"Clash in {name}: {'. '.join(clashes)}.")
    for name, losses in list(report.lost.items())[:_NAMED]:
        lines.append(f"Lost in {name}: {', '.join(losses)}.")
    lines += report.notices()
    if dry_run:
        lines.append("Nothing was written. To make these changes, leave out --dry-run.")
    elif report.clashing:
        lines.append(f"The treebank's values were kept. Every clash is queued in: fewtrees review {treebank}")
    emit(f"{printable(line)}\n" for line in lines)


def _more(count: int) -> str:
    return f" and {count - _NAMED:,} more" if count > _NAMED else ""
