"""The kinds of pre-token. Each has a letter, so that a rule can be a pattern over a string of kinds."""

from collections.abc import Callable
from functools import cache, lru_cache

import regex

from fewtrees.reading.tokenizer.pretokens import ADDRESS, UNSPACED_SCRIPTS

# Stored weights depend on these letters.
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

_CONSONANT = "[b-df-hj-np-tvxzбвгджзклмнпрстфхцчшщβγδζθκλμνξπρστφχψ]"
_NO_HUM = "(?!(?i:[hmхм]{2,})$)"
# Abbreviated titles that have a vowel, and that many languages put before a name.
_TITLES = "prof|проф|dra|dott|doc|doç|ing|mme|mlle|sra|srta|sig|mons|rev|gen|col|capt|sen|hon|av|ave|co"
# Finer kinds, which only the rules for special cases see.
_FINE_KINDS = {
    # An abbreviation, which may have a prefix in lower case.
    "B": rf"\p{{Ll}}{{0,3}}(?=\p{{Lu}})(?:{_NO_HUM}(?i:{_CONSONANT}){_CONSONANT}{{1,3}}|(?i:{_TITLES}))$",
    "b": rf"(?:{_NO_HUM}{_CONSONANT}{{2,3}}|(?=\p{{Cyrillic}}){_CONSONANT}|prof|проф|ул)$",
    # A word that is short enough to be an abbreviation.
    "S": r"\p{Lu}\p{Ll}{1,3}$",
    "s": r"\p{Ll}{1,4}$",
    "l": r"[\p{Arabic}\u0900-\u0d7f&&\p{L}]\p{M}*$",
    # Scripts without spaces, in which a letter is seldom a word.
    "T": r"[\p{Line_Break=SA}\p{Javanese}\p{Balinese}&&[\p{L}\p{M}]]",
    "K": r"[\p{Katakana}ー]",
    # A stop that only ever ends a sentence, as the point does not.
    "z": r"[\p{Sentence_Terminal}--[.!?。！？｡．․]]",
    "?": r"[!?]",
    # Tone letters, raised digits, and Tibetan's syllable mark.
    "^": r"[[\u02c2-\u02ff\ua700-\ua721꞉꞊&&\p{Sk}]⁰¹²³⁴-⁹₀-₉་]",
    "=": r"[=|ǀ~]",
    ":": r":",
    "_": r"[–—―]",
}


def _classifier(kinds: dict[str, str]) -> Callable[[str], str]:
    """Return a function that gives a text's kind: the first of `kinds` whose pattern matches the text's start."""
    letters = list(kinds)

    # Compiling takes a while, and glossed text needs no kinds.
    @cache
    def any_kind() -> regex.Pattern[str]:
        return regex.compile("|".join(f"({pattern})" for pattern in kinds.values()), regex.VERSION1)

    @lru_cache(maxsize=1 << 16)
    def kind(text: str) -> str:
        match = any_kind().match(text)
        assert match and match.lastindex
        return letters[match.lastindex - 1]

    return kind


kind_of = _classifier(_KINDS)
fine_kind_of = _classifier(_FINE_KINDS | _KINDS)


def stands_alone(text: str) -> bool:
    """Return whether a pre-token is an address or an emoji. Those are whole tokens, whatever a treebank suggests."""
    return kind_of(text) == "@"
