"""Measure what keeping to UD's rules does to the validator's errors, to accuracy and to speed.

    python benchmarks/accuracy.py wolof
    python benchmarks/rules.py runs/accuracy/wolof wo_wtb-ud-test.conllu wo > benchmarks/results/rules.json

The gold words are given. The two ways take turns on one thread, and the ratio of their CPU times is the median.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from udtools import Validator

import fewtrees
from fewtrees.utils.threads import use_threads

RUNS = 9


def errors(sentences: list[fewtrees.Sentence], language: str, level: int) -> Counter[str]:
    with TemporaryDirectory() as scratch:
        fewtrees.write(sentences, path := Path(scratch, "parsed.conllu"), overwrite=True)
        state = Validator(lang=language, level=level, output=None, max_store=0).validate_files([str(path)])
    return Counter(incident.testid for incident in state.error_tracker if incident.get_type().name == "ERROR")


def validity(sentences: list[fewtrees.Sentence], language: str) -> dict[str, object]:
    universal, all_levels = errors(sentences, language, 3), errors(sentences, language, 5)
    return {
        "level_3_errors_a_sentence": round(universal.total() / len(sentences), 4),
        "level_5_errors_a_sentence": round(all_levels.total() / len(sentences), 4),
        "errors": dict(all_levels.most_common()),
    }


def measure(folder: str, gold_file: str, language: str) -> dict[str, object]:
    gold = list(fewtrees.read(gold_file))
    models = {"constrained": fewtrees.load(folder), "unconstrained": fewtrees.load(folder, unconstrained=True)}
    seconds: dict[str, list[float]] = {name: [] for name in models}
    parsed = {}
    for name in list(models) * RUNS:
        start = time.process_time()
        parsed[name] = models[name].parse(gold)
        seconds[name].append(time.process_time() - start)
    result = {"file": Path(gold_file).name, "sentences": len(gold), "gold": validity(gold, language)}
    for name, sentences in parsed.items():
        scores = fewtrees.evaluate(gold, sentences)
        result[name] = validity(sentences, language) | {
            **{metric: round(100 * scores[metric].f1, 2) for metric in ("UPOS", "UFeats", "UAS", "LAS")},
            "calibration_error": round(100 * scores.calibration["ArcProb"].error, 2),
        }
    ratios = [first / second for first, second in zip(*seconds.values(), strict=True)]
    return result | {
        "cpu_time_ratio": round(median(ratios), 3),
        "its_quartiles": [round(q, 3) for q in quantiles(ratios)],
    }


if __name__ == "__main__":
    use_threads(1)
    print(json.dumps(measure(*sys.argv[1:]), indent=1))
