"""Choosing a lemma: from the treebank or the lexicon where they have the word, and else by the network's edit rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from fewtrees.corpus.sentence import Sentence, misc_value
from fewtrees.features.edits import RuleEvidence, apply_lemma_rule
from fewtrees.features.forms import fold
from fewtrees.features.lexicon import Lexicon
from fewtrees.features.spelling import Speller, Spelling, visible
from fewtrees.utils.arrays import Ints, Singles

_RULES_TRIED = 12
# How much likelier a rule is when it gives a lemma that the treebank has.
_KNOWN_LEMMA_ODDS = 30
# How much less likely a rule is when it cuts letters that it cut from no training word.
_UNSEEN_CUT_ODDS = 0.1


def forget_typos_lemmas(sentences: Iterable[Sentence]) -> None:
    """Remove the lemmas of misspelled and broken words, since UD gives those the lemma of the word that was meant."""
    for sentence in sentences:
        pieces = {place for word in sentence.words if word.deprel == "goeswith" for place in (word.id, word.head)}
        for word in sentence.words:
            is_typo = "Typo=Yes" in [*(word.feats or "").split("|"), *word.misc] or misc_value(word.misc, "CorrectForm")
            if is_typo or word.id in pieces:
                word.lemma = None


def collect_lemmas(sentences: Iterable[Sentence]) -> dict[str, str]:
    """Return the commonest lemma of each form with each UPOS."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for word in sentence.words:
            if word.lemma:
                counts[_key(visible(word.form), word.upos)][visible(word.lemma) or word.lemma] += 1
    return {key: lemmas.most_common(1)[0][0] for key, lemmas in counts.items()}


class Lemmatizer:
    """Gives a word its lemma. `listed` looks it up in the treebank, and `guesses` makes one where that fails."""

    def __init__(
        self,
        lemmas: dict[str, str],
        rules: list[str],
        lexicon: Lexicon,
        speller: Speller | None = None,
        checks_cuts: bool = True,
    ):
        self._checks_cuts = checks_cuts
        self._speller = speller or Speller(Spelling(), ())
        self._dotless_i = self._speller.spelling.dotless_i
        self._lexicon = lexicon
        self._rules = rules
        self._lemmas = {self._fold(key): lemma for key, lemma in lemmas.items()} | lemmas
        self._known = {*lemmas.values(), *(lemma for analyses in lexicon.values() for lemma, _, _ in analyses)}
        self.listed: Callable[[str, str | None], str | None] = lru_cache(1 << 16)(self._listed)

    def _listed(self, form: str, upos: str | None) -> str | None:
        key = _key(self._speller.form(form), upos)
        return self._lemmas.get(_key(form, upos)) or self._lemmas.get(key) or self._lemmas.get(self._fold(key))

    def guesses(self, words: Iterable[tuple[str, str | None]], rule_probabilities: Singles) -> Iterator[str]:
        """Guess a lemma for each pair of a form and its UPOS. `rule_probabilities` has the shape [words, rules]."""
        likeliest = _likeliest(rule_probabilities, min(_RULES_TRIED, len(self._rules)))
        return map(
            self._guess, words, likeliest.tolist(), np.take_along_axis(rule_probabilities, likeliest, 1).tolist()
        )

    def _guess(self, word: tuple[str, str | None], rules: list[int], probabilities: list[float]) -> str:
        """Return the lemma that the fitting rules give the most weight, among the lexicon's if it has any."""
        written, upos = word
        form = self._speller.form(written)
        if not any(map(str.isalnum, form)):
            return written
        possible = self._possible(form, upos) if self._lexicon else []
        untried = sum(probabilities)
        weights: dict[str, float] = defaultdict(float)
        for number, probability in zip(rules, probabilities, strict=True):
            untried -= probability
            if lemma := apply_lemma_rule(self._rules[number], form, self._dotless_i):
                odds = _KNOWN_LEMMA_ODDS if lemma in self._known else 1.0
                if self._checks_cuts and self._evidence.speaks_against(self._rules[number], form):
                    odds *= _UNSEEN_CUT_ODDS
                weights[lemma] += probability * odds
                # No other lemma can catch up.
                if not possible and 2 * weights[lemma] > sum(weights.values()) + untried * _KNOWN_LEMMA_ODDS:
                    return lemma
        return max(possible or weights, key=weights.__getitem__, default=form)

    @cached_property
    def _evidence(self) -> RuleEvidence:
        return RuleEvidence((key.partition("\t")[0], lemma) for key, lemma in self._lemmas.items())

    def _possible(self, form: str, upos: str | None) -> list[str]:
        """Return the lexicon's lemmas for this form and UPOS. Those for another UPOS may belong to another word."""
        tags = "", (upos or "").upper()
        analyses = self._lexicon.get(self._fold(form)) or self._lexicon.get(fold(form), [])
        return [lemma for lemma, tag, _ in analyses if lemma and tag.upper() in tags]

    def _fold(self, text: str) -> str:
        return fold(text.replace("I", "ı") if self._dotless_i else text)


def _likeliest(shares: Singles, count: int) -> Ints:
    """Return the columns of each row's `count` largest values, the largest first. It is faster than sorting."""
    remaining = shares.copy()
    columns = np.zeros((len(shares), count), np.int64)
    for rank in range(count):
        columns[:, rank] = remaining.argmax(1)
        remaining[np.arange(len(shares)), columns[:, rank]] = -np.inf
    return columns


def _key(form: str, upos: str | None) -> str:
    return f"{form}\t{upos or '_'}"
