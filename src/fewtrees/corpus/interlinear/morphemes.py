"""Morphemes: reading them from a cell such as `dog-s`, finding the stem, and joining them again."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fewtrees.corpus.interlinear.spelling import letters

BOUNDARIES = "-="
_BOUNDARY = re.compile(r"(?<=[^-=])([-=])+(?=[^-=])")
# What Toolbox, FLEx and their users write where they do not know. <Not Sure> is translated, and <PL> an infix.
_UNKNOWN = re.compile(r"[*?_.]*|<[^<>]+ [^<>]+>|(Inflects|Attaches to) any category")
# Grammatical labels are in capitals, or start with a digit, or with the $ that sets them in small capitals.
_LEXICAL = re.compile(r"(?:^|[ ._])[^\W\d_A-Z]{2}|^[A-Z][a-z]{2}")


@dataclass(slots=True)
class Morph:
    """`before` and `after` are the boundaries that tie it to its neighbours: "-", "=" or none."""

    form: str
    gloss: str = ""
    pos: str = ""
    lemma: str = ""
    before: str = ""
    after: str = ""
    may_be_stem: bool = True


def known(value: str) -> str:
    return "" if _UNKNOWN.fullmatch(value) else value


def bare(value: str) -> str:
    return value.strip(BOUNDARIES + " ")


def tied(line: str) -> str:
    """Without the spaces that set affixes and clitics apart."""
    return re.sub(r" (?=[-=])|(?<=[-=]) ", "", line)


def pieces(cell: str) -> list[str]:
    return _BOUNDARY.split(bare(cell))[::2]


def single_morph(form: str, gloss: str = "", pos: str = "", lemma: str = "") -> Morph:
    """A boundary at the form's edge, or failing that at the gloss's, marks an affix or a clitic."""
    before, after = _edges(form) if bare(form) != form else _edges(gloss)
    return Morph(bare(form), known(bare(gloss)), known(bare(pos)), bare(lemma), before, after, not (before or after))


def morphs_in(form: str, gloss: str = "", pos: str = "", lemma: str = "") -> list[Morph]:
    """The cell is split at its boundaries, unless its gloss has another number of them."""
    whole = single_morph(form, gloss, pos, lemma)
    parts = _BOUNDARY.split(whole.form)
    forms, joints = parts[::2], parts[1::2]
    if len(forms) == 1 or (whole.gloss and len(pieces(gloss)) != len(forms)):
        return [whole]
    glosses, tags, lemmas = (spread(value, len(forms)) for value in (whole.gloss, whole.pos, whole.lemma))
    return [
        Morph(form, known(gloss), known(tag), lemma, before, after, whole.may_be_stem)
        for form, gloss, tag, lemma, before, after in zip(
            forms, glosses, tags, lemmas, [whole.before, *joints], [*joints, whole.after], strict=True
        )
    ]


def spread(cell: str, count: int) -> list[str]:
    """A piece for each morpheme, or else the whole for each."""
    return parts if len(parts := pieces(cell)) == count else [cell] * count


def is_morpheme(morph: Morph) -> bool:
    """A glottal stop or a zero has no letter, but it has a boundary."""
    return bool(letters(morph.form) or (morph.form and (morph.before or morph.after)))


def are_bound(first: Morph, second: Morph) -> bool:
    return bool(first.after or second.before)


def joined(morphs: Sequence[Morph], values: Sequence[str]) -> str:
    """The morphemes' forms or glosses as one word. A clitic that is written apart keeps its sign."""
    joints = ["=" if "=" in (first.after, second.before) else "-" for first, second in pairwise(morphs)]
    first, last = morphs[0].before.strip("-"), morphs[-1].after.strip("-")
    return first + "".join(value + joint for value, joint in zip(values, [*joints, last], strict=True))


def take_boundaries(morphs: Sequence[Morph], word: str) -> None:
    """A word that is written `dog=DEF` says how its morphemes are joined, where they do not."""
    parts = _BOUNDARY.split(word)
    if len(parts[::2]) == len(morphs):
        for morph, joint in zip(morphs[1:], parts[1::2], strict=True):
            morph.before = morph.before or joint


def stems(morphs: Sequence[Morph], is_word_class: Callable[[str], bool]) -> list[Morph]:
    """The likeliest: no affix, with a word's part of speech, and with a gloss that is no grammatical label."""
    if len(morphs) < 2:
        return list(morphs)
    ranks = [(morph.may_be_stem, is_word_class(morph.pos), bool(_LEXICAL.search(morph.gloss))) for morph in morphs]
    best = max(ranks)
    return [morph for morph, rank in zip(morphs, ranks, strict=True) if rank == best]


def _edges(cell: str) -> tuple[str, str]:
    if not bare(cell):
        return "", ""
    return cell[0] * (cell[0] in BOUNDARIES), cell[-1] * (cell[-1] in BOUNDARIES)
