"""Filling in the columns of a stream of sentences."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewtrees.corpus.sentence import Sentence, copied, stretches
from fewtrees.errors import warn
from fewtrees.features.hints import Hint, main_hint
from fewtrees.features.numbering import group_by_length
from fewtrees.pipeline.advice import advice
from fewtrees.pipeline.confidence import Calibrator
from fewtrees.pipeline.decoding import ArcChoice, TreeDecoder
from fewtrees.pipeline.drafting import Drafter, given_part
from fewtrees.pipeline.ensemble import Ensemble
from fewtrees.pipeline.lemmas import Lemmatizer
from fewtrees.pipeline.posterior import Posterior
from fewtrees.pipeline.prediction import Passes, predict_tags
from fewtrees.pipeline.tagging import TagDecoder, Tagging
from fewtrees.trees.votes import Votes, mean_votes
from fewtrees.utils.threads import one_blas_thread

# Sentences are sorted by length within a stretch of this many words, which bounds the memory.
STRETCH_WORDS = 20_000
_BATCH_WORDS = 1000


@dataclass(frozen=True)
class Annotator:
    ensemble: Ensemble
    lemmatizer: Lemmatizer
    decoder: TreeDecoder
    guests: Sequence[Ensemble] = ()
    is_starter: bool = False

    def annotate(
        self,
        sentences: Iterable[Sentence],
        calibrator: Calibrator | None,
        keep: Collection[str] = (),
        untouched: Collection[str] = (),
    ) -> Iterator[Sentence]:
        """Annotated copies, in order. `keep` names the columns whose values stay, or "checked".

        In those of them that are also `untouched`, even the gaps stay.
        """
        return (posterior.sentence for posterior in self.posteriors(sentences, calibrator, keep, untouched))

    def posteriors(
        self,
        sentences: Iterable[Sentence],
        calibrator: Calibrator | None,
        keep: Collection[str] = (),
        untouched: Collection[str] = (),
    ) -> Iterator[Posterior]:
        is_advised = False
        for stretch in stretches(sentences, STRETCH_WORDS):
            given = [given_part(sentence, keep) for sentence in stretch]
            tagged = list(map(copied, given))
            choices = dict(self.decide(tagged))
            hints = list(map(self.main_hint, given)) if self.is_starter else [None] * len(given)
            if self.is_starter and not is_advised:
                shares = [float(choices[index].head_shares.mean()) for index in range(len(given))]
                if message := advice(hints, shares, self.ensemble.encoder is not None):
                    is_advised = True
                    warn(message, stretch[0].source)
            for index, versions in enumerate(zip(stretch, given, tagged, strict=True)):
                hint = hints[index]
                own = calibrator.by_hint.get(hint, calibrator) if calibrator and hint else calibrator
                yield Posterior(Drafter(*versions, own, untouched), choices.pop(index), self.decoder)

    def main_hint(self, given: Sentence) -> Hint | None:
        # Readers tag punctuation by themselves, and its shape says as much.
        words = [word for word in given.words if any(map(str.isalnum, word.form))] or given.words
        return main_hint(list(map(self.ensemble.vocabularies.word_list.hints, words)))

    def decide(self, sentences: list[Sentence]) -> Iterator[tuple[int, ArcChoice]]:
        """Fill the gaps in the sentences' tags, and yield each one's index and arcs, the shortest first."""
        for indices in group_by_length([len(sentence.words) for sentence in sentences], _BATCH_WORDS):
            with one_blas_thread():
                choices = self._decide_batch([sentences[index] for index in indices])
            yield from zip(indices, choices, strict=True)

    def unconstrained(self) -> "Annotator":
        return replace(self, decoder=replace(self.decoder, constraints=None))

    def joined_by(self, guests: Sequence[Ensemble]) -> "Annotator":
        """With other models voting on the arcs, each with as much weight as this one."""
        relations = dict.fromkeys(relation for ensemble in (self.ensemble, *guests) for relation in ensemble.relations)
        return replace(self, guests=guests, decoder=replace(self.decoder, relations=list(relations)))

    @cached_property
    def _tag_decoder(self) -> TagDecoder:
        return TagDecoder(self.ensemble.vocabularies.items, self.decoder.constraints)

    def _decide_batch(self, sentences: list[Sentence]) -> list[ArcChoice]:
        passes, tagging = self.ensemble.read(sentences), Tagging(self._tag_decoder, sentences)
        # Guests read now, or they would take the guessed tags for given ones.
        guests = [(guest, guest.read(sentences)) for guest in self.guests]
        self._fill_tags(sentences, passes, tagging)
        votes = self._with_guests(self.ensemble.predict(sentences, passes), guests, sentences)
        choices = [self.decoder.choose(*pair, tagging) for pair in zip(votes, sentences, strict=True)]
        if tagging.has_gaps:
            self._fill_tags(sentences, passes, tagging)
        return choices

    def _with_guests(
        self, own: list[Votes], guests: list[tuple[Ensemble, Passes]], tagged: list[Sentence]
    ) -> list[Votes]:
        if not guests:
            return own
        ballots = [(self.ensemble, own), *((guest, guest.predict(tagged, passes)) for guest, passes in guests)]
        return [
            mean_votes([ensemble.renamed(votes[row], self.decoder.relations) for ensemble, votes in ballots])
            for row in range(len(tagged))
        ]

    def _fill_tags(self, sentences: list[Sentence], passes: Passes, tagging: Tagging) -> None:
        """Features and lemmas come last, for they depend on UPOS. The networks are asked only for unlisted lemmas."""
        columns = [name for name in passes.spec.filled_columns() if name in self.ensemble.vocabularies.items]
        words = [word for sentence in sentences for word in sentence.words]
        for column in sorted(columns, key=lambda name: (name == "lemma", name == "feats")):
            if column == "lemma":
                for word in words:
                    word.lemma = word.lemma or self.lemmatizer.listed(word.form, word.upos)
            if not (gaps := {place: word for place, word in enumerate(words) if getattr(word, column) is None}):
                continue
            shares = predict_tags(passes, self.ensemble.voting, column, np.array(list(gaps)))
            if column == "lemma":
                values = self.lemmatizer.guesses(gaps.values(), shares)
            else:
                values = tagging.best(column, gaps.values(), shares)
            for word, value in zip(gaps.values(), values, strict=True):
                setattr(word, column, value)
