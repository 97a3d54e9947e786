"""Morphemes: reading them from a cell such as `dog-s`, finding the stem, and joining them again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from fewtrees.corpus.interlinear.labels import is_grammatical
from fewtrees.corpus.interlinear.spelling import letters
from fewtrees.corpus.interlinear.tags import TagTable

BOUNDARIES = "-="
_BOUNDARY = re.compile(r"(?<=[^-=])([-=])+(?=[^-=])")
# What Toolbox, FLEx and their users write where they do not know. <Not Sure> is translated, and <PL> an infix.
_UNKNOWN = re.compile(r"[*?_.]*|<[^<>]+ [^<>]+>|(Inflects|Attaches to) any category")
# Toolbox puts a star before a form that it could not parse, and FLEx before a bound stem.
_STAR = re.compile(r"^\*(?=\w)")


@dataclass(slots=True)
class Morph:
    """A morpheme in a word. `before` and `after` are the boundaries that tie it to its neighbours: "-", "=" or none."""

    form: str
    gloss: str = ""
    pos: str = ""
    lemma: str = ""
    before: str = ""
    after: str = ""
    may_be_stem: bool = True


def known(value: str) -> str:
    """Return the value, or "" if it only says that the value is unknown."""
    return "" if _UNKNOWN.fullmatch(value) else value


def bare(value: str) -> str:
    """Return the value without the boundaries at its edges."""
    return value.strip(BOUNDARIES + " ")


def tied(line: str) -> str:
    """Return the line without the spaces that set affixes and clitics apart."""
    return re.sub(r" (?=[-=])|(?<=[-=]) ", "", line)


def pieces(cell: str) -> list[str]:
    """Split a cell such as `dog-PL` at its boundaries."""
    return _BOUNDARY.split(bare(cell))[::2]


@lru_cache(maxsize=1 << 14)
def edges(cell: str) -> tuple[str, str]:
    """Return the boundary that starts the cell and the one that ends it. A dash that stands alone is neither."""
    if not bare(cell):
        return "", ""
    return (cell[0] if cell[0] in BOUNDARIES else ""), (cell[-1] if cell[-1] in BOUNDARIES else "")


def single_morph(form: str, gloss: str = "", pos: str = "", lemma: str = "") -> Morph:
    """Read one morpheme. A boundary at the form's edge, or failing that at the gloss's, marks an affix or a clitic."""
    before, after = edges(form) if bare(form) != form else edges(gloss)
    form, lemma = (_STAR.sub("", bare(value)) for value in (form, lemma))
    return Morph(form, known(bare(gloss)), known(bare(pos)), known(lemma), before, after, not (before or after))


def morphs_in(form: str, gloss: str = "", pos: str = "", lemma: str = "") -> list[Morph]:
    """Read the morphemes of a cell. It stays whole if its gloss has another number of boundaries."""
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
    """Return a piece of the cell for each of `count` morphemes, or else the whole cell for each."""
    parts = pieces(cell)
    return parts if len(parts) == count else [cell] * count


def is_morpheme(morph: Morph) -> bool:
    """Tell a morpheme from punctuation. A glottal stop or a zero has no letter, but it has a boundary."""
    return bool(letters(morph.form) or (morph.form and (morph.before or morph.after)))


def is_placeholder(morph: Morph) -> bool:
    """Tell whether a morpheme is only the stars that stand where a word has no analysis."""
    return not morph.form.strip("*")


def are_bound(first: Morph, second: Morph) -> bool:
    return bool(first.after or second.before)


def grouped(morphs: Sequence[Morph]) -> list[list[Morph]]:
    """Group morphemes into words, by their boundaries alone."""
    groups = [[morph] for morph in morphs[:1]]
    for previous, morph in pairwise(morphs):
        if are_bound(previous, morph):
            groups[-1].append(morph)
        else:
            groups.append([morph])
    return groups


def joined(morphs: Sequence[Morph], values: Sequence[str]) -> str:
    """Join the morphemes' forms or glosses into one word. A clitic that is written apart keeps its sign."""
    joints = ["=" if "=" in (first.after, second.before) else "-" for first, second in pairwise(morphs)]
    first, last = morphs[0].before.strip("-"), morphs[-1].after.strip("-")
    return first + "".join(value + joint for value, joint in zip(values, [*joints, last], strict=True))


def take_boundaries(morphs: Sequence[Morph], word: str) -> None:
    """Give the morphemes the boundaries of a word that is written `dog=DEF`, where they have none themselves."""
    parts = _BOUNDARY.split(word)
    if len(parts[::2]) == len(morphs):
        for morph, joint in zip(morphs[1:], parts[1::2], strict=True):
            morph.before = morph.before or joint


def stems(morphs: Sequence[Morph], tags: TagTable) -> list[Morph]:
    """Return the likeliest stems: no affix, glossed by no grammatical label, and with a word's part of speech."""
    if len(morphs) < 2:
        return list(morphs)
    ranks = [
        (
            morph.may_be_stem,
            not tags.is_affix(morph.pos),
            morph.may_be_stem and not is_grammatical(morph.gloss),
            bool(tags.upos(morph.pos)),
        )
        for morph in morphs
    ]
    best = max(ranks)
    return [morph for morph, rank in zip(morphs, ranks, strict=True) if rank == best]
