"""Treebanks named `ud:Irish-IDT@2.15`: fetched once from their own UD repository, at that release's tag.

This lies in `corpus`, and not in `ud`, because every reader of CoNLL-U takes such a name in the place of a path.
"""

import re
from pathlib import Path

from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath, cache_folder, read_chunks, write_text

# Fixed, so that a name means the same trees in every version of fewtrees.
DEFAULT_RELEASE = "2.15"

_NAME = re.compile(r"ud:(?:UD_)?([A-Za-z][\w-]*)(?:@r?(\d+\.\d+))?(?:[/\\](train|dev|test))?", re.ASCII)
# Its test files were held back for a shared task, and published under a tag of their own.
_TEST_TAGS = {"2.0": "r2.0-test"}


def located(name: StrPath) -> StrPath:
    """Return the folder for `ud:NAME`, or the file for `ud:NAME/test`, fetching it if need be. A path stays as is."""
    if not str(name).startswith("ud:") or Path(name).exists():
        return name
    if not (parts := _NAME.fullmatch(str(name))):
        raise InputError("is no treebank's name. Write it as in ud:Irish-IDT, or ud:Irish-IDT@2.15/test.", name)
    # Few runs need it, and it would add a tenth of a second to every start.
    from fewtrees.corpus.ud_archives import fetch

    treebank, release, part = parts.groups()
    release = release or DEFAULT_RELEASE
    folder = cache_folder() / f"ud-{release}" / f"UD_{treebank}"
    if not folder.is_dir():
        fetch(treebank, release, f"r{release}", folder)
    if part == "test" and release in _TEST_TAGS and not _files_of(part, folder):
        fetch(treebank, release, _TEST_TAGS[release], folder)
    if part is None:
        return folder
    if not (files := _files_of(part, folder)):
        raise InputError(f"the treebank has no {part} file. Name one of those in {folder}.", name)
    return files[0] if len(files) == 1 else _joined(files, folder / "joined" / f"{treebank}-{part}.conllu")


def located_file(name: StrPath) -> StrPath:
    """Like `located`, but refuse the name of a whole treebank."""
    path = located(name)
    if path != name and Path(path).is_dir():
        raise InputError(f"is a whole treebank, and one file is needed. Write {name}/train, /dev or /test.", name)
    return path


def _files_of(part: str, folder: Path) -> list[Path]:
    return sorted(folder.glob(f"*-{part}*.conllu"))


def _joined(files: list[Path], target: Path) -> Path:
    """Join the files into one. The largest treebanks have their training data in several."""
    if not target.exists():
        target.parent.mkdir(exist_ok=True)
        write_text(target, (chunk for path in files for chunk in read_chunks(path)))
    return target
