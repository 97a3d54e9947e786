"""Telling whether a model learned from a sentence. A model keeps checksums for this, which give no word away."""

from collections.abc import Container, Sequence

from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import warn
from fewtrees.features.forms import fold, hash_text

# Shorter sentences recur by chance.
_TELLING_WORDS = 5


def wording(sentence: Sentence) -> tuple[str, ...]:
    """Return the sentence's folded forms, by which two copies of it are known."""
    return tuple(fold(word.form) for word in sentence.words)


def checksum(sentence: Sentence) -> int:
    """Return a hash of the sentence's wording."""
    return hash_text("\t".join(wording(sentence)))


def flag_donors_sentences(sentences: Sequence[Sentence], seen: Container[int]) -> None:
    """Warn if a starter learned from some of these sentences, which its user has no other way to know."""
    count = sum(len(sentence.words) >= _TELLING_WORDS and checksum(sentence) in seen for sentence in sentences)
    # Among a starter's many checksums, one may well match by chance.
    if count > 1:
        cause = f"the starter was trained on {count:,} of these {len(sentences):,} sentences"
        warn(f"{cause}, so a score on them would be too high.", sentences[0].source)
