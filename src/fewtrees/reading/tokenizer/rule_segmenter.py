"""Segmenting by Unicode's rules alone. It needs no model, and imports neither torch nor numpy."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from fewtrees.features.spelling import visible
from fewtrees.reading.tokenizer.context import in_context
from fewtrees.reading.tokenizer.conventions import Conventions
from fewtrees.reading.tokenizer.pretokens import PreToken, read_pretokens
from fewtrees.reading.tokenizer.rules import REACH, Ruling
from fewtrees.reading.tokenizer.splits import SplitRule
from fewtrees.utils.runs import runs_of

_WINDOW = 2000

# What stands in place of a Boundary before the first pre-token of a paragraph.
BETWEEN_PARAGRAPHS = -1

# A pre-token, the Boundary before it, and the probability that a token does, or does not, end there.
Decision = tuple[PreToken, int, float]


class Split(NamedTuple):
    """The rule for a token that is more than one word, and the probability that this choice is right."""

    rule: SplitRule | None = None
    probability: float = 1.0


class _Window(NamedTuple):
    """Some of a paragraph's pre-tokens. Those from `start` to `end` are decided, and the others are their context."""

    pretokens: list[PreToken]
    start: int
    end: int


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

    def decide_gaps(self, paragraphs: Iterable[Iterable[PreToken]]) -> Iterator[Decision]:
        """Yield the decision on the gap before each pre-token. The gap before a paragraph is `BETWEEN_PARAGRAPHS`.

        Short paragraphs are decided several at a time, which is faster and changes no decision.
        """
        for windows in _batches(window for paragraph in paragraphs for window in self._windows(paragraph)):
            decisions = iter(self._decide([window.pretokens for window in windows]))
            for pretokens, start, end in windows:
                decided = list(islice(decisions, len(pretokens)))
                decided[0] = pretokens[0], BETWEEN_PARAGRAPHS, 1.0
                yield from decided[start:end]

    def choose_splits(self, forms: list[str]) -> list[Split]:
        """Decide for each of a sentence's tokens whether it holds several words. By the rules alone, none does."""
        return [Split()] * len(forms)

    def _windows(self, paragraph: Iterable[PreToken]) -> Iterator[_Window]:
        """Cut a paragraph into windows.

        They overlap, so their size changes no decision, except through an encoder, which sees further.
        """
        pretokens = in_context(paragraph, self.conventions) if self.conventions else iter(paragraph)
        window = list(islice(pretokens, _WINDOW))
        start = 0
        while following := list(islice(pretokens, _WINDOW)):
            # The last few gaps wait for the next window, which shows what comes after them.
            end = len(window) - REACH
            yield _Window(window, start, end)
            window = window[end - REACH :] + following
            start = REACH
        if window:
            yield _Window(window, start, len(window))

    def _decide(self, passages: list[list[PreToken]]) -> list[Decision]:
        """Return the decisions for the pre-tokens of these passages, end to end."""
        return [
            (pretoken, gap, 1.0)
            for passage in passages
            for pretoken, gap in zip(passage, Ruling.of(passage, {}).gaps, strict=True)
        ]


def _batches(windows: Iterable[_Window]) -> Iterator[list[_Window]]:
    """Group windows so that each group has at least a full window's pre-tokens."""
    return runs_of(windows, _WINDOW, lambda window: len(window.pretokens))
