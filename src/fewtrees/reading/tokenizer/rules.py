"""What Unicode alone suggests at each gap between pre-tokens. The segmenter learns where a treebank differs."""

from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import regex

from fewtrees.corpus.spacing import line_ends
from fewtrees.features.forms import fold
from fewtrees.reading.tokenizer.kinds import fine_kind_of, kind_of
from fewtrees.reading.tokenizer.pretokens import PreToken

# No rule or feature looks at a pre-token further than this from its gap.
REACH = 8


class Boundary(IntEnum):
    """What a gap between two pre-tokens is."""

    INSIDE_TOKEN = 0
    BETWEEN_TOKENS = 1
    BETWEEN_SENTENCES = 2


# In the patterns, a gap is " " if it holds white space and "|" if not. Each pattern matches the gap itself.
_WORD = "[IAaL9]"
_CLOSERS = r"""(?:\|['")]){0,2}"""
_RULES = {
    Boundary.INSIDE_TOKEN: (
        rf"(?<={_WORD})\|(?={_WORD}|[\-']\|{_WORD}|\.\|[a9]) | (?<={_WORD}\|[\-'])\|(?={_WORD})"
        rf"| (?<={_WORD}\|\.)\|(?=[a9]) | (?<=I)\|(?=\.\|I) | (?<=I\|\.)\|(?=I) | (?<=I\|\.\|I)\|(?=\.)"
        r"| (?<=9)\|(?=,\|9) | (?<=9\|,)\|(?=9) | (?<=[.!])\|(?=[.!]) | (?<=-)\|(?=-)"
        rf"| (?<=[ ]\#)\|(?={_WORD})"
    ),
    Boundary.BETWEEN_SENTENCES: (
        rf"""(?<=(?:!|(?<![ |]I\|)\.){_CLOSERS})[ ](?![a.!,;)]) | (?<=Z(?:\|\))*)[ |](?![Z)])"""
    ),
}
# Most gaps are a space after a word, which no rule is about. Only these others are tried.
_OPEN_GAP = r"""\| | (?<=[.!?zZ'")])[ ]"""

_LOWER, _UPPER = "[abs]", "[IABS]"
_LETTERS = "[abslLIABS]"
_FIRST = r"(?:^.|[ ]|[(_]\|)"
_STOP = r"[.!?zZ]"
_CLOSED = rf"{_STOP}(?:[ |]\)|\|'){{1,3}}"
# What precedes an abbreviation's point, and what follows it. A unit after its number may well end the sentence.
_ABBREVIATIONS = [
    (rf"{_FIRST}B", rf"{_LETTERS}|9"),
    (rf"(?<!9|b\|\.){_FIRST}b", _UPPER),
    (rf"{_FIRST}b", _LOWER),
    (rf"{_FIRST}[bsS]", "9"),
    (rf"{_FIRST}[bsBSI]\|\.\|[bsI]", rf"{_LOWER}|9"),
    (rf"{_FIRST}[bs]\|\.\|[bsI]", _UPPER),
]
# A small treebank has few gaps like these, and the others would teach it the wrong thing. So each case is learned
# from its own gaps alone, under its number, on which stored weights depend. A later case overrides an earlier one.
_SPECIAL_CASES = {
    # Closing quotes and brackets stay with their sentence, as does "said he" after a dash.
    1: (Boundary.BETWEEN_TOKENS, rf"(?<={_STOP}|{_CLOSED})[ ](?=\))"),
    2: (Boundary.BETWEEN_SENTENCES, rf"(?<={_CLOSED})[ ](?={_UPPER}|[lL9NHKT(])"),
    3: (Boundary.BETWEEN_TOKENS, rf"(?<=\?|{_CLOSED})[ ](?=[_\-][ ]{_LOWER})"),
    # A stop with no space after it.
    4: (Boundary.BETWEEN_SENTENCES, rf"(?<=z|z\|\))\|(?={_LETTERS}|[T(])"),
    5: (Boundary.BETWEEN_SENTENCES, r"(?<=[asL]\|\?)\|(?=[ASL]) | (?<=[ ]a\|\.)\|(?=[AS](?!\|\.))"),
    6: (Boundary.BETWEEN_SENTENCES, r"(?<=[HK]\|[.?])\|(?=[HK])"),
    # A point after an initial that has no case, or after an item's number.
    7: (Boundary.BETWEEN_TOKENS, rf"(?<={_FIRST}l\|\.)[ ](?=[lL])"),
    8: (Boundary.BETWEEN_TOKENS, rf"(?<=(?:(?:^.|{_STOP}[ ])9|N)\|\.)[ ](?={_LETTERS})"),
    # Signs that field orthographies use as letters: for tone, length, clicks, the glottal stop and clitics.
    9: (Boundary.INSIDE_TOKEN, rf"(?<={_LETTERS}|\^)\|(?=\^) | (?<=\^|\^\|-)\|(?=(?:-\|)?[absL])"),
    10: (Boundary.INSIDE_TOKEN, rf"(?<={_LETTERS})\|(?=[:=?]\|{_LOWER}) | (?<={_LETTERS}\|[:=?])\|(?={_LOWER})"),
    11: (Boundary.INSIDE_TOKEN, rf"(?<={_FIRST}[=?])\|(?={_LOWER})"),
    # An abbreviation's points are part of it, and end no sentence.
    12: (Boundary.INSIDE_TOKEN, "|".join(rf"(?<={left})\|(?=\.[ ](?:{right}))" for left, right in _ABBREVIATIONS)),
    13: (Boundary.BETWEEN_TOKENS, "|".join(rf"(?<={left}\|\.)[ ](?={right})" for left, right in _ABBREVIATIONS)),
    14: (Boundary.INSIDE_TOKEN, rf"(?<={_FIRST}[bs])\|(?=\.\|I\|\.) | (?<={_FIRST}[bs]\|\.)\|(?=I\|\.)"),
    # A run of Thai or of katakana is nearer to a word than its letters are.
    15: (Boundary.INSIDE_TOKEN, r"(?<=T)\|(?=[Tt]) | (?<=K)\|(?=K)"),
    # An ellipsis stays whole where its last point is known to be final.
    16: (Boundary.INSIDE_TOKEN, r"(?<=\.)\|(?=Z[ ])"),
    # An abbreviation with inner points stands before a name in some languages, and ends sentences in others.
    17: (Boundary.BETWEEN_TOKENS, r"(?<={}\|\.)[ ](?={})".format(*_ABBREVIATIONS[-1])),
}
_BEFORE_POINT = regex.compile(r"(?<!\.\|)\w(?=\|\. )")
_CAPITALISED = regex.compile(r"\p{Lu}\p{Ll}+$")
_AS_WORD = {"b": "s", "s": "a", "S": "A", "l": "L"}


class Ruling(NamedTuple):
    """The rules' decision for the gap before each pre-token, and the number of its special case, or 0."""

    gaps: list[Boundary]
    cases: list[int]

    @classmethod
    def general(cls, pretokens: list[PreToken]) -> "Ruling":
        """Decide each gap by the general rules, without the special cases."""
        kinds = "".join([(" " if p.space else "|") + (p.kind or kind_of(p.text)) for p in pretokens])
        gaps = [Boundary.BETWEEN_TOKENS] * len(pretokens)
        for place, rule in _matches(kinds, tuple(_RULES.values())):
            gaps[place] = list(_RULES)[rule]
        return cls(gaps, [0] * len(gaps))

    @classmethod
    def of(cls, pretokens: list[PreToken], lexicon: Mapping[str, int], overruled: tuple[int, ...] = ()) -> "Ruling":
        """Decide each gap by the general rules and the special cases. `lexicon` counts the treebank's tokens."""
        kinds = "".join([(" " if p.space else "|") + (p.kind or fine_kind_of(p.text)) for p in pretokens])
        kinds = _BEFORE_POINT.sub(lambda kind: _before_point(pretokens[kind.start() // 2], kind[0], lexicon), kinds)
        ruling = cls.general(pretokens)
        cases = [case for case in _SPECIAL_CASES if case not in overruled]
        for place, rule in _matches(kinds, tuple(_SPECIAL_CASES[case][1] for case in cases)):
            ruling.gaps[place] = _SPECIAL_CASES[cases[rule]][0]
            ruling.cases[place] = cases[rule]
        return ruling


def _matches(kinds: str, rules: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """Yield the place of each gap that any of the rules matches, and the index of the last rule that does."""
    for match in _any_of(rules).finditer(kinds):
        if match.lastindex:
            yield match.start() // 2, len(rules) - match.lastindex


@cache
def _any_of(rules: tuple[str, ...]) -> regex.Pattern[str]:
    """Return one pattern with a group for each rule, the last one first, so that one pass tries them all."""
    groups = "|".join(f"({rule})" for rule in reversed(rules))
    return regex.compile(f"(?={_OPEN_GAP})(?:{groups})", regex.VERBOSE)


def _before_point(pretoken: PreToken, kind: str, lexicon: Mapping[str, int]) -> str:
    """Return the kind of a pre-token that a point follows, using the treebank to tell abbreviations from words.

    A number that starts a line is taken for that of an item in a list.
    """
    if kind == "9":
        return "N" if line_ends(pretoken.space) else kind
    name = _CAPITALISED.search(pretoken.text)
    word = fold(name[0] if name else pretoken.text)
    with_point, alone = lexicon.get(f"{word}.", 0), lexicon.get(word, 0)
    if name and with_point > alone:
        return "B"
    return _AS_WORD.get(kind, kind) if alone > with_point else kind
