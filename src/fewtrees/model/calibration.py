"""Fitting confidence curves on trees that a parser has not seen, shrunk towards the usual curves."""

import math
from collections import defaultdict

import numpy as np
from msgspec.structs import astuple, replace

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.hints import Hint
from fewtrees.model.decoding.confidence import BetaCalibration, Calibrator, Calibrators, curve_inputs
from fewtrees.model.decoding.trees import ArcChoice
from fewtrees.model.drafting import given_part
from fewtrees.model.parser import Parser
from fewtrees.model.storage.parser_files import StoredParser
from fewtrees.networks.scores import StoredWeights

# How far treebanks' own slopes and intercepts stray from the usual ones.
_PRIOR_SPREAD = np.array([0.2, 0.06, 0.17])
# Errors come in clusters, so a word is worth less than an independent observation.
_WORD_WEIGHT = 0.5


# What development files needed after training from the starter on about so many words, by the main hint.
_AFTER_STARTER: dict[int, dict[Hint | None, Calibrator]] = {
    350: {
        None: Calibrator.of((0.9, 0.62, 0.18), (1.06, 0.67, 0.46), (0.93, 0.64, -0.03)),
        "gloss": Calibrator.of((1.07, 0.66, 0.2), (1.17, 0.55, 0.61), (0.92, 0.73, -0.06)),
        "given": Calibrator.of((1.28, 0.72, 0.52), (0.76, 0.68, 0.54), (1.15, 0.69, 0.34)),
    },
    1500: {
        None: Calibrator.of((0.91, 0.83, 0.06), (1.2, 0.71, 0.7), (0.59, 0.63, -0.14)),
        "gloss": Calibrator.of((1.24, 0.75, 0.21), (1.47, 0.62, 0.95), (0.47, 0.67, -0.27)),
        "given": Calibrator.of((1.31, 0.8, 0.42), (0.99, 0.82, 0.66), (0.77, 0.71, -0.09)),
    },
}
# From this size on, it does not matter where training started.
_LARGE_WORDS = 10_000
# What they needed after training on advice alone. Such a model is sure of the adviser's steady errors too.
_AFTER_ADVICE = Calibrator.of((1.05, 0.38, 0.36), (0.2, 0.23, -0.1), (0.5, 0.33, -0.47))
# Beside confirmed trees, only the surest advice is learned, and it does this share of that harm.
_ADVICE_BESIDE_TREES = 0.45


def usual_calibrator(words: int, voters: int, has_encoder: bool) -> Calibrator:
    """Return the curves to expect from this many training words. docs/evidence/results.md says how they were found."""
    smallness = min(max(math.log10(10_000 / words), -0.5), 2.0)
    # A lone network is the more overconfident.
    loneness = 0.1 / voters
    # An encoder makes up for trees that are missing: the same share of the votes is right more often.
    lift = max(smallness, 0.0) if has_encoder else 0.0
    head_slopes = max(1.4 - 0.35 * smallness, 1.05), 0.56 - 0.19 * smallness - loneness
    rival_slope = 0.72 - 0.2 * smallness - loneness
    return Calibrator(
        head=BetaCalibration(*head_slopes, 0.45 - 0.5 * smallness + 0.35 * lift),
        relation=BetaCalibration(max(1.9 - 0.7 * smallness, 1.1), 0.43 - loneness, 1.0 - 0.85 * smallness + 0.5 * lift),
        rival=BetaCalibration(rival_slope, rival_slope, -0.35 - 0.4 * smallness + 0.2 * lift),
    )


def usual_after_starter(words: int, voters: int) -> Calibrator:
    """Return the curves to expect of a model that was trained from a starter on this many words, for each hint."""
    (few_words, few), (more_words, more) = _AFTER_STARTER.items()
    large = usual_calibrator(max(words, _LARGE_WORDS), voters, has_encoder=False)

    def way(start: int, end: int) -> float:
        return float(np.interp(math.log(words), (math.log(start), math.log(end)), (0, 1)))

    curves = {
        hint: few[hint].towards(more[hint], way(few_words, more_words)).towards(large, way(more_words, _LARGE_WORDS))
        for hint in few
    }
    return replace(curves[None], by_hint={hint: calibrator for hint, calibrator in curves.items() if hint})


def after_advice(usual: Calibrator, advised_share: float) -> Calibrator:
    """Return the curves to expect in place of the usual ones, if this share of the learned arcs came from advice."""
    weight = 1.0 if advised_share == 1 else _ADVICE_BESIDE_TREES * advised_share
    by_hint = {hint: curves.towards(_AFTER_ADVICE, weight) for hint, curves in usual.by_hint.items()}
    return replace(usual.towards(_AFTER_ADVICE, weight), by_hint=by_hint)


def judged(parser: Parser, gold: list[Sentence], keep: list[str]) -> list[tuple[Sentence, ArcChoice]]:
    """Return each gold tree, with the arcs that the parser chooses for its words."""
    choices = parser.decide([given_part(sentence, keep) for sentence in gold])
    return [(gold[index], choice) for index, choice in choices]


def fit_calibrator(choices: list[tuple[Sentence, ArcChoice]], usual: Calibrator, spread: float = 1.0) -> Calibrator:
    """Fit the three curves to these judged trees. `spread` scales how far they may stray from the usual ones."""
    heads, relations, rivals = [], [], []
    for tree, choice in choices:
        for row, word in enumerate(tree.words):
            if word.head is None or len(choice.heads) == 1:
                continue
            heads.append((choice.head_shares[row], choice.heads[row] == word.head))
            if choice.heads[row] != word.head:
                rivals.append((choice.rival_shares[row], choice.rivals[row] == word.head))
            elif word.head and word.deprel:
                relations.append((choice.relation_shares[row], choice.relations[row] == word.deprel))
    pairs = (heads, usual.head), (relations, usual.relation), (rivals, usual.rival)
    head, relation, rival = (fit_curve(seen, curve, spread) for seen, curve in pairs)
    return Calibrator(head, relation, rival)


def fitted_by_hint(parser: Parser, gold: list[Sentence], usual: Calibrator, spread: float = 1.0) -> Calibrator:
    """Fit curves for sentences that come with their tags, and others for those that come as these do without."""
    by_hint: dict[Hint | None, list[tuple[Sentence, ArcChoice]]] = defaultdict(list)
    for tree, choice in judged(parser, gold, []):
        by_hint[parser.main_hint(given_part(tree))].append((tree, choice))
    tagged = [tree for tree in gold if parser.main_hint(given_part(tree, ["upos"])) == "given"]
    by_hint["given"] = judged(parser, tagged, ["upos"])
    fitted = {
        hint: fit_calibrator(choices, usual.by_hint.get(hint, usual) if hint else usual, spread)
        for hint, choices in by_hint.items()
    }
    bare = fitted.get(None, usual)
    return replace(bare, by_hint=usual.by_hint | {hint: curves for hint, curves in fitted.items() if hint})


def fit_curve(observations: list[tuple[float, bool]], usual: BetaCalibration, spread: float = 1.0) -> BetaCalibration:
    """Fit a curve to pairs of a share and an outcome, by logistic regression with a Gaussian prior at `usual`."""
    shares, outcomes = np.array(observations, float).reshape(-1, 2).T
    inputs = curve_inputs(shares)
    centre = np.array(astuple(usual))
    precision = np.diag((spread * _PRIOR_SPREAD) ** -2)
    # The logistic's curvature is at most 1/4, and steps under that bound cannot overshoot as Newton's can.
    step = np.linalg.inv(_WORD_WEIGHT * inputs.T @ inputs / 4 + precision)
    line = centre
    for _ in range(300):
        errors = BetaCalibration(*line)(shares) - outcomes
        line = line - step @ (_WORD_WEIGHT * inputs.T @ errors + precision @ (line - centre))
    # No slope may be negative, or more votes would mean less confidence.
    return BetaCalibration(*line.clip([0.01, 0.01, -np.inf]).round(4).tolist())


def calibrate(
    parser: StoredParser,
    gold: list[Sentence],
    training_words: int,
    device: str,
    expected: Calibrator | None = None,
    advised_share: float = 0.0,
) -> Calibrators:
    """Fit the curves for each way to parse. `expected` replaces the usual ones as the centre of the prior."""
    keep = ["upos"] if parser.needs_given_tags() else []

    def fit(weight_sets: list[StoredWeights]) -> Calibrator:
        working = parser.build(weight_sets, device)
        if working.learns_at_once and not expected:
            usual = usual_after_starter(training_words, len(weight_sets))
            return fitted_by_hint(working, gold, after_advice(usual, advised_share), spread=0.6)
        usual = expected or usual_calibrator(training_words, len(weight_sets), parser.encoder is not None)
        return fit_calibrator(judged(working, gold, keep), after_advice(usual, advised_share))

    chain_means = fit(parser.voters()) if parser.tables.averaged_chains else None
    return Calibrators(fit([parser.average]), fit(parser.samples[:1]), fit(parser.samples), chain_means)
