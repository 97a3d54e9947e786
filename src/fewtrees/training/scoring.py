"""A model's scores on held-out trees."""

from collections.abc import Iterable
from contextlib import suppress

from fewtrees.corpus.sentence import Sentence, count_words
from fewtrees.errors import InputError
from fewtrees.metrics.criteria import tag_metrics
from fewtrees.metrics.evaluation import Evaluation, evaluate
from fewtrees.model.storage.manifest import HeldOutScores
from fewtrees.model.storage.parser_files import StoredParser
from fewtrees.networks.scores import StoredWeights
from fewtrees.reading.tokenizer.examples import running_text
from fewtrees.reading.tokenizer.segmenter import Segmenter
from fewtrees.reading.tokenizer.text_reader import TextReader


def measure(
    parser: StoredParser, segmenter: Segmenter, gold: list[Sentence], rejoined: bool, device: str
) -> HeldOutScores:
    """Score a parser on gold trees: from their words, from those with one averaged network, and from running text."""
    keep = ["upos"] if parser.needs_given_tags() else []

    def score(weight_sets: list[StoredWeights], sentences: Iterable[Sentence]) -> Evaluation:
        # Reading took any guesses out of the gold trees, unless it was told to trust them.
        return evaluate(gold, parser.build(weight_sets, device).parse(sentences, keep), score_all=True)

    def f1(evaluation: Evaluation, *first: str) -> dict[str, float]:
        tags = tag_metrics(gold, parser.columns())
        return {metric: round(evaluation[metric].f1, 4) for metric in (*first, *tags, "UAS", "LAS")}

    voters = parser.voters()
    given_words = score(voters, gold)
    raw_text = None
    # Forms that plain text cannot carry, such as those of white space alone, must not cost the model.
    with suppress(InputError):
        if not keep:
            raw_text = score(voters, TextReader(segmenter).sentences(running_text(gold)))
    return HeldOutScores(
        rejoined=rejoined,
        sentences=len(gold),
        words=count_words(gold),
        given_words=f1(given_words),
        fast=f1(score([parser.average], gold)),
        raw_text=f1(raw_text, "Sentences", "Words") if raw_text else {},
        las_interval=(round(given_words.las_interval[0], 4), round(given_words.las_interval[1], 4)),
    )
