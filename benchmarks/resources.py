"""What an encoder, raw text, a lexicon, a relative, an earlier model and the recipe `best` are worth.

    python benchmarks/resources.py [RUN...]

Each run writes benchmarks/results/resources/RUN.json, and is skipped if that exists; its model stays in runs/.
Only CPU time is recorded, so runs may share a machine. FEWTREES_DATA names the treebanks' folder.
"""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from accuracy import RESULTS as PLAIN_RESULTS
from accuracy import parse_and_score
from timing import FEWTREES, cost

import fewtrees

DATA, RUNS, RESULTS = Path(os.environ["FEWTREES_DATA"]), Path("runs/resources"), PLAIN_RESULTS / "resources"
IRISH, WOLOF = "ud-2.0/UD_Irish-IDT", "ud-2.15/UD_Wolof-WTB"
GAELIC = DATA / "ud-2.15/UD_Scottish_Gaelic-ARCOSG"
TEXT, LEXICON = RUNS / "wolof.txt", RUNS / "wolof.tsv"
XLMR = "--encoder", "FacebookAI/xlm-roberta-base"
BEST = "--recipe", "best", *XLMR


class Run(NamedTuple):
    """`trees` is how many of the treebank's first to use, if not all."""

    folder: str
    trees: int | None
    flags: tuple[object, ...] = ()


PLAN = {
    "irish-20": Run(IRISH, 20),
    "irish-50": Run(IRISH, 50),
    "irish-100": Run(IRISH, 100),
    "irish-20-xlmr": Run(IRISH, 20, XLMR),
    "irish-100-xlmr": Run(IRISH, 100, XLMR),
    "irish-20-mbert": Run(IRISH, 20, ("--encoder", "google-bert/bert-base-multilingual-cased")),
    "irish-20-related": Run(IRISH, 20, ("--related", GAELIC)),
    "irish-100-from-20": Run(IRISH, 100, ("--from", RUNS / "irish-20-xlmr")),
    "wolof-100": Run(WOLOF, 100),
    "wolof-100-raw": Run(WOLOF, 100, ("--raw", TEXT)),
    "wolof-100-lexicon": Run(WOLOF, 100, ("--lexicon", LEXICON)),
    "irish-best": Run(IRISH, None, BEST),
    "vietnamese-best": Run("ud-2.0/UD_Vietnamese-VTB", None, BEST),
    "turkish-best": Run("ud-2.0/UD_Turkish-IMST", None, BEST),
    "korean-best": Run("ud-2.0/UD_Korean-GSD", None, BEST),
}


def training_trees(folder):
    return list(fewtrees.read(next((DATA / folder).glob("*-train.conllu"))))


def write_wolof_resources():
    """Write the training trees after the first 100 as plain text, and as a list of their words' analyses."""
    rest = training_trees(WOLOF)[100:]
    TEXT.write_text(" ".join(sentence.text for sentence in rest) + "\n", encoding="utf-8")
    rows = {f"{w.form}\t{w.lemma or '_'}\t{w.upos}\t{w.feats or '_'}\n" for sentence in rest for w in sentence.words}
    LEXICON.write_text("".join(sorted(rows)), encoding="utf-8")


def measure(name):
    run, model = PLAN[name], RUNS / name
    treebank, [gold] = DATA / run.folder, (DATA / run.folder).glob("*-test.conllu")
    if run.trees:
        fewtrees.write(training_trees(run.folder)[: run.trees], treebank := RUNS / f"{name}.conllu")
    if not (training := model.with_suffix(".training.json")).exists():
        # A small treebank starts from nothing here, to show what each resource is worth alone.
        origin = ("--from", "none") if run.trees else ()
        training.write_text(json.dumps(cost(*FEWTREES, "train", treebank, "-o", model, *origin, *run.flags)))
    inputs = {"raw_text": gold.with_suffix(".txt")}
    if "best" in run.flags:
        inputs["baseline_words"] = DATA / "conll17/udpipe-baseline" / f"{gold.name.partition('-')[0]}.conllu"
    manifest, spent = json.loads((model / "manifest.json").read_text()), json.loads(training.read_text())
    return {
        "training": {key: spent[key] for key in ("cpu_seconds", "megabytes")},
        **{key: manifest[key] for key in ("epochs", "samples", "encoder", "held_out")},
        **{key: parse_and_score(model, source, gold) for key, source in inputs.items()},
    }


if __name__ == "__main__":
    for folder in (RESULTS, RUNS):
        folder.mkdir(parents=True, exist_ok=True)
    if not LEXICON.exists():
        write_wolof_resources()
    for name in sys.argv[1:] or PLAN:
        if not (path := RESULTS / f"{name}.json").exists():
            path.write_text(json.dumps(measure(name), indent=1) + "\n")
        print(name, "LAS", json.loads(path.read_text())["raw_text"]["scores"]["LAS"])
