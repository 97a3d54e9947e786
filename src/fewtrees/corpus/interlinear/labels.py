"""Grammatical labels such as PST and 3sg, by which a gloss differs from any other text."""

import re
from functools import lru_cache

# The Leipzig Glossing Rules' abbreviations and their common rivals, without those that are everyday words.
_STANDARD = frozenset(
    """abl abs acc agr antip aor appl asp aux caus clf cmpl cnj compl cond conj cop cvb dat decl def dem det dist distr
    dur emph erg evid excl foc fut gen hab imp impf incl ind indef indf inf ins inst instr intr ipfv irr loc masc neg
    nmlz nom npst obj obl perf pfv pl poss pred pres prf prog proh prox prs pst ptcp purp quot recp refl rel sbj sbjv
    sg subj voc""".split()  # noqa: SIM905
)
_PERSON = re.compile(r"[123](sg|pl|du|[spd])[a-z]{0,4}|[123]", re.IGNORECASE)
_PART = re.compile(r"\$?[^\W_]+")


@lru_cache(maxsize=1 << 14)
def has_label(word: str) -> bool:
    """Tell whether some part of the word is a label, as in `dog-PL`. A number or a capital alone is none."""
    parts = _PART.findall(word)
    if len(parts) == 1 and (len(parts[0]) == 1 or parts[0].isdecimal()):
        return False
    return any(_is_label(part) for part in parts if len(part) > 1 or not part.isalpha())


@lru_cache(maxsize=1 << 14)
def has_standard_label(word: str) -> bool:
    """Tell whether the word holds a label that prose would not, whatever acronyms it has."""
    parts = _PART.findall(word)
    return any(
        (part.lower() in _STANDARD and (part.isupper() or (len(parts) > 1 and part.islower())))
        or (len(part) > 2 and bool(_PERSON.fullmatch(part)))
        for part in parts
    )


@lru_cache(maxsize=1 << 14)
def is_grammatical(gloss: str) -> bool:
    """Tell whether a gloss consists of labels alone."""
    parts = _PART.findall(gloss)
    return bool(parts) and all(map(_is_label, parts))


def _is_label(part: str) -> bool:
    # Some projects write $ before what is to be set in small capitals.
    return part.isupper() or part[0] == "$" or part.lower() in _STANDARD or bool(_PERSON.fullmatch(part))
