"""A folder stands for the files of text in it, and each of those is a document."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.formats.cldf import dataset_in
from fewtrees.corpus.formats.registry import (
    INTERLINEAR,
    WORKBOOK_SUFFIXES,
    Input,
    dataset_input,
    format_by_content,
    open_input,
)
from fewtrees.corpus.formats.table import COLUMNS
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.treebank import is_treebank_file
from fewtrees.errors import InputError, warn
from fewtrees.utils.files import STANDARD_STREAM, StrPath, check_exists, read_chunks, uncompressed_name

# A file with another suffix, such as .xml, .csv or .db, is read only if its content shows it to be glossed text.
_TEXT_SUFFIXES = (".txt", ".text", ".flextext", ".eaf", ".sfm", ".tbt")
_NOT_TEXTS = ("readme", "license", "licence", "requirements")
# Backups, Toolbox's settings, ELAN's templates, and CLDF's metadata, whose table is read anyway.
_NEVER_TEXTS = (".bak", ".001", ".002", ".003", ".typ", ".prj", ".lng", ".etf", ".json", ".toml")
# How the table of words that we write begins.
_OUR_TABLE = "\t".join(list(COLUMNS)[:6])
_NAMED = 10


def open_inputs(
    paths: Iterable[StrPath], input_format: str | None, encoding: str | None, output: StrPath | None = None
) -> list[Input]:
    """Open files and folders. An earlier output is no part of its folder, and glossed text is never written over."""
    inputs = []
    target = None if output in (None, STANDARD_STREAM) else Path(output or "").resolve()
    for path in map(located_file, paths):
        check_exists(path)
        if str(path) != STANDARD_STREAM and Path(path).is_dir():
            inputs += _files_in(Path(path), input_format, encoding, target)
        else:
            inputs.append(open_input(path, input_format, encoding))
    if any(given.format in INTERLINEAR and Path(given.path or "").resolve() == target for given in inputs):
        raise InputError("is an input, and its glossed text would be lost. Give the output another name.", output)
    return inputs


def as_document(sentences: Iterable[Sentence], name: str, is_prose: bool, names_sentences: bool) -> Iterator[Sentence]:
    """Make the sentences a document. Named after it, they keep their IDs when other files are added."""
    for number, sentence in enumerate(sentences, 1):
        if number == 1:
            marks = {comment[1:].split()[0] for comment in sentence.comments if comment[1:].strip()}
            # CoNLL-U Plus must start with its columns.
            top = int("global.columns" in marks)
            if is_prose and "newpar" not in marks:
                sentence.comments.insert(top, "# newpar")
            if "newdoc" not in marks:
                sentence.comments.insert(top, f"# newdoc id = {name}")
        if names_sentences and not sentence.sent_id:
            sentence.set_comment("sent_id", f"{name}-{number}")
        yield sentence


def _files_in(folder: Path, input_format: str | None, encoding: str | None, output: Path | None) -> list[Input]:
    """Open a folder's texts at any depth, in the order of their names."""
    paths = _visible_files(folder)
    datasets = {place: dataset_in(place) for place in {path.parent for path in paths}}
    found: dict[Path, Input | None] = {}
    for path in paths:
        dataset = datasets[path.parent]
        given: Input | None = None
        if dataset and path == dataset.examples.path:
            given = dataset_input(dataset, encoding)
        elif not dataset or path.name not in dataset.other_files:
            given = _text_file(path, input_format, encoding)
        is_metadata = dataset and path.name.endswith("metadata.json")
        if not is_metadata and (path.resolve() != output or (given and given.format in INTERLINEAR)):
            found[path] = given
    if passed := [path.name for path, given in found.items() if not given]:
        more = f" and {len(passed) - _NAMED:,} more" if len(passed) > _NAMED else ""
        warn(f"passed over {', '.join(passed[:_NAMED])}{more}. To read such a file, or hear why not, name it.", folder)
    if not any(found.values()):
        raise InputError("holds no file of text. Name a folder of .txt, .flextext, .eaf or such files.", folder)
    return [replace(given, is_in_folder=True) for given in found.values() if given]


def _visible_files(folder: Path) -> list[Path]:
    """List a folder's files, but not Word's lock files, nor the earlier copies that a review keeps."""
    found = []
    for place, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__")) and not name.endswith(".review")]
        found += [Path(place, name) for name in files if not name.startswith((".", "~$"))]
    return sorted(filter(Path.is_file, found), key=lambda path: path.relative_to(folder).as_posix())


def _text_file(path: Path, input_format: str | None, encoding: str | None) -> Input | None:
    """Open a file of a folder, or return None if it is not known to hold a text."""
    name = uncompressed_name(path)
    if is_treebank_file(path) or (name.suffix in _TEXT_SUFFIXES and name.stem not in _NOT_TEXTS):
        return open_input(path, input_format, encoding)
    if name.suffix in _NEVER_TEXTS or name.stem in _NOT_TEXTS:
        return None
    with suppress(InputError):
        if name.suffix in WORKBOOK_SUFFIXES:
            workbook = open_input(path, input_format, encoding)
            return workbook if any(tier.role == "gloss" for tier in workbook.glossed_text(Choices()).tiers) else None
        start = next(read_chunks(path, encoding), "")
        if not start.startswith(_OUR_TABLE) and format_by_content(path, start) in INTERLINEAR:
            return open_input(path, input_format, encoding)
    return None
