"""Taking punctuation off the edges of words, and the spacing of words that were listed one by one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

import regex

from fewtrees.corpus.interlinear.spelling import are_alike, letters
from fewtrees.corpus.interlinear.texts import Token

# Apostrophes and single quotes are not here: they are letters in too many languages.
_MARK = regex.compile(r"(?V1)[[\p{Terminal_Punctuation}\p{Quotation_Mark}\p{Ps}\p{Pe}¿¡…—–]--['‘’]]")
_PUNCTUATION = regex.compile(r"[\p{P}<>|]+")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}¿¡]+")
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}…]+")
_BRACKETS = {"(": ")", "[": "]", "{": "}", ")": "(", "]": "[", "}": "{"}
# Length, a glottal stop and a click, as they are typed.
_LETTER_LIKE = ":?!"
_INSIDE_WORD = regex.compile(rf"(?<=[\p{{L}}\p{{M}}])[{_LETTER_LIKE}](?=[-=]?\p{{L}})|(?<!\S)[?!](?=\p{{L}})")


def is_punctuation(form: str) -> bool:
    return bool(_PUNCTUATION.fullmatch(form))


def marks_used_as_letters(forms: Iterable[str]) -> str:
    """Those that stand inside three words or more, and inside a tenth of the words that have them."""
    words: dict[str, set[str]] = defaultdict(set)
    for form in set(forms):
        for mark in _LETTER_LIKE:
            if mark in form:
                words[mark].add(form)
    inside = Counter(mark for mark, own in words.items() for form in own if mark in _INSIDE_WORD.findall(form))
    return "".join(mark for mark in _LETTER_LIKE if inside[mark] >= max(3, len(words[mark]) / 10))


def split_punctuation(token: Token, letter_marks: str) -> Iterator[Token]:
    """The word, and a token for each mark around it. A run of one mark, such as `...`, is one token."""
    form = token.form
    if token.is_whole or (form[0].isalnum() and form[-1].isalnum()):
        yield token
        return
    start, end = (0, 0) if is_punctuation(form) else _word_span(form, letter_marks)
    opening, closing = ([Token("".join(run)) for _, run in groupby(part)] for part in (form[:start], form[end:]))
    word = [replace(token, form=form[start:end])] if start < end else []
    if word and token.morphs:
        first, last = token.morphs[0], token.morphs[-1]
        first.form = first.form[_word_span(first.form, letter_marks)[0] :] or first.form
        last.form = last.form[: _word_span(last.form, letter_marks)[1]] or last.form
    parts = [*opening, *word, *closing]
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        part.space_after = following.form == " " if following else token.space_after
        if part.form != " ":
            yield part


def spaced(tokens: list[Token], text: str, letter_marks: str) -> list[Token]:
    """The tokens with the text's spacing, spelling and punctuation where it has the same words, or as is usual."""
    if "".join(token.form for token in tokens).replace(" ", "") == text.replace(" ", ""):
        spaces = set(accumulate(map(len, text.split())))
        for token, end in zip(tokens, accumulate(len(token.form.replace(" ", "")) for token in tokens), strict=True):
            token.space_after = end in spaces
        return tokens
    written = [part for word in text.split() for part in split_punctuation(Token(word), letter_marks)]
    words, spellings = ([token for token in own if not is_punctuation(token.form)] for own in (tokens, written))
    pairs = [(word.form, spelling.form) for word, spelling in zip(words, spellings, strict=False)]
    if words and len(words) == len(spellings) and all(are_alike([pair]) for pair in pairs):
        rest = iter(words)
        return [token if is_punctuation(token.form) else _respelled(next(rest), token) for token in written]
    _space_as_usual(tokens)
    return tokens


def _respelled(word: Token, written: Token) -> Token:
    """A tier of words may mark boundaries that the text does not. Any other difference is the tier's correction."""
    form = written.form if letters(written.form) == letters(word.form) else word.form
    return replace(word, form=form, space_after=written.space_after)


def _space_as_usual(tokens: list[Token]) -> None:
    opens, is_quoting = [], False
    for token in tokens:
        is_quoting ^= token.form == '"'
        # A quotation that began in an earlier sentence ends this one.
        opens.append(is_quoting and token is not tokens[-1] if token.form == '"' else _OPENING.fullmatch(token.form))
    for (token, token_opens), (following, following_opens) in pairwise(zip(tokens, opens, strict=True)):
        closes = _CLOSING.fullmatch(following.form) or (following.form == '"' and not following_opens)
        token.space_after &= not (token_opens or closes)


def _word_span(form: str, letter_marks: str) -> tuple[int, int]:
    inside = set(form.strip("".join(set(_MARK.findall(form)))))

    def is_mark(place: int) -> bool:
        # The bracket of `dog(s)` belongs to the word.
        partner = _BRACKETS.get(form[place])
        is_paired = partner is not None and partner in inside
        return bool(_MARK.match(form[place])) and form[place] not in letter_marks and not is_paired

    start, end = 0, len(form)
    while start < end and is_mark(start):
        start += 1
    while start < end and is_mark(end - 1):
        end -= 1
    inner = form[start:end]
    return start + len(inner) - len(inner.lstrip()), end - len(inner) + len(inner.rstrip())
