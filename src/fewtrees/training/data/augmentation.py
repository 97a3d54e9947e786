"""New trees from old ones, and variation that real text has and treebanks lack."""

import unicodedata
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fewtrees.corpus.sentence import MAX_WORDS, Sentence, Word
from fewtrees.features.batch import moved_word
from fewtrees.utils.settings import Settings, Share

_SWAPS = 2
# A tag is an open class if its words bring a new form at least this often, against the treebank's mean.
_OPEN_CLASS_NOVELTY = 0.6


class Augmentation(Settings, frozen=True):
    """The chance, in each epoch, that a sentence is changed in each way. `word_swap` is for each word."""

    subtree_swap: Share = 0.0
    word_swap: Share = 0.0
    no_final_punctuation: Share = 0.0
    capitals: Share = 0.0


class _Subtree(NamedTuple):
    """The unbroken stretch of words under `top`."""

    top: Word
    words: list[Word]


class Augmenter:
    """Makes a new variant of each sentence for every epoch.

    Swapped words and phrases come from these sentences alone, so held-out ones cannot leak in.
    """

    def __init__(self, sentences: list[Sentence], chances: Augmentation):
        self._sentences = sentences
        self._chances = chances
        self._open_classes = _open_classes(sentences)
        self._words: dict[object, list[Word]] = defaultdict(list)
        self._subtrees: dict[object, list[_Subtree]] = defaultdict(list)
        for sentence in sentences:
            for word in sentence.words:
                if word.upos in self._open_classes:
                    self._words[_word_slot(word)].append(word)
            for subtree in self._swappable(sentence):
                self._subtrees[_subtree_slot(subtree.top, sentence)].append(subtree)

    def epoch(self, random: np.random.Generator) -> list[Sentence]:
        """Return one variant of each sentence, in their order."""
        return [Sentence(self._vary(sentence, random).words, sentence.comments) for sentence in self._sentences]

    def _vary(self, sentence: Sentence, random: np.random.Generator) -> Sentence:
        for _ in range(_SWAPS):
            if random.random() < self._chances.subtree_swap:
                sentence = self._swap_subtree(sentence, random)
        sentence = Sentence([self._swap_word(word, random) for word in sentence.words])
        if random.random() < self._chances.no_final_punctuation:
            sentence = without_final_punctuation(sentence)
        if random.random() < self._chances.capitals:
            sentence = Sentence([replace(word, form=word.form.upper()) for word in sentence.words])
        return sentence

    def _swap_word(self, word: Word, random: np.random.Generator) -> Word:
        """Return the word, or by chance another in its place that has the same tags and relation."""
        if random.random() >= self._chances.word_swap:
            return word
        others = self._words.get(_word_slot(word))
        if not others:
            return word
        return moved_word(others[random.integers(len(others))], word.id, word.head)

    def _swap_subtree(self, sentence: Sentence, random: np.random.Generator) -> Sentence:
        """Replace one phrase of the sentence with another that stood in the same kind of place (Shi et al. 2021)."""
        phrases = self._swappable(sentence)
        if not phrases:
            return sentence
        old = phrases[random.integers(len(phrases))]
        others = self._subtrees.get(_subtree_slot(old.top, sentence), [old])
        new = others[random.integers(len(others))]
        first, last = old.words[0].id, old.words[-1].id
        growth = len(new.words) - len(old.words)
        if len(sentence.words) + growth > MAX_WORDS:
            return sentence

        def moved(position: int) -> int:
            return position + growth if position > last else position

        shift = first - new.words[0].id
        graft = [
            moved_word(word, word.id + shift, moved(old.top.head or 0) if word is new.top else (word.head or 0) + shift)
            for word in new.words
        ]
        around = [moved_word(word, moved(word.id), word.head and moved(word.head)) for word in sentence.words]
        return Sentence(around[: first - 1] + graft + around[last:])

    def _swappable(self, sentence: Sentence) -> list[_Subtree]:
        """Return the sentence's unbroken phrases whose top word is of an open class, and is not the root.

        In a partial tree, a phrase is what is known to hang together. A word with no known head stays outside.
        """
        words = sentence.words
        under: list[list[Word]] = [[] for _ in words]
        for word in words:
            ancestor: int | None = word.id
            while ancestor:
                under[ancestor - 1].append(word)
                ancestor = words[ancestor - 1].head
        return [
            _Subtree(top, below)
            for top, below in zip(words, under, strict=True)
            if top.head
            and top.deprel
            and top.upos in self._open_classes
            and below[-1].id - below[0].id + 1 == len(below)
        ]


def _word_slot(word: Word) -> object:
    """Return what two words must have in common to be swapped."""
    return word.upos, word.xpos, word.feats, word.deprel


def _subtree_slot(top: Word, sentence: Sentence) -> object:
    """Return what two phrases must have in common to be swapped: their tag, relation, head's tag and direction."""
    head = sentence.words[(top.head or 0) - 1]
    return top.upos, top.deprel, head.upos, head.id > top.id


def _open_classes(sentences: list[Sentence]) -> set[str]:
    """Return the tags of open classes. Tags are opaque strings, so those are told by the variety of their forms."""
    forms: dict[str, list[str]] = defaultdict(list)
    for sentence in sentences:
        for word in sentence.words:
            if word.upos:
                forms[word.upos].append(word.form.lower())
    novelty = sum(len(set(tokens)) for tokens in forms.values()) / max(sum(map(len, forms.values())), 1)
    return {tag for tag, tokens in forms.items() if len(set(tokens)) / len(tokens) >= _OPEN_CLASS_NOVELTY * novelty}


def without_final_punctuation(sentence: Sentence) -> Sentence:
    """Return the sentence without its last word, if that is punctuation on which nothing depends."""
    *rest, last = sentence.words
    is_punctuation = all(unicodedata.category(character)[0] == "P" for character in last.form)
    is_leaf = last.head != 0 and all(word.head != last.id for word in rest)
    return Sentence(rest) if rest and is_punctuation and is_leaf else sentence
