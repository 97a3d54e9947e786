"""Words that carry an encoder's states, for themselves and for their glosses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, cast

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.glosses import gloss_of, gloss_stem
from fewtrees.features.hints import Hints

# A tensor in training, and a numpy array in parsing, which does without torch.
States = Any


@dataclass(slots=True)
class EncodedWord(Word):
    """A word with what must stay with it when training moves it to another place.

    `states` [layers, width] and `gloss_states` [width] are an encoder's, for the word and for its gloss. `hints`
    replace those in its columns, since training hides some. `origin` names the sentence in which the word was counted.
    """

    states: States | None = field(default=None, kw_only=True)
    gloss_states: States | None = field(default=None, kw_only=True)
    hints: Hints | None = field(default=None, kw_only=True)
    origin: int = field(default=0, kw_only=True)


def with_states(sentence: Sentence, states: Iterable[States]) -> Sentence:
    """Return a copy of the sentence in which each word carries its row of `states`."""
    names = [column.name for column in fields(Word)]
    pairs = zip(sentence.words, states, strict=True)
    return Sentence([EncodedWord(**{name: getattr(word, name) for name in names}, states=row) for word, row in pairs])


def stems_in(sentences: Iterable[Sentence]) -> dict[str, Sentence]:
    """Map each stem of these sentences' glosses to the one-word sentence that an encoder reads for it.

    A stem is read alone, so it is read once, and word order cannot mislead.
    """
    stems = (gloss_stem(gloss_of(word)) for sentence in sentences for word in sentence.words)
    return {stem: Sentence([Word(1, stem)]) for stem in dict.fromkeys(stems) if stem}


def attach_gloss_states(encoded: Iterable[Sentence], states: Mapping[str, States]) -> None:
    """Give each word the state of its gloss's stem: the mean over the layers of that stem's [layers, width] states."""
    means = {stem: layers.mean(0) for stem, layers in states.items()}
    if not means:
        return
    for sentence in encoded:
        for word in sentence.words:
            cast(EncodedWord, word).gloss_states = means.get(gloss_stem(gloss_of(word)))
