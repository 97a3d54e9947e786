"""Filling in the columns of a stream of sentences."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewtrees.corpus.sentence import Sentence, copied, stretches
from fewtrees.features.batch import group_by_length
from fewtrees.networks.joint import ForwardPass
from fewtrees.pipeline.confidence import Calibrator
from fewtrees.pipeline.decoding import ArcChoice, TreeDecoder
from fewtrees.pipeline.drafting import Drafter, given_part
from fewtrees.pipeline.ensemble import Ensemble
from fewtrees.pipeline.lemmas import Lemmatizer
from fewtrees.pipeline.posterior import Posterior
from fewtrees.pipeline.prediction import predict_tags
from fewtrees.trees.votes import Votes, mean_votes

# Sentences are sorted by length within a stretch of this many words, which bounds the memory.
STRETCH_WORDS = 20_000
_BATCH_WORDS = 1000


@dataclass(frozen=True)
class Annotator:
    ensemble: Ensemble
    lemmatizer: Lemmatizer
    decoder: TreeDecoder
    guests: Sequence[Ensemble] = ()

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
        for stretch in stretches(sentences, STRETCH_WORDS):
            given = [given_part(sentence, keep) for sentence in stretch]
            tagged = list(map(copied, given))
            choices = dict(self.decide(tagged))
            for index, versions in enumerate(zip(stretch, given, tagged, strict=True)):
                yield Posterior(Drafter(*versions, calibrator, untouched), choices.pop(index), self.decoder)

    def decide(self, sentences: list[Sentence]) -> Iterator[tuple[int, ArcChoice]]:
        """Fill the gaps in the sentences' tags, and yield each one's index and arcs, the shortest first."""
        for indices in group_by_length([len(sentence.words) for sentence in sentences], _BATCH_WORDS):
            group = [sentences[index] for index in indices]
            passes = self.ensemble.read(group)
            self._fill_tags(group, passes)
            for index, votes in zip(
                indices, self._with_guests(self.ensemble.predict(group, passes), group), strict=True
            ):
                yield index, self.decoder.choose(votes, sentences[index])

    def joined_by(self, guests: Sequence[Ensemble]) -> "Annotator":
        """With other models voting on the arcs, each with as much weight as this one."""
        relations = dict.fromkeys(relation for ensemble in (self.ensemble, *guests) for relation in ensemble.relations)
        return replace(self, guests=guests, decoder=replace(self.decoder, relations=list(relations)))

    def _with_guests(self, own: list[Votes], tagged: list[Sentence]) -> list[Votes]:
        if not self.guests:
            return own
        ballots = [(self.ensemble, own), *((guest, guest.predict(tagged)) for guest in self.guests)]
        return [
            mean_votes([ensemble.renamed(votes[row], self.decoder.relations) for ensemble, votes in ballots])
            for row in range(len(tagged))
        ]

    def _fill_tags(self, sentences: list[Sentence], passes: list[ForwardPass]) -> None:
        """Lemmas come last, for they depend on UPOS, and the networks are asked only about unlisted ones."""
        width, columns = passes[0].batch.forms.shape[1], passes[0].network.columns
        words = {row * width + place: word for row, s in enumerate(sentences) for place, word in enumerate(s.words)}
        for column in sorted(columns, key=lambda name: name == "lemma"):
            if column == "lemma":
                for word in words.values():
                    word.lemma = word.lemma or self.lemmatizer.listed(word.form, word.upos)
            if not (gaps := {place: word for place, word in words.items() if getattr(word, column) is None}):
                continue
            shares = predict_tags(passes, self.ensemble.voting, column, np.array(list(gaps)))
            if column == "lemma":
                values = self.lemmatizer.guesses(gaps.values(), shares)
            else:
                values = map(self.ensemble.vocabularies.items[column].__getitem__, shares.numpy().argmax(1).tolist())
            for word, value in zip(gaps.values(), values, strict=True):
                setattr(word, column, value)
