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
_SYMBOL = regex.compile(r"[%‰§°\p{Sc}]")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}¿¡]+")
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}…]+")
_BRACKETS = {"(": ")", "[": "]", "{": "}", ")": "(", "]": "[", "}": "{"}
_PAUSE_SIGNS = "#/|"
# Length, a glottal stop and a click, as they are typed.
_LETTER_LIKE = ":?!"
_INSIDE_WORD = regex.compile(rf"(?<=[\p{{L}}\p{{M}}])[{_LETTER_LIKE}](?=[-=]?\p{{L}})|(?<!\S)[?!](?=\p{{L}})")


def is_punctuation(form: str) -> bool:
    return bool(_PUNCTUATION.fullmatch(form)) and not is_symbol(form)


def is_symbol(form: str) -> bool:
    """Tell whether a token is a sign that is read as a word. Unicode counts some of those as punctuation."""
    return bool(_SYMBOL.fullmatch(form))


def marks_used_as_letters(forms: Iterable[str]) -> str:
    """Return the marks that stand inside three words or more, and inside a tenth of the words that have them."""
    words: dict[str, set[str]] = defaultdict(set)
    for form in set(forms):
        for mark in _LETTER_LIKE:
            if mark in form:
                words[mark].add(form)
    inside = Counter(mark for mark in words for form in words[mark] if mark in _INSIDE_WORD.findall(form))
    return "".join(mark for mark in _LETTER_LIKE if inside[mark] >= max(3, len(words[mark]) / 10))


def split_punctuation(token: Token, letter_marks: str) -> Iterator[Token]:
    """Yield the word, and a token for each mark around it. A run of one mark, such as `...`, is one token."""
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
    if word:
        _trim_glosses(word[0], form[:start], form[end:])
    parts = [*opening, *word, *closing]
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        part.space_after = following.form == " " if following else token.space_after
        if part.form != " ":
            yield part


def spaced(tokens: list[Token], text: str, letter_marks: str) -> list[Token]:
    """Give the tokens the text's spacing, spelling and punctuation if it has the same words, or else usual spacing."""
    if "".join(token.form for token in tokens).replace(" ", "") == text.replace(" ", ""):
        spaces = set(accumulate(map(len, text.split())))
        for token, end in zip(tokens, accumulate(len(token.form.replace(" ", "")) for token in tokens), strict=True):
            token.space_after = end in spaces
        return tokens
    written = [part for word in text.split() for part in split_punctuation(Token(word), letter_marks)]
    words, spellings = ([token for token in line if not is_punctuation(token.form)] for line in (tokens, written))
    pairs = [(word.form, spelling.form) for word, spelling in zip(words, spellings, strict=False)]
    if words and len(words) == len(spellings) and all(are_alike([pair]) for pair in pairs):
        rest = iter(words)
        return [token if is_punctuation(token.form) else _respelled(next(rest), token) for token in written]
    _space_as_usual(tokens)
    return tokens


def _trim_glosses(word: Token, opening: str, closing: str) -> None:
    """Take off the gloss the marks that were taken off its word, as in `know.CNG,` under `teda,`."""

    def trimmed(gloss: str, start: str, end: str) -> str:
        # The brackets of `go(PL)` are the gloss's own.
        if any(bracket in gloss[1:] for bracket in "([{"):
            end = end.strip(")]}")
        return gloss.lstrip(start).rstrip(end) or gloss

    word.gloss = trimmed(word.gloss, opening, closing)
    if word.morphs:
        word.morphs[0].gloss = trimmed(word.morphs[0].gloss, opening, "")
        word.morphs[-1].gloss = trimmed(word.morphs[-1].gloss, "", closing)


def _respelled(word: Token, written: Token) -> Token:
    """Spell a word as the text does, if only boundaries differ. Any other difference is the word tier's correction."""
    form = written.form if letters(written.form) == letters(word.form) else word.form
    return replace(word, form=form, space_after=written.space_after)


def _space_as_usual(tokens: list[Token]) -> None:
    opens = []
    is_quoting = False
    for token in tokens:
        is_quoting ^= token.form == '"'
        # A quotation that began in an earlier sentence ends this one.
        opens.append(is_quoting and token is not tokens[-1] if token.form == '"' else _OPENING.fullmatch(token.form))
    for (token, token_opens), (following, following_opens) in pairwise(zip(tokens, opens, strict=True)):
        closes = _CLOSING.fullmatch(following.form) or (following.form == '"' and not following_opens)
        token.space_after &= not (token_opens or closes)


def _word_span(form: str, letter_marks: str) -> tuple[int, int]:
    """Return where the word starts and ends, between the marks at its edges."""
    inside = set(form.strip("".join(set(_MARK.findall(form)))))

    def is_mark(place: int) -> bool:
        # The bracket of `dog(s)` belongs to the word.
        partner = _BRACKETS.get(form[place])
        is_paired = partner is not None and partner in inside
        return bool(_MARK.match(form[place])) and form[place] not in letter_marks and not is_paired

    start, end = 0, len(form)
    # After a mark, as in `takalek,#`, a sign for a pause is no letter.
    spoken = form.rstrip(_PAUSE_SIGNS)
    if spoken and is_mark(len(spoken) - 1):
        end = len(spoken)
    while start < end and is_mark(start):
        start += 1
    while start < end and is_mark(end - 1):
        end -= 1
    inner = form[start:end]
    return start + len(inner) - len(inner.lstrip()), end - len(inner) + len(inner.rstrip())
