"""Choosing a lemma: from the treebank or the lexicon where they have the word, and else by the network's edit rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from torch import Tensor

from fewtrees.corpus.sentence import Sentence, Word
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
        self.listed: Callable[[str, str | None], str | None] = lru_cache(1 << 16)(self._listed)

    def _listed(self, form: str, upos: str | None) -> str | None:
        key = _key(nfc(form), upos)
        return self._lemmas.get(key) or self._lemmas.get(fold(key))

    def guesses(self, words: Iterable[Word], rule_probabilities: Tensor) -> Iterator[str]:
        """rule_probabilities: [words, rules]"""
        likeliest = rule_probabilities.topk(min(_RULES_TRIED, len(self._rules)))
        return map(self._guess, words, likeliest.indices.tolist(), likeliest.values.tolist())

    def _guess(self, word: Word, rules: list[int], probabilities: list[float]) -> str:
        possible, untried = self._possible(word.form, word.upos), sum(probabilities)
        weights: dict[str, float] = defaultdict(float)
        for number, probability in zip(rules, probabilities, strict=True):
            untried -= probability
            if lemma := apply_lemma_rule(self._rules[number], word.form):
                weights[lemma] += probability * (_KNOWN_LEMMA_ODDS if lemma in self._known else 1)
                # No other lemma can catch up.
                if not possible and 2 * weights[lemma] > sum(weights.values()) + untried * _KNOWN_LEMMA_ODDS:
                    return lemma
        return max(possible or weights, key=weights.__getitem__, default=word.form)

    def _possible(self, form: str, upos: str | None) -> list[str]:
        """The lexicon's lemmas for this tag. Where it has only others, it may lack this word's."""
        tags = "", (upos or "").upper()
        return [lemma for lemma, tag, _ in self._lexicon.get(fold(form), ()) if lemma and tag.upper() in tags]


def _key(form: str, upos: str | None) -> str:
    return f"{form}\t{upos or '_'}"
