"""A trained model, as users hold it."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from fewtrees.corpus.conllu import parse_block, split_blocks
from fewtrees.corpus.drafts import columns_to_keep
from fewtrees.corpus.files import StrPath, check_exists, display_name, read_chunks, split_lines
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence, copied
from fewtrees.corpus.tokenized import read_horizontal, read_vertical
from fewtrees.corpus.treebank import is_treebank_file
from fewtrees.errors import InputError, warn
from fewtrees.pipeline.annotator import Annotator
from fewtrees.pipeline.manifest import read_manifest
from fewtrees.pipeline.parts import Parts, resolve_device
from fewtrees.pipeline.running_text import TextReader

_CONLLU_ROW = re.compile(r"^1(\t[^\t\n]*){9}\r?$", re.MULTILINE)
_IS_CONLLU = "If it is CoNLL-U, pass --input-format conllu."


def load(
    path: StrPath,
    *,
    fast: bool = False,
    samples: int | None = None,
    voters: Sequence[StrPath] = (),
    device: str = "cpu",
) -> "Model":
    """Open a model. It parses with all its samples, with the first `samples`, or `fast` with their average.

    `voters` are other models, which vote with it on the arcs.
    """
    others = [voters] if isinstance(voters, str | os.PathLike) else voters
    return Model(Path(path), fast, samples, list(map(Path, others)), device)


class Model:
    """What `fewtrees.load` and `fewtrees.train` return."""

    def __init__(self, folder: Path, fast: bool, samples: int | None, voters: list[Path], device: str):
        self._arguments = folder.resolve(), fast, samples, [voter.resolve() for voter in voters], device
        self._manifest = read_manifest(folder)
        parts = Parts.read(folder, self._manifest)
        total = len(parts.parser.samples)
        if fast and samples is not None:
            raise InputError("fast parsing uses one averaged network, not samples. Ask for one or the other.")
        if samples is not None and not 1 <= samples <= total:
            raise InputError(f"the model has {total} samples. Ask for 1 to {total} of them.", folder)
        weight_sets = [parts.parser.average] if fast else parts.parser.samples[:samples]
        self._segmenter = parts.segmenter
        guests = [Model(voter, fast, None, [], device)._annotator for voter in voters]
        self._annotator: Annotator = parts.parser.annotator(weight_sets, resolve_device(device))
        for guest, voter in zip(guests, voters, strict=True):
            if (its := guest.chooser.root_relation) != (own := self._annotator.chooser.root_relation):
                cause = f"its root relation is {its!r}, and the first model's is {own!r}, so they cannot vote together"
                raise InputError(f"{cause}. Train both on treebanks with the same labels.", voter)
        self._annotator = self._annotator.joined_by([guest.panel for guest in guests])
        self._calibrator = parts.calibrators.fast if fast else parts.calibrators.for_samples(len(weight_sets), total)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process loads the model again from its folder."""
        return Model, self._arguments

    @property
    def info(self) -> dict[str, Any]:
        """The manifest: the recipe, what the model was trained on, and its held-out scores."""
        content: dict[str, Any] = msgspec.to_builtins(self._manifest)
        return content

    def parse(
        self,
        text: str | Iterable[Sentence],
        *,
        input_format: str = "text",
        keep: Collection[str] = (),
        confidence: bool = True,
        ranges: bool = False,
        id_prefix: str = "",
    ) -> list[Sentence]:
        """Parse a string in the given format, or annotate copies of sentences."""
        keep = columns_to_keep(keep)
        if isinstance(text, str):
            # A byte-order mark is no text, but ranges must count it.
            sentences = self._read([re.sub("^\ufeff", " " * ranges, text)], None, input_format, keep, ranges)
        elif isinstance(text, os.PathLike | Sentence):
            raise TypeError("parse takes a string or a list of sentences. For a file, use parse_files.")
        else:
            sentences = map(_copied_sentence, text)
        return list(self._annotate(sentences, keep, confidence, id_prefix))

    def parse_files(
        self,
        *paths: StrPath,
        input_format: str | None = None,
        encoding: str | None = None,
        keep: Collection[str] = (),
        confidence: bool = True,
        ranges: bool = False,
        id_prefix: str = "",
    ) -> Iterator[Sentence]:
        """Parse files as one stream. Without a format, `.conllu` files are CoNLL-U and others are text."""
        keep = columns_to_keep(keep)
        for path in paths:
            check_exists(path)
        formats = [input_format or ("conllu" if is_treebank_file(path) else "text") for path in paths]
        readers = [
            self._read(read_chunks(path, encoding), display_name(path), its_format, keep, ranges)
            for path, its_format in zip(paths, formats, strict=True)
        ]
        return self._annotate((sentence for reader in readers for sentence in reader), keep, confidence, id_prefix)

    def _annotate(
        self, sentences: Iterable[Sentence], keep: Collection[str], confidence: bool, id_prefix: str
    ) -> Iterator[Sentence]:
        calibrator = self._calibrator if confidence else None
        return self._annotator.annotate(identified(sentences, id_prefix), calibrator, keep)

    def _read(
        self, chunks: Iterable[str], source: str | None, input_format: str, keep: Collection[str], ranges: bool
    ) -> Iterator[Sentence]:
        if keep and input_format != "conllu":
            raise InputError(f"it is read as {input_format}, which has no columns to keep. {_IS_CONLLU}", source)
        if ranges and input_format == "conllu":
            warn("CoNLL-U has no text to point into, so no ranges are added.", source)
        match input_format:
            case "text" | "lines":
                reader = TextReader(self._segmenter, source, input_format == "lines", ranges)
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


def _copied_sentence(sentence: Sentence) -> Sentence:
    if not isinstance(sentence, Sentence):
        raise TypeError("parse takes one string, or Sentence objects. Join strings with blank lines between them.")
    given = copied(sentence)
    for word in given.words:
        word.form_prob = 1.0
    return given
