"""What Unicode alone suggests at each gap between pre-tokens. The segmenter learns where a treebank differs."""

from enum import IntEnum
from functools import lru_cache

import regex

from fewtrees.tokenizer.pretokens import ADDRESS, UNSPACED_SCRIPTS, PreToken
from fewtrees.utils.settings import Settings

# No decision depends on a pre-token further than this from its gap.
REACH = 8


class Conventions(Settings, frozen=True):
    """How a treebank writes. The defaults are for a language of which nothing is known."""


class Boundary(IntEnum):
    INSIDE_TOKEN = 0
    BETWEEN_TOKENS = 1
    BETWEEN_SENTENCES = 2


# Each kind of pre-token has a letter, so that a rule can be a pattern over a string of kinds.
_KINDS = {
    "@": rf"(?:{ADDRESS})|[\p{{Emoji_Presentation}}\p{{Regional_Indicator}}]|.\ufe0f",
    "H": UNSPACED_SCRIPTS,
    "I": r"\p{Lu}\p{M}*$",
    "A": r"\p{Cf}*[\p{Lu}\p{Lt}]",
    "a": r"\p{Cf}*\p{Ll}",
    "L": r"\p{Cf}*\p{L}",
    "9": r"\p{Nd}",
    ".": r"\.",
    "Z": r"[。！？｡]",
    "!": r"[\p{Sentence_Terminal}…]",
    ",": r"[,:]",
    ";": r"\p{Terminal_Punctuation}",
    "'": r"['’]",
    "-": r"[\-‐‑_·]",
    ")": r"[\p{Pe}\p{Pf}]",
    "(": r"[\p{Ps}¿¡]",
    '"': r'["\p{Pi}]',
    "#": r"[#@]",
    "*": r"(?s:.?)",
}
_KIND = regex.compile("|".join(f"({pattern})" for pattern in _KINDS.values()), regex.VERSION1)

# In the patterns, a gap is " " if it holds white space and "|" if not. Each pattern matches the gap itself.
_WORD = "[IAaL9]"
_CLOSERS = r"""(?:\|['")]){0,2}"""
_RULES = {
    Boundary.INSIDE_TOKEN: regex.compile(
        rf"(?<={_WORD})\|(?={_WORD}|[\-']\|{_WORD}|\.\|[a9]) | (?<={_WORD}\|[\-'])\|(?={_WORD})"
        rf"| (?<={_WORD}\|\.)\|(?=[a9]) | (?<=I)\|(?=\.\|I) | (?<=I\|\.)\|(?=I) | (?<=I\|\.\|I)\|(?=\.)"
        r"| (?<=9)\|(?=,\|9) | (?<=9\|,)\|(?=9) | (?<=[.!])\|(?=[.!]) | (?<=-)\|(?=-)"
        rf"| (?<=[ ]\#)\|(?={_WORD})",
        regex.VERBOSE,
    ),
    Boundary.BETWEEN_SENTENCES: regex.compile(
        rf"""(?<=(?:!|(?<![ |]I\|)\.){_CLOSERS})[ ](?![a.!,;)]) | (?<=Z(?:\|\))*)[ |](?![Z)])""", regex.VERBOSE
    ),
}
_APOSTROPHE_AS_LETTER = regex.compile(r"(?<=[IAaL](?:\|')?)\|(?=')|(?<=')\|(?=[IAaL])")


@lru_cache(maxsize=1 << 16)
def kind_of(text: str) -> str:
    match = _KIND.match(text)
    assert match and match.lastindex
    return list(_KINDS)[match.lastindex - 1]


def stands_alone(text: str) -> bool:
    """Addresses and emoji are tokens of their own, whatever a treebank that has none may suggest."""
    return kind_of(text) == "@"


def rule_gaps(pretokens: list[PreToken], conventions: Conventions | None = None) -> list[Boundary]:
    """The rules' decision for the gap before each pre-token."""
    kinds = "".join([(" " if pretoken.space else "|") + kind_of(pretoken.text) for pretoken in pretokens])
    gaps = [Boundary.BETWEEN_TOKENS] * len(pretokens)
    for gap, pattern in _RULES.items():
        for match in pattern.finditer(kinds):
            gaps[match.start() // 2] = gap
    for match in _APOSTROPHE_AS_LETTER.finditer(kinds) if conventions else ():
        gaps[match.start() // 2] = Boundary.INSIDE_TOKEN
    return gaps
