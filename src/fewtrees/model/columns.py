"""A batch of sentences as columns, which is how parsing holds it between the reader and the writer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from operator import attrgetter

from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, Word


@dataclass(frozen=True, slots=True)
class Columns:
    """`given` are the words as they came, and never change. `tags` has a value for each, or None for a gap."""

    given: list[Word]
    tags: dict[str, list[str | None]]

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Columns":
        words = [word for sentence in sentences for word in sentence.words]
        return cls(words, {column: list(map(attrgetter(column), words)) for column in TAG_COLUMNS})

    def __getitem__(self, span: slice) -> "Columns":
        return Columns(self.given[span], {column: values[span] for column, values in self.tags.items()})

    def gaps(self, column: str) -> list[int]:
        return [place for place, value in enumerate(self.tags[column]) if value is None]

    def fill(self, column: str, places: Iterable[int], values: Iterable[str | None]) -> None:
        own = self.tags[column]
        for place, value in zip(places, values, strict=True):
            own[place] = value

    def words(self, heads: Iterable[int | None], relations: Iterable[str | None]) -> list[Word]:
        """New words, with these tags and these arcs."""
        rows = zip(self.given, *self.tags.values(), heads, relations, strict=True)
        return [
            Word(w.id, w.form, lemma, upos, xpos, feats, head, relation, w.deps, w.misc.copy(), w.form_prob)
            for w, lemma, upos, xpos, feats, head, relation in rows
        ]

    def tagged(self) -> list[Word]:
        """New words, with these tags and the given arcs."""
        return self.words([word.head for word in self.given], [word.deprel for word in self.given])


def spans_of(sentences: Sequence[Sentence]) -> list[slice]:
    """Where each sentence lies in their columns."""
    return list(starmap(slice, pairwise(accumulate((len(sentence.words) for sentence in sentences), initial=0))))
