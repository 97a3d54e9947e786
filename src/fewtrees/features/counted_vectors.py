"""Word vectors counted from raw text: the truncated SVD of positive PMI with neighbours (Levy and Goldberg 2014)."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from fewtrees.features.forms import fold

_OFFSETS = (-2, -1, 1, 2)
_MIN_COUNT, _MAX_WORDS = 2, 100_000
# Neighbours that are not among the commonest words count by their endings, which says more in a small text.
_WHOLE_NEIGHBOURS, _ENDING = 500, 2
_SMOOTHING = 0.75


def count_vectors(sentences: Sequence[Sequence[str]], size: int) -> tuple[list[str], Tensor]:
    """Like `read_vectors`. Neighbours count by position, so words come close that stand in like places."""
    stream = [form for forms in sentences for form in ("", "", *map(fold, forms))] + ["", ""]
    ranked = Counter(stream).most_common(_MAX_WORDS)
    words = [word for word, count in ranked if word and count >= _MIN_COUNT]
    rows, whole = {word: row for row, word in enumerate(words)}, {word for word, _ in ranked[:_WHOLE_NEIGHBOURS]}
    kinds: dict[str, int] = {}
    neighbours = np.array([kinds.setdefault(w if w in whole else f"\t{w[-_ENDING:]}", len(kinds)) for w in stream])
    centres = np.array([rows.get(word, -1) for word in stream])
    places, width = np.flatnonzero(centres >= 0), len(kinds) * len(_OFFSETS)
    cells = [centres[places] * width + neighbours[places + by] * len(_OFFSETS) + i for i, by in enumerate(_OFFSETS)]
    pairs, counts = np.unique(cells, return_counts=True)
    word, context = np.divmod(pairs, width)
    expected = np.bincount(context, counts) ** _SMOOTHING
    pmi = np.log(counts * expected.sum() / (np.bincount(word, counts)[word] * expected[context])).clip(0)
    indices, shape = torch.from_numpy(np.stack([word, context])), (len(words), width)
    table = torch.sparse_coo_tensor(indices, torch.from_numpy(pmi).float(), shape, check_invariants=True)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        left, strengths, _ = torch.svd_lowrank(table, min(size, *shape), niter=4)
    vectors = torch.nn.functional.normalize(left * strengths.sqrt(), dim=1)
    return words, (vectors * vectors.shape[1] ** 0.5).half()
