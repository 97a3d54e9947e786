"""Decoding and labelling all of a batch's trees in one compiled call."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewtrees.trees.votes import Decoder, Votes, best_tree_around, relation_shares, rivals_of
from fewtrees.utils.arrays import Floats, Ints, compiled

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


def decode_batch(
    votes: Sequence[Votes], gains: Sequence[Floats], given: Ints, decoder: Decoder, root: int
) -> ArcColumns:
    """Decode each sentence's best tree from its gains, and label the arcs and their rivals from its votes.

    `given` has each word's known head, or -1. `root` is the number of the relation that only an arc from the root
    may have, or -1 if there is none.
    """
    numbers, shares = _decode_batch(
        np.concatenate([sentence.heads for sentence in votes], None),
        np.concatenate(gains, None),
        np.concatenate([sentence.arcs for sentence in votes]),
        np.concatenate([sentence.relations for sentence in votes]),
        np.array([(len(sentence.heads), len(sentence.arcs)) for sentence in votes]),
        given,
        decoder == "eisner",
        root,
    )
    return ArcColumns(*numbers, *shares)


@compiled
def _decode_batch(
    weights: Floats, gains: Floats, arcs: Ints, relations: Floats, sizes: Ints, given: Ints, projective: bool, root: int
) -> tuple[Ints, Floats]:
    """Decode sentences whose tables lie end to end. `sizes` has each one's numbers of words and of labelled arcs.

    Returns the four integer rows and the three rows of shares of `ArcColumns`.
    """
    numbers = np.empty((4, len(given)), np.int64)
    shares = np.empty((3, len(given)))
    word = cell = arc = 0
    for n, labelled in sizes:
        words = slice(word, word + n)
        cells = slice(cell, cell + n * (n + 1))
        rows = slice(arc, arc + labelled)
        heads = best_tree_around(gains[cells].reshape(n, n + 1), projective, given[words])
        head_shares, rivals, rival_shares = rivals_of(weights[cells].reshape(n, n + 1), heads)
        labels, label_shares = _best_relations(relation_shares(arcs[rows], relations[rows], heads), heads, root)
        rival_labels = _best_relations(relation_shares(arcs[rows], relations[rows], rivals), rivals, root)[0]
        for row in range(n):
            for column, values in enumerate((heads, labels, rivals, rival_labels)):
                numbers[column, word + row] = values[row]
            for column, column_shares in enumerate((head_shares, label_shares, rival_shares)):
                shares[column, word + row] = column_shares[row]
        word, cell, arc = words.stop, cells.stop, rows.stop
    return numbers, shares


@compiled
def _best_relations(table: Floats, heads: Ints, root: int) -> tuple[Ints, Floats]:
    """Return each word's likeliest relation in the [n, R] table, and its share. The root word gets `AT_ROOT`."""
    best = np.full(len(heads), AT_ROOT)
    shares = np.ones(len(heads))
    for word in range(len(heads)):
        if heads[word]:
            best[word], shares[word] = 0, 0.0
            for relation in range(table.shape[1]):
                if relation != root and table[word, relation] + 1e-300 > shares[word]:
                    best[word], shares[word] = relation, table[word, relation] + 1e-300
    return best, shares
