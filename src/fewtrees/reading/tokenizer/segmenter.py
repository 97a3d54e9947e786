"""The learned segmenter's decisions: where tokens and sentences end, and which tokens hold several words."""

import math
from collections import defaultdict
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewtrees.reading.tokenizer.conventions import Conventions
from fewtrees.reading.tokenizer.features import batch_features, gap_states
from fewtrees.reading.tokenizer.kinds import stands_alone
from fewtrees.reading.tokenizer.log_linear import LogLinear
from fewtrees.reading.tokenizer.pretokens import PreToken
from fewtrees.reading.tokenizer.rule_segmenter import Decision, RuleSegmenter, Split
from fewtrees.reading.tokenizer.rules import Boundary, Ruling
from fewtrees.reading.tokenizer.splits import SplitRule, SplitRules, split_features
from fewtrees.utils.settings import Settings

if TYPE_CHECKING:
    from fewtrees.features.encoder.pretrained import Encoder

# The log-odds that the Unicode rules start with. Evidence from the treebank is added to them.
_RULE_STRENGTH = 4.0


class SegmenterTables(Settings, frozen=True):
    """What a model stores of its segmenter besides the weights. `lexicon` counts the training tokens."""

    lexicon: dict[str, int]
    rules_by_form: dict[str, list[SplitRule]]
    productive_rules: list[SplitRule]
    conventions: Conventions | None = None


class Context(NamedTuple):
    """An encoder, and the [2 * width, 3] weights on its states to either side of a gap."""

    encoder: "Encoder"
    weights: NDArray[np.float32]


class Segmenter(RuleSegmenter):
    """A segmenter that has learned from a treebank, with one classifier for gaps and one for splitting tokens."""

    def __init__(self, tables: SegmenterTables, gaps: LogLinear, splits: LogLinear, context: Context | None = None):
        self.context = context
        self.tables = tables
        self.conventions = tables.conventions
        self.gaps = gaps
        self.splits = splits
        self._rules = SplitRules(tables.rules_by_form, tables.productive_rules)

    def choose_splits(self, forms: list[str]) -> list[Split]:
        """Decide for each of a sentence's tokens whether it holds several words, and by which rule."""
        options = [(index, rule) for index, form in enumerate(forms) for rule in self._rules.candidates(form)]
        splits = [Split()] * len(forms)
        # For each token, the odds of each rule against None, which leaves it whole.
        odds: dict[int, dict[SplitRule | None, float]] = defaultdict(lambda: {None: 1.0})
        if options:
            features = np.array([split_features(forms, *option, self.tables.lexicon) for option in options])
            for (index, rule), (keep, split) in zip(options, self.splits.scores(features).tolist(), strict=True):
                odds[index][rule] = math.exp(min(split - keep, 50))
        for index, by_rule in odds.items():
            best = max(by_rule, key=by_rule.__getitem__)
            splits[index] = Split(best, by_rule[best] / sum(by_rule.values()))
        return splits

    def _decide(self, passages: list[list[PreToken]]) -> list[Decision]:
        pretokens = list(chain.from_iterable(passages))
        sizes = list(map(len, passages))
        ruling = Ruling([], [])
        for passage in passages:
            part = self._ruling(passage)
            ruling.gaps.extend(part.gaps)
            ruling.cases.extend(part.cases)
        features = batch_features(pretokens, ruling, sizes, self.tables.lexicon)
        scores = gap_prior(pretokens, ruling) + self.gaps.scores(features)
        if self.context:
            states = np.concatenate([gap_states(passage, self.context.encoder) for passage in passages])
            scores += states @ self.context.weights
        # A passage's first gap is never used, so it does no harm that it sees the passage before.
        alone = np.array([stands_alone(pretoken.text) for pretoken in pretokens])
        scores[alone | np.r_[False, alone[:-1]], Boundary.INSIDE_TOKEN] = -np.inf
        gaps = scores.argmax(1)
        odds = np.exp(scores - scores.max(1, keepdims=True))
        inside = odds[:, Boundary.INSIDE_TOKEN] / odds.sum(1)
        probabilities = np.where(gaps == Boundary.INSIDE_TOKEN, inside, 1 - inside)
        return list(zip(pretokens, gaps.tolist(), probabilities.tolist(), strict=True))

    def _ruling(self, passage: list[PreToken]) -> Ruling:
        if self.conventions:
            return Ruling.of(passage, self.tables.lexicon, self.conventions.overruled)
        return Ruling.general(passage)


def gap_prior(pretokens: list[PreToken], ruling: Ruling) -> NDArray[np.float32]:
    """Return the [pre-tokens, 3] scores that the rules alone give. A space inside a token is the least likely error."""
    prior = _RULE_STRENGTH * np.eye(len(Boundary), dtype=np.float32)[ruling.gaps]
    prior[[bool(pretoken.space) for pretoken in pretokens], Boundary.INSIDE_TOKEN] -= _RULE_STRENGTH
    return prior
