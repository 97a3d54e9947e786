"""Glosses for trees that have none: a stem from another word of the same kind, and labels for the word's features."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from random import Random
from typing import NamedTuple

from torch import Tensor

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.glosses import LEIPZIG, gloss_of, gloss_stem

# What linguists write for a function word, where its features suggest nothing.
_USUAL_LABELS = {
    "ADP": "LOC LOC DAT GEN INS COM ABL ALL POSS PREP POST POSTP PP ADP BEN ASSOC OBL ERG ACC",
    "AUX": "PST FUT PRS PFV IPFV PROG AUX HAB IRR PRF NEG SBJV COND PFV.AFF IPFV.AFF PFV.NEG PROH",
    "CCONJ": "CONJ COORD",
    "DET": "DEF INDF DEM ART DET PL PROX DIST",
    "INTJ": "INTJ EXCL DM",
    "PART": "NEG FOC TOP EMPH Q PART PTCL",
    "PRON": "1SG 2SG 3SG 3SG 1PL 2PL 3PL DEM REL REFL",
    "PROPN": "PN NAME NPROP TOPONYM",
    "SCONJ": "COMP SUB REL COND QUOT PURP INF",
}
# The features that glosses show, in their usual order.
_GLOSSED = ("Person", "Number", "Gender", "Definite", "Case", "Voice", "Tense", "Aspect", "Mood", "VerbForm")
_LABELS_OF_FEATURES = {
    **{"Aspect=Imp": "IPFV", "Definite=Ind": "INDF", "Mood=Sub": "SBJV", "VerbForm=Part": "PTCP", "Poss=Yes": "POSS"},
    **{"Reflex=Yes": "REFL", "Polarity=Neg": "NEG", "PronType=Dem": "DEM", "PronType=Rel": "REL"},
    **dict.fromkeys(("Mood=Ind", "VerbForm=Fin", "Voice=Act"), ""),
}
# The cases that mark a nominal's role, in a language whose treebank shows none. "agent" is a transitive subject.
_ALIGNMENTS = (
    {"agent": "NOM", "nsubj": "NOM", "obj": "ACC"},
    {"obj": "ACC"},
    {"obj": "OBJ"},
    {"agent": "ERG"},
    {"agent": "ERG", "nsubj": "ABS", "obj": "ABS"},
)
_OTHER_CASES = {
    "iobj": ("DAT",),
    "nmod": ("GEN", "GEN", "POSS"),
    "obl": ("LOC", "LOC", "INS", "ABL", "ALL", "COM", "DAT"),
}
_INVENTS_CASES = 0.35


class Gloss(NamedTuple):
    """A gloss, with an encoder's states for its stem."""

    text: str
    states: Tensor | None = None


def real_gloss(word: Word) -> Gloss:
    return Gloss(gloss_of(word), getattr(word, "gloss_states", None))


def example_glosses(words: Iterable[Word]) -> list[str]:
    """Return a gloss for each label that those made for these words can have, alone and on a stem."""
    labels = {label for feats in {word.feats for word in words} for label in _labels(feats)}
    labels.update(" ".join(_USUAL_LABELS.values()).split(), ["COP"], *map(dict.values, _ALIGNMENTS))
    return [stem + label for label in sorted(labels) for stem in ("", "x-")]


class GlossStock:
    """Real glosses, by the kind of word. Networks read glosses one by one, so their languages may be mixed."""

    def __init__(self, words: Iterable[Word]):
        self._glossed: dict[object, list[Word]] = defaultdict(list)
        for word in filter(gloss_of, words):
            self._glossed[word.upos].append(word)
            self._glossed[word.upos, word.deprel].append(word)

    def like(self, word: Word, random: Random) -> Gloss:
        """Return the gloss of a random word with this one's tag and, if there is one, its relation."""
        others = self._glossed.get((word.upos, word.deprel)) or self._glossed.get(word.upos)
        return real_gloss(random.choice(others)) if others else Gloss("")


class Glosser:
    """One imagined linguist, who has a taste for labels, and glosses a form in the same way each time."""

    def __init__(self, stock: GlossStock, random: Random):
        self._stock = stock
        self._random = random
        # How readily a feature is written as a label.
        self._detail = random.random() ** 0.7
        self._writes_prefixes = random.random() < 0.2
        self._punctuation = random.choice(("", "", "form", "PUNCT"))
        self._alignment = random.choice(_ALIGNMENTS) if random.random() < _INVENTS_CASES else None
        self._known: dict[tuple[str, str | None, str | None], Gloss] = {}

    def gloss(self, word: Word, sentence: Sentence) -> Gloss:
        key = word.form, word.upos, word.feats
        if key not in self._known:
            self._known[key] = self._new_gloss(word)
        gloss = self._known[key]
        case = self._invented_case(word, sentence) if gloss.text else None
        return Gloss(f"{gloss.text}-{case}", gloss.states) if case else gloss

    def _new_gloss(self, word: Word) -> Gloss:
        if word.upos == "PUNCT":
            return Gloss(word.form if self._punctuation == "form" else self._punctuation)
        random = self._random
        labels = ".".join(label for label in _labels(word.feats) if random.random() < self._detail)
        if word.upos in _USUAL_LABELS and random.random() < (0.15 if word.upos == "PROPN" else 0.7 * self._detail):
            if labels and word.upos in ("PRON", "AUX", "DET"):
                return Gloss(labels)
            return Gloss("COP" if word.deprel == "cop" else random.choice(_USUAL_LABELS[word.upos].split()))
        gloss = real_gloss(word) if gloss_of(word) else self._stock.like(word, random)
        stem = gloss_stem(gloss.text)
        if labels and stem and word.upos in ("NOUN", "VERB", "ADJ", "PROPN", "AUX"):
            return Gloss(f"{labels}-{stem}" if self._writes_prefixes else f"{stem}-{labels}", gloss.states)
        return gloss

    def _invented_case(self, word: Word, sentence: Sentence) -> str | None:
        """Return a label for a nominal's role. As in real languages, some nominals go without."""
        if self._alignment is None or word.upos not in ("NOUN", "PROPN", "PRON") or "Case=" in (word.feats or ""):
            return None
        if self._random.random() < 0.3:
            return None
        if word.deprel in _OTHER_CASES:
            has_adposition = any(other.head == word.id and other.deprel == "case" for other in sentence.words)
            if has_adposition and self._random.random() < 0.5:
                return None
            return self._random.choice(_OTHER_CASES[word.deprel])
        has_object = any(other.head == word.head and other.deprel == "obj" for other in sentence.words)
        return self._alignment.get("agent" if word.deprel == "nsubj" and has_object else word.deprel or "")


@cache
def _labels(feats: str | None) -> list[str]:
    """Return the Leipzig labels for these features, in their usual order."""
    labels = []
    for feature in (feats or "").split("|"):
        name, _, value = feature.partition("=")
        name, value = name.partition("[")[0], value.partition(",")[0].lower()
        usual = LEIPZIG.get(value, value).upper() if name in _GLOSSED else ""
        if label := _LABELS_OF_FEATURES.get(feature, usual):
            labels.append(((*_GLOSSED, name).index(name), label))
    return [label for _, label in sorted(labels)]
