"""From the networks' shares to tags that suit each other, and that suit the words' relations."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fewtrees.model.columns import Columns
from fewtrees.ud.rules import Constraints, tags_for

Shares = NDArray[np.float32]

# Which column must suit which.
_PARTNERS = {"upos": "feats", "feats": "upos"}


class TagDecoder:
    """Rules out tags that do not go together. With `constraints`, features come only with a UPOS that has them.

    `labels` has each column's values.
    """

    def __init__(self, labels: Mapping[str, list[str]], constraints: Constraints | None):
        self.labels = labels
        self._constraints = constraints
        self._suitable = cache(self._find_suitable)

    def suited(self, column: str, columns: Columns, places: Sequence[int], shares: Shares) -> Shares:
        """Return the [places, labels] shares with a zero for each label that does not suit its word's other column."""
        if not self._constraints or column not in _PARTNERS:
            return shares
        others = list(map(columns.tags[_PARTNERS[column]].__getitem__, places))
        rows = {other: row for row, other in enumerate(set(others))}
        suited: Shares = shares + np.float32(1e-30)
        suited *= np.array([self._suitable(column, other) for other in rows])[list(map(rows.__getitem__, others))]
        return suited

    def _find_suitable(self, column: str, other: str | None) -> NDArray[np.bool_]:
        """Return which of a column's labels suit this value of the other column. If none does, all are allowed."""
        pairs = ((label, other) if column == "upos" else (other, label) for label in self.labels[column])
        suitable = np.array([not self._constraints or self._constraints.allows(*pair) for pair in pairs])
        return suitable if suitable.any() else ~suitable


class Tagging:
    """The tags of one batch. A UPOS that was not given stays open until the word has its relation."""

    def __init__(self, decoder: TagDecoder, columns: Columns):
        self._decoder = decoder
        self.columns = columns
        self._upos_rows: dict[int, int] = {}
        self._upos_shares = np.zeros((0, 0), np.float32)

    def fill(self, column: str, places: Sequence[int], shares: Shares) -> None:
        """Give the words at these places their likeliest suitable labels, from [places, labels] shares."""
        shares = self._decoder.suited(column, self.columns, places, shares)
        if column == "upos":
            self._upos_rows = dict(zip(places, range(len(places)), strict=True))
            self._upos_shares = shares
        self.columns.fill(column, places, map(self._decoder.labels[column].__getitem__, shares.argmax(1).tolist()))

    def upos_shares(self, place: int) -> dict[str, float]:
        """Return the probability of each UPOS for the word at this place, or nothing if its UPOS was given."""
        if place not in self._upos_rows:
            return {}
        shares = self._upos_shares[self._upos_rows[place]]
        pairs = zip(self._decoder.labels["upos"], (shares / shares.sum()).tolist(), strict=True)
        return {tag: share for tag, share in pairs if share}

    def suit(self, place: int, relation: str) -> None:
        """Give a word the likeliest UPOS that suits this relation, unless its UPOS was given."""
        suitable = {tag: share for tag, share in self.upos_shares(place).items() if tag in tags_for(relation)}
        if suitable and self.columns.tags["upos"][place] not in suitable:
            self.retag(place, max(suitable, key=suitable.__getitem__))
            row = self._upos_shares[self._upos_rows[place]]
            row *= [tag in suitable for tag in self._decoder.labels["upos"]]

    def retag(self, place: int, upos: str | None) -> None:
        """Change a word's UPOS. Features that were guessed for its old one become a gap again."""
        tags = self.columns.tags
        if upos != tags["upos"][place]:
            tags["upos"][place] = upos
            tags["feats"][place] = self.columns.given[place].feats
