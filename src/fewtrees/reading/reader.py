"""Input in any format to sentences of words. It needs no model, and imports no torch."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from fewtrees.corpus.formats.conllu import parse_block, split_blocks
from fewtrees.corpus.formats.registry import CONLLU_ROW, FORMATS, INTERLINEAR, PLAIN, Input, read_interlinear
from fewtrees.corpus.formats.tokenized import read_horizontal, read_vertical
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.interlinear.sentences import SentenceMaker
from fewtrees.corpus.interlinear.summary import describe_tiers
from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.source_base import with_bases
from fewtrees.errors import InputError, warn
from fewtrees.reading.folders import as_document, open_inputs
from fewtrees.reading.tokenizer.rule_segmenter import RuleSegmenter
from fewtrees.reading.tokenizer.text_reader import TextReader
from fewtrees.utils.files import StrPath, split_lines
from fewtrees.utils.progress import Reporter
from fewtrees.utils.terminal import printable

_IS_CONLLU = "If it is CoNLL-U, pass --input-format conllu."


@dataclass(frozen=True)
class Reader:
    """`keep` names the columns that will be kept, and `ranges` asks for each token's offsets.

    `output` is where the result will go. A conversion keeps every column, and makes each plain text a document.
    """

    segmenter: RuleSegmenter = field(default_factory=RuleSegmenter)
    keep: Collection[str] = ()
    ranges: bool = False
    output: StrPath | None = None
    is_conversion: bool = False
    progress: bool = True

    def files(
        self, paths: Sequence[StrPath], input_format: str | None, encoding: str | None, choices: Choices | None = None
    ) -> Iterator[Sentence]:
        """A folder stands for its files. A file that cannot be read at all is refused before any is read."""
        inputs = open_inputs(paths, input_format, encoding, self.output)
        for own in inputs:
            self._check(own)
        return self._read(inputs, choices or Choices())

    def text(self, text: str, input_format: str = "text") -> Iterator[Sentence]:
        # A byte-order mark is no text, but ranges must count it.
        own = Input(None, input_format, opened=[re.sub("^\ufeff", " " * self.ranges, text)])
        self._check(own)
        return self._read([own], Choices())

    def _check(self, own: Input) -> None:
        if own.format not in FORMATS:
            raise InputError(f"unknown input format '{own.format}'. Use one of {', '.join(FORMATS)}.")
        if self.keep and own.format in PLAIN:
            raise InputError(f"it is read as {own.format}, which has no columns to keep. {_IS_CONLLU}", own.source)
        if self.ranges and own.format not in PLAIN:
            name = "CoNLL-U" if own.format == "conllu" else "Glossed text"
            warn(f"{name} has no text to point into, so no ranges are added.", own.source)

    def _read(self, inputs: list[Input], choices: Choices) -> Iterator[Sentence]:
        maker = SentenceMaker(choices.tags)
        is_glossed = any(own.format in INTERLINEAR for own in inputs)
        if not is_glossed and (choices.roles or choices.writing_system):
            warn("--map and --writing-system are for glossed text, and no input is that.")
        for own in inputs:
            if own.format in INTERLINEAR:
                glossed = read_interlinear(own, choices, len(inputs) == 1)
                yield from with_bases(maker.sentences(glossed, own.name, own.source))
                continue
            sentences, is_plain = self._unglossed(own), own.format in PLAIN
            names_sentences = own.path is not None and (own.is_in_folder or (self.is_conversion and is_plain))
            if names_sentences or (is_plain and len(inputs) > 1):
                sentences = as_document(sentences, maker.documents.new(own.name), own.format == "text", names_sentences)
            yield from map(maker.summary.counted, sentences) if is_glossed or self.is_conversion else sentences
        if self.is_conversion or (is_glossed and inputs[0].path):
            Reporter(self.progress).say(maker.summary.report())

    def _unglossed(self, own: Input) -> Iterator[Sentence]:
        chunks, source = own.chunks(), own.source
        match own.format:
            case "horizontal":
                return read_horizontal(chunks, source, self.ranges)
            case "vertical":
                return read_vertical(chunks, source, self.ranges)
            case "conllu":
                blocks = split_blocks(split_lines(chunks, source), source)
                return (parse_block(block, arcs="arc" in self.keep or self.is_conversion) for block in blocks)
        reader = TextReader(self.segmenter, source, own.format == "lines", self.ranges)
        return reader.sentences(_as_prose(chunks, source))


def describe_files(
    paths: Sequence[StrPath], input_format: str | None, encoding: str | None, choices: Choices
) -> Iterator[str]:
    """Each file's format, and its tiers with their roles."""
    for number, own in enumerate(open_inputs(paths, input_format, encoding)):
        yield "\n" * bool(number) + f"{printable(own.source or '')}: {own.format}\n"
        if own.format in INTERLINEAR:
            yield describe_tiers(INTERLINEAR[own.format](own.whole(), own.source, choices).tiers)


def _as_prose(chunks: Iterable[str], source: str | None) -> Iterator[str]:
    for number, chunk in enumerate(chunks):
        if not number and CONLLU_ROW.search(chunk):
            warn(f"it is read as plain text, but has rows of ten columns. {_IS_CONLLU}", source)
        yield chunk
