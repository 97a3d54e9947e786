"""Trees that are not the user's own, from a relative, a model or an adviser, and how they join each epoch."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from fewtrees.corpus.sentence import Sentence, count_words, stretches
from fewtrees.utils.settings import Count, Positive, Settings

Kind = Literal["related", "raw", "advice"]


class MixingConfig(Settings, frozen=True):
    """How many borrowed trees join each epoch.

    Training reads `words` borrowed words in all, unless that would pass over each more than `passes` times.
    """

    words: Count = 400_000
    passes: Positive = 15.0
    # The last epoch's amount as a share of the first's, so that training ends near the user's own trees.
    final_share: Annotated[float, Meta(ge=0, le=1)] = 0.1
    # A larger source is cut to a random part of this size.
    source_words: Count = 60_000

    def cut(self, sentences: list[Sentence]) -> list[Sentence]:
        """Return a random part of a source that has about `source_words` words, the same part for every seed."""
        return _some(sentences, self.source_words, np.random.default_rng(0))

    def sample(self, sentences: list[Sentence], epoch: int, epochs: int, random: np.random.Generator) -> list[Sentence]:
        """Draw one epoch's borrowed trees. Over all epochs, each is read at most half as often as the user's."""
        mean = min(self.words, min(self.passes, epochs / 2) * count_words(sentences)) / epochs
        share = 1 + (self.final_share - 1) * (epoch + 0.5) / epochs
        return _some(sentences, round(mean * share * 2 / (1 + self.final_share)), random)


def _some(sentences: list[Sentence], words: int, random: np.random.Generator) -> list[Sentence]:
    """Draw sentences at random until they have this many words, or until there are no more."""
    return next(stretches((sentences[index] for index in random.permutation(len(sentences))), words), [])
