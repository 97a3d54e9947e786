"""A model's stages, loaded and ready: reading input into words, and annotating them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fewtrees.corpus.conllu import parse_block, split_blocks
from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.files import StrPath, check_exists, display_name, read_chunks, split_lines
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.tokenized import read_horizontal, read_vertical
from fewtrees.corpus.treebank import is_treebank_file
from fewtrees.errors import InputError, warn
from fewtrees.pipeline.annotator import Annotator
from fewtrees.pipeline.confidence import Calibrator
from fewtrees.pipeline.manifest import Manifest, read_manifest
from fewtrees.pipeline.parts import Parts, resolve_device
from fewtrees.pipeline.running_text import TextReader
from fewtrees.pipeline.segmenter import Segmenter

_CONLLU_ROW = re.compile(r"^1(\t[^\t\n]*){9}\r?$", re.MULTILINE)
_IS_CONLLU = "If it is CoNLL-U, pass --input-format conllu."


def load_stages(
    folder: Path, fast: bool = False, samples: int | None = None, voters: Sequence[Path] = (), device: str = "cpu"
) -> "Stages":
    manifest = read_manifest(folder)
    parts = Parts.read(folder, manifest)
    total = len(parts.parser.samples)
    if fast and samples is not None:
        raise InputError("fast parsing uses one averaged network, not samples. Ask for one or the other.")
    if samples is not None and not 1 <= samples <= total:
        raise InputError(f"the model has {total} samples. Ask for 1 to {total} of them.", folder)
    weight_sets = [parts.parser.average] if fast else parts.parser.samples[:samples]
    annotator = parts.parser.annotator(weight_sets, resolve_device(device))
    guests = [load_stages(voter, fast, device=device).annotator for voter in voters]
    for guest, voter in zip(guests, voters, strict=True):
        if (its := guest.chooser.root_relation) != (own := annotator.chooser.root_relation):
            cause = f"its root relation is {its!r}, and the first model's is {own!r}, so they cannot vote together"
            raise InputError(f"{cause}. Train both on treebanks with the same labels.", voter)
    calibrator = parts.calibrators.fast if fast else parts.calibrators.for_samples(len(weight_sets), total)
    return Stages(manifest, parts.segmenter, annotator.joined_by([guest.panel for guest in guests]), calibrator)


@dataclass(frozen=True)
class Stages:
    manifest: Manifest
    segmenter: Segmenter
    annotator: Annotator
    calibrator: Calibrator

    def annotate(self, sentences: Iterable[Sentence], keep: Collection[str] = ()) -> Iterator[Sentence]:
        return self.annotator.annotate(sentences, self.calibrator, keep)

    def warm_up(self) -> None:
        """Load the compiled code, so that a server's first answer is as quick as the rest."""
        sentence = next(self.read_text("Warm up.", "text"))
        for word in sentence.words:
            word.upos = "X"
        next(self.annotate([sentence], ["upos"]))

    def read_files(
        self,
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
            self._read(read_chunks(path, encoding), display_name(path), its_format, keep, ranges)
            for path, its_format in zip(paths, formats, strict=True)
        ]
        return (sentence for reader in readers for sentence in reader)

    def read_text(
        self, text: str, input_format: str, keep: Collection[str] = (), ranges: bool = False
    ) -> Iterator[Sentence]:
        # A byte-order mark is no text, but ranges must count it.
        return self._read([re.sub("^\ufeff", " " * ranges, text)], None, input_format, keep, ranges)

    def _read(
        self,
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
                reader = TextReader(self.segmenter, source, input_format == "lines", ranges)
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
