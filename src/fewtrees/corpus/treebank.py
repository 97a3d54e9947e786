"""Treebanks to train on: which files are for what, and every fault in them at once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from fewtrees.corpus.conllu import parse_block, read_blocks
from fewtrees.corpus.files import StrPath, uncompressed_name
from fewtrees.corpus.sentence import Sentence, check_length
from fewtrees.errors import InputError

_SUFFIXES = (".conllu", ".conll", ".conllx")


@dataclass
class TreebankFiles:
    train: list[Path] = field(default_factory=list)
    dev: list[Path] = field(default_factory=list)
    test: list[Path] = field(default_factory=list)


def is_treebank_file(path: StrPath) -> bool:
    return uncompressed_name(path).suffix in _SUFFIXES


def find_files(treebanks: Iterable[StrPath]) -> TreebankFiles:
    """A file that is named is for training. In a folder, the names' endings decide."""
    files = TreebankFiles()
    for treebank in map(Path, treebanks):
        if not treebank.is_dir():
            files.train.append(treebank)
            continue
        found = [path for path in sorted(treebank.iterdir()) if is_treebank_file(path) and path.name[0] != "."]
        if not found:
            raise InputError("holds no .conllu file. Name a CoNLL-U file, or a folder of them.", treebank)
        for path in found:
            role = uncompressed_name(path).stem.replace("_", "-").replace(".", "-").rpartition("-")[2]
            {"dev": files.dev, "test": files.test}.get(role, files.train).append(path)
    return files


def read_valid(path: StrPath, encoding: str | None, faults: list[str]) -> list[Sentence]:
    """The file's sound sentences. Each of the others adds a message to `faults`."""
    sentences = []
    for block in read_blocks(path, encoding):
        try:
            sentence = parse_block(block)
            check_length(sentence)
            sentences.append(sentence)
        except InputError as error:
            faults.append(str(error))
    return sentences
