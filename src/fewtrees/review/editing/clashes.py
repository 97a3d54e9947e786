"""Settling a clash between a new export and the treebank."""

from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.source_base import clashes_of, set_clashes
from fewtrees.errors import InputError


def settle(sentence: Sentence, number: int, takes_source: bool) -> Sentence:
    """Return the opened sentence without the clash that has this number."""
    clashes = clashes_of(sentence)
    if takes_source or not 0 <= number < len(clashes):
        raise InputError("there is no such clash. Reload the page.")
    del clashes[number]
    set_clashes(sentence, clashes)
    return sentence
