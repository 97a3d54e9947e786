"""A corpus's parts of speech, labels, glosses and clitics: how often each stands, and what it is taken for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.errors import locate
from fewtrees.language.file import entry_lines, suggestion
from fewtrees.language.glosses import gloss_by_morpheme, normal_key
from fewtrees.language.statements import Language, Usage, keys_of, tag_key, usual_features

_EXAMPLES = 3


class Item(NamedTuple):
    """One part of speech, label, gloss or clitic. `key` is its key in the file, and `words` counts its words.

    `value` is what it is taken for, as the file would write it, or None if nothing is known. The file says so if
    it `is_stated`. Each example is a form and its gloss, the commonest first.
    """

    key: str
    words: int
    examples: list[tuple[str, str]]
    value: str | dict[str, str] | bool | None
    is_stated: bool


@dataclass(frozen=True)
class Inventory:
    """The items for each section of a language file, the commonest first.

    `glosses` has those of whole words with one morpheme. A label of `features` may have an entry in `[glosses]` too.
    """

    tags: list[Item]
    features: list[Item]
    glosses: list[Item]
    clitics: list[Item]


class Census:
    """Counts the parts of speech and the glosses of sentences as they pass."""

    def __init__(self, sentences: Iterable[Sentence] = ()):
        self._by_tag: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._by_gloss: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for sentence in sentences:
            self.counted(sentence)

    def counted(self, sentence: Sentence) -> Sentence:
        for word in sentence.words:
            self._count(word)
        return sentence

    def inventory(self, language: Language) -> Inventory:
        """Return what was counted, with what this language takes each item for."""
        labels: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        clitics: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        whole: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        glossary = language.glossary
        for gloss, examples in self._by_gloss.items():
            analysis = glossary.analysis(gloss)
            for label in dict.fromkeys(label for morpheme in analysis.morphemes for label in morpheme.labels):
                labels[label].update(examples)
            for place, group in enumerate(analysis.groups):
                if place != analysis.host or analysis.is_clitic:
                    clitics[normal_key("-".join(morpheme.gloss for morpheme in group))].update(examples)
            if len(analysis.morphemes) == 1 and gloss != "?":
                whole[normal_key(gloss)].update(examples)
        table = language.tag_table()
        stated_tags = {tag_key(label): upos for label, upos in language.tags.items()}
        stated_features = {normal_key(label): features for label, features in language.features.items()}
        usages = {normal_key(key): usage for key, usage in language.glosses.items()}

        def tag(key: str) -> tuple[str | None, bool]:
            return stated_tags.get(tag_key(key)) or table.upos(key), tag_key(key) in stated_tags

        def features(key: str) -> tuple[str | None, bool]:
            return stated_features.get(key, glossary.features(f"stem.{key}") or None), key in stated_features

        def usage(key: str) -> tuple[dict[str, str] | None, bool]:
            values = {name: value for name, value in usages.get(key, Usage())._asdict().items() if value}
            return values or None, key in usages

        def is_split(key: str) -> tuple[bool, bool]:
            is_word = language.is_word(glossary.analysis(key).groups[0])
            return is_word, is_word

        return Inventory(
            tags=[Item(*counts, *tag(counts[0])) for counts in _ranked(self._by_tag)],
            features=[Item(*counts, *features(counts[0])) for counts in _ranked(labels)],
            glosses=[Item(*counts, *usage(counts[0])) for counts in _ranked(whole)],
            clitics=[Item(*counts, *is_split(counts[0])) for counts in _ranked(clitics)],
        )

    def unmatched(self, language: Language) -> list[str]:
        """Return a message, with its line, for each entry that would change something but matches no word."""
        glosses: set[str] = set()
        clitics: set[str] = set()
        for gloss in self._by_gloss:
            analysis = language.glossary.analysis(gloss)
            glosses.add(normal_key(gloss))
            for place, group in enumerate(analysis.groups):
                glosses.update(keys_of(group))
                if place != analysis.host or analysis.is_clitic:
                    clitics.update(keys_of(group))
        tags = set(map(tag_key, self._by_tag))
        usual_tags = Language().tag_table()
        # Each has its section, its key in the file, the name that was not found, and the names that were.
        missing: list[tuple[str, str, str, set[str]]] = []
        for key, upos in language.tags.items():
            if tag_key(key) not in tags and upos != usual_tags.upos(key):
                missing.append(("tags", key, key, set(self._by_tag)))
        for key, features in language.features.items():
            if normal_key(key) not in glosses and features != usual_features(normal_key(key)):
                missing.append(("features", key, key, glosses))
        for key in language.glosses:
            if normal_key(key) not in glosses and normal_key(key.strip("=")) not in clitics:
                missing.append(("glosses", key, key, glosses))
        for gloss in language.clitics if isinstance(language.clitics, tuple) else ():
            if normal_key(gloss.strip("=")) not in clitics:
                missing.append(("clitics", "split", gloss, clitics))
        lines = entry_lines(language.text) if missing else {}
        return [
            locate(
                f"'{name}' in [{section}] matches nothing in this text.{suggestion(name, found)}",
                language.source,
                lines.get((section, key)),
            )
            for section, key, name, found in missing
        ]

    def _count(self, word: Word) -> None:
        gloss = gloss_by_morpheme(word)
        if word.xpos:
            self._by_tag[word.xpos][word.form, gloss] += 1
        if gloss:
            self._by_gloss[gloss][word.form, gloss] += 1


def _ranked(counts: dict[str, Counter[tuple[str, str]]]) -> Iterator[tuple[str, int, list[tuple[str, str]]]]:
    """Yield each key with its count and its commonest examples, which differ in their glosses where they have any."""
    for key, examples in sorted(counts.items(), key=lambda item: (-item[1].total(), item[0])):
        distinct: dict[str, tuple[str, str]] = {}
        for (form, gloss), _ in examples.most_common(10 * _EXAMPLES):
            distinct.setdefault(gloss or form, (form, gloss))
        yield key, examples.total(), list(distinct.values())[:_EXAMPLES]
