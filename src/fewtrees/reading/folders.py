"""A folder stands for the files of text in it, and each of those is a document."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.formats.registry import INTERLINEAR, Input, format_by_content, open_input
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.treebank import is_treebank_file
from fewtrees.errors import InputError, warn
from fewtrees.utils.files import STANDARD_STREAM, StrPath, check_exists, read_chunks, uncompressed_name

# A file with another suffix, such as .xml, .csv or .db, is read only if its content shows it to be glossed text.
_TEXT_SUFFIXES = (".txt", ".text", ".flextext", ".eaf", ".sfm", ".tbt")
_NOT_TEXTS = ("readme", "license", "licence", "requirements")
# Backups, Toolbox's settings, ELAN's templates, and CLDF's metadata, whose table is read anyway.
_NEVER_TEXTS = (".bak", ".001", ".002", ".003", ".typ", ".prj", ".lng", ".etf", ".json")
_NAMED = 10


def open_inputs(
    paths: Iterable[StrPath], input_format: str | None, encoding: str | None, output: StrPath | None = None
) -> list[Input]:
    """The output of an earlier run is no part of its folder, and a linguist's own file is never written over."""
    inputs = []
    target = None if output in (None, STANDARD_STREAM) else Path(output or "").resolve()
    for path in map(located_file, paths):
        check_exists(path)
        if str(path) != STANDARD_STREAM and Path(path).is_dir():
            inputs += _files_in(Path(path), input_format, encoding, target)
        else:
            inputs.append(open_input(path, input_format, encoding))
    if any(own.format in INTERLINEAR and Path(own.path or "").resolve() == target for own in inputs):
        raise InputError("is an input, and its glossed text would be lost. Give the output another name.", output)
    return inputs


def as_document(sentences: Iterable[Sentence], name: str, is_prose: bool, names_sentences: bool) -> Iterator[Sentence]:
    """Named after their document, sentences keep their IDs when other files are added."""
    for number, sentence in enumerate(sentences, 1):
        if number == 1:
            marks = {comment[1:].split()[0] for comment in sentence.comments if comment[1:].strip()}
            # CoNLL-U Plus must start with its columns.
            top = int("global.columns" in marks)
            sentence.comments[top:top] = ["# newpar"] * (is_prose and "newpar" not in marks)
            sentence.comments[top:top] = [f"# newdoc id = {name}"] * ("newdoc" not in marks)
        if names_sentences and not sentence.sent_id:
            sentence.set_comment("sent_id", f"{name}-{number}")
        yield sentence


def _files_in(folder: Path, input_format: str | None, encoding: str | None, output: Path | None) -> list[Input]:
    """Its texts at any depth, in the order of their names."""
    found = {path: _text_file(path, input_format, encoding) for path in _visible_files(folder)}
    found = {
        path: own for path, own in found.items() if path.resolve() != output or (own and own.format in INTERLINEAR)
    }
    if passed := [path.name for path, own in found.items() if not own]:
        more = f" and {len(passed) - _NAMED:,} more" * (len(passed) > _NAMED)
        warn(f"passed over {', '.join(passed[:_NAMED])}{more}. To read such a file, or hear why not, name it.", folder)
    if not any(found.values()):
        raise InputError("holds no file of text. Name a folder of .txt, .flextext, .eaf or such files.", folder)
    return [replace(own, is_in_folder=True) for own in found.values() if own]


def _visible_files(folder: Path) -> list[Path]:
    """Word's lock files start with ~$, and a review's folder holds earlier copies of its treebank."""
    found = []
    for place, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__")) and not name.endswith(".review")]
        found += [Path(place, name) for name in files if not name.startswith((".", "~$"))]
    return sorted(filter(Path.is_file, found), key=lambda path: path.relative_to(folder).as_posix())


def _text_file(path: Path, input_format: str | None, encoding: str | None) -> Input | None:
    name = uncompressed_name(path)
    if is_treebank_file(path) or (name.suffix in _TEXT_SUFFIXES and name.stem not in _NOT_TEXTS):
        return open_input(path, input_format, encoding)
    with suppress(InputError):
        if (
            name.suffix not in _NEVER_TEXTS
            and format_by_content(path, next(read_chunks(path, encoding))) in INTERLINEAR
        ):
            return open_input(path, input_format, encoding)
    return None
