"""From the networks' shares to tags that suit each other, and that suit the words' relations."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.trees.constraints import Constraints

Shares = NDArray[np.float32]


class TagDecoder:
    """`labels` has each column's values. With `constraints`, features come only with a UPOS that has them."""

    def __init__(self, labels: Mapping[str, list[str]], constraints: Constraints | None):
        self.labels, self._constraints = labels, constraints
        self._suitable = cache(self._find_suitable)

    def suited(self, column: str, words: Iterable[Word], shares: Shares) -> Shares:
        """[words, labels], with none left for a label that does not suit its word's other column."""
        if not self._constraints or column not in ("upos", "feats"):
            return shares
        others: dict[str | None, int] = {}
        rows = [others.setdefault(word.feats if column == "upos" else word.upos, len(others)) for word in words]
        suited: Shares = (shares + np.float32(1e-30)) * np.array([self._suitable(column, own) for own in others])[rows]
        return suited

    def _find_suitable(self, column: str, other: str | None) -> NDArray[np.bool_]:
        """Where no label is, all are."""
        pairs = ((label, other) if column == "upos" else (other, label) for label in self.labels[column])
        suitable = np.array([not self._constraints or self._constraints.allows(*pair) for pair in pairs])
        return suitable if suitable.any() else ~suitable


class Tagging:
    """The tags of one batch. A UPOS that was not given stays open until the word has its relation."""

    def __init__(self, decoder: TagDecoder, sentences: list[Sentence]):
        self._decoder = decoder
        self._given = {id(w): (w.lemma, w.feats) for sentence in sentences for w in sentence.words if w.upos is None}
        self._upos_shares: dict[int, Shares] = {}
        self.has_gaps = False

    def best(self, column: str, words: Iterable[Word], shares: Shares) -> Iterator[str]:
        shares = self._decoder.suited(column, words := list(words), shares)
        if column == "upos":
            self._upos_shares = dict(zip(map(id, words), shares, strict=True))
        return map(self._decoder.labels[column].__getitem__, shares.argmax(1).tolist())

    def upos_shares(self, word: Word) -> dict[str, float]:
        """Empty for a word whose tag was given."""
        if (shares := self._upos_shares.get(id(word))) is None:
            return {}
        pairs = zip(self._decoder.labels["upos"], (shares / shares.sum()).tolist(), strict=True)
        return {tag: share for tag, share in pairs if share}

    def retag(self, word: Word, upos: str | None) -> None:
        """A lemma or features that were guessed for the old tag become gaps again."""
        if upos != word.upos:
            word.upos, (word.lemma, word.feats), self.has_gaps = upos, self._given[id(word)], True
