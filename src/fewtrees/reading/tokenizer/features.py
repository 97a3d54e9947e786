"""Features of each gap between pre-tokens: hashed ones from a small window and known tokens, and an encoder's."""

from array import array
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import compress
from operator import add
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fewtrees.features.encoder.source import Passage
from fewtrees.features.forms import fold, hash_text, shape
from fewtrees.reading.tokenizer.kinds import kind_of
from fewtrees.reading.tokenizer.pretokens import PreToken
from fewtrees.reading.tokenizer.rules import Ruling
from fewtrees.utils.arrays import Ints

if TYPE_CHECKING:
    from fewtrees.features.encoder.pretrained import Encoder

LONGEST_ENTRY = 5
_HASH_PRIME = 0x100000001B3

# What is known at each position. The last six describe the gap before the pre-token.
_PROPERTIES = ("word", "kind", "shape", "first", "last", "alone", "space", "rule", "ends", "starts", "spans", "case")
# The first few of them are hashes of the pre-token's text.
_HASHED = 5
# A feature joins some properties. -1 is the pre-token before the gap, and 0 the pre-token after it.
_TEMPLATES = """
    rule0, rule0 kind-1, rule0 kind0, rule0 word-1, rule0 word0, space-1 space1, rule-1 rule0 rule1,
    word-3, word-2 space-1, word-1, word0, word1 space1, word2,
    word-2 word-1, word-1 word0, word0 word1, word-2 word0, word-1 word1,
    word-2 word-1 word0, word-1 word0 word1, word-3 word-2 word-1,
    kind-1 kind0, shape-1 shape0, kind-2 space-1 kind-1 kind0, kind-1 kind0 space1 kind1,
    kind-2 space-1 kind-1 kind0 space1 kind1, kind-3 space-2 kind-2 space-1 kind-1 kind0,
    word-1 kind0, kind-1 word0, word-2 word-1 kind0, shape-2 word-1 kind0, shape-1 word0 space1 kind1,
    word-1 word0 space1 kind1, kind-1 word0 word1, space-1 word-1 kind0 space1,
    last-1, first0, first-1 first0, last-1 last0, last-2 word-1, last-1 word0,
    ends0, starts0, spans0, ends0 starts0 spans0, spans-1 spans0 spans1, spans0 kind-1 kind0,
    spans0 word-1, spans0 word0, alone-1 spans0, alone0 spans0, alone-1 alone0 spans-1 spans0 spans1,
    alone-2 word-1 kind0, alone-1 alone0 kind-1 kind0, word-1 alone0, alone-1 word0,
    word-1 spans-1, word0 spans1, word-1 spans1, word0 spans-1
"""


def _parse_part(part: str) -> tuple[int, int]:
    """Turn a part of a template, such as `word-1`, into the number of its property and its offset."""
    name = part.rstrip("-0123456789")
    return _PROPERTIES.index(name), int(part.removeprefix(name))


# Every feature knows whether its gap holds a space, and its special case, so what one teaches never touches another.
_PARTS = [[_parse_part(part) for part in ["case0", *text.split()]] for text in _TEMPLATES.split(",")]
# So many empty positions surround each passage, which is as far as any template looks.
_MARGIN = max(abs(offset) for parts in _PARTS for _, offset in parts)


def entry_key(pretokens: list[PreToken]) -> str:
    """Return the key under which the lexicon counts a token that is made of these pre-tokens."""
    return "".join(_describe(pretoken.text)[0] for pretoken in pretokens)


def gap_features(pretokens: list[PreToken], ruling: Ruling, lexicon: Mapping[str, int]) -> Ints:
    """Return the [pre-tokens, features] hashed features of the gap before each pre-token.

    `lexicon` counts the treebank's tokens by their `entry_key`.
    """
    return batch_features(pretokens, ruling, [len(pretokens)], lexicon)


def batch_features(pretokens: list[PreToken], ruling: Ruling, sizes: list[int], lexicon: Mapping[str, int]) -> Ints:
    """Return the `gap_features` of several passages of these sizes, which lie end to end and do not see each other."""
    folded, hashes = zip(*[_describe(pretoken.text) for pretoken in pretokens], strict=True)
    spaces = np.array([bool(pretoken.space) for pretoken in pretokens])
    alone = [min(lexicon.get(text, 0).bit_length(), 5) for text in folded]
    passages = np.repeat(np.arange(len(sizes)), sizes)
    properties = [
        *np.frombuffer(b"".join(hashes), np.int64).reshape(-1, _HASHED).T,
        alone,
        spaces,
        array("q", ruling.gaps),
        *_known_spans(folded, passages.tolist(), lexicon),
        2 * np.array(ruling.cases) + spaces,
    ]
    places = np.arange(len(pretokens)) + _MARGIN * passages
    width = places[-1] + 1
    table = np.full((len(_PROPERTIES), width + 2 * _MARGIN), -1)
    table[:, _MARGIN + places] = properties
    features = np.empty((len(_PARTS), width), np.int64)
    for number, (feature, parts) in enumerate(zip(features, _PARTS, strict=True)):
        feature[:] = number + 1
        for row, offset in parts:
            feature *= _HASH_PRIME
            feature ^= table[row, _MARGIN + offset : _MARGIN + offset + width]
    return features.take(places, axis=1).T


def gap_states(pretokens: list[PreToken], encoder: "Encoder") -> NDArray[np.float32]:
    """Return the encoder's states for the pre-tokens before and after each gap, as [pre-tokens, 2 * width]."""
    spaces = [bool(pretoken.space and number) for number, pretoken in enumerate(pretokens)]
    states = encoder.read([Passage.of([pretoken.text for pretoken in pretokens], spaces)])[0].mean(1)
    return np.hstack([np.pad(states, ((1, 0), (0, 0)))[:-1], states])


@lru_cache(maxsize=1 << 16)
def _describe(text: str) -> tuple[str, bytes]:
    """Return a pre-token's folded text, and the hashes of the properties that depend on its text alone."""
    folded = fold(text)
    properties = folded, kind_of(text), f"{shape(text)} {min(len(text), 5)}", folded[:2], folded[-2:]
    return folded, array("q", map(hash_text, properties)).tobytes()


def _known_spans(folded: tuple[str, ...], passages: list[int], lexicon: Mapping[str, int]) -> tuple[list[int], ...]:
    """Return for each gap the length of the longest known token that ends at it, that starts at it, and that spans it.

    The last of the three also says whether that token was seen more than once. `passages` numbers each pre-token's
    passage, and no token runs from one into the next.
    """
    ends, starts, spans = ([0] * (len(folded) + 1) for _ in range(3))
    keys: Sequence[str] = folded
    for size in range(2, LONGEST_ENTRY + 1):
        keys = list(map(add, keys, folded[size - 1 :]))
        for start in compress(range(len(keys)), map(lexicon.__contains__, keys)):
            if passages[start] != passages[start + size - 1]:
                continue
            starts[start] = ends[start + size] = size
            for gap in range(start + 1, start + size):
                spans[gap] = max(spans[gap], 2 * size + 1 if lexicon[keys[start]] > 1 else 2 * size)
    return ends[:-1], starts[:-1], spans[:-1]
