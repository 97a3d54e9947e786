"""Pretrained word vectors, from word2vec's and fastText's text format."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor

from fewtrees.errors import InputError
from fewtrees.features.forms import fold
from fewtrees.utils.files import StrPath, numbered_rows

# The files list the commonest words first. Beyond this many, only the treebank's own words are kept.
_COMMON_WORDS = 100_000
_REMEDY = "Give a text file with a word and its numbers on each line, such as fastText's .vec (not .bin)."


def read_vectors(path: StrPath, wanted: Collection[str], encoding: str | None = None) -> tuple[list[str], Tensor]:
    """Folded words, and their [words, size] vectors in 16 bits, scaled to a standard deviation of one."""
    rows: dict[str, np.ndarray] = {}
    size = 0
    for number, line in numbered_rows(path, encoding):
        word, _, rest = line.replace("\t", " ").strip(" ").partition(" ")
        if not word or (number == 1 and word.isdecimal() and rest.isdecimal()):
            continue
        size = size or len(rest.split())
        if len(rows) >= _COMMON_WORDS and fold(word) not in wanted:
            continue
        # Counted from the end, because a word may hold spaces.
        fields = [word, *rest.split()]
        try:
            with np.errstate(over="ignore"):
                vector = np.array(fields[-size:], np.float32)
        except ValueError:
            raise InputError(f"this line does not end in {size} numbers. {_REMEDY}", path, number) from None
        if len(fields) <= size or not size or not np.isfinite(vector).all():
            raise InputError(f"this line is not a word and {size or 'some'} finite numbers. {_REMEDY}", path, number)
        rows.setdefault(fold(" ".join(fields[:-size])), vector)
    if not rows:
        raise InputError(f"holds no vectors. {_REMEDY}", path)
    table = torch.from_numpy(np.stack(list(rows.values())))
    return list(rows), (table / table.std(correction=0).clamp(min=1e-9)).clamp(-1e3, 1e3).half()
