"""Telling whether a model learned from a sentence. A model keeps checksums for this, which give no word away."""

from collections.abc import Container, Sequence

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.forms import fold, hash_text

# Shorter sentences recur by chance.
_TELLING_WORDS = 5


def wording(sentence: Sentence) -> tuple[str, ...]:
    """Return the sentence's folded forms, by which two copies of it are known."""
    return tuple(fold(word.form) for word in sentence.words)


def checksum(sentence: Sentence) -> int:
    """Return a hash of the sentence's wording."""
    return hash_text("\t".join(wording(sentence)))


def learned_among(sentences: Sequence[Sentence], seen: Container[int]) -> set[int]:
    """Return the indices of the sentences that a starter learned from, given the checksums that it keeps."""
    found = {index for index, sentence in enumerate(sentences) if checksum(sentence) in seen}
    telling = [index for index in found if len(sentences[index].words) >= _TELLING_WORDS]
    # Among a starter's many checksums, one may well match by chance.
    return found if len(telling) > 1 else set()
