"""Filling in the columns of a stream of sentences."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewtrees.corpus.sentence import Sentence, Word, about, copied, delexicalised, stretches
from fewtrees.errors import InputError
from fewtrees.features.batch import group_by_length, make_batch
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.networks.joint import JointNetwork, Reading
from fewtrees.pipeline.arcs import ArcChoice, ArcChooser
from fewtrees.pipeline.confidence import Calibrator
from fewtrees.pipeline.drafting import finish_draft, given_part
from fewtrees.pipeline.lemmas import Lemmatizer
from fewtrees.pipeline.voting import Voting, poll_arcs, poll_tags

# Sentences are sorted by length within a stretch of this many words, which bounds the memory.
_STRETCH_WORDS = 10_000
_BATCH_WORDS = 1000


@dataclass(frozen=True)
class Annotator:
    networks: Sequence[JointNetwork]
    vocabularies: Vocabularies
    lemmatizer: Lemmatizer
    chooser: ArcChooser
    voting: Voting

    def annotate(
        self, sentences: Iterable[Sentence], calibrator: Calibrator | None, keep: Collection[str] = ()
    ) -> Iterator[Sentence]:
        """Annotated copies, in order. `keep` names the columns whose values stay, or "checked"."""
        for stretch in stretches(sentences, _STRETCH_WORDS):
            given = [given_part(sentence, keep) for sentence in stretch]
            results = list(map(copied, given))
            for index, choice in self.decide(results):
                finish_draft(results[index], stretch[index], given[index], choice, calibrator)
            yield from results

    def decide(self, sentences: list[Sentence]) -> Iterator[tuple[int, ArcChoice]]:
        """Fill the gaps in the sentences' tags, and yield each one's index and arcs, the shortest first."""
        for indices in group_by_length([len(sentence.words) for sentence in sentences], _BATCH_WORDS):
            group = [sentences[index] for index in indices]
            readings = self._read(group)
            tags = poll_tags(readings)
            for row, sentence in enumerate(group):
                self._fill_tags(sentence.words, {column: table[row] for column, table in tags.items()})
            if self.networks[0].spec.reads_tags():
                _check_tagged(group)
                readings = self._read(group)
            for index, votes in zip(indices, poll_arcs(readings, self.voting), strict=True):
                yield index, self.chooser.choose(votes, sentences[index])

    def _read(self, sentences: list[Sentence]) -> list[Reading]:
        if self.networks[0].spec.delexicalised:
            sentences = list(map(delexicalised, sentences))
        batch = make_batch(sentences, self.vocabularies, device=self.networks[0].root.device)
        return [network(batch) for network in self.networks]

    def _fill_tags(self, words: list[Word], tags: Mapping[str, NDArray[np.float32]]) -> None:
        """tags: [N, labels] for each column, with padding. Lemmas come last, for they depend on UPOS."""
        for column in tags.keys() - {"lemma"}:
            labels = self.vocabularies.items[column]
            for word, number in zip(words, tags[column].argmax(1).tolist(), strict=False):
                if getattr(word, column) is None:
                    setattr(word, column, labels[number])
        for word, probabilities in zip(words, tags.get("lemma", ()), strict=False):
            word.lemma = word.lemma or self.lemmatizer.lemma(word.form, word.upos, probabilities)


def _check_tagged(sentences: list[Sentence]) -> None:
    for sentence in sentences:
        if not all(word.upos for word in sentence.words):
            remedy = "Give it CoNLL-U with a UPOS for every word, and pass --keep upos."
            raise InputError(about(sentence, f"this model parses from UPOS, and has no tagger. {remedy}"))
