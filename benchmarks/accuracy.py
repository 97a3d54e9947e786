"""Train the default recipe on real treebanks, and score it on their test files with the official scorer.

    python benchmarks/accuracy.py [RUN...]

Each run writes benchmarks/results/RUN.json, and is skipped if that exists; its model stays in runs/. It
also records the time and memory. FEWTREES_DATA names the treebanks' folder.
"""

import io
import json
import os
import sys
from pathlib import Path

from timing import FEWTREES, cost
from udtools import Validator, udeval

import fewtrees
from fewtrees.corpus.spacing import nfc

RESULTS = Path(__file__).parent / "results"
RUNS = Path("runs/accuracy")
TREEBANKS = {
    "irish": "ud-2.0/UD_Irish-IDT",
    "vietnamese": "ud-2.0/UD_Vietnamese-VTB",
    "turkish": "ud-2.0/UD_Turkish-IMST",
    "wolof": "ud-2.15/UD_Wolof-WTB",
    "kurmanji": "ud-2.0/UD_Kurmanji-MG",
    "buryat": "ud-2.0/UD_Buryat-BDT",
}


def official_scores(gold: Path, system: Path) -> dict[str, float]:
    """Both in NFC, as output from text is: the Korean test file is not, and the scorer compares characters."""
    texts = (io.StringIO(nfc(path.read_text(encoding="utf-8"))) for path in (gold, system))
    scores = udeval.evaluate(*(udeval.load_conllu(text, "", {}) for text in texts))
    return {name: round(100 * score.f1, 2) for name, score in scores.items() if not name.startswith("E")}


def parse_and_score(model: Path, source: Path, gold: Path, *flags: str) -> dict[str, object]:
    output = model.with_suffix(".out.conllu")
    parsing = cost(*FEWTREES, "parse", model, source, "-o", output, "--threads", 1, *flags)
    arcs = fewtrees.evaluate(gold, output).calibration["ArcProb"]
    return {
        "scores": official_scores(gold, output),
        "valid": Validator(lang="ud", level=2, output=None).validate_files([str(output)]).passed(),
        "calibration_error": round(100 * arcs.error, 2),
        "overconfidence": round(100 * (arcs.confidence - arcs.accuracy), 2),
        "auroc": round(arcs.auroc, 3),
        "parsing": parsing,
    }


def measure(name: str) -> dict[str, object]:
    data, folder = Path(os.environ["FEWTREES_DATA"]), TREEBANKS[name]
    treebank, model = data / folder, RUNS / name
    [gold] = treebank.glob("*-test.conllu")
    if not (training := model.with_suffix(".training.json")).exists():
        training.write_text(json.dumps(cost(*FEWTREES, "train", treebank, "-o", model, "--threads", 2)))
    info = fewtrees.load(model).info
    baseline = data / "conll17/udpipe-baseline" / f"{gold.name.partition('-')[0]}.conllu"
    return {
        "training": json.loads(training.read_text()),
        "model_megabytes": round(sum(path.stat().st_size for path in model.iterdir()) / 1e6, 1),
        **{key: info[key] for key in ("trained_on", "epochs", "decoder", "held_out")},
        "raw_text": parse_and_score(model, gold.with_suffix(".txt"), gold),
        "raw_text_fast": parse_and_score(model, gold.with_suffix(".txt"), gold, "--fast"),
        "gold_words": parse_and_score(model, gold, gold),
        "gold_words_fast": parse_and_score(model, gold, gold, "--fast"),
        "udpipe_baseline": official_scores(gold, baseline) if baseline.exists() else None,
    }


if __name__ == "__main__":
    for folder in (RESULTS, RUNS):
        folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or TREEBANKS:
        if not (path := RESULTS / f"{name}.json").exists():
            path.write_text(json.dumps(measure(name), indent=1) + "\n")
        print(name, "LAS", json.loads(path.read_text())["raw_text"]["scores"]["LAS"])
