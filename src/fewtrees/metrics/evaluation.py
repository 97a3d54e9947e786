"""The CoNLL 2018 metrics, scores by relation, calibration, and the comparison of two systems."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np

from fewtrees.corpus.drafts import LEARNED, unchecked_values
from fewtrees.corpus.formats.conllu import read
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.errors import InputError, warn
from fewtrees.metrics.alignment import NO_HEAD, Document, Span
from fewtrees.metrics.calibration import Calibration, measure_calibration
from fewtrees.metrics.criteria import AlignedPairs, is_content, relation, universal_features
from fewtrees.metrics.significance import Comparison, Tally, f1_interval, paired_bootstrap
from fewtrees.utils.files import StrPath

Test = Callable[[int, int], bool]


@dataclass(frozen=True)
class Score:
    """Counts of right, gold and system items. The ratios are between 0 and 1."""

    correct: int
    gold: int
    system: int

    @property
    def precision(self) -> float:
        return self.correct / max(self.system, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.gold + self.system, 1)


@dataclass(frozen=True)
class Evaluation:
    """A system's scores against gold trees. `evaluation["LAS"].f1` is the usual figure.

    `calibration` is keyed by "ArcProb" and "HeadProb". `unconfirmed` counts the gold words that hold a model's guess
    which nobody has confirmed, and `learned` the gold sentences that a system was trained on. `left_out` counts the
    sentences that were not scored for either reason.
    """

    metrics: dict[str, Score]
    las_interval: tuple[float, float]
    relations: dict[str, Score]
    calibration: dict[str, Calibration]
    against: dict[str, Comparison]
    unconfirmed: int = 0
    learned: int = 0
    left_out: int = 0

    def __getitem__(self, metric: str) -> Score:
        return self.metrics[metric]


def unclean_notice(evaluation: Evaluation) -> str | None:
    """Return a sentence that says why some gold sentences would flatter the system, and whether they were scored."""
    if not (evaluation.unconfirmed or evaluation.learned):
        return None
    causes = _causes(evaluation.unconfirmed, evaluation.learned)
    if not evaluation.left_out:
        return f"These scores are too high, because {causes}."
    return f"The scores leave out {evaluation.left_out:,} of the sentences, because {causes}."


def _causes(unconfirmed: int, learned: int) -> str:
    causes = []
    if unconfirmed:
        causes.append(f"a model's unconfirmed guesses stand in {unconfirmed:,} of the gold words")
    if learned:
        causes.append(f"the model has learned {learned:,} of the sentences")
    return ", and ".join(causes)


def evaluate(
    gold: StrPath | Iterable[Sentence],
    system: StrPath | Iterable[Sentence],
    *,
    against: StrPath | Iterable[Sentence] | None = None,
    punctuation: bool = True,
    score_all: bool = False,
    encoding: str | None = None,
) -> Evaluation:
    """Score a system's sentences against gold ones of the same text. Each is a path or sentences.

    With `against`, also test whether the system differs from that other one.
    Without `punctuation`, the attachment scores and calibration leave punctuation out.

    A sentence is left out if its gold tree holds a guess, or if a system's draft of it says that the model was trained
    on it. With `score_all`, those are scored too.
    """

    def document(source: StrPath | Iterable[Sentence]) -> Document:
        return Document(read(source, encoding=encoding) if isinstance(source, str | os.PathLike) else source)

    truth = document(gold)
    name = gold if isinstance(gold, str | os.PathLike) else None
    if not truth.words:
        raise InputError("there are no gold sentences to score against. Check the gold file.", name)
    systems = [AlignedPairs(truth, document(source)) for source in (system, against) if source is not None]
    guessed = [sum(count > 0 for count in unchecked_values(sentence)) for sentence in truth.sentences]
    learned = set().union(*map(_learned_sentences, systems))
    left_out = set() if score_all else learned.union(index for index, count in enumerate(guessed) if count)
    if len(left_out) == len(truth.sentences):
        remedy = "Score on other trees."
        if any(guessed):
            remedy = "See that the gold file comes first, and correct and accept its drafts."
        cause = f"no sentence would give a clean score, because {_causes(sum(guessed), len(learned))}"
        raise InputError(f"{cause}. {remedy} To score them all the same, pass --score-all.", name)
    scorer = _Scorer(systems[0], punctuation, left_out)
    tallies = scorer.attachment_tallies()
    comparisons = {}
    if against is not None:
        others = _Scorer(systems[1], punctuation, left_out).attachment_tallies()
        comparisons = {name: paired_bootstrap(tally, others[name]) for name, tally in tallies.items()}
    metrics = scorer.word_scores() | {name: Score(*tally.sum(0).tolist()) for name, tally in tallies.items()}
    result = Evaluation(
        metrics,
        f1_interval(tallies["LAS"]),
        scorer.by_relation(),
        scorer.calibration(),
        comparisons,
        unconfirmed=sum(guessed),
        learned=len(learned),
        left_out=len(left_out),
    )
    if left_out:
        warn(f"{unclean_notice(result)} To score them too, pass --score-all.", name)
    return result


def _learned_sentences(aligned: AlignedPairs) -> set[int]:
    """Return the indices of the gold sentences that overlap a draft whose model was trained on it."""
    learned: set[int] = set()
    for sentence, (start, end) in zip(aligned.system.sentences, aligned.system.sentence_spans, strict=True):
        if sentence.comment(LEARNED):
            learned.update(range(aligned.gold.sentence_at(start), aligned.gold.sentence_at(end - 1) + 1))
    return learned


def las_tally(gold: Iterable[Sentence], system: Iterable[Sentence], punctuation: bool = True) -> Tally:
    """Return the counts behind LAS for each gold sentence, which the bootstrap resamples."""
    return _Scorer(AlignedPairs(Document(gold), Document(system)), punctuation).attachment_tallies()["LAS"]


class _Scorer:
    """Works out each kind of score from one alignment of gold and system words.

    Whatever starts in a gold sentence whose index is in `left_out` is not counted.
    """

    def __init__(self, aligned: AlignedPairs, punctuation: bool, left_out: Collection[int] = ()):
        self.aligned = aligned
        self.gold, self.system = aligned.gold, aligned.system
        self.left_out = left_out
        self.gold_words = {g: placed for g, placed in enumerate(self.gold.words) if self._is_scored(placed.start)}
        self.system_words = {s: placed for s, placed in enumerate(self.system.words) if self._is_scored(placed.start)}
        self.pairs = [(g, s) for g, s in aligned.pairs if g in self.gold_words and s in self.system_words]
        # The arcs that are scored. Gold decides for aligned words, and gold words without a head are left out.
        self.gold_arcs = {
            g: placed.word
            for g, placed in self.gold_words.items()
            if placed.head != NO_HEAD and (punctuation or not _is_punctuation(placed.word))
        }
        in_gold = {s: g for g, s in aligned.pairs}
        self.system_arcs = {
            s: placed.word
            for s, placed in self.system_words.items()
            if (in_gold[s] in self.gold_arcs if s in in_gold else punctuation or not _is_punctuation(placed.word))
        }
        self.arc_pairs = [(g, s) for g, s in self.pairs if g in self.gold_arcs]

    def word_scores(self) -> dict[str, Score]:
        """Return the scores of segmentation, tags and lemmas."""
        same = self.aligned.same
        tests: dict[str, Test] = {
            "Words": lambda g, s: True,
            "UPOS": same(lambda word: word.upos),
            "XPOS": same(lambda word: word.xpos),
            "UFeats": same(universal_features),
            "AllTags": same(lambda word: (word.upos, word.xpos, universal_features(word))),
            "Lemmas": self.aligned.lemma,
        }
        scores = {
            "Tokens": self._span_score(self.gold.token_spans, self.system.token_spans),
            "Sentences": self._span_score(self.gold.sentence_spans, self.system.sentence_spans),
        }
        for name, test in tests.items():
            correct = sum(test(g, s) for g, s in self.pairs)
            scores[name] = Score(correct, len(self.gold_words), len(self.system_words))
        return scores

    def attachment_tallies(self) -> dict[str, Tally]:
        """Return each attachment metric's counts for every gold sentence that is scored."""
        aligned = self.aligned
        return {
            "UAS": self._tally(aligned.head),
            "LAS": self._tally(aligned.arc),
            "CLAS": self._tally(aligned.arc, is_content),
            "MLAS": self._tally(aligned.morphosyntax, is_content),
            "BLEX": self._tally(lambda g, s: aligned.arc(g, s) and aligned.lemma(g, s), is_content),
        }

    def by_relation(self) -> dict[str, Score]:
        """Return the labelled attachment score of each universal relation, the commonest in gold first."""
        gold = Counter(map(relation, self.gold_arcs.values()))
        system = Counter(map(relation, self.system_arcs.values()))
        right = Counter(relation(self.gold_arcs[g]) for g, s in self.arc_pairs if self.aligned.arc(g, s))
        names = sorted(gold | system, key=lambda name: (-gold[name], name))
        return {name: Score(right[name], gold[name], system[name]) for name in names}

    def calibration(self) -> dict[str, Calibration]:
        """Measure the calibration of ArcProb and HeadProb on system words. One that is not in gold is wrong."""
        results = {}
        for name, test in (("ArcProb", self.aligned.whole_arc), ("HeadProb", self.aligned.head)):
            right = {s for g, s in self.arc_pairs if test(g, s)}
            stated = {s: w.arc_prob if name == "ArcProb" else w.head_prob for s, w in self.system_arcs.items()}
            claims = {s: probability for s, probability in stated.items() if probability is not None}
            if claims:
                results[name] = measure_calibration(list(claims.values()), [s in right for s in claims])
        return results

    def _tally(self, test: Test, counts: Callable[[Word], bool] = lambda _: True) -> Tally:
        """Count the right, gold and system words that `counts` accepts, by the gold sentence that each starts in."""
        right = [self.gold.words[g] for g, s in self.arc_pairs if counts(self.gold_arcs[g]) and test(g, s)]
        gold = [self.gold.words[g] for g, word in self.gold_arcs.items() if counts(word)]
        system = [self.system.words[s] for s, word in self.system_arcs.items() if counts(word)]
        ends = [end for _, end in self.gold.sentence_spans]
        columns = [np.searchsorted(ends, [p.start for p in words], "right") for words in (right, gold, system)]
        tally = np.column_stack([np.bincount(column, minlength=len(ends)) for column in columns])
        return np.delete(tally, list(self.left_out), axis=0)

    def _span_score(self, gold: list[Span], system: list[Span]) -> Score:
        gold = [span for span in gold if self._is_scored(span[0])]
        system = [span for span in system if self._is_scored(span[0])]
        return Score(len(set(gold) & set(system)), len(gold), len(system))

    def _is_scored(self, offset: int) -> bool:
        return not self.left_out or self.gold.sentence_at(offset) not in self.left_out


def _is_punctuation(word: Word) -> bool:
    """Return whether a word is punctuation: by its tag or relation or, as outside UD, by its characters."""
    if word.upos == "PUNCT" or relation(word) == "punct":
        return True
    return word.upos != "SYM" and all(unicodedata.category(c)[0] == "P" for c in word.form)
