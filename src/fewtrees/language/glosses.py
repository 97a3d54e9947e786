"""Reading a gloss such as `head-1SG.POSS=OBJ`: its morphemes, its labels, and the features that they stand for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from fewtrees.corpus.sentence import Word, misc_value
from fewtrees.language import leipzig

_PART = re.compile(r"[^\s.:;,_\\/+~()\[\]<>{}$=-]+")
_CLITIC_BOUNDARY = re.compile(r"(?<=[^-=])=(?=[^-=])")
_AGREEMENT = ("Person", "Number", "Gender", "Clusivity", "Animacy")
_CACHED_GLOSSES = 1 << 15


class Morpheme(NamedTuple):
    """One morpheme's gloss, with its grammatical labels in capitals. It `is_lexical` if it also has a translation."""

    gloss: str
    labels: tuple[str, ...]
    is_lexical: bool

    @property
    def has_person(self) -> bool:
        return any(map(leipzig.person_labels, self.labels))


class Analysis(NamedTuple):
    """A word's gloss, as groups of morphemes with `=` between them. One group is the host, and the rest are clitics.

    A word that `is_clitic` has the sign at its edge, as `=OBJ` has.
    """

    groups: tuple[tuple[Morpheme, ...], ...]
    host: int
    is_clitic: bool

    @property
    def morphemes(self) -> list[Morpheme]:
        return [morpheme for group in self.groups for morpheme in group]

    @property
    def stem(self) -> int | None:
        """The place of the host's one stem among its morphemes, if the gloss shows it."""
        host = self.groups[self.host]
        if len(host) == 1:
            return 0
        stems = [place for place, morpheme in enumerate(host) if morpheme.is_lexical]
        # A pronoun is glossed by labels alone, as in DEM-ERG.
        if not stems and any(label.startswith("DEM") for label in host[0].labels):
            return 0
        return stems[0] if len(stems) == 1 else None


def gloss_by_morpheme(word: Word) -> str:
    """Return the word's gloss, or "" if it has none. That of its morphemes says more than that of the whole word."""
    if not word.misc:
        return ""
    return misc_value(word.misc, "MGloss") or misc_value(word.misc, "Gloss") or ""


def clitic_groups(text: str) -> list[str]:
    """Divide a gloss or a segmented word at each `=` inside it."""
    return _CLITIC_BOUNDARY.split(text)


def morphemes_of(group: str) -> list[str]:
    """Divide a gloss or a segmented word that holds no clitic at its hyphens."""
    return [piece.strip() for piece in group.strip("=").split("-") if piece.strip()] or [group]


def parts_of(gloss: str) -> list[str]:
    """Return a gloss's labels and words, as they are written."""
    return _PART.findall(gloss)


def normal_key(text: str) -> str:
    """Return the spelling under which a gloss or a label is looked up: standard labels are in capitals."""
    return _PART.sub(lambda part: part[0].upper() if leipzig.is_standard(part[0]) else part[0], text.strip())


class Glossary:
    """What the labels of one language mean.

    `stated` has the features that its linguist gives to labels, over Leipzig's. `function_words` are glosses that
    count as labels although they are in small letters.
    """

    def __init__(self, stated: Mapping[str, str], function_words: Collection[str] = ()):
        self._stated = stated
        self._function_words = function_words
        self.analysis = lru_cache(_CACHED_GLOSSES)(self._analysis)
        self.features = lru_cache(_CACHED_GLOSSES)(self._features)
        self.standardised = lru_cache(_CACHED_GLOSSES)(self._standardised)

    def label_features(self, label: str) -> str | None:
        """Return the features of one label, or None if nothing is known of it. GEN2 has those of GEN."""
        for key in (label, label.rstrip("0123456789")):
            if key in self._stated:
                return self._stated[key]
            if key in leipzig.FEATURES:
                return leipzig.FEATURES[key]
        return None

    def _analysis(self, gloss: str) -> Analysis:
        groups = tuple(tuple(map(self._morpheme, morphemes_of(group))) for group in clitic_groups(gloss))
        lexical = (place for place, group in enumerate(groups) if any(morpheme.is_lexical for morpheme in group))
        return Analysis(groups, next(lexical, 0), gloss.startswith("=") or gloss.endswith("="))

    def _morpheme(self, gloss: str) -> Morpheme:
        parts = parts_of(normal_key(gloss))
        has_person = any(map(leipzig.person_labels, parts))
        labels = []
        for part in parts:
            if part in self._stated or part in self._function_words or _looks_like_label(part):
                labels.append(part)
            elif has_person and (part.upper() in leipzig.FEATURES or part.upper() in leipzig.LAYERS):
                labels.append(part.upper())
        return Morpheme(gloss, tuple(labels), len(labels) < len(parts))

    def _features(self, gloss: str, upos: str | None = None) -> str:
        """Return FEATS for a word with this gloss. A clitic's labels give none, and neither do two that disagree."""
        analysis = self.analysis(gloss)
        host = analysis.groups[analysis.host]
        values: defaultdict[str, set[str]] = defaultdict(set)
        for feature in self._layered(host, upos):
            name, _, value = feature.partition("=")
            values[name].add(value)
        # A word that marks an infinitive is not one, and a conjunction has neither the case nor the mood of its clause.
        if not any(morpheme.is_lexical for morpheme in host) and len(host) == 1:
            values.pop("VerbForm", None)
        if upos in ("CCONJ", "SCONJ"):
            values.pop("Case", None)
            values.pop("Mood", None)
        agreed = [f"{name}={min(found)}" for name, found in values.items() if len(found) == 1]
        return "|".join(sorted(agreed, key=str.lower))

    def _layered(self, host: tuple[Morpheme, ...], upos: str | None) -> Iterator[str]:
        """Yield the morphemes' features. Those of a possessor or an object get their layer, as in Number[psor]."""
        markers = [marker for morpheme in host for marker in self._markers(morpheme)]
        has_stem = any(morpheme.is_lexical for morpheme in host)
        layers = {layer for layer, _ in markers if layer}
        for layer, labels in markers:
            has_person = any(label in ("1", "2", "3") for label in labels)
            if layer == "psor" and not has_stem and len(markers) == 1:
                yield "Poss=Yes"
            # A pronoun's person is its own, and so is that of a verb that agrees with its subject alone.
            is_plain = not layer or (len(layers) == 1 and (layer == "subj" or not has_stem))
            # On a noun, a bare person may be a possessor's or a subject's.
            if has_person and not layer and has_stem and upos == "NOUN":
                continue
            if not is_plain:
                labels = [label for label in labels if label not in leipzig.LAYERS or label in self._stated]
            for feature in self._features_of(labels, has_person):
                name, _, value = feature.partition("=")
                yield feature if is_plain or name not in _AGREEMENT else f"{name}[{layer}]={value}"

    def _markers(self, morpheme: Morpheme) -> list[tuple[str, list[str]]]:
        """Return the morpheme's labels in runs that have one person at most, each with its layer or with ""."""
        runs: list[list[str]] = [[]]
        has_person = False
        for label in morpheme.labels:
            together = [] if label in self._stated else leipzig.person_labels(label)
            if together and has_person:
                runs.append([])
            has_person |= bool(together)
            runs[-1] += together or [label]
        if not has_person:
            # A lone letter is as often an initial, or a sound that has no meaning.
            is_doubtful = runs[0] in (["N"], ["M"], ["F"]) and not morpheme.is_lexical
            return [] if is_doubtful and runs[0][0] not in self._stated else [("", runs[0])]
        layers = [next((leipzig.LAYERS[label] for label in run if label in leipzig.LAYERS), "") for run in runs]
        # In 1SG>3PL, the first acts on the second.
        if ">" in morpheme.gloss and layers == ["", ""]:
            layers = ["subj", "obj"]
        return list(zip(layers, runs, strict=True))

    def _features_of(self, labels: list[str], has_person: bool) -> Iterator[str]:
        """Yield the features of a run of labels. The longest entry counts, so IN.ESS is not read as ESS."""
        start = 0
        while start < len(labels):
            ends = range(len(labels), start + 1, -1)
            end = next((end for end in ends if self._is_entry(labels[start:end])), start + 1)
            label = ".".join(labels[start:end])
            features = self.label_features(label)
            if features is None and has_person:
                features = leipzig.BESIDE_A_PERSON.get(label)
            if features:
                yield from features.split("|")
            start = end

    def _is_entry(self, labels: list[str]) -> bool:
        """Tell whether these labels have one entry. Leipzig's gives way to the linguist's for any of them."""
        key = ".".join(labels)
        return key in self._stated or (key in leipzig.FEATURES and self._stated.keys().isdisjoint(labels))

    def _standardised(self, gloss: str) -> str:
        """Return the gloss as a network should read it: with Leipzig's labels for what the linguist's own mean."""
        if not (self._stated or self._function_words):
            return gloss
        for key in self._stated:
            if "." in key:
                gloss = re.sub(rf"(?i)(?<!\w){re.escape(key)}(?!\w)", self._standard_label(key), gloss)
        gloss = _PART.sub(lambda part: self._standard_part(part[0]), gloss)
        # A label that is hidden leaves its dot or its hyphen behind.
        return re.sub(r"[.-]+(?=[-=]|$)|(?<=[-=.])\.+|^[.-]+", "", gloss)

    def _standard_part(self, part: str) -> str:
        key = normal_key(part)
        for label in (key, key.rstrip("0123456789")):
            if label in self._stated:
                return self._standard_label(label)
        together = leipzig.person_labels(key)
        if not self._stated.keys().isdisjoint(together):
            return ".".join(self._standard_label(label) if label in self._stated else label for label in together)
        return part.upper() if key in self._function_words else part

    def _standard_label(self, label: str) -> str:
        features = self._stated[label].split("|")
        usual = ".".join(filter(None, map(leipzig.USUAL_LABELS.get, features)))
        # A label of the linguist's own misleads no network, which can still learn it.
        is_harmless = self._stated[label] and label not in leipzig.FEATURES
        return usual or (label.upper() if is_harmless else "")


def _looks_like_label(part: str) -> bool:
    return part.isupper() or part in ("1", "2", "3", *leipzig.AMBIGUOUS)
