"""A treebank as the segmenter would meet it in running text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, islice

from fewtrees.corpus.sentence import Sentence, Token, Word, has_space_after, words_of
from fewtrees.corpus.spacing import nfc
from fewtrees.reading.tokenizer.context import in_context
from fewtrees.reading.tokenizer.conventions import Conventions
from fewtrees.reading.tokenizer.kinds import kind_of
from fewtrees.reading.tokenizer.pretokens import PreToken, pretokens_of, spell
from fewtrees.reading.tokenizer.rules import Boundary
from fewtrees.reading.tokenizer.splits import SplitRule


@dataclass(frozen=True)
class Unit:
    """One token of a treebank, or several that meet inside a pre-token.

    If it holds several words, `rules` are the ways to split it into them.
    """

    pretokens: list[PreToken]
    form: str
    rules: list[SplitRule]


Paragraph = list[list[Unit]]

# Long enough to keep most sentence ends, and short enough to show what a paragraph's edges look like.
_PARAGRAPH_SENTENCES = 12
_BLANK_LINE = "\n\n"


def paragraphs_of(sentences: list[Sentence], conventions: Conventions) -> list[Paragraph]:
    """Group a treebank's sentences into paragraphs of units, read as running text would be."""
    size = min(_PARAGRAPH_SENTENCES, max(2, len(sentences) // 5))
    paragraphs: list[Paragraph] = []
    for sentence, (space, tokens) in zip(sentences, _spaced(sentences), strict=True):
        if not paragraphs or space == _BLANK_LINE or len(paragraphs[-1]) == size:
            paragraphs.append([])
        paragraphs[-1].append(_units(sentence, space, tokens, conventions))
    return [_in_context(paragraph, conventions) for paragraph in paragraphs]


def running_text(sentences: list[Sentence]) -> Iterator[str]:
    """Yield a treebank's text, a sentence at a time, with no more hint of where each ends than real text has."""
    return (space + "".join(tokens) for space, tokens in _spaced(sentences))


def gold_gaps(paragraph: Paragraph) -> tuple[list[PreToken], list[Boundary]]:
    """Return a paragraph's pre-tokens, and the true boundary before each."""
    pretokens: list[PreToken] = []
    gaps: list[Boundary] = []
    for units in paragraph:
        for number, unit in enumerate(units):
            pretokens += unit.pretokens
            gaps.append(Boundary.BETWEEN_TOKENS if number else Boundary.BETWEEN_SENTENCES)
            gaps += [Boundary.INSIDE_TOKEN] * (len(unit.pretokens) - 1)
    return pretokens, gaps


def in_capitals(paragraph: Paragraph) -> Paragraph:
    """Return the paragraph as the segmenter would read it if it were written in capitals."""
    return [
        [
            replace(unit, pretokens=[pretoken._replace(text=pretoken.text.upper()) for pretoken in unit.pretokens])
            for unit in units
        ]
        for units in paragraph
    ]


def _in_context(paragraph: Paragraph, conventions: Conventions) -> Paragraph:
    read = in_context(gold_gaps(paragraph)[0], conventions)
    return [[Unit(list(islice(read, len(u.pretokens))), u.form, u.rules) for u in units] for units in paragraph]


def _spaced(sentences: list[Sentence]) -> Iterator[tuple[str, list[str]]]:
    """Yield the white space before each sentence, and its tokens, each with any space that parts it from the next."""
    records_spacing = not all(has_space_after(token) for s in sentences for token in s.tokens())
    is_new = [any(comment.startswith(("# newpar", "# newdoc")) for comment in s.comments) for s in sentences]
    # Where most sentences start a paragraph, the marks would leave few ends to learn from, or to be scored on.
    has_paragraphs = 2 * sum(is_new[1:]) < len(sentences)
    has_space = True
    last = ""
    for sentence, starts_paragraph in zip(sentences, is_new, strict=True):
        tokens = list(sentence.tokens())
        spaces = [has_space_after(token) for token in tokens] if records_spacing else _usual_spaces(tokens)
        if starts_paragraph:
            has_space = kind_of(last) != "Z"
        forms = [nfc(token.form.strip()) for token in tokens]
        spaced = [f"{form} " if space else form for form, space in zip(forms, [*spaces[:-1], False], strict=True)]
        if starts_paragraph and has_paragraphs:
            yield _BLANK_LINE, spaced
        else:
            yield " " if has_space else "", spaced
        has_space = spaces[-1]
        last = forms[-1]


def _usual_spaces(tokens: list[Token]) -> list[bool]:
    """Guess which tokens a space follows, for a treebank that does not say: punctuation leans on its word."""
    spaces = [True] * len(tokens)
    in_quotes = False
    for index, token in enumerate(tokens):
        kind = kind_of(token.form) if not any(map(str.isalnum, token.form)) else "word"
        if kind == '"':
            in_quotes = not in_quotes
            kind = "(" if in_quotes else ")"
        if kind == "(" and index + 1 < len(tokens):
            spaces[index] = False
        elif kind in ".!Z,;)" and index:
            spaces[index - 1] = False
    return spaces


def _units(sentence: Sentence, space: str, forms: list[str], conventions: Conventions) -> list[Unit]:
    """Cut one sentence's text into pre-tokens, and group them by the tokens that start in them."""
    token_at = dict(zip(accumulate(map(len, forms), initial=len(space)), sentence.tokens(), strict=False))
    groups: list[tuple[list[PreToken], list[Token]]] = []
    for pretoken in pretokens_of(space + "".join(forms), conventions.apart()):
        if pretoken.start in token_at or not groups:
            groups.append(([], []))
        groups[-1][0].append(pretoken)
        groups[-1][1].extend(
            token_at[at] for at in range(pretoken.start, pretoken.start + len(pretoken.raw)) if at in token_at
        )
    return [_unit(pretokens, tokens, sentence, conventions) for pretokens, tokens in groups]


def _unit(pretokens: list[PreToken], tokens: list[Token], sentence: Sentence, conventions: Conventions) -> Unit:
    form = conventions.plain(spell(pretokens))
    words = [conventions.plain(word.form) for token in tokens for word in words_of(token, sentence)]
    is_multiword = not all(isinstance(token, Word) for token in tokens)
    # Some treebanks leave the words of a multiword token as "_". No rule could be useful there.
    if len(words) < 2 or not all(words) or " " in form + "".join(words) or (is_multiword and "_" in words):
        return Unit(pretokens, form, [])
    return Unit(pretokens, form, SplitRule.between(form, words, is_multiword))
