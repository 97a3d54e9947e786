"""Input in any format to sentences of words."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.formats.conllu import parse_block, split_blocks
from fewtrees.corpus.formats.tokenized import read_horizontal, read_vertical
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.treebank import is_treebank_file
from fewtrees.errors import InputError, warn
from fewtrees.tokenizer.segmenter import Segmenter
from fewtrees.tokenizer.text_reader import TextReader
from fewtrees.utils.files import StrPath, check_exists, display_name, read_chunks, split_lines

_CONLLU_ROW = re.compile(r"^1(\t[^\t\n]*){9}\r?$", re.MULTILINE)
_IS_CONLLU = "If it is CoNLL-U, pass --input-format conllu."


@dataclass(frozen=True)
class Reader:
    """`keep` names the columns that will be kept, and `ranges` asks for each token's offsets."""

    segmenter: Segmenter
    keep: Collection[str] = ()
    ranges: bool = False

    def files(self, paths: Sequence[StrPath], input_format: str | None, encoding: str | None) -> Iterator[Sentence]:
        paths = list(map(located_file, paths))
        for path in paths:
            check_exists(path)
        formats = [input_format or ("conllu" if is_treebank_file(path) else "text") for path in paths]
        readers = [
            self._read(read_chunks(path, encoding), display_name(path), its_format)
            for path, its_format in zip(paths, formats, strict=True)
        ]
        return (sentence for reader in readers for sentence in reader)

    def text(self, text: str, input_format: str = "text") -> Iterator[Sentence]:
        # A byte-order mark is no text, but ranges must count it.
        return self._read([re.sub("^\ufeff", " " * self.ranges, text)], None, input_format)

    def _read(self, chunks: Iterable[str], source: str | None, input_format: str) -> Iterator[Sentence]:
        if self.keep and input_format != "conllu":
            raise InputError(f"it is read as {input_format}, which has no columns to keep. {_IS_CONLLU}", source)
        if self.ranges and input_format == "conllu":
            warn("CoNLL-U has no text to point into, so no ranges are added.", source)
        match input_format:
            case "text" | "lines":
                reader = TextReader(self.segmenter, source, input_format == "lines", self.ranges)
                return reader.sentences(_as_prose(chunks, source))
            case "horizontal":
                return read_horizontal(chunks, source, self.ranges)
            case "vertical":
                return read_vertical(chunks, source, self.ranges)
            case "conllu":
                blocks = split_blocks(split_lines(chunks), source)
                return (parse_block(block, arcs="arc" in self.keep) for block in blocks)
        raise InputError(f"unknown input format '{input_format}'. Use text, lines, horizontal, vertical or conllu.")


def _as_prose(chunks: Iterable[str], source: str | None) -> Iterator[str]:
    for number, chunk in enumerate(chunks):
        if not number and _CONLLU_ROW.search(chunk):
            warn(f"it is read as plain text, but has rows of ten columns. {_IS_CONLLU}", source)
        yield chunk
