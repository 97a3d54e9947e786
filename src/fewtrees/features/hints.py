"""Hints: what is known of a word besides its form. Each may be missing for any word."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from fewtrees.corpus.sentence import Sentence, Word, misc_value
from fewtrees.features.forms import fold
from fewtrees.features.glosses import gloss_items, gloss_of
from fewtrees.features.lexicon import Lexicon
from fewtrees.features.translation import IN_TRANSLATION, translation_hint

Hint = Literal["given", "gloss", "listed", "translation"]

# The items of MISC that hints are read from.
HINTS_IN_MISC = ("Gloss", "MGloss", "MSeg", IN_TRANSLATION)


class Hints(NamedTuple):
    """One word's hints. `given` has its UPOS and features, and `listed` the tags that a word list has for it."""

    given: str = ""
    gloss: str = ""
    listed: str = ""
    translation: str = ""


def confirmed_hints(word: Word) -> Hints:
    """Return the hints that stand on the word itself."""
    return _interned_hints(word.upos, word.feats, gloss_of(word))


@lru_cache(1 << 14)
def _interned_hints(upos: str | None, feats: str | None, gloss: str) -> Hints:
    return Hints(given_tags(upos, feats), gloss)


def _listed_items(listed: str) -> list[str]:
    tags = listed.split()
    return [f"{'only' if len(tags) == 1 else 'among'} {tag}" for tag in tags]


HINT_ITEMS: dict[str, Callable[[str], list[str]]] = {
    "given": str.split,
    "gloss": gloss_items,
    "listed": _listed_items,
    "translation": str.split,
}


@lru_cache(1 << 14)
def given_tags(upos: str | None, feats: str | None) -> str:
    """Return a word's UPOS and features as one string, separated by spaces."""
    return f"{upos or ''} {(feats or '').replace('|', ' ')}".strip()


def count_tags(sentences: Iterable[Sentence]) -> dict[str, Counter[str]]:
    """Count how often each folded form has each UPOS."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for word in sentence.words:
            if word.upos:
                counts[fold(word.form)][word.upos] += 1
    return dict(counts)


class WordList:
    """The tags that a form may have, by a lexicon and by the training trees."""

    def __init__(self, lexicon: Lexicon, known_tags: Mapping[str, list[str]]):
        self._lexicon, self._known_tags = lexicon, known_tags
        self._cached_hints = lru_cache(1 << 16)(self._hints)

    def hints(self, word: Word) -> Hints:
        """Return all the word's hints, including the tags that are listed for it."""
        return self._cached_hints(word.form, word.lemma, word.upos, word.feats, *word.misc)

    def _hints(self, form: str, lemma: str | None, upos: str | None, feats: str | None, *misc: str) -> Hints:
        if not (misc or self._lexicon or self._known_tags):
            return _interned_hints(upos, feats, "")
        word = Word(1, form, misc=list(misc))
        listed = self.listed(word, self._known_tags.get(fold(form), ()), lemma)
        return Hints(given_tags(upos, feats), gloss_of(word), listed, translation_hint(word))

    def listed(self, word: Word, known: Iterable[str], lemma: str | None = None) -> str:
        """Return the `known` tags and the lexicon's tags for this word, separated by spaces.

        A dictionary lists stems, so the lemma and the longest morpheme are looked up if the form is missing.
        """
        tags = set(known)
        if self._lexicon:
            morphemes = sorted(re.split("[-=]", misc_value(word.misc, "MSeg") or ""), key=len, reverse=True)
            entries = (self._lexicon.get(fold(name)) for name in (word.form, lemma, morphemes[0]) if name)
            tags.update(tag.upper() for _, tag, _ in next(filter(None, entries), ()) if tag)
        return " ".join(sorted(tags))


def main_hint(hints: list[Hints]) -> Hint | None:
    """Return the most telling kind of hint that over a third of a sentence's words have, if there is one."""
    kinds: tuple[Hint, ...] = "given", "gloss", "listed"
    for kind in kinds:
        hinted = sum(1 for word_hints in hints if getattr(word_hints, kind))
        if 3 * hinted > len(hints):
            return kind
    return None
