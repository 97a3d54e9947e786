"""A treebank as the segmenter would meet it in running text."""

from dataclasses import dataclass, replace

from fewtrees.corpus.sentence import Sentence, Token, Word, has_space_after, words_of
from fewtrees.corpus.spacing import nfc
from fewtrees.tokenizer.pretokens import PreToken, pretokens_of, spell
from fewtrees.tokenizer.rules import Boundary, kind_of
from fewtrees.tokenizer.splits import SplitRule


@dataclass(frozen=True)
class Unit:
    """A token, or several that meet inside a pre-token, with the rules that give its words back, if it has several."""

    pretokens: list[PreToken]
    rules: list[SplitRule]

    @property
    def form(self) -> str:
        return spell(self.pretokens)


Paragraph = list[list[Unit]]

# Long enough to keep most sentence ends, and short enough to show what a paragraph's edges look like.
_PARAGRAPH_SENTENCES = 12


def paragraphs_of(sentences: list[Sentence]) -> list[Paragraph]:
    records_spacing = not all(has_space_after(token) for s in sentences for token in s.tokens())
    size = min(_PARAGRAPH_SENTENCES, max(2, len(sentences) // 5))
    paragraphs: list[Paragraph] = []
    space = " "
    for sentence in sentences:
        tokens = list(sentence.tokens())
        spaces = [has_space_after(token) for token in tokens] if records_spacing else _usual_spaces(tokens)
        is_new = any(comment.startswith(("# newpar", "# newdoc")) for comment in sentence.comments)
        if not paragraphs or is_new or len(paragraphs[-1]) == size:
            paragraphs.append([])
        paragraphs[-1].append(_units(sentence, spaces, space))
        space = " " * spaces[-1]
    return paragraphs


def gold_gaps(paragraph: Paragraph) -> tuple[list[PreToken], list[Boundary]]:
    pretokens: list[PreToken] = []
    gaps: list[Boundary] = []
    for units in paragraph:
        for number, unit in enumerate(units):
            pretokens += unit.pretokens
            gaps.append(Boundary.BETWEEN_TOKENS if number else Boundary.BETWEEN_SENTENCES)
            gaps += [Boundary.INSIDE_TOKEN] * (len(unit.pretokens) - 1)
    return pretokens, gaps


def in_capitals(paragraph: Paragraph) -> Paragraph:
    return [
        [
            replace(unit, pretokens=[pretoken._replace(text=pretoken.text.upper()) for pretoken in unit.pretokens])
            for unit in units
        ]
        for units in paragraph
    ]


def _usual_spaces(tokens: list[Token]) -> list[bool]:
    """Spacing for a treebank that records none: punctuation leans on the word that it belongs to."""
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


def _units(sentence: Sentence, spaces: list[bool], space_before: str) -> list[Unit]:
    text, token_at = space_before, {}
    for token, has_space in zip(sentence.tokens(), spaces, strict=True):
        token_at[len(text)] = token
        text += nfc(token.form.strip()) + " " * has_space
    groups: list[tuple[list[PreToken], list[Token]]] = []
    for pretoken in pretokens_of(text):
        if pretoken.start in token_at or not groups:
            groups.append(([], []))
        groups[-1][0].append(pretoken)
        groups[-1][1].extend(
            token_at[at] for at in range(pretoken.start, pretoken.start + len(pretoken.raw)) if at in token_at
        )
    return [Unit(pretokens, _rules(spell(pretokens), tokens, sentence)) for pretokens, tokens in groups]


def _rules(form: str, tokens: list[Token], sentence: Sentence) -> list[SplitRule]:
    words = [word.form for token in tokens for word in words_of(token, sentence)]
    is_multiword = not all(isinstance(token, Word) for token in tokens)
    # Some treebanks leave the words of a multiword token as "_". No rule could be useful there.
    if len(words) < 2 or " " in form + "".join(words) or (is_multiword and "_" in words):
        return []
    return SplitRule.between(form, words, is_multiword)
