"""Decoding and labelling all of a batch's trees at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewtrees.trees.best_trees import Decoder, best_trees
from fewtrees.trees.tables import padded, word_mask
from fewtrees.trees.votes import Votes, relation_shares, rivals_of
from fewtrees.utils.arrays import Floats, Ints

# The number of the relation of an arc from the root.
AT_ROOT = -1


class ArcColumns(NamedTuple):
    """The decoded arcs of a batch, as arrays with one value for each word.

    A word's rival is its likeliest head other than the chosen one.
    """

    heads: Ints
    relations: Ints
    rivals: Ints
    rival_relations: Ints
    head_shares: Floats
    relation_shares: Floats
    rival_shares: Floats


def decode_heads(gains: Sequence[Floats], given: Ints, decoder: Decoder) -> Ints:
    """Return the heads of each sentence's best tree under its gains, with all the words end to end.

    `given` has each word's known head, or -1.
    """
    batch, lengths = padded(gains)
    is_word = word_mask(lengths, batch.shape[1])
    padded_given = np.full(is_word.shape, -1)
    padded_given[is_word] = given
    return best_trees(batch, lengths, decoder, padded_given)[is_word]


def label_batch(votes: Sequence[Votes], heads: Ints, root: int) -> ArcColumns:
    """Label the arcs of these heads and their rivals, from each sentence's votes.

    `root` is the number of the relation that only an arc from the root may have, or -1 if there is none.
    """
    weights, lengths = padded([sentence.heads for sentence in votes])
    head_shares, rivals, rival_shares = rivals_of(weights[word_mask(lengths, weights.shape[1])], heads)
    sentences = np.repeat(np.arange(len(votes)), [len(sentence.arcs) for sentence in votes])
    words, arc_heads = np.divmod(np.concatenate([sentence.arcs for sentence in votes]), lengths[sentences] + 1)
    words += (lengths.cumsum() - lengths)[sentences]
    relations = np.concatenate([sentence.relations for sentence in votes])
    labels, label_shares = _best_relations(relation_shares(words, arc_heads, relations, heads), heads, root)
    rival_labels, _ = _best_relations(relation_shares(words, arc_heads, relations, rivals), rivals, root)
    return ArcColumns(heads, labels, rivals, rival_labels, head_shares, label_shares, rival_shares)


def _best_relations(table: Floats, heads: Ints, root: int) -> tuple[Ints, Floats]:
    """Return each word's likeliest relation in the [W, R] table, and its share. The root word gets `AT_ROOT`."""
    table += 1e-300
    if root >= 0:
        table[:, root] = 0
    best = table.argmax(1)
    return np.where(heads, best, AT_ROOT), np.where(heads, table[np.arange(len(best)), best], 1.0)
