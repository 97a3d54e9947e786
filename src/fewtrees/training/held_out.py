"""Choosing sentences to hold out, and measuring a parser on them."""

from collections import defaultdict
from collections.abc import Container, Iterable
from contextlib import suppress

import numpy as np
import torch

from fewtrees.corpus.sentence import Sentence, count_heads, count_words
from fewtrees.errors import InputError
from fewtrees.features.forms import fold
from fewtrees.features.gaps import hash_text
from fewtrees.metrics.evaluation import Evaluation, evaluate
from fewtrees.networks.joint import Weights
from fewtrees.pipeline.confidence import Calibrator, Calibrators
from fewtrees.pipeline.manifest import HeldOutScores
from fewtrees.pipeline.parts import Parser
from fewtrees.pipeline.running_text import TextReader
from fewtrees.pipeline.segmenter import Segmenter
from fewtrees.settings import Count, Settings, Share
from fewtrees.training.calibrating import fit_calibrator, usual_calibrator
from fewtrees.training.segmentation_data import gold_gaps, paragraphs_of

_MIN_TREES = 10
_METRIC_NEEDS = {"UPOS": "upos", "XPOS": "xpos", "UFeats": "feats", "Lemmas": "lemma"}


class HeldOutSettings(Settings, frozen=True):
    """Without a dev file, `words` are held out, or `max_share` of the trees if that is less."""

    words: Count
    max_share: Share
    # A dev file is thinned to about this many words.
    dev_words: Count


def has_arcs(sentence: Sentence) -> bool:
    return any(word.head is not None for word in sentence.words)


def wording(sentence: Sentence) -> tuple[str, ...]:
    return tuple(fold(word.form) for word in sentence.words)


def checksum(sentence: Sentence) -> int:
    return hash_text("\t".join(wording(sentence)))


def cross_validation(sentences: list[Sentence], folds: int) -> list[tuple[list[Sentence], list[Sentence]]]:
    """Each fold's sentences, and all the others. Copies of a sentence share a fold."""
    fold_of = {words: number % folds for number, words in enumerate(dict.fromkeys(map(wording, sentences)))}
    numbered = [(fold_of[wording(sentence)], sentence) for sentence in sentences]
    return [
        ([s for its, s in numbered if its == fold], [s for its, s in numbered if its != fold])
        for fold in sorted(set(fold_of.values()))
    ]


def choose_held_out(sentences: list[Sentence], settings: HeldOutSettings, seen: Container[int] = ()) -> list[int]:
    """The same trees for every seed, so that runs can be compared on them. None has its checksum in `seen`."""
    copies: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, sentence in enumerate(sentences):
        copies[wording(sentence)].append(index)
    # A sentence that stands twice would be judged by a model that has seen it.
    trees = [index for index, *others in copies.values() if not others and has_arcs(sentences[index])]
    trees = [index for index in trees if checksum(sentences[index]) not in seen]
    if len(trees) < _MIN_TREES:
        return []
    words = count_heads([sentences[index] for index in trees])
    share = min(settings.max_share, settings.words / words)
    return sorted(np.random.default_rng(0).permutation(trees)[: int(share * len(trees))].tolist())


def calibrate(
    parser: Parser, gold: list[Sentence], training_words: int, device: torch.device, expected: Calibrator | None = None
) -> Calibrators:
    def fit(weight_sets: list[Weights]) -> Calibrator:
        usual = expected or usual_calibrator(training_words, len(weight_sets), parser.encoder is not None)
        return fit_calibrator(parser.annotator(weight_sets, device), gold, usual, ["upos"] * parser.needs_given_tags())

    return Calibrators(fit([parser.average]), fit(parser.samples[:1]), fit(parser.samples))


def measure(
    parser: Parser, segmenter: Segmenter, gold: list[Sentence], rejoined: bool, device: torch.device
) -> HeldOutScores:
    keep = ["upos"] * parser.needs_given_tags()

    def score(weight_sets: list[Weights], sentences: Iterable[Sentence]) -> Evaluation:
        return evaluate(gold, parser.annotator(weight_sets, device).annotate(sentences, None, keep))

    def f1(evaluation: Evaluation, *first: str) -> dict[str, float]:
        # A column with gaps would count each gap as an error.
        tags = [
            metric
            for metric, column in _METRIC_NEEDS.items()
            if column in parser.columns() and _is_nearly_full(gold, column)
        ]
        return {metric: round(evaluation[metric].f1, 4) for metric in (*first, *tags, "UAS", "LAS")}

    given_words = score(parser.samples, gold)
    raw_text = None
    # Forms that plain text cannot carry, such as those of white space alone, must not cost the model.
    with suppress(InputError):
        if not keep:
            raw_text = score(parser.samples, TextReader(segmenter).sentences(_running_text(gold)))
    return HeldOutScores(
        rejoined=rejoined,
        sentences=len(gold),
        words=count_words(gold),
        given_words=f1(given_words),
        fast=f1(score([parser.average], gold)),
        raw_text=f1(raw_text, "Sentences", "Words") if raw_text else {},
        las_interval=(round(given_words.las_interval[0], 4), round(given_words.las_interval[1], 4)),
    )


def _is_nearly_full(sentences: list[Sentence], column: str) -> bool:
    known = sum(getattr(word, column) is not None for sentence in sentences for word in sentence.words)
    return known >= 0.95 * count_words(sentences)


def _running_text(sentences: list[Sentence]) -> Iterable[str]:
    for paragraph in paragraphs_of(sentences):
        yield "".join(atom.space + atom.raw for atom in gold_gaps(paragraph)[0]) + "\n\n"
