"""Input in any format to sentences of words."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from fewtrees.corpus.conllu import parse_block, split_blocks
from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.files import StrPath, check_exists, display_name, read_chunks, split_lines
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.tokenized import read_horizontal, read_vertical
from fewtrees.corpus.treebank import is_treebank_file
from fewtrees.errors import InputError, warn
from fewtrees.pipeline.running_text import TextReader
from fewtrees.pipeline.segmenter import Segmenter

_CONLLU_ROW = re.compile(r"^1(\t[^\t\n]*){9}\r?$", re.MULTILINE)
_IS_CONLLU = "If it is CoNLL-U, pass --input-format conllu."


def read_files(
    segmenter: Segmenter,
    paths: Sequence[StrPath],
    input_format: str | None,
    encoding: str | None,
    keep: Collection[str] = (),
    ranges: bool = False,
) -> Iterator[Sentence]:
    paths = list(map(located_file, paths))
    for path in paths:
        check_exists(path)
    formats = [input_format or ("conllu" if is_treebank_file(path) else "text") for path in paths]
    readers = [
        _read(segmenter, read_chunks(path, encoding), display_name(path), its_format, keep, ranges)
        for path, its_format in zip(paths, formats, strict=True)
    ]
    return (sentence for reader in readers for sentence in reader)


def read_text(
    segmenter: Segmenter, text: str, input_format: str, keep: Collection[str] = (), ranges: bool = False
) -> Iterator[Sentence]:
    # A byte-order mark is no text, but ranges must count it.
    return _read(segmenter, [re.sub("^\ufeff", " " * ranges, text)], None, input_format, keep, ranges)


def _read(
    segmenter: Segmenter,
    chunks: Iterable[str],
    source: str | None,
    input_format: str,
    keep: Collection[str] = (),
    ranges: bool = False,
) -> Iterator[Sentence]:
    if keep and input_format != "conllu":
        raise InputError(f"it is read as {input_format}, which has no columns to keep. {_IS_CONLLU}", source)
    if ranges and input_format == "conllu":
        warn("CoNLL-U has no text to point into, so no ranges are added.", source)
    match input_format:
        case "text" | "lines":
            reader = TextReader(segmenter, source, input_format == "lines", ranges)
            return reader.sentences(_as_prose(chunks, source))
        case "horizontal":
            return read_horizontal(chunks, source, ranges)
        case "vertical":
            return read_vertical(chunks, source, ranges)
        case "conllu":
            return (parse_block(block, arcs="arc" in keep) for block in split_blocks(split_lines(chunks), source))
    raise InputError(f"unknown input format '{input_format}'. Use text, lines, horizontal, vertical or conllu.")


def _as_prose(chunks: Iterable[str], source: str | None) -> Iterator[str]:
    for number, chunk in enumerate(chunks):
        if not number and _CONLLU_ROW.search(chunk):
            warn(f"it is read as plain text, but has rows of ten columns. {_IS_CONLLU}", source)
        yield chunk
