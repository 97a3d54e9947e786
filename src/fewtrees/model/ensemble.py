"""One model's networks, and the numbering of sentences for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fewtrees.corpus.sentence import Sentence, about, delexicalised
from fewtrees.errors import InputError
from fewtrees.features.counts.knowledge import Knowledge
from fewtrees.features.encoder.states import attach_gloss_states, stems_in
from fewtrees.features.hints import confirmed_hints
from fewtrees.features.numbering import numbered
from fewtrees.features.spelling import Speller
from fewtrees.features.translation import linked_to_translation
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.language.applying import with_standard_glosses
from fewtrees.language.statements import Language
from fewtrees.model.columns import Columns, spans_of
from fewtrees.model.prediction import Passes, Voting, predict_arcs
from fewtrees.networks.scores import Network
from fewtrees.networks.spec import GlossEncoderSpec, NetworkSpec
from fewtrees.trees.votes import Votes
from fewtrees.utils.threads import in_threads

if TYPE_CHECKING:
    from fewtrees.features.encoder.pretrained import Encoder


@dataclass(frozen=True)
class Ensemble:
    """Numbers a batch of sentences, and has each network score it."""

    spec: NetworkSpec
    networks: Sequence[Network]
    vocabularies: Vocabularies
    voting: Voting
    speller: Speller
    encoder: "Encoder | None" = None
    # None for networks that read no counts.
    knowledge: Knowledge | None = None
    language: Language = field(default_factory=Language)

    @property
    def relations(self) -> list[str]:
        return self.vocabularies.items.get("deprel", [])

    def respelled(self, sentence: Sentence) -> Sentence:
        """Return the sentence with its words and its glosses spelled as the networks read them."""
        return self.speller.sentence(with_standard_glosses(sentence, self.language))

    def read(self, sentences: list[Sentence]) -> Passes:
        """Number the sentences, and start each network's pass over them."""
        spec = self.spec
        sentences = list(map(self.respelled, sentences))
        if "translation" in self.vocabularies.hints:
            sentences = list(map(linked_to_translation, sentences))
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
        batch = numbered(sentences, self.vocabularies, given)
        if self.knowledge:
            hints = [confirmed_hints(word) for sentence in sentences for word in sentence.words]
            batch.counts.update(self.knowledge.counts_of(sentences, hints).items())
        return Passes(spec, batch, in_threads(lambda network: network(batch), self.networks))

    def predict(self, sentences: list[Sentence], columns: Columns, passes: Passes | None = None) -> list[Votes]:
        """Return each sentence's votes on its arcs. `columns` hold the tags that have been guessed.

        Any `passes` were made before that, and are used again unless the networks read tags.
        """
        if self.spec.reads_tags():
            tagged = [
                replace(s, words=columns[span].tagged()) for s, span in zip(sentences, spans_of(sentences), strict=True)
            ]
            _check_tagged(tagged)
            passes = self.read(tagged)
        return predict_arcs(passes or self.read(sentences), self.voting)

    def renamed(self, votes: Votes, relations: list[str]) -> Votes:
        """Return votes on this ensemble's relations as votes on a longer list, which includes them."""
        numbers = np.array([relations.index(relation) for relation in self.relations] or [0])
        return votes.renumbered(numbers, max(len(relations), 1))


def _check_tagged(sentences: list[Sentence]) -> None:
    for sentence in sentences:
        if not all(word.upos for word in sentence.words):
            remedy = "Give it CoNLL-U with a UPOS for every word, and pass --keep upos."
            raise InputError(about(sentence, f"this model parses from UPOS, and has no tagger. {remedy}"))
