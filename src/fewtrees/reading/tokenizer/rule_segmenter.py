"""Segmenting by Unicode's rules alone. It needs no model, and imports neither torch nor numba."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from fewtrees.features.spelling import visible
from fewtrees.reading.tokenizer.context import in_context
from fewtrees.reading.tokenizer.conventions import Conventions
from fewtrees.reading.tokenizer.pretokens import PreToken, read_pretokens
from fewtrees.reading.tokenizer.rules import REACH, Ruling
from fewtrees.reading.tokenizer.splits import SplitRule

_WINDOW = 2000

# A pre-token, the Boundary before it, and the probability that a token does, or does not, end there.
Decision = tuple[PreToken, int, float]


class Split(NamedTuple):
    """The rule for a token that is more than one word, and the probability that this choice is right."""

    rule: SplitRule | None = None
    probability: float = 1.0


class RuleSegmenter:
    """Finds tokens and sentences by the rules alone. Its subclass `Segmenter` adds what a treebank teaches."""

    # None in a model of format 1, whose weights were fitted to the general rules alone, on the text as it was typed.
    conventions: Conventions | None = Conventions()

    def pretokens(self, chunks: Iterable[str]) -> Iterator[PreToken]:
        """Cut a stream of text into pre-tokens, by this segmenter's conventions."""
        return read_pretokens(chunks, self.conventions.apart() if self.conventions else ())

    def plain(self, form: str) -> str:
        """Return a token's form as `choose_splits` reads it, without what typists vary."""
        return self.conventions.plain(form) if self.conventions else visible(form)

    def decide_gaps(self, paragraph: Iterable[PreToken]) -> Iterator[Decision]:
        """Yield the decision on the gap before each of a paragraph's pre-tokens.

        A long paragraph is decided in windows. They overlap, so their size changes no decision, except through an
        encoder, which sees further.
        """
        pretokens = in_context(paragraph, self.conventions) if self.conventions else iter(paragraph)
        window = list(islice(pretokens, _WINDOW))
        done = 0
        while window:
            following = list(islice(pretokens, _WINDOW))
            if not following:
                yield from self._decide(window)[done:]
                return
            # The last few gaps wait for the next window, which shows what comes after them.
            end = len(window) - REACH
            yield from self._decide(window)[done:end]
            window = window[end - REACH :] + following
            done = REACH

    def choose_splits(self, forms: list[str]) -> list[Split]:
        """Decide for each of a sentence's tokens whether it holds several words. By the rules alone, none does."""
        return [Split()] * len(forms)

    def _decide(self, pretokens: list[PreToken]) -> list[Decision]:
        gaps = Ruling.of(pretokens, {}).gaps
        return [(pretoken, gap, 1.0) for pretoken, gap in zip(pretokens, gaps, strict=True)]
