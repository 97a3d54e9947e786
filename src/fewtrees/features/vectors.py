"""Word vectors: pretrained ones from word2vec's and fastText's text format, and ones counted from raw text."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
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

# For counting: a word's neighbours lie at these offsets, and it needs a few occurrences to get a vector.
_OFFSETS = (-2, -1, 1, 2)
_MIN_COUNT, _MAX_WORDS = 2, 100_000
# Neighbours that are not among the commonest words count by their endings, which says more in a small text.
_WHOLE_NEIGHBOURS, _ENDING = 500, 2
_SMOOTHING = 0.75


def read_vectors(path: StrPath, wanted: Collection[str], encoding: str | None = None) -> tuple[list[str], Tensor]:
    """Read a file's folded words, and their [words, size] vectors in 16 bits, scaled to a standard deviation of one.

    The commonest words are kept, and of the others those that are `wanted`.
    """
    refuse_foreign(path)
    spaced = ((number, line.replace("\t", " ").strip(" ")) for number, line in numbered_rows(path, encoding))
    lines = ((number, line) for number, line in spaced if line)
    first = next(lines, (0, "0 0"))
    header = _HEADER.fullmatch(first[1])
    size = int(header[2]) if header else _count_numbers(first[1])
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


def _count_numbers(line: str) -> int:
    """Count the numbers at the end of a line. Its first field is the word, even if that is a number too."""
    fields_from_end = line.split()[:0:-1]
    return len(list(takewhile(_NUMBER.fullmatch, fields_from_end)))


def _entry(fields: list[str], size: int, path: StrPath, line: int) -> tuple[str, np.ndarray]:
    """Return the word and the vector of one line.

    The numbers are counted from the end, because a word may hold spaces, and even end in a whole number.
    """
    word, numbers = fields[:-size], fields[-size:]
    if len(word) > 1 and _NUMBER.fullmatch(word[-1]) and not word[-1].isdigit():
        raise InputError(f"this line has more than the {size} numbers that the first gives. {_REMEDY}", path, line)
    try:
        with np.errstate(over="ignore"):
            vector = np.array(numbers, np.float32)
    except ValueError:
        vector = np.array([np.nan])
    if not word or not np.isfinite(vector).all():
        commas = " Write decimals with points, not commas." if "," in fields[-1] else ""
        raise InputError(f"this line is not a word and {size or 'some'} finite numbers. {_REMEDY}{commas}", path, line)
    return unquoted_word(" ".join(word)), vector


def count_vectors(sentences: Sequence[Sequence[str]], size: int) -> tuple[list[str], Tensor]:
    """Count vectors from raw text, and return the folded words and their [words, size] vectors in 16 bits.

    The vectors are the truncated SVD of each word's positive PMI with its neighbours (Levy and Goldberg 2014).
    Neighbours count by position, so words come close that stand in like places.
    """
    stream = [form for forms in sentences for form in ("", "", *map(fold, forms))] + ["", ""]
    ranked = Counter(stream).most_common(_MAX_WORDS)
    words = [word for word, count in ranked if word and count >= _MIN_COUNT]
    rows = {word: row for row, word in enumerate(words)}
    whole = {word for word, _ in ranked[:_WHOLE_NEIGHBOURS]}
    kinds: dict[str, int] = {}
    neighbours = np.array([kinds.setdefault(w if w in whole else f"\t{w[-_ENDING:]}", len(kinds)) for w in stream])
    centres = np.array([rows.get(word, -1) for word in stream])
    places = np.flatnonzero(centres >= 0)
    # A context is a kind of neighbour at one offset.
    width = len(kinds) * len(_OFFSETS)
    cells = [centres[places] * width + neighbours[places + by] * len(_OFFSETS) + i for i, by in enumerate(_OFFSETS)]
    pairs, counts = np.unique(cells, return_counts=True)
    word, context = np.divmod(pairs, width)
    expected = np.bincount(context, counts) ** _SMOOTHING
    pmi = np.log(counts * expected.sum() / (np.bincount(word, counts)[word] * expected[context])).clip(0)
    indices = torch.from_numpy(np.stack([word, context]))
    shape = len(words), width
    table = torch.sparse_coo_tensor(indices, torch.from_numpy(pmi).float(), shape, check_invariants=True)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        left, strengths, _ = torch.svd_lowrank(table, min(size, *shape), niter=4)
    vectors = torch.nn.functional.normalize(left * strengths.sqrt(), dim=1)
    return words, (vectors * vectors.shape[1] ** 0.5).half()
