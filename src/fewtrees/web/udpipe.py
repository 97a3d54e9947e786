"""What the parameters of UDPipe's `/process` mean."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from fewtrees.corpus.formats.conllu import format_sentence
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, has_space_after, misc_value, misc_without
from fewtrees.corpus.spacing import nfc, unescape
from fewtrees.errors import InputError
from fewtrees.pipeline.pipeline import Pipeline

_SPACING = ("SpacesAfter", "SpacesBefore", "SpacesInToken")
_TOKENIZER_OPTIONS = ("presegmented", "ranges", "normalized_spaces")
_INPUTS = ("conllu", "horizontal", "vertical")


def process(pipeline: Pipeline, parameters: Mapping[str, str]) -> str:
    """A stage runs if its parameter is there at all. The columns of one that does not are left as they came."""
    if "data" not in parameters:
        raise InputError("the parameter 'data' is missing. Put the text in it.")
    write = _WRITERS[_one_of(_WRITERS, parameters.get("output") or "conllu", "output format")]
    columns = [*TAG_COLUMNS] * ("tagger" in parameters) + ["arc"] * ("parser" in parameters)
    keep = {*TAG_COLUMNS, "arc"} - set(columns)
    sentences = identified(_read(pipeline, parameters, keep if columns else ()))
    if columns:
        calibrator = pipeline.calibrator if "arc" in columns else None
        sentences = pipeline.annotator.annotate(sentences, calibrator, keep, untouched=keep)
    return "".join(map(write, sentences))


def _read(pipeline: Pipeline, parameters: Mapping[str, str], keep: Iterable[str]) -> Iterator[Sentence]:
    data = nfc(parameters["data"])
    if "tokenizer" not in parameters:
        given = _one_of(_INPUTS, parameters.get("input") or "conllu", "input format")
        yield from pipeline.reader(set(keep) if given == "conllu" else ()).text(data, given)
        return
    names = (option.partition("=")[0].strip() for option in parameters["tokenizer"].split(";"))
    options = {_one_of(_TOKENIZER_OPTIONS, name, "tokenizer option") for name in names if name}
    for sentence in pipeline.reader(ranges="ranges" in options).text(
        data, "lines" if "presegmented" in options else "text"
    ):
        for token in sentence.tokens() if "normalized_spaces" in options else ():
            token.misc = misc_without(token.misc, *_SPACING)
        yield sentence


def _one_of(known: Iterable[str], name: str, kind: str) -> str:
    if name not in known:
        raise InputError(f"unknown {kind} '{name[:50]}'. Use one of: {', '.join(known)}.")
    return name


def _plain_text(sentence: Sentence) -> str:
    pieces = []
    for token in sentence.tokens():
        after, before, inside = (unescape(misc_value(token.misc, name) or "") for name in _SPACING)
        pieces += [before, inside or token.form, after or " " * has_space_after(token)]
    return "".join(pieces)


_WRITERS: dict[str, Callable[[Sentence], str]] = {
    "conllu": format_sentence,
    "horizontal": lambda sentence: " ".join(word.form.replace(" ", "\u00a0") for word in sentence.words) + "\n",
    "vertical": lambda sentence: "".join(f"{word.form}\n" for word in sentence.words) + "\n",
    "plaintext": _plain_text,
}
