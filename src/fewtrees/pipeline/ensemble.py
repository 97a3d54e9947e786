"""One model's networks, and what it takes to put sentences before them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from fewtrees.corpus.sentence import Sentence, about, delexicalised
from fewtrees.errors import InputError
from fewtrees.features.batch import make_batch
from fewtrees.features.encoder import Encoder
from fewtrees.features.gloss_states import attach_gloss_states, stems_in
from fewtrees.features.spelling import Speller
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.networks.joint import ForwardPass, JointNetwork
from fewtrees.networks.spec import GlossEncoderSpec
from fewtrees.pipeline.prediction import Voting, predict_arcs
from fewtrees.trees.votes import Votes


@dataclass(frozen=True)
class Ensemble:
    networks: Sequence[JointNetwork]
    vocabularies: Vocabularies
    voting: Voting
    speller: Speller
    encoder: Encoder | None = None

    @property
    def relations(self) -> list[str]:
        return self.vocabularies.items.get("deprel", [])

    def read(self, sentences: list[Sentence]) -> list[ForwardPass]:
        spec, device = self.networks[0].spec, next(self.networks[0].parameters()).device
        sentences = list(map(self.speller.sentence, sentences))
        if spec.delexicalised:
            sentences = list(map(delexicalised, sentences))
        if self.encoder:
            sentences = self.encoder.attached(sentences)
            if spec.input_of(GlossEncoderSpec) and (stems := stems_in(sentences)):
                states = (cast(Any, alone.words[0]).states for alone in self.encoder.attached(list(stems.values())))
                attach_gloss_states(sentences, dict(zip(stems, states, strict=True)))
        given = [
            column for column in spec.taught_columns() if spec.predicted_tags and column in self.vocabularies.items
        ]
        batch = make_batch(sentences, self.vocabularies, given, device)
        return [network(batch) for network in self.networks]

    def predict(self, tagged: list[Sentence], passes: list[ForwardPass]) -> list[Votes]:
        """`passes` are of the same sentences before they were tagged, and save work if tags do not matter."""
        if reads_tags := self.networks[0].spec.reads_tags():
            _check_tagged(tagged)
        return predict_arcs(self.read(tagged) if reads_tags else passes, self.voting)

    def renamed(self, votes: Votes, relations: list[str]) -> Votes:
        """Votes on this ensemble's relations, as votes on a list that includes them."""
        numbers = np.array([relations.index(relation) for relation in self.relations] or [0])
        return votes.renumbered(numbers, max(len(relations), 1))


def _check_tagged(sentences: list[Sentence]) -> None:
    for sentence in sentences:
        if not all(word.upos for word in sentence.words):
            remedy = "Give it CoNLL-U with a UPOS for every word, and pass --keep upos."
            raise InputError(about(sentence, f"this model parses from UPOS, and has no tagger. {remedy}"))
