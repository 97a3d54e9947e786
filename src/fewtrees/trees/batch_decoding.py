"""Decoding and labelling all of a batch's trees in one compiled call."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewtrees.trees.votes import Decoder, Votes, best_tree_around, relation_shares, rivals_of
from fewtrees.utils.arrays import Floats, Ints, compiled

# The number of the relation of an arc from the root.
AT_ROOT = -1


class ArcColumns(NamedTuple):
    """Each has a value for every word of the batch. A rival is the likeliest head but the chosen one."""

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
    """`given` has each word's head, or -1. `root` is the number of the relation that no other arc may have, or -1."""
    numbers, shares = _decode_batch(
        np.concatenate([own.heads for own in votes], None),
        np.concatenate(gains, None),
        np.concatenate([own.arcs for own in votes]),
        np.concatenate([own.relations for own in votes]),
        np.array([(len(own.heads), len(own.arcs)) for own in votes]),
        given,
        decoder == "eisner",
        root,
    )
    return ArcColumns(*numbers, *shares)


@compiled
def _decode_batch(
    weights: Floats, gains: Floats, arcs: Ints, relations: Floats, sizes: Ints, given: Ints, projective: bool, root: int
) -> tuple[Ints, Floats]:
    numbers, shares = np.empty((4, len(given)), np.int64), np.empty((3, len(given)))
    word = cell = arc = 0
    for n, labelled in sizes:
        words, cells, own = slice(word, word + n), slice(cell, cell + n * (n + 1)), slice(arc, arc + labelled)
        heads = best_tree_around(gains[cells].reshape(n, n + 1), projective, given[words])
        head_shares, rivals, rival_shares = rivals_of(weights[cells].reshape(n, n + 1), heads)
        labels, label_shares = _best_relations(relation_shares(arcs[own], relations[own], heads), heads, root)
        rival_labels = _best_relations(relation_shares(arcs[own], relations[own], rivals), rivals, root)[0]
        for row in range(n):
            for column, values in enumerate((heads, labels, rivals, rival_labels)):
                numbers[column, word + row] = values[row]
            for column, own_shares in enumerate((head_shares, label_shares, rival_shares)):
                shares[column, word + row] = own_shares[row]
        word, cell, arc = words.stop, cells.stop, own.stop
    return numbers, shares


@compiled
def _best_relations(table: Floats, heads: Ints, root: int) -> tuple[Ints, Floats]:
    best, shares = np.full(len(heads), AT_ROOT), np.ones(len(heads))
    for word in range(len(heads)):
        if heads[word]:
            best[word], shares[word] = 0, 0.0
            for relation in range(table.shape[1]):
                if relation != root and table[word, relation] + 1e-300 > shares[word]:
                    best[word], shares[word] = relation, table[word, relation] + 1e-300
    return best, shares
