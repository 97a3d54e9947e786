"""Choosing a lemma: from the treebank or the lexicon where they have the word, and else by the network's edit rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.spacing import nfc
from fewtrees.features.edits import apply_lemma_rule
from fewtrees.features.forms import fold
from fewtrees.features.lexicon import Lexicon

_RULES_TRIED = 12
# How much likelier a rule is when it gives a lemma that the treebank has.
_KNOWN_LEMMA_ODDS = 30


def collect_lemmas(sentences: Iterable[Sentence]) -> dict[str, str]:
    """The commonest lemma of each form with each tag."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for word in sentence.words:
            if word.lemma:
                counts[_key(nfc(word.form), word.upos)][nfc(word.lemma)] += 1
    return {key: lemmas.most_common(1)[0][0] for key, lemmas in counts.items()}


class Lemmatizer:
    def __init__(self, lemmas: dict[str, str], rules: list[str], lexicon: Lexicon):
        self._lexicon = lexicon
        self._rules = rules
        self._lemmas = {fold(key): lemma for key, lemma in lemmas.items()} | lemmas
        self._known = {*lemmas.values(), *(lemma for analyses in lexicon.values() for lemma, _, _ in analyses)}

    def lemma(self, form: str, upos: str | None, rule_probabilities: NDArray[np.float32]) -> str:
        key = _key(nfc(form), upos)
        if listed := self._lemmas.get(key) or self._lemmas.get(fold(key)):
            return listed
        weights: dict[str, float] = defaultdict(float)
        for number in np.argsort(-rule_probabilities)[:_RULES_TRIED].tolist():
            if lemma := apply_lemma_rule(self._rules[number], form):
                weights[lemma] += rule_probabilities[number] * (_KNOWN_LEMMA_ODDS if lemma in self._known else 1)
        return max(self._possible(form, upos) or weights, key=weights.__getitem__, default=form)

    def _possible(self, form: str, upos: str | None) -> list[str]:
        """The lexicon's lemmas for this tag. Where it has only others, it may lack this word's."""
        return [lemma for lemma, tag, _ in self._lexicon.get(fold(form), ()) if lemma and tag in (upos, "")]


def _key(form: str, upos: str | None) -> str:
    return f"{form}\t{upos or '_'}"
