"""A batch of sentences as columns, which is how parsing holds it between the reader and the writer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from operator import attrgetter

import numpy as np

from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, Word
from fewtrees.utils.arrays import Ints


@dataclass(frozen=True, slots=True)
class Columns:
    """The words of a batch, with each tag column as one list.

    `given` are the words as they came, and never change. `tags` has a value for each word, or None for a gap.
    """

    given: list[Word]
    tags: dict[str, list[str | None]]

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Columns":
        words = [word for sentence in sentences for word in sentence.words]
        return cls(words, {column: list(map(attrgetter(column), words)) for column in TAG_COLUMNS})

    def __getitem__(self, span: slice) -> "Columns":
        return Columns(self.given[span], {column: values[span] for column, values in self.tags.items()})

    def gaps(self, column: str) -> list[int]:
        """Return the places of the words that have no value in this column yet."""
        return [place for place, value in enumerate(self.tags[column]) if value is None]

    def fill(self, column: str, places: Iterable[int], values: Iterable[str | None]) -> None:
        """Set this column's values at these places."""
        tags = self.tags[column]
        for place, value in zip(places, values, strict=True):
            tags[place] = value

    def words(self, heads: Iterable[int | None], relations: Iterable[str | None]) -> list[Word]:
        """Make new words that have the present tags, and these heads and relations."""
        rows = zip(self.given, *self.tags.values(), heads, relations, strict=True)
        return [
            Word(w.id, w.form, lemma, upos, xpos, feats, head, relation, w.deps, w.misc.copy(), w.form_prob)
            for w, lemma, upos, xpos, feats, head, relation in rows
        ]

    def tagged(self) -> list[Word]:
        """Make new words that have the present tags, and the arcs that they came with."""
        return self.words([word.head for word in self.given], [word.deprel for word in self.given])


def spans_of(sentences: Sequence[Sentence]) -> list[slice]:
    """Return the slice that each sentence takes in the columns of their batch."""
    return list(starmap(slice, pairwise(accumulate((len(sentence.words) for sentence in sentences), initial=0))))


def given_heads(words: Iterable[Word]) -> Ints:
    """Return the words' heads as an array, with -1 for an unknown one."""
    return np.array([-1 if word.head is None else word.head for word in words])
