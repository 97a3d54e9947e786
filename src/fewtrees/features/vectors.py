"""Pretrained word vectors, from word2vec's and fastText's text format."""

import re
from collections.abc import Collection
from itertools import chain, takewhile

import numpy as np
import torch
from torch import Tensor

from fewtrees.corpus.formats.foreign import refuse_foreign
from fewtrees.corpus.formats.spreadsheet import unquoted_word
from fewtrees.errors import InputError, warn
from fewtrees.features.forms import fold
from fewtrees.utils.files import StrPath, numbered_rows

# The files list the commonest words first. Beyond this many, only the treebank's own words are kept.
_COMMON_WORDS = 100_000
_HEADER = re.compile(r"([0-9]{1,12}) +([0-9]{1,12})")
_NUMBER = re.compile(r"[-+]?[0-9]*+\.?[0-9]*+(?<=[0-9])([eE][-+]?[0-9]+)?")
_REMEDY = "Give a text file with a word and its numbers on each line, such as fastText's .vec (not .bin)."


def read_vectors(path: StrPath, wanted: Collection[str], encoding: str | None = None) -> tuple[list[str], Tensor]:
    """Folded words, and their [words, size] vectors in 16 bits, scaled to a standard deviation of one."""
    refuse_foreign(path)
    spaced = ((number, line.replace("\t", " ").strip(" ")) for number, line in numbered_rows(path, encoding))
    lines = ((number, line) for number, line in spaced if line)
    first = next(lines, (0, "0 0"))
    if header := _HEADER.fullmatch(first[1]):
        size = int(header[2])
    else:
        size = len(list(takewhile(_NUMBER.fullmatch, first[1].split()[:0:-1])))
    rows: dict[str, np.ndarray] = {}
    count = 0
    for number, line in lines if header else chain([first], lines):
        count += 1
        word, _, rest = line.partition(" ")
        if len(rows) < _COMMON_WORDS or fold(word) in wanted:
            word, vector = _entry([word, *rest.split()], size, path, number)
            rows.setdefault(fold(word), vector)
    if not rows:
        raise InputError(f"holds no vectors. {_REMEDY}", path)
    if header and count != int(header[1]):
        cause = f"its first line promises {int(header[1]):,} vectors, but it holds {count:,}"
        warn(f"{cause}. They are used. If you did not change the file yourself, fetch it again.", path)
    table = torch.from_numpy(np.stack(list(rows.values())))
    return list(rows), (table / table.std(correction=0).clamp(min=1e-9)).clamp(-1e3, 1e3).half()


def _entry(fields: list[str], size: int, path: StrPath, line: int) -> tuple[str, np.ndarray]:
    """The numbers are counted from the end, because a word may hold spaces, and even end in a whole number."""
    word, numbers = fields[:-size], fields[-size:]
    if len(word) > 1 and _NUMBER.fullmatch(word[-1]) and not word[-1].isdigit():
        raise InputError(f"this line has more than the {size} numbers that the first gives. {_REMEDY}", path, line)
    try:
        with np.errstate(over="ignore"):
            vector = np.array(numbers, np.float32)
    except ValueError:
        vector = np.array([np.nan])
    if not word or not np.isfinite(vector).all():
        commas = " Write decimals with points, not commas." * ("," in fields[-1])
        raise InputError(f"this line is not a word and {size or 'some'} finite numbers. {_REMEDY}{commas}", path, line)
    return unquoted_word(" ".join(word)), vector
