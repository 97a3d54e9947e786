"""What the parameters of UDPipe's `/process` mean."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import COLUMNS, TAG_COLUMNS, Sentence, misc_without
from fewtrees.corpus.spacing import SPACING_ITEMS, as_udpipe_writes, nfc
from fewtrees.errors import InputError
from fewtrees.model.model import Model
from fewtrees.reading.reader import Reader
from fewtrees.reading.tokenizer.rule_segmenter import RuleSegmenter
from fewtrees.serve.turns import Annotation, Work
from fewtrees.serve.udpipe_formats import OUTPUT_FORMATS

_TOKENIZER_OPTIONS = ("presegmented", "ranges", "normalized_spaces")
_INPUTS = {"conllu": ("v1", "v2"), "horizontal": (), "vertical": (), "generic_tokenizer": _TOKENIZER_OPTIONS}
_STAGES = {"tagger": TAG_COLUMNS, "parser": ("arc",)}


def process(model: Model, parameters: Mapping[str, str]) -> Work:
    """Plan the work that a request to `/process` asks for.

    A stage runs if its parameter is there and is not "none". Otherwise its columns stay as they came.
    """
    if "data" not in parameters:
        raise InputError("the parameter 'data' is missing. Put the text in it.")
    known = {name: output.options for name, output in OUTPUT_FORMATS.items()}
    output, options = _format(parameters.get("output"), known, "output")
    stages = [stage for stage in _STAGES if parameters.get(stage, "none") != "none"]
    columns = [column for stage in stages for column in _STAGES[stage]]
    keep = frozenset(COLUMNS) - {*columns}
    sentences = identified(_read(model, parameters, keep if columns else ()))
    annotation = Annotation(model, keep, keep) if columns else None
    return Work(sentences, annotation, lambda done: iter(OUTPUT_FORMATS[output].write(done, options)))


def _read(model: Model, parameters: Mapping[str, str], keep: Collection[str]) -> Iterator[Sentence]:
    """Read the request's data as its `tokenizer` or `input` parameter says."""
    data = nfc(parameters["data"])
    if "tokenizer" in parameters:
        options = _options(parameters["tokenizer"], _TOKENIZER_OPTIONS, "tokenizer")
        return _as_document(_tokenized(model.reader(), data, options))
    given, options = _format(parameters.get("input"), _INPUTS, "input")
    if given == "conllu":
        return model.reader(keep).text(data, given)
    if given == "generic_tokenizer":
        return _as_document(_tokenized(Reader(RuleSegmenter()), data, options))
    return _as_document(_in_paragraphs(model.reader().text(data, given), given == "vertical"))


def _tokenized(reader: Reader, data: str, options: Collection[str]) -> Iterator[Sentence]:
    """Split running text into sentences, and record its spacing as UDPipe does."""
    reader = replace(reader, ranges="ranges" in options)
    for sentence in reader.text(data, "lines" if "presegmented" in options else "text"):
        for token in sentence.tokens():
            kept = misc_without(token.misc, *SPACING_ITEMS) if "normalized_spaces" in options else token.misc
            token.misc = list(map(as_udpipe_writes, kept))
        yield sentence


def _in_paragraphs(sentences: Iterable[Sentence], is_vertical: bool) -> Iterator[Sentence]:
    """Mark a new paragraph wherever the input has one more blank line than its format needs."""
    expected_line = 1
    for sentence in sentences:
        line = sentence.line or expected_line
        if line > expected_line:
            sentence.comments.append("# newpar")
        expected_line = line + len(sentence.words) + 1 if is_vertical else line + 1
        yield sentence


def _as_document(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Mark the first sentence as the start of a document and of a paragraph, as UDPipe does."""
    for number, sentence in enumerate(sentences):
        if not number:
            sentence.comments = list(dict.fromkeys(["# newdoc", "# newpar", *sentence.comments]))
        yield sentence


def _format(value: str | None, known: Mapping[str, Collection[str]], kind: str) -> tuple[str, set[str]]:
    """Split `NAME` or `NAME=OPTIONS` into a known format's name and its options. The default is CoNLL-U."""
    name, _, options = (value or "conllu").partition("=")
    return name, _options(options, known[_one_of(known, name, f"{kind} format")], name)


def _options(text: str, known: Collection[str], owner: str) -> set[str]:
    """Return the names in a list of options that are joined by semicolons, and refuse an unknown one."""
    names = (option.partition("=")[0].strip() for option in text.split(";"))
    return {_one_of(known, name, f"{owner} option") for name in names if name}


def _one_of(known: Collection[str], name: str, kind: str) -> str:
    if name not in known:
        remedy = f"Use one of: {', '.join(known)}." if known else "Leave it out."
        raise InputError(f"unknown {kind} '{name[:50]}'. {remedy}")
    return name
