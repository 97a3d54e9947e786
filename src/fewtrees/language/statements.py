"""What a linguist has stated about a language, and what that says of each word."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from fewtrees.corpus.interlinear.tags import TagTable
from fewtrees.corpus.sentence import Sentence
from fewtrees.language import leipzig
from fewtrees.language.glosses import Glossary, Morpheme, gloss_by_morpheme, normal_key, parts_of
from fewtrees.ud.inventory import universal

Side = Literal["before", "after"]

_FUNCTION_RELATIONS = frozenset({"aux", "case", "cc", "clf", "cop", "det", "discourse", "mark"})
_FUNCTION_TAGS = frozenset({"ADP", "AUX", "CCONJ", "PART", "SCONJ"})


class Usage(NamedTuple):
    """What a word usually is. Either value may be unknown."""

    upos: str | None = None
    deprel: str | None = None

    @property
    def is_function_word(self) -> bool:
        return self.upos in _FUNCTION_TAGS or universal(self.deprel or "") in _FUNCTION_RELATIONS

    def over(self, other: "Usage") -> "Usage":
        """Return these values, with the other's in their gaps."""
        return Usage(self.upos or other.upos, self.deprel or other.deprel)


# A clitic that marks its host's role in the clause.
_FLAG = Usage("ADP", "case")


@dataclass(frozen=True)
class Language:
    """A language file, as `file.py` reads it. `Language()` states nothing, and still knows the Leipzig labels.

    Each mapping is a section of the file. `clitics` is True for all, or has the glosses of those that are words.
    Where it is None, clitics stay as they are. `text` is the whole file, and `source` its name, unless a model
    has remembered it.
    """

    text: str = ""
    source: str | None = field(default=None, compare=False)
    name: str | None = field(default=None, compare=False)
    code: str | None = field(default=None, compare=False)
    order: Mapping[str, Side] = field(default_factory=dict, compare=False)
    tags: Mapping[str, str] = field(default_factory=dict, compare=False)
    features: Mapping[str, str] = field(default_factory=dict, compare=False)
    glosses: Mapping[str, Usage] = field(default_factory=dict, compare=False)
    clitics: bool | tuple[str, ...] | None = field(default=None, compare=False)

    def __getstate__(self) -> dict[str, object]:
        """Pickle the statements, and not the caches that are built from them."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def glossary(self) -> Glossary:
        stated = {normal_key(label): features for label, features in self.features.items()}
        # An entry that only repeats Leipzig's must leave the label its part in longer entries and in layers.
        stated = {label: features for label, features in stated.items() if features != usual_features(label)}
        return Glossary(stated, {key.strip("=") for key, usage in self._usages.items() if usage.is_function_word})

    def tag_table(self, listed: TagTable | None = None) -> TagTable:
        """Return the table that gives parts of speech their UPOS. What is `listed` with --tags comes first."""
        return _LayeredTags(listed or TagTable(), self.tags)

    def side_of(self, relation: str) -> Side | None:
        """Return the side of its head on which a dependent with this relation usually stands, if that is stated."""
        return self.order.get(relation) or self.order.get(universal(relation))

    def is_word(self, clitic: tuple[Morpheme, ...]) -> bool:
        """Tell whether a clitic with these morphemes is a word of its own."""
        if not isinstance(self.clitics, tuple):
            return bool(self.clitics)
        return any(normal_key(gloss.strip("=")) in keys_of(clitic) for gloss in self.clitics)

    def usages(self, sentence: Sentence) -> list[Usage]:
        """Return what `[glosses]` says of each word."""
        found = [Usage()] * len(sentence.words)
        if not self.glosses:
            return found
        glosses = list(map(gloss_by_morpheme, sentence.words))
        for place, gloss in enumerate(glosses):
            if gloss:
                own, hosts = self._usages_by(gloss)
                found[place] = own.over(found[place])
                if hosts.deprel and (host := _host_of(place, glosses)) is not None:
                    found[host] = found[host].over(hosts)
        return found

    @cached_property
    def _usages(self) -> dict[str, Usage]:
        return {normal_key(key): usage for key, usage in self.glosses.items()}

    def _usages_by(self, gloss: str) -> tuple[Usage, Usage]:
        """Return what a gloss says of its word, and, if that is a clitic, of the word's host.

        An entry for the whole gloss comes first, and then the outermost morpheme's.
        """
        analysis = self.glossary.analysis(gloss)
        host_group = analysis.groups[analysis.host]
        has_stem = any(morpheme.is_lexical for morpheme in host_group)
        of_word = of_host = Usage()
        for place, group in enumerate(analysis.groups):
            is_inner_clitic = place != analysis.host
            keys = keys_of(group)
            if is_inner_clitic or analysis.is_clitic:
                keys += [signed for key in keys for signed in (f"={key}", f"{key}=")]
            for usage in filter(None, map(self._usages.get, keys)):
                if usage.is_function_word:
                    # That PST alone is an auxiliary says nothing of go-PST.
                    if not (is_inner_clitic or has_stem):
                        of_word = usage.over(of_word)
                elif is_inner_clitic:
                    # A label on a clitic gives its host a role, unless the clitic is a pronoun and has that role.
                    if not (usage.upos or group[0].has_person):
                        of_word = usage.over(of_word)
                elif analysis.is_clitic and not (usage.upos or has_stem or group[0].has_person):
                    of_host = usage
                else:
                    of_word = usage.over(of_word)
        whole = self._usages.get(normal_key(gloss))
        if whole and whole != of_host:
            of_word = whole.over(of_word)
        return (of_word.over(_FLAG) if of_host.deprel else of_word), of_host


def usual_features(label: str) -> str | None:
    """Return the features that a label has where no file states any, or None if it has none."""
    return _LEIPZIG.features(f"stem.{label}") or None


def keys_of(group: tuple[Morpheme, ...]) -> list[str]:
    """Return all under which an entry may name these morphemes, the least specific first."""
    keys = []
    for morpheme in group:
        for label in morpheme.labels:
            keys += [*leipzig.person_labels(label), label.rstrip("0123456789") or label, label]
        labels = morpheme.labels
        keys += [".".join(labels[start:end]) for end in range(len(labels) + 1) for start in range(end - 1)]
        if morpheme.is_lexical:
            # FLEx gives all the senses, as in "do; make". A stem may also have labels, as in be.PST.
            keys += [sense.strip() for sense in morpheme.gloss.split(";")]
            keys.append(".".join(part for part in parts_of(normal_key(morpheme.gloss)) if part not in labels))
        keys.append(normal_key(morpheme.gloss))
    keys.append(normal_key("-".join(morpheme.gloss for morpheme in group)))
    return keys


def _host_of(place: int, glosses: list[str]) -> int | None:
    """Return the place of the nearest word that is no clitic, on the side to which this clitic's sign points."""
    others = range(place - 1, -1, -1) if glosses[place].startswith("=") else range(place + 1, len(glosses))
    return next((other for other in others if "=" not in (glosses[other][:1], glosses[other][-1:])), None)


def tag_key(label: str) -> str:
    """Return the spelling under which a part of speech is looked up. XPOS has `_` for a space."""
    return label.casefold().replace(" ", "_")


class _LayeredTags(TagTable):
    """The labels of --tags, then those of a language file, and then the common ones."""

    def __init__(self, listed: TagTable, stated: Mapping[str, str]):
        super().__init__()
        self._first = listed
        self._stated = {tag_key(label): None if upos == "_" else upos for label, upos in stated.items()}
        self._listed_first = set(listed.unused(()))

    def upos(self, label: str) -> str | None:
        if tag_key(label) in self._stated and label.casefold() not in self._listed_first:
            return self._stated[tag_key(label)]
        return self._first.upos(label)

    def is_listed(self, label: str) -> bool:
        return tag_key(label) in self._stated or self._first.is_listed(label)

    def unused(self, labels: Iterable[str]) -> list[str]:
        return self._first.unused(labels)


_LEIPZIG = Glossary({})
