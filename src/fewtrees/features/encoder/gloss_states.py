"""An encoder's states for glosses. Each stem is read alone, so it is read once, and word order cannot mislead."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, cast

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.glosses import gloss_of, gloss_stem

if TYPE_CHECKING:
    from torch import Tensor

    from fewtrees.features.batch import EncodedWord


def stems_in(sentences: Iterable[Sentence]) -> dict[str, Sentence]:
    """Map each stem of these sentences' glosses to the one-word sentence that an encoder reads for it."""
    stems = (gloss_stem(gloss_of(word)) for sentence in sentences for word in sentence.words)
    return {stem: Sentence([Word(1, stem)]) for stem in dict.fromkeys(stems) if stem}


def attach_gloss_states(encoded: Iterable[Sentence], states: Mapping[str, "Tensor"]) -> None:
    """Give each word the state of its gloss's stem: the mean over the layers of that stem's [layers, width] states."""
    means = {stem: layers.mean(0) for stem, layers in states.items()}
    if not means:
        return
    for sentence in encoded:
        for word in sentence.words:
            cast("EncodedWord", word).gloss_states = means.get(gloss_stem(gloss_of(word)))
