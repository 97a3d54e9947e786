"""The model's order of the tags and of the relations for one word, for the lists that the page offers."""

from dataclasses import replace
from typing import Literal

import numpy as np

from fewtrees.corpus.sentence import MAX_WORDS, Sentence, copied
from fewtrees.corpus.validity import tree_fault
from fewtrees.model.parser import Parser
from fewtrees.model.prediction import predict_tags
from fewtrees.utils.arrays import Floats

Column = Literal["deprel", "upos"]
# The model's order means little below this probability, so the page goes by the treebank's counts there.
_LEAST_PROBABILITY = 0.002


def likeliest_labels(parser: Parser, sentence: Sentence, word_id: int, column: Column) -> list[str]:
    """Return the labels that the model thinks possible for a word, given the rest of the sentence, the best first."""
    if len(sentence.words) > MAX_WORDS or tree_fault([word.head for word in sentence.words]):
        return []
    given = copied(sentence)
    labels, probabilities = (_relations if column == "deprel" else _tags)(parser, given, word_id - 1)
    ranked = sorted(zip(probabilities.tolist(), labels, strict=True), reverse=True)
    return [label for probability, label in ranked if probability >= _LEAST_PROBABILITY]


def _relations(parser: Parser, given: Sentence, place: int) -> tuple[list[str], Floats]:
    """Return the relations, and their probabilities under the head that the word has."""
    if not parser.decoder.relations:
        return [], np.empty(0)
    for word in given.words:
        word.deprel = None
    [(_, choice)] = parser.decide([given])
    return parser.decoder.relations, choice.votes.relation_shares(choice.heads)[place]


def _tags(parser: Parser, given: Sentence, place: int) -> tuple[list[str], Floats]:
    """Return the tags, and their probabilities if the word's own tag, and what would give it away, were unknown."""
    ensemble = parser.ensemble
    if "upos" not in ensemble.spec.filled_columns() or "upos" not in ensemble.vocabularies.items:
        return [], np.empty(0)
    given.words[place] = replace(given.words[place], upos=None, feats=None)
    [probabilities] = predict_tags(ensemble.read([given]), ensemble.voting, "upos", np.array([place]))
    return list(ensemble.vocabularies.items["upos"]), probabilities
