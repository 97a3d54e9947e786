"""Training the segmenter: two convex problems, solved in seconds."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from torch.nn import functional

from fewtrees.corpus.sentence import Sentence
from fewtrees.features.encoder.pretrained import Encoder
from fewtrees.features.forms import fold
from fewtrees.reading.tokenizer.conventions import Conventions
from fewtrees.reading.tokenizer.examples import Paragraph, gold_gaps, in_capitals, paragraphs_of
from fewtrees.reading.tokenizer.features import LONGEST_ENTRY, entry_key, gap_features, gap_states
from fewtrees.reading.tokenizer.log_linear import LogLinear
from fewtrees.reading.tokenizer.rules import Ruling
from fewtrees.reading.tokenizer.segmenter import Context, Segmenter, SegmenterTables, gap_prior
from fewtrees.reading.tokenizer.splits import SplitRule, SplitRules, split_features
from fewtrees.utils.arrays import Ints
from fewtrees.utils.settings import Count, NonNegative, Positive, Settings

_FOLDS = 10
_NEGLIGIBLE_WEIGHT = 0.002
# The solver sees the weights of an encoder's states at this scale, as `_fit` scales those of the hashed features.
_STATE_SCALE = 0.005


class SegmenterSettings(Settings, frozen=True):
    """How a recipe trains the segmenter."""

    prior_precision: Positive = 0.3
    iterations: Count = 60
    # A splitting rule is tried on new forms once it has been seen with this many different ones.
    productive_forms: Count = 3
    # An encoder costs a second pass over the text, so it is used where the Unicode rules miss this share of gaps.
    encoder_from: NonNegative = 0.02
    encoder_precision: Positive = 100.0


class _LBFGS(torch.optim.LBFGS):
    """Torch's L-BFGS, without the import of torch's compiler, which takes longer than the fitting does."""

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        self.param_groups.append(self.defaults | param_group)


def train_segmenter(
    sentences: list[Sentence], settings: SegmenterSettings, encoder: Encoder | None = None
) -> Segmenter:
    """Learn from a treebank where its tokens and sentences end, and which tokens hold several words."""
    conventions = Conventions.of(sentences)
    paragraphs = paragraphs_of(sentences, conventions)
    conventions = replace(conventions, overruled=_overruled(paragraphs))
    by_form, productive = _split_rules(paragraphs, settings.productive_forms)
    rules = SplitRules(by_form, productive)
    lexicon = _lexicon(paragraphs)
    gap_examples, split_examples, texts = [], [], []
    for fold_number in range(_FOLDS):
        # A token must not vouch for itself, or the lexicon would look far better than it is on new text.
        in_fold = paragraphs[fold_number::_FOLDS]
        others = lexicon - _lexicon(in_fold)
        shown = in_fold + [in_capitals(paragraph) for paragraph in in_fold if fold_number == 0]
        gap_examples += [_gap_examples(paragraph, others, conventions) for paragraph in shown]
        texts += [gold_gaps(paragraph)[0] for paragraph in shown]
        split_examples += [example for paragraph in in_fold for example in _split_examples(paragraph, rules, others)]
    features, prior, answers = map(np.concatenate, zip(*gap_examples, strict=True))
    if (prior.argmax(1) != answers).sum() <= settings.encoder_from * len(answers):
        encoder = None
    states = np.concatenate([gap_states(pretokens, encoder)[1:] for pretokens in texts]) if encoder else None
    gaps, on_states = _fit(features, prior, answers, settings, states)
    features = np.array([row for row, _ in split_examples])
    answers = np.array([answer for _, answer in split_examples])
    splits, _ = _fit(features, np.zeros((len(answers), 2), np.float32), answers, settings)
    context = Context(encoder, on_states) if encoder else None
    return Segmenter(SegmenterTables(dict(lexicon), by_form, productive, conventions), gaps, splits, context)


def untrained_segmenter() -> Segmenter:
    """Return a segmenter that decides as `RuleSegmenter` does, but that a model can store."""
    gaps, splits = (LogLinear(np.zeros(0, np.int64), np.zeros((0, classes), np.float32)) for classes in (3, 2))
    return Segmenter(SegmenterTables({}, {}, [], Conventions()), gaps, splits)


def _overruled(paragraphs: list[Paragraph]) -> tuple[int, ...]:
    """Return the numbers of the rules' special cases that are wrong more often than right, and more than once."""
    right, wrong = Counter[int](), Counter[int]()
    for paragraph in paragraphs:
        pretokens, gold = gold_gaps(paragraph)
        for gap, case, answer in zip(*Ruling.of(pretokens, {}), gold, strict=True):
            if gap == answer:
                right[case] += 1
            else:
                wrong[case] += 1
    return tuple(sorted(case for case in wrong if case and wrong[case] > max(right[case], 1)))


def _lexicon(paragraphs: list[Paragraph]) -> Counter[str]:
    """Count the short tokens that are one word, by their `entry_key`."""
    units = (unit for paragraph in paragraphs for units in paragraph for unit in units)
    return Counter(
        entry_key(unit.pretokens) for unit in units if len(unit.pretokens) <= LONGEST_ENTRY and not unit.rules
    )


def _split_rules(paragraphs: list[Paragraph], min_forms: int) -> tuple[dict[str, list[SplitRule]], list[SplitRule]]:
    """Return the splitting rules of each form, and the productive ones, which at least `min_forms` forms have."""
    units = (unit for paragraph in paragraphs for units in paragraph for unit in units if unit.rules)
    analyses = dict.fromkeys((fold(unit.form), tuple(unit.rules)) for unit in units)
    fits = Counter(rule for _, rules in analyses for rule in rules)
    by_form: dict[str, list[SplitRule]] = defaultdict(list)
    for form, rules in analyses:
        # Of a form's rules, the one that fits most other forms has found the real affix.
        by_form[form].append(max(rules, key=fits.__getitem__))
    forms = Counter(rule for rules in by_form.values() for rule in rules)
    return dict(by_form), [rule for rule, count in forms.items() if count >= min_forms]


def _gap_examples(
    paragraph: Paragraph, lexicon: Counter[str], conventions: Conventions
) -> tuple[Ints, NDArray[np.float32], Ints]:
    """Return the features, the prior scores and the true boundary of each gap inside a paragraph."""
    pretokens, gold = gold_gaps(paragraph)
    ruling = Ruling.of(pretokens, lexicon, conventions.overruled)
    return gap_features(pretokens, ruling, lexicon)[1:], gap_prior(pretokens, ruling)[1:], np.array(gold)[1:]


def _split_examples(paragraph: Paragraph, rules: SplitRules, lexicon: Counter[str]) -> Iterator[tuple[list[int], int]]:
    """Yield the features of each rule that could split a token, with 1 if it is right and 0 if not."""
    for units in paragraph:
        forms = [unit.form for unit in units]
        for index, unit in enumerate(units):
            for rule in rules.candidates(forms[index]):
                yield split_features(forms, index, rule, lexicon), int(rule in unit.rules)


def _fit(
    features: Ints,
    prior: NDArray[np.float32],
    answers: Ints,
    settings: SegmenterSettings,
    states: NDArray[np.float32] | None = None,
) -> tuple[LogLinear, NDArray[np.float32]]:
    """Fit a multinomial logistic regression on top of fixed prior scores.

    Returns the classifier over the hashed features, and the weights of any encoder `states`.
    """
    if not len(answers):
        nothing = np.zeros((0, prior.shape[1]), np.float32)
        return LogLinear(np.zeros(0, np.int64), nothing), nothing
    keys, inverse, counts = np.unique(features, return_inverse=True, return_counts=True)
    rows = torch.from_numpy(inverse.reshape(features.shape))
    dense = torch.zeros(len(answers), 0) if states is None else torch.from_numpy(states)
    offsets = torch.from_numpy(prior)
    targets = torch.from_numpy(answers)
    sizes = [len(keys), dense.shape[1]]
    # Frequent features have steep gradients. Scaling them down lets L-BFGS converge in few iterations.
    scale = torch.cat([torch.from_numpy(counts + 5.0).float() ** -0.35, torch.full(sizes[1:], _STATE_SCALE)])[:, None]
    precisions = torch.tensor([[settings.prior_precision], [settings.encoder_precision]])
    precision = precisions.repeat_interleave(torch.tensor(sizes), 0)
    scaled = torch.zeros(sum(sizes), prior.shape[1])
    solver = _LBFGS([scaled], max_iter=settings.iterations, history_size=5, line_search_fn="strong_wolfe")

    def objective() -> float:
        weights = scaled * scale
        scores = offsets + functional.embedding_bag(rows, weights, mode="sum") + dense @ weights[len(keys) :]
        errors = scores.softmax(1) - functional.one_hot(targets, prior.shape[1])
        sums = [np.bincount(inverse.ravel(), column.repeat(rows.shape[1]), len(keys)) for column in errors.numpy().T]
        gradient = torch.cat([torch.from_numpy(np.stack(sums, 1)).float(), dense.T @ errors])
        scaled.grad = (gradient + precision * weights) * scale
        penalty = (precision / 2 * weights.square()).sum()
        return float(functional.cross_entropy(scores, targets, reduction="sum") + penalty)

    solver.step(objective)  # type: ignore[no-untyped-call]
    weights, on_states = (part.numpy().copy() for part in (scaled * scale).split(sizes))
    kept = np.abs(weights).max(1) > _NEGLIGIBLE_WEIGHT
    return LogLinear(keys[kept], weights[kept]), on_states
