"""Characters whose meaning depends on the text around them: quotes, apostrophes, and stand-ins for stops."""

import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import regex

from fewtrees.features.spelling import APOSTROPHES, STOPS
from fewtrees.reading.tokenizer.conventions import Conventions
from fewtrees.reading.tokenizer.kinds import fine_kind_of, kind_of
from fewtrees.reading.tokenizer.pretokens import PreToken

# No quotation is followed for more pre-tokens than this, so that a stray quote does harm only nearby.
_QUOTATION = 80
# Every style of quote is read as this pair, so what is learned of one holds for all.
_OPENING, _CLOSING = "„", "”"
# Each quote, and the opening ones that it can close.
_PAIRS = {'"': '"', "＂": "＂", "«": "»", "»": "«»", "“": "„", "”": "“„”‟", "‹": "›", "›": "‹›", "„": "", "‟": ""}
_SINGLE_PAIRS = {"'": "'", "‘": "‚", "’": "‘’"}
_SCRIPTS = {
    "።": r"\p{Ethiopic}",
    "।": r"[\p{Script_Extensions=Deva}\u0980-\u0d7f\p{Ol_Chiki}]",
    "։": r"\p{Armenian}",
}
_SCRIPTS["॥"] = _SCRIPTS["।"]
# What is typed, the stop that it stands for, and the script in which it does. Greek asks with a semicolon.
_STAND_INS = {text: (stop, regex.compile(_SCRIPTS[stop])) for stop, typed in STOPS.items() for text in typed}
_STAND_INS["།"] = "।", regex.compile(r"\p{Tibetan}")
_STAND_INS[";"] = "?", regex.compile(r"\p{Greek}.")
_AMBIGUOUS = {*_PAIRS, *_SINGLE_PAIRS, *_STAND_INS, *".?!"}
_LETTERS = "IAaL"
_EDGE = PreToken("", "", 0, " ")


def in_context(paragraph: Iterable[PreToken], conventions: Conventions) -> Iterator[PreToken]:
    """Yield a paragraph's pre-tokens as the segmenter is to read them.

    An ambiguous one gets the `text` that it stands for, or a `kind` where its text would mislead.
    """
    return _Reader(conventions).read(paragraph)


class _Reader:
    """Reads one paragraph, keeping track of what lies just behind and ahead of the present pre-token."""

    def __init__(self, conventions: Conventions):
        self._conventions = conventions
        self._previous = _EDGE
        self._last_word = ""
        self._count = 0
        self._ahead: deque[PreToken] = deque()
        # The quotes that are open, each with its place.
        self._open: deque[tuple[str, int]] = deque(maxlen=3)
        # By how many the sentences that start in lower case outnumber those that start with a capital.
        self._uncased = 0

    def read(self, paragraph: Iterable[PreToken]) -> Iterator[PreToken]:
        pretokens = chain(map(self._plain, paragraph), [_EDGE] * _QUOTATION)
        self._ahead.extend(islice(pretokens, _QUOTATION))
        self._count_case(next((p.text for p in self._ahead if p.text[:1].isalpha()), ""))
        for count, following in enumerate(pretokens):
            self._count = count
            pretoken = self._ahead.popleft()
            self._ahead.append(following)
            if pretoken.text in _AMBIGUOUS:
                pretoken = self._resolved(pretoken)
            elif pretoken.text[:1].isalpha():
                self._last_word = pretoken.text
            self._previous = pretoken
            yield pretoken

    def _plain(self, pretoken: PreToken) -> PreToken:
        """Return the pre-token without what typists vary."""
        if pretoken.raw.isascii() and pretoken.raw not in APOSTROPHES:
            return pretoken
        text = self._conventions.plain(pretoken.text) or pretoken.text
        # In a script without spaces, a zero-width one ends a word.
        kind = "t" if pretoken.raw.endswith("\u200b") and fine_kind_of(text) == "T" else ""
        return pretoken._replace(text=text, kind=kind) if kind or text != pretoken.text else pretoken

    def _resolved(self, pretoken: PreToken) -> PreToken:
        """Return an ambiguous pre-token as what it means here."""
        following = self._ahead[0]
        if pretoken.text in _PAIRS:
            return self._quote(pretoken, _PAIRS)
        if pretoken.raw in _SINGLE_PAIRS and pretoken.space and following.space:
            return self._quote(pretoken._replace(text=pretoken.raw), _SINGLE_PAIRS)
        if pretoken.text in _SINGLE_PAIRS:
            return self._apostrophe(pretoken)
        if pretoken.text in _STAND_INS:
            stop, script = _STAND_INS[pretoken.text]
            in_number = not following.space and following.text.isdigit() and self._previous.text.isdigit()
            return pretoken._replace(text=stop) if script.match(self._last_word) and not in_number else pretoken
        # Only a treebank can show that sentences start in lower case even after an ellipsis.
        if not following.space or (self._previous.text == "." and not self._conventions.uncased):
            return pretoken
        # In a text without capitals, a stop ends the sentence whatever follows.
        is_final = (self._conventions.uncased or self._uncased > 0) and following.text[:1].islower()
        self._count_case(following.text)
        return pretoken._replace(kind="Z") if is_final else pretoken

    def _count_case(self, word: str) -> None:
        """Note whether a sentence's first word starts in lower case or with a capital."""
        if word[:1].islower():
            self._uncased += 1
        elif word[:1].isupper():
            self._uncased -= 1

    def _apostrophe(self, pretoken: PreToken) -> PreToken:
        """Mark an apostrophe as a letter where it belongs to a word, in a language that spells with it."""
        if self._conventions.apostrophe != "letter":
            return pretoken
        following = self._ahead[0]
        ends_word = not pretoken.space and _kind(self._previous) in _LETTERS
        starts_word = not following.space and _kind(following) in _LETTERS
        return pretoken._replace(kind="L") if ends_word or (starts_word and not self._is_closed()) else pretoken

    def _is_closed(self) -> bool:
        """Return whether a quotation ends ahead, as in 'Go!', before another word starts with an apostrophe."""
        for before, pretoken in zip(self._ahead, islice(self._ahead, 1, None), strict=False):
            if pretoken.text == "'" and (pretoken.space or _kind(before) in ".!,"):
                return not pretoken.space
        return False

    def _quote(self, quote: PreToken, pairs: dict[str, str]) -> PreToken:
        """Read a quote as opening or closing. Its spacing decides, or else the open quotes, or else its shape."""
        following = self._ahead[0]
        leans_back = not quote.space and self._previous is not _EDGE and _kind(self._previous) != "("
        leans_on = not following.space and _kind(following) not in ".!Z,;)"
        if leans_back != leans_on and quote.text != _OPENING:
            closes = leans_back
        else:
            opening, place = self._open[-1] if self._open else ("", -_QUOTATION)
            is_paired = opening in pairs[quote.text] and self._count - place < _QUOTATION
            closes = is_paired or unicodedata.category(quote.text) == "Pf"
        if not closes:
            self._open.append((quote.text, self._count))
        elif self._open:
            self._open.pop()
        return quote._replace(text=_CLOSING if closes else _OPENING)


def _kind(pretoken: PreToken) -> str:
    return pretoken.kind or kind_of(pretoken.text)
