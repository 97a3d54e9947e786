"""`fewtrees.split`: a release, named by its language file."""

import re
from collections.abc import Sequence
from pathlib import Path

from fewtrees.errors import InputError
from fewtrees.language.file import find_language, read_language
from fewtrees.language.statements import Language
from fewtrees.ud.release import Release, write_release
from fewtrees.utils.files import StrPath

_NAME = re.compile("[a-z]{2,3}_[a-z0-9]+")


def split(
    *treebanks: StrPath,
    output: StrPath,
    name: str | None = None,
    language: StrPath | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Release:
    """Write the confirmed trees into the folder `output`, in UD's files and sizes, with a README.

    `name` is as in "wo_wtb". Sentences that the folder holds already keep their sides. Unless `overwrite` is set, none
    of them may be lost, and neither may a correction that was made in the folder's files.

    The file `language`, or else the one beside a treebank, gives the language's name and code. With a code, `name` may
    be just "wtb", and by default it is that of the folder's earlier release, or of the treebank's file.
    """
    stated = read_language(find_language(language, *treebanks))
    folder = Path(output)
    name = _release_name(name, stated, folder, treebanks)
    return write_release(treebanks, folder, name, stated.name, encoding, overwrite)


def _release_name(given: str | None, language: Language, folder: Path, treebanks: Sequence[StrPath]) -> str:
    """Return the name of the release's files, which is the language's code and a short name."""
    name = (given or "").lower()
    if language.code and not name:
        earlier = [path.name.partition("-ud-")[0] for path in sorted(folder.glob(f"{language.code}_*-ud-*.conllu"))]
        stem = Path(treebanks[0]).stem.partition("-ud-")[0].removeprefix(f"{language.code}_") if treebanks else ""
        name = earlier[0] if earlier else re.sub("[^a-z0-9]", "", stem.lower())
    if language.code and "_" not in name:
        name = f"{language.code}_{name}"
    remedy = "Give --name the language's ISO 639 code and a short name for the treebank, as in wo_wtb."
    if not name:
        raise InputError(f"the release needs a name. {remedy}")
    if not _NAME.fullmatch(name):
        raise InputError(f"'{name}' is not a name that UD gives files. {remedy}")
    if language.code and not name.startswith(f"{language.code}_"):
        raise InputError(f"gives the code '{language.code}', but the name is '{name}'. Change one.", language.source)
    return name
