"""What a network may know about a word from its gloss, as linguists write them: `3SG.PST`, `go-PFV`, `dog=DEF`."""

from functools import lru_cache

import regex

from fewtrees.corpus.sentence import Word, misc_value
from fewtrees.features.forms import hash_text

_PIECE = regex.compile(r"\d+|\p{Lu}+(?!\p{Ll})|\p{L}[\p{Ll}\p{Lo}\p{Lm}\p{M}']*")
_MAX_PIECES = 12
# Pieces are hashed, so that a model lists no word.
_BUCKETS = 1 << 16
# Other spellings of the Leipzig abbreviations. Many are UD's names for the same values.
LEIPZIG = {
    **{"sing": "sg", "plur": "pl", "dual": "du", "masc": "m", "fem": "f", "neut": "n", "past": "pst", "pres": "prs"},
    **{"perf": "pfv", "impf": "ipfv", "ipf": "ipfv", "cnd": "cond", "conv": "cvb", "cau": "caus", "indef": "indf"},
    **{"vnoun": "nmlz", "nmz": "nmlz", "instr": "ins", "inst": "ins", "emp": "emph", "subj": "sbj", "interj": "intj"},
}
# These are labels however they are written. Any other piece is one only in capitals.
_LABELS = {
    *LEIPZIG,
    *LEIPZIG.values(),
    *{"abl", "abs", "acc", "aor", "appl", "clf", "comp", "cop", "dat", "def", "dem", "det", "dist"},
    *{"erg", "excl", "foc", "fut", "gen", "hab", "imp", "incl", "inf", "irr", "loc", "neg", "nom"},
    *{"obj", "obl", "poss", "prf", "prog", "prox", "ptcp", "quot", "recp", "refl", "rel", "sbjv"},
} - {"du", "past"}


def gloss_of(word: Word) -> str:
    """Return the word's gloss, or else the glosses of its morphemes, or else an empty string."""
    return (misc_value(word.misc, "Gloss") or misc_value(word.misc, "MGloss") or "") if word.misc else ""


@lru_cache(maxsize=1 << 16)
def gloss_stem(gloss: str) -> str:
    """Return the translation in a gloss, without its grammatical labels."""
    return " ".join(piece for piece in _pieces(gloss) if not _is_label(piece))


def gloss_labels(gloss: str) -> list[str]:
    """Return the grammatical labels in a gloss, in lower case and in their usual spelling."""
    return [LEIPZIG.get(piece.lower(), piece.lower()) for piece in _pieces(gloss) if _is_label(piece)]


def gloss_items(gloss: str) -> list[str]:
    """Return the items that a network reads for a gloss: its outline, and a hash of each piece.

    A label's item says whether the gloss has a stem, because PST may be a verb's ending or an auxiliary.
    """
    if not (pieces := _pieces(gloss)):
        return ["no letters"] if gloss else []
    place = "affix" if gloss_stem(gloss) else "alone"
    items = []
    for piece in pieces:
        plain = piece.lower()
        if _is_label(piece):
            items.append(f"{place} {LEIPZIG.get(plain, plain)}")
        else:
            items += [plain, f"-{plain[-2:]}", f"-{plain[-3:]}"]
    outline = [place, f"starts {_kind(pieces[0])}", f"ends {_kind(pieces[-1])}"]
    return outline + [str(hash_text(item) % _BUCKETS) for item in items]


def _pieces(gloss: str) -> list[str]:
    """Split a gloss into its words, labels and numbers."""
    pieces: list[str] = _PIECE.findall(gloss[:200])
    return pieces[:_MAX_PIECES]


def _is_label(piece: str) -> bool:
    return piece in ("1", "2", "3") or (piece.isupper() and piece != "I") or piece.lower() in _LABELS


def _kind(piece: str) -> str:
    if piece.isdecimal():
        return "number"
    if _is_label(piece):
        return "label"
    return "name" if piece.istitle() else "word"
