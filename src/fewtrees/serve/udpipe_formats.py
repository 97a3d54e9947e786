"""The formats that UDPipe's `output` parameter names."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple
from xml.sax.saxutils import escape

from fewtrees.corpus.formats.conllu import format_sentence, format_sentences
from fewtrees.corpus.sentence import Sentence, Word, check_length, has_space_after, misc_value
from fewtrees.corpus.spacing import SPACING_ITEMS, unescape

Sentences = Iterable[Sentence]
Options = Collection[str]


class OutputFormat(NamedTuple):
    """How to write one format, and the options that it takes."""

    write: Callable[[Sentences, Options], Iterable[str]]
    options: Options = ()


def _conllu(sentences: Sentences, options: Options) -> Iterable[str]:
    return map(_version_1, sentences) if "v1" in options else format_sentences(sentences)


def _version_1(sentence: Sentence) -> str:
    """Write a sentence in version 1 of CoNLL-U, which has no empty nodes and no spaces in words."""
    words = [
        replace(word, form=word.form.replace(" ", "_"), lemma=word.lemma and word.lemma.replace(" ", "_"))
        for word in sentence.words
    ]
    return format_sentence(replace(sentence, words=words, empty_nodes={}))


def _horizontal(sentences: Sentences, options: Options) -> Iterator[str]:
    for gap, sentence in _with_gaps(sentences, "paragraphs" in options):
        yield gap + " ".join(word.form.replace(" ", "\u00a0") for word in sentence.words) + "\n"


def _vertical(sentences: Sentences, options: Options) -> Iterator[str]:
    for gap, sentence in _with_gaps(sentences, "paragraphs" in options):
        yield gap + "".join(f"{word.form}\n" for word in sentence.words) + "\n"


def _plain_text(sentences: Sentences, options: Options) -> Iterator[str]:
    if "normalized_spaces" in options:
        yield from (f"{gap}{sentence.text}\n" for gap, sentence in _with_gaps(sentences, True))
        return
    for token in (token for sentence in sentences for token in sentence.tokens()):
        after, before, inside = (unescape(misc_value(token.misc, name) or "") for name in SPACING_ITEMS)
        if not after and has_space_after(token):
            after = " "
        yield before + (inside or token.form) + after


def _with_gaps(sentences: Sentences, wanted: bool) -> Iterator[tuple[str, Sentence]]:
    """Yield each sentence with what goes before it: a blank line if it starts a paragraph and that is `wanted`."""
    for number, sentence in enumerate(sentences):
        is_new = any(line.split()[1:2] in (["newpar"], ["newdoc"]) for line in sentence.comments)
        gap = "\n" if wanted and number > 0 and is_new else ""
        yield gap, sentence


def _matxin(sentences: Sentences, _: Options) -> Iterator[str]:
    yield "<corpus>"
    for number, sentence in enumerate(sentences, 1):
        yield f'\n<SENTENCE ord="{number}" alloc="0">\n{"".join(_matxin_nodes(sentence))}</SENTENCE>\n'
    yield "</corpus>\n"


def _matxin_nodes(sentence: Sentence) -> Iterator[str]:
    """Yield a tree's nested NODE elements. It keeps a stack, since a tree may be too deep for recursion."""
    # The indents grow with the square of the depth.
    check_length(sentence)
    dependents = _dependents(sentence)
    # An entry is an indent with a word to open, or with None for a tag to close.
    stack: list[tuple[str, Word | None]] = [(" ", word) for word in dependents.get(0, [])]
    while stack:
        indent, word = stack.pop()
        if word is None:
            yield f"{indent}</NODE>\n"
            continue
        values = {"form": word.form, "lem": word.lemma or "_", "mi": word.feats or "", "si": word.deprel or ""}
        attributes = " ".join('{}="{}"'.format(name, escape(value, {'"': "&quot;"})) for name, value in values.items())
        below = dependents.get(word.id, [])
        yield f'{indent}<NODE ord="{word.id}" alloc="0" {attributes}{"" if below else "/"}>\n'
        if below:
            stack += [(indent, None), *((indent + " ", dependent) for dependent in reversed(below))]


def _dependents(sentence: Sentence) -> dict[int | None, list[Word]]:
    dependents: dict[int | None, list[Word]] = {}
    for word in sentence.words:
        dependents.setdefault(word.head, []).append(word)
    return dependents


OUTPUT_FORMATS = {
    "conllu": OutputFormat(_conllu, ("v1", "v2")),
    "horizontal": OutputFormat(_horizontal, ("paragraphs",)),
    "vertical": OutputFormat(_vertical, ("paragraphs",)),
    "plaintext": OutputFormat(_plain_text, ("normalized_spaces",)),
    "matxin": OutputFormat(_matxin),
}
