"""Glosses for trees that have none: a stem from another word of the same kind, and labels for the word's features."""

from collections import defaultdict
from collections.abc import Iterable
from random import Random

from torch import Tensor

from fewtrees.corpus.sentence import Word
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


def example_glosses(words: Iterable[Word]) -> list[str]:
    """One for each label that glosses made for these words can have, alone and on a stem."""
    labels = {label for feats in {word.feats for word in words} for label in _labels(feats)}
    labels.update(" ".join(_USUAL_LABELS.values()).split(), ["COP"])
    return [stem + label for label in sorted(labels) for stem in ("", "x-")]


class GlossMaker:
    """Networks read glosses one by one, so a sentence may mix the languages that they are written in."""

    def __init__(self, words: Iterable[Word]):
        self._glossed: dict[object, list[Word]] = defaultdict(list)
        for word in filter(gloss_of, words):
            self._glossed[word.upos].append(word)
            self._glossed[word.upos, word.deprel].append(word)

    def gloss(self, word: Word, detail: float, random: Random) -> tuple[str, Tensor | None]:
        """With an encoder's states for its stem. `detail` is how readily this linguist writes labels, up to 1."""
        if word.upos == "PUNCT":
            return random.choice(("", "", word.form, "PUNCT")), None
        labels = [label for label in _labels(word.feats) if random.random() < detail]
        if word.upos in _USUAL_LABELS and random.random() < (0.15 if word.upos == "PROPN" else 0.7 * detail):
            usual = ["COP"] if word.deprel == "cop" else [random.choice(_USUAL_LABELS[word.upos].split())]
            return ".".join(labels if labels and word.upos in ("PRON", "AUX", "DET") else usual), None
        if not (others := self._glossed.get((word.upos, word.deprel)) or self._glossed.get(word.upos)):
            return "", None
        other = random.choice(others)
        gloss, stem = gloss_of(other), gloss_stem(gloss_of(other))
        if labels and stem and word.upos in ("NOUN", "VERB", "ADJ", "PROPN", "AUX"):
            is_prefix = random.random() < 0.2
            gloss = f"{'.'.join(labels)}-{stem}" if is_prefix else f"{stem}-{'.'.join(labels)}"
        return gloss, getattr(other, "gloss_states", None)


def _labels(feats: str | None) -> list[str]:
    labels = []
    for feature in (feats or "").split("|"):
        name, _, value = feature.partition("=")
        name, value = name.partition("[")[0], value.partition(",")[0].lower()
        if label := _LABELS_OF_FEATURES.get(feature, LEIPZIG.get(value, value).upper() * (name in _GLOSSED)):
            labels.append(((*_GLOSSED, name).index(name), label))
    return [label for _, label in sorted(labels)]
