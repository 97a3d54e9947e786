"""Treebanks to train on: which files are for what, and every fault in them at once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from fewtrees.corpus.downloads import located
from fewtrees.corpus.drafts import forget_unchecked
from fewtrees.corpus.formats.conllu import parse_block, read_blocks
from fewtrees.corpus.sentence import FIELDS, Sentence, check_length
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.utils.files import StrPath, uncompressed_name

_SUFFIXES = (".conllu", ".conllup", ".conll", ".conllx")


@dataclass
class TreebankFiles:
    train: list[Path] = field(default_factory=list)
    dev: list[Path] = field(default_factory=list)
    test: list[Path] = field(default_factory=list)


def is_treebank_file(path: StrPath) -> bool:
    return uncompressed_name(path).suffix in _SUFFIXES


def find_files(treebanks: Iterable[StrPath]) -> TreebankFiles:
    """Sort files by their use. One that is named is for training, and in a folder the words of the names decide."""
    files = TreebankFiles()
    for treebank in map(Path, map(located, treebanks)):
        if not treebank.is_dir():
            files.train.append(treebank)
            continue
        found = [path for path in sorted(treebank.iterdir()) if is_treebank_file(path) and path.name[0] != "."]
        if not found:
            raise InputError("holds no .conllu file. Name a CoNLL-U file, or a folder of them.", treebank)
        for path in found:
            words = re.findall("[a-z]+", uncompressed_name(path).stem)
            if "test" in words:
                files.test.append(path)
            elif "dev" in words:
                files.dev.append(path)
            else:
                files.train.append(path)
    return files


def read_treebanks(treebanks: Iterable[StrPath], encoding: str | None) -> list[Sentence]:
    """Return every sentence of every file, as it stands: drafts, faulty trees, and dev and test files too."""
    files = find_files(treebanks)
    paths = (*files.train, *files.dev, *files.test)
    return [parse_block(block, arcs=False) for path in paths for block in read_blocks(path, encoding)]


@dataclass
class TreebankReader:
    """Reads the sound sentences, less a draft's guesses, and keeps count of what it leaves out."""

    encoding: str | None
    trust_drafts: bool
    faults: list[str] = field(default_factory=list)
    # How many guesses each draft sentence had.
    guesses: list[int] = field(default_factory=list)
    # The drafts in which nothing is confirmed, as bare words.
    unparsed: list[Sentence] = field(default_factory=list)

    def read(self, path: StrPath) -> list[Sentence]:
        sentences = []
        for block in read_blocks(path, self.encoding):
            try:
                sentence = parse_block(block, arcs=False)
                guesses = 0 if self.trust_drafts else forget_unchecked(sentence)
                # In a draft, a correction may well clash with the guesses around it.
                if not guesses or tree_fault([word.head for word in sentence.words]):
                    parse_block(block)
                check_length(sentence)
            except InputError as error:
                self.faults.append(str(error))
                continue
            if guesses:
                self.guesses.append(guesses)
            if not guesses or any(getattr(word, name) is not None for word in sentence.words for name in FIELDS):
                sentences.append(sentence)
            else:
                self.unparsed.append(sentence)
        return sentences
