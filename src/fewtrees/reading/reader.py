"""Input in any format to sentences of words. It needs no model, and imports no torch."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from fewtrees.corpus.formats.conllu import parse_block, split_blocks
from fewtrees.corpus.formats.registry import CONLLU_ROW, FORMATS, INTERLINEAR, PLAIN, Input, read_interlinear
from fewtrees.corpus.formats.tokenized import read_horizontal, read_vertical
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.interlinear.sentences import SentenceMaker, paragraph_comment
from fewtrees.corpus.interlinear.summary import describe_tiers
from fewtrees.corpus.sentence import Sentence, about
from fewtrees.corpus.source_base import with_bases
from fewtrees.errors import InputError, warn
from fewtrees.language.applying import applied
from fewtrees.language.inventory import Census
from fewtrees.language.statements import Language
from fewtrees.reading.folders import as_document, open_inputs
from fewtrees.reading.tokenizer.rule_segmenter import RuleSegmenter
from fewtrees.reading.tokenizer.text_reader import TextReader
from fewtrees.utils.files import StrPath, split_lines
from fewtrees.utils.progress import Reporter
from fewtrees.utils.terminal import printable

MAX_WORD_CHARACTERS = 10_000
# Of all its words. CoNLL-U has them on one line, which must be readable again.
MAX_SENTENCE_CHARACTERS = 500_000
_LONG_WORD = re.compile(rf"(?<!\w)\w{{{MAX_WORD_CHARACTERS + 1}}}")
_TOO_LONG = f"a word has more than {MAX_WORD_CHARACTERS:,} characters, the limit. Split or remove it."
_IS_CONLLU = "If it is CoNLL-U, pass --input-format conllu."


@dataclass(frozen=True)
class Reader:
    """Reads files and strings. `keep` names the columns that will be kept, and `ranges` asks for each token's offsets.

    `output` is where the result will go. A conversion keeps every column, and makes each plain text a document.
    Glossed text gets the `language`'s tags, and unless it is wanted `as_exported`, its clitics and guesses too.
    """

    segmenter: RuleSegmenter = field(default_factory=RuleSegmenter)
    keep: Collection[str] = ()
    ranges: bool = False
    output: StrPath | None = None
    is_conversion: bool = False
    progress: bool = True
    language: Language = field(default_factory=Language)
    as_exported: bool = False

    def files(
        self, paths: Sequence[StrPath], input_format: str | None, encoding: str | None, choices: Choices | None = None
    ) -> Iterator[Sentence]:
        """Read files and folders. A file that cannot be read at all is refused before any is read."""
        inputs = open_inputs(paths, input_format, encoding, self.output)
        for given in inputs:
            self._check(given)
        sentences = map(_within_limits, self._read(inputs, choices or Choices()))
        return self._naming_unmatched(sentences) if self.language.source else sentences

    def text(self, text: str, input_format: str = "text") -> Iterator[Sentence]:
        """Read a string, whose format is not recognised but given."""
        # A byte-order mark is no text, but ranges must count it.
        given = Input(None, input_format, opened=[re.sub("^\ufeff", " " if self.ranges else "", text)])
        self._check(given)
        return map(_within_limits, self._read([given], Choices()))

    def _check(self, given: Input) -> None:
        if given.format not in FORMATS:
            raise InputError(f"unknown input format '{given.format}'. Use one of {', '.join(FORMATS)}.")
        if self.keep and given.format in PLAIN:
            raise InputError(f"it is read as {given.format}, which has no columns to keep. {_IS_CONLLU}", given.source)
        if self.ranges and given.format not in PLAIN:
            name = "CoNLL-U" if given.format == "conllu" else "Glossed text"
            warn(f"{name} has no text to point into, so no ranges are added.", given.source)

    def _naming_unmatched(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Pass the sentences on, and then warn of each entry of the language file that matched no word of them."""
        census = Census()
        yield from map(census.counted, sentences)
        for message in census.unmatched(self.language):
            warn(message)

    def _read(self, inputs: list[Input], choices: Choices) -> Iterator[Sentence]:
        choices = replace(choices, tags=self.language.tag_table(choices.tags))
        maker = SentenceMaker(choices.tags)
        is_glossed = any(given.format in INTERLINEAR for given in inputs)
        if not is_glossed and (choices.roles or choices.writing_system):
            warn("--map and --writing-system are for glossed text, and no input is that.")
        for given in inputs:
            if given.format in INTERLINEAR:
                glossed = read_interlinear(given, choices, len(inputs) == 1)
                # The base records the source alone, so that a change to the language file is no news to `update`.
                for sentence in with_bases(maker.sentences(glossed, given.name, given.source)):
                    yield sentence if self.as_exported else applied(sentence, self.language)
                continue
            sentences = self._unglossed(given)
            is_plain = given.format in PLAIN
            name = given.name
            names_sentences = given.path is not None and (given.is_in_folder or (self.is_conversion and is_plain))
            if names_sentences or (is_plain and len(inputs) > 1):
                name = maker.documents.new(name)
                sentences = as_document(sentences, name, given.format == "text", names_sentences)
            if is_plain and given.path is not None:
                sentences = _with_paragraph_ids(sentences, name)
            yield from map(maker.summary.counted, sentences) if is_glossed or self.is_conversion else sentences
        if self.is_conversion or (is_glossed and inputs[0].path):
            Reporter(self.progress).say(maker.summary.report())

    def _unglossed(self, given: Input) -> Iterator[Sentence]:
        chunks, source = given.chunks(), given.source
        match given.format:
            case "horizontal":
                return read_horizontal(chunks, source, self.ranges)
            case "vertical":
                return read_vertical(chunks, source, self.ranges)
            case "conllu":
                blocks = split_blocks(split_lines(chunks, source), source)
                return (parse_block(block, arcs="arc" in self.keep or self.is_conversion) for block in blocks)
        reader = TextReader(self.segmenter, source, given.format == "lines", self.ranges)
        return reader.sentences(_as_prose(chunks, source))


def describe_files(
    paths: Sequence[StrPath], input_format: str | None, encoding: str | None, choices: Choices
) -> Iterator[str]:
    """Yield, as text, each file's format, and its tiers with their roles."""
    for number, given in enumerate(open_inputs(paths, input_format, encoding)):
        if number:
            yield "\n"
        yield f"{printable(given.source or '')}: {given.format}\n"
        if given.format in INTERLINEAR:
            yield describe_tiers(given.glossed_text(choices).tiers)


def _as_prose(chunks: Iterable[str], source: str | None) -> Iterator[str]:
    """Pass running text on, but refuse a word past the limit before any time is spent on it."""
    line = 1
    for number, chunk in enumerate(chunks):
        if not number and CONLLU_ROW.search(chunk):
            warn(f"it is read as plain text, but has rows of ten columns. {_IS_CONLLU}", source)
        if found := _LONG_WORD.search(chunk):
            raise InputError(_TOO_LONG, source, line + chunk.count("\n", 0, found.start()))
        line += chunk.count("\n")
        yield chunk


def _within_limits(sentence: Sentence) -> Sentence:
    lengths = [len(word.form) for word in sentence.words]
    if max(lengths, default=0) > MAX_WORD_CHARACTERS:
        raise InputError(about(sentence, _TOO_LONG))
    if sum(lengths) > MAX_SENTENCE_CHARACTERS:
        cause = f"the sentence has more than {MAX_SENTENCE_CHARACTERS:,} characters, the limit"
        raise InputError(about(sentence, f"{cause}. Split it."))
    return sentence


def _with_paragraph_ids(sentences: Iterable[Sentence], document: str) -> Iterator[Sentence]:
    """Name each paragraph of a plain text after its first sentence."""
    for number, sentence in enumerate(sentences, 1):
        if "# newpar" in sentence.comments:
            sentence.comments[sentence.comments.index("# newpar")] = paragraph_comment(f"{document}-{number}")
        yield sentence
