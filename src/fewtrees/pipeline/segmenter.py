"""The learned segmenter's decisions: where tokens and sentences end, and which tokens hold several words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewtrees.features.atoms import Atom
from fewtrees.features.encoder import Encoder
from fewtrees.features.gap_rules import Gap, rule_gaps, stands_alone
from fewtrees.features.gaps import REACH, gap_features, gap_states
from fewtrees.features.splits import SplitRule, SplitRules, split_features
from fewtrees.networks.log_linear import LogLinear
from fewtrees.settings import Settings

_WINDOW = 2000
# The log-odds that the Unicode rules start with. Evidence from the treebank is added to them.
_RULE_STRENGTH = 4.0


class SegmenterTables(Settings, frozen=True):
    """`lexicon` counts the training tokens."""

    lexicon: dict[str, int]
    rules_by_form: dict[str, list[SplitRule]]
    productive_rules: list[SplitRule]


# An atom, the Gap before it, and the probability that a token does, or does not, end there.
Decision = tuple[Atom, int, float]


class Split(NamedTuple):
    """The rule for a token that is more than one word, and the probability that this choice is right."""

    rule: SplitRule | None = None
    probability: float = 1.0


class Context(NamedTuple):
    """An encoder, and the [2 * width, 3] weights on its states to either side of a gap."""

    encoder: Encoder
    weights: NDArray[np.float32]


class Segmenter:
    def __init__(self, tables: SegmenterTables, gaps: LogLinear, splits: LogLinear, context: Context | None = None):
        self.context = context
        self.tables = tables
        self.gaps = gaps
        self.splits = splits
        self._rules = SplitRules(tables.rules_by_form, tables.productive_rules)

    def decide_gaps(self, paragraph: Iterable[Atom]) -> Iterator[Decision]:
        """Windows overlap, so their size changes no decision but through an encoder, which sees further."""
        atoms = iter(paragraph)
        window, done = list(islice(atoms, _WINDOW)), 0
        while done < len(window):
            following = list(islice(atoms, _WINDOW))
            end = len(window) - REACH * bool(following)
            yield from self._decide(window)[done:end]
            window, done = (window[end - REACH :] + following, REACH) if following else ([], 0)

    def choose_splits(self, forms: list[str]) -> list[Split]:
        """One for each of a sentence's tokens."""
        options = [(index, rule) for index, form in enumerate(forms) for rule in self._rules.candidates(form)]
        splits, odds = [Split()] * len(forms), defaultdict[int, dict[SplitRule | None, float]](lambda: {None: 1.0})
        if options:
            features = np.array([split_features(forms, *option, self.tables.lexicon) for option in options])
            for (index, rule), (keep, split) in zip(options, self.splits.scores(features).tolist(), strict=True):
                odds[index][rule] = math.exp(min(split - keep, 50))
        for index, own in odds.items():
            splits[index] = Split(max(own, key=own.__getitem__), max(own.values()) / sum(own.values()))
        return splits

    def _decide(self, atoms: list[Atom]) -> list[Decision]:
        rules = rule_gaps(atoms)
        scores = gap_prior(atoms, rules) + self.gaps.scores(gap_features(atoms, rules, self.tables.lexicon))
        if self.context:
            scores += gap_states(atoms, self.context.encoder) @ self.context.weights
        alone = np.array([stands_alone(atom.text) for atom in atoms])
        scores[alone | np.r_[False, alone[:-1]], Gap.INSIDE_TOKEN] = -np.inf
        gaps, odds = scores.argmax(1), np.exp(scores - scores.max(1, keepdims=True))
        inside = odds[:, Gap.INSIDE_TOKEN] / odds.sum(1)
        probabilities = np.where(gaps == Gap.INSIDE_TOKEN, inside, 1 - inside)
        return list(zip(atoms, gaps.tolist(), probabilities.tolist(), strict=True))


def gap_prior(atoms: list[Atom], rules: list[Gap]) -> NDArray[np.float32]:
    """[atoms, 3] scores before any learning. A space inside a token is unlikelier than the other errors."""
    prior = _RULE_STRENGTH * np.eye(len(Gap), dtype=np.float32)[rules]
    prior[[bool(atom.space) for atom in atoms], Gap.INSIDE_TOKEN] -= _RULE_STRENGTH
    return prior
