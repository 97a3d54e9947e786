"""Hits as numbered, glossed examples for a paper, in LaTeX's gb4e or expex."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from fewtrees.corpus.sentence import Sentence, Token, Word, has_space_after, misc_value, words_of
from fewtrees.corpus.translations import english_translation, translations
from fewtrees.patterns.matching import Hit
from fewtrees.utils.terminal import printable

_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"\\text{name}{{}}" for character, name in _NAMED.items()}
)
# expex would take a cell that is only one of these for a command.
_EXPEX_COMMANDS = ("+", "@", "[", "]")
# A grammatical label, such as PST, 3SG or the SG of 3SG.A, as against a capital that starts a name.
_LABEL = regex.compile(r"(?<![\p{L}\p{M}])(\p{Lu}[\p{Lu}0-9]*)(?![\p{L}\p{M}])")
_NEEDS = (
    "% Needs {}. Use XeLaTeX or LuaLaTeX, with a font that has your letters and small capitals, such as Charis SIL.\n"
)


@dataclass
class _Column:
    """A token above its gloss, both in LaTeX."""

    source: str
    gloss: str


@dataclass
class _Example:
    label: str
    columns: list[_Column]
    # The free translation, and after it the sentence's ID.
    last_line: str

    @property
    def is_glossed(self) -> bool:
        return any(column.gloss for column in self.columns)

    @property
    def running_text(self) -> str:
        return " ".join(column.source for column in self.columns)

    def tier(self, name: str) -> str:
        """Return one aligned line. Braces keep a cell with spaces, or an empty one, in its column."""
        cells = (getattr(column, name) for column in self.columns)
        return " ".join(f"{{{cell}{{}}}}" if cell in _EXPEX_COMMANDS else f"{{{cell}}}" for cell in cells)


def format_gb4e(hits: Iterable[Hit]) -> Iterator[str]:
    """Yield an example for each hit, with the words that were found in bold."""
    yield _NEEDS.format("\\usepackage{gb4e}\\noautomath")
    for example in _examples(hits):
        if example.is_glossed:
            body = f"\\gll {example.tier('source')}\\\\\n       {example.tier('gloss')}\\\\"
        else:
            body = f"{{}}{example.running_text}"
        yield f"\n\\begin{{exe}}\n  \\ex\\label{{{example.label}}}\n"
        yield f"  {body}\n  \\glt {example.last_line}\n\\end{{exe}}\n"


def format_expex(hits: Iterable[Hit]) -> Iterator[str]:
    """Yield an example for each hit, with the words that were found in bold."""
    yield _NEEDS.format("\\usepackage{expex}")
    for example in _examples(hits):
        tiers = [f"\\gla {example.tier('source')} //"]
        if example.is_glossed:
            tiers.append(f"\\glb {example.tier('gloss')} //")
        tiers.append(f"\\glft {{{example.last_line}}} //")
        body = "\n  ".join(tiers)
        yield f"\n\\ex\\label{{{example.label}}}\n\\begingl\n  {body}\n\\endgl\n\\xe\n"


def _examples(hits: Iterable[Hit]) -> Iterator[_Example]:
    uses: Counter[str] = Counter()
    for hit in hits:
        sentence = hit.sentence
        label = "ex:" + re.sub(r"[^A-Za-z0-9.]+", "-", sentence.sent_id or str(hit.index + 1))
        uses[label] += 1
        if uses[label] > 1:
            label += f":{uses[label]}"
        yield _Example(label, _columns(sentence, set(hit.word_ids)), _last_line(hit))


def _last_line(hit: Hit) -> str:
    translation = english_translation(hit.sentence) or next(iter(translations(hit.sentence).values()), "")
    # Some translations come with their quotation marks.
    translation = re.sub(r"^[`'‘](.*)['’]$", r"\1", translation)
    # TeX prints every straight quotation mark as a closing one.
    translation = re.sub(r'(?<![^\s(])"(?=\S)', "“", translation)
    notes = [hit.sentence.sent_id or f"sentence {hit.index + 1}"]
    if hit.graph.is_draft:
        notes.append("draft")
    source = f"({_escaped(', '.join(notes))})"
    return f"`{{}}{_escaped(translation)}' {source}" if translation else source


def _columns(sentence: Sentence, bold: set[int]) -> list[_Column]:
    """Return a column for each token, apart from punctuation, which joins the token beside it."""
    columns: list[_Column] = []
    opening, follows_space = "", True
    for token in sentence.tokens():
        words = words_of(token, sentence)
        if not all(map(_is_punctuation, words)):
            column = _column(token, words, bold)
            columns.append(_Column(opening + column.source, column.gloss))
            opening = ""
        elif not columns or opening or (follows_space and not has_space_after(token)):
            opening += _escaped(token.form.replace('"', "“"))
        else:
            space = " " if follows_space and token.form[0] not in ".,;:?!" else ""
            columns[-1].source += space + _escaped(token.form)
        follows_space = has_space_after(token)
    if opening:
        columns.append(_Column(opening, ""))
    return columns


def _is_punctuation(word: Word) -> bool:
    return word.upos == "PUNCT" if word.upos else bool(regex.fullmatch(r"\p{P}+", word.form))


def _column(token: Token, words: list[Word], bold: set[int]) -> _Column:
    """Return a token's morphemes and glosses. The words of a multiword token are joined as clitics are."""
    glosses = [_gloss(word) for word in words]
    if not any(glosses):
        form = _escaped(token.form)
        return _Column(_bold(form) if bold.intersection(word.id for word in words) else form, "")
    source, gloss, previous = "", "", ""
    for word, word_gloss in zip(words, glosses, strict=True):
        morphemes = misc_value(word.misc, "MSeg") or word.form
        if previous:
            # The mark that the linguist gave the boundary, on either side of it, is written once in each line.
            boundary = next((mark for mark in (previous[-1], morphemes[0]) if mark in "-="), "=")
            source, gloss = source + boundary, gloss + boundary
        previous = morphemes
        if len(words) > 1:
            morphemes, word_gloss = morphemes.strip("-="), word_gloss.strip("-=")
        source += _bold(_escaped(morphemes)) if word.id in bold else _escaped(morphemes)
        gloss += _small_capitals(word_gloss)
    return _Column(source, gloss)


def _gloss(word: Word) -> str:
    """Return the gloss that fits the line above it: morpheme by morpheme if the word is divided."""
    by_morpheme, whole = misc_value(word.misc, "MGloss"), misc_value(word.misc, "Gloss")
    return (by_morpheme or whole or "") if misc_value(word.misc, "MSeg") else (whole or by_morpheme or "")


def _small_capitals(gloss: str) -> str:
    if gloss == "I":
        return gloss
    pieces = enumerate(_LABEL.split(gloss))
    return "".join(f"\\textsc{{{piece.lower()}}}" if number % 2 else _escaped(piece) for number, piece in pieces)


def _bold(text: str) -> str:
    return f"\\textbf{{{text}}}"


def _escaped(text: str) -> str:
    """Return text that TeX prints as it stands. It would make a dash of two hyphens, which are two boundaries."""
    return re.sub("-(?=-)", "-{}", printable(text).translate(_ESCAPES))
