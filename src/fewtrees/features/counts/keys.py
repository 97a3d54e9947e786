"""The keys under which words are counted. Words that share a key tell the network about each other.

Keys are hashes, so a table of counts holds no text. Zero is a key that a word lacks, such as that of an unknown tag.
"""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.counts.tally import Hashes, combined
from fewtrees.features.forms import fold, hash_text, lower, shape
from fewtrees.features.glosses import gloss_labels, gloss_stem
from fewtrees.features.hints import Hints

# Networks store a weight for each of these by its place, so the order cannot change.
KEYS = (
    *("form", "last 1", "last 2", "last 3", "last 4", "first 2", "first 4", "shape", "form before", "form after"),
    *("tag", "tag and form", "tag and last 2", "tag and left", "tag and right", "tag and both", "tag and features"),
    *("stem", "labels", "tag and labels", "any word"),
)
NEIGHBOUR_KEYS = ("form", "last 2", "tag")
_SPELLING = KEYS[:8]
_KINDS = np.arange(1, len(KEYS) + 1, dtype=np.uint64)
# What stands in for the neighbour of a sentence's first or last word.
_EDGE = 1


def word_keys(sentences: Sequence[Sentence], hints: Sequence[Hints]) -> Hashes:
    """Return the [W, K] keys of these sentences' words. Tags and glosses come from `hints`, which has one a word."""
    forms = [word.form for sentence in sentences for word in sentence.words]
    keys = dict(zip(_SPELLING, _columns(_spelling_hashes, forms), strict=True))
    tag, features = _columns(_tag_hashes, [hint.given for hint in hints])
    stem, labels = _columns(_gloss_hashes, [hint.gloss for hint in hints])
    ends = np.cumsum([len(sentence.words) for sentence in sentences], dtype=np.int64)

    def before(values: Hashes) -> Hashes:
        shifted = np.roll(values, 1)
        shifted[ends % len(values)] = _EDGE
        return shifted

    def after(values: Hashes) -> Hashes:
        shifted = np.roll(values, -1)
        shifted[ends - 1] = _EDGE
        return shifted

    with_left = combined(tag, before(tag))
    keys |= {
        "form before": before(keys["form"]),
        "form after": after(keys["form"]),
        "tag": tag,
        "tag and form": combined(tag, keys["form"]),
        "tag and last 2": combined(tag, keys["last 2"]),
        "tag and left": with_left,
        "tag and right": combined(tag, after(tag)),
        "tag and both": combined(with_left, after(tag)),
        "tag and features": combined(tag, features),
        "stem": stem,
        "labels": labels,
        "tag and labels": combined(tag, labels),
        "any word": np.ones_like(tag),
    }
    return combined(np.stack([keys[name] for name in KEYS], 1), _KINDS)


def neighbour_keys(words: Sequence[Word]) -> Hashes:
    """Return only the [W, 3] keys that NEIGHBOUR_KEYS names, which is far quicker. Tags come from the words."""
    keys = dict(zip(_SPELLING, _columns(_spelling_hashes, [word.form for word in words]), strict=True))
    keys["tag"] = _columns(_tag_hashes, [word.upos or "" for word in words])[0]
    return combined(np.stack([keys[name] for name in NEIGHBOUR_KEYS], 1), _KINDS[key_numbers(*NEIGHBOUR_KEYS)])


def key_numbers(*names: str) -> list[int]:
    """Return the columns that these keys have in the result of `word_keys`."""
    return [KEYS.index(name) for name in names]


def origin_of(sentence: Sentence) -> int:
    """Return the hash by which a sentence's own counts are found, so that they can be left out. Copies share it."""
    return _hashed(lower("\t".join([word.form for word in sentence.words])))


def word_origins(sentences: Sequence[Sentence]) -> Hashes:
    """Return the [W] origins of these sentences' words. A word that training has moved remembers where it stood."""
    origins = []
    for sentence in sentences:
        here = origin_of(sentence)
        origins += [getattr(word, "origin", 0) or here for word in sentence.words]
    return np.array(origins, np.uint64)


def _columns(hashes_of: Callable[[str], bytes], texts: list[str]) -> Hashes:
    """Return an array with a row for each kind of hash that the function gives, and a column for each text."""
    return np.frombuffer(b"".join(map(hashes_of, texts)), np.uint64).reshape(len(texts), -1).T


@lru_cache(maxsize=1 << 18)
def _spelling_hashes(form: str) -> bytes:
    folded = fold(form)
    return _packed(folded, folded[-1:], folded[-2:], folded[-3:], folded[-4:], folded[:2], folded[:4], shape(form))


@lru_cache(maxsize=1 << 15)
def _tag_hashes(given: str) -> bytes:
    tag = " ".join(item for item in given.split() if "=" not in item)
    features = " ".join(item for item in given.split() if "=" in item)
    return _packed(tag, features)


@lru_cache(maxsize=1 << 17)
def _gloss_hashes(gloss: str) -> bytes:
    stem = gloss_stem(gloss).lower()
    # A label means one thing on a stem and another alone, and a bare stem is a pattern of its own.
    labels = " ".join(["stem" if stem else "alone", *gloss_labels(gloss)]) if gloss else ""
    return _packed(stem, labels)


def _packed(*texts: str) -> bytes:
    """Return the texts' hashes as bytes, which join into an array far faster than tuples do."""
    return struct.pack(f"={len(texts)}Q", *map(_hashed, texts))


def _hashed(text: str) -> int:
    return hash_text(text) + _EDGE + 1 if text else 0
