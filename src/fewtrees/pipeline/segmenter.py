"""The learned segmenter's decisions: where tokens and sentences end, and which tokens hold several words."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fewtrees.features.atoms import Atom
from fewtrees.features.gap_rules import Gap, rule_gaps, stands_alone
from fewtrees.features.gaps import REACH, gap_features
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


class Segmenter:
    def __init__(self, tables: SegmenterTables, gaps: LogLinear, splits: LogLinear):
        self.tables = tables
        self.gaps = gaps
        self.splits = splits
        self._rules = SplitRules(tables.rules_by_form, tables.productive_rules)

    def decide_gaps(self, paragraph: Iterable[Atom]) -> Iterator[tuple[Gap, Atom]]:
        """Each atom with the gap before it. Windows overlap, so their size changes no decision."""
        atoms = iter(paragraph)
        window, done = list(islice(atoms, _WINDOW)), 0
        while done < len(window):
            following = list(islice(atoms, _WINDOW))
            end = len(window) - REACH * bool(following)
            yield from zip(self._decide(window)[done:end], window[done:end], strict=True)
            window, done = (window[end - REACH :] + following, REACH) if following else ([], 0)

    def choose_splits(self, forms: list[str]) -> dict[int, SplitRule]:
        """The rule for each of a sentence's tokens that is more than one word."""
        options = [(index, rule) for index, form in enumerate(forms) for rule in self._rules.candidates(form)]
        if not options:
            return {}
        features = np.array([split_features(forms, *option, self.tables.lexicon) for option in options])
        keep, split = self.splits.scores(features).T
        # In rising order of merit, so that each token is left with its best rule.
        return dict(options[number] for number in np.argsort(split - keep) if split[number] > keep[number])

    def _decide(self, atoms: list[Atom]) -> list[Gap]:
        rules = rule_gaps(atoms)
        scores = gap_prior(atoms, rules) + self.gaps.scores(gap_features(atoms, rules, self.tables.lexicon))
        alone = np.array([stands_alone(atom.text) for atom in atoms])
        scores[alone | np.r_[False, alone[:-1]], Gap.INSIDE_TOKEN] = -np.inf
        return [Gap(choice) for choice in scores.argmax(1).tolist()]


def gap_prior(atoms: list[Atom], rules: list[Gap]) -> NDArray[np.float32]:
    """[atoms, 3] scores before any learning. A space inside a token is unlikelier than the other errors."""
    prior = _RULE_STRENGTH * np.eye(len(Gap), dtype=np.float32)[rules]
    prior[[bool(atom.space) for atom in atoms], Gap.INSIDE_TOKEN] -= _RULE_STRENGTH
    return prior
