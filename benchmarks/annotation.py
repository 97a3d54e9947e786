"""Does the annotation loop save work? Gold labels stand in for the annotator.

    python benchmarks/annotation.py [ga | wo | correction | plot ...]

Each part writes its result to benchmarks/results, and what is there already is not run again.
"""

import json
import os
import random
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

import fewtrees
from fewtrees.annotation.suggest import suggest_words
from fewtrees.corpus.drafts import highlighted
from fewtrees.corpus.sentence import copied, count_heads, count_words, stretches
from fewtrees.model.drafting import given_part
from fewtrees.model.model import load
from fewtrees.utils.threads import use_threads

DATA = Path(os.environ["FEWTREES_DATA"])
ROOT = Path(__file__).parents[1]
RESULTS, MODELS = ROOT / "benchmarks" / "results", ROOT / "runs" / "annotation"
TREEBANKS = {"ga": DATA / "ud-2.0/UD_Irish-IDT/ga-ud", "wo": DATA / "ud-2.15/UD_Wolof-WTB/wo_wtb-ud"}

START, ROUNDS, POOL_WORDS = 100, 3, 11_000
WORDS_A_ROUND = {"random": 1500, "suggest": 1000}
# Every model reads this many words in all, annotated or not, so partial trees buy no extra training.
WORDS_READ = 300_000


def read(language, part):
    return list(fewtrees.read(f"{TREEBANKS[language]}-{part}.conllu"))


def trained(name, sentences):
    folder = MODELS / name
    if not (folder / "manifest.json").exists():
        MODELS.mkdir(parents=True, exist_ok=True)
        fewtrees.write(sentences, path := MODELS / f"{name}.conllu")
        settings = {"regime.chains": 1, "held_out.max_share": 0, "segmenter.iterations": 1}
        fewtrees.train(
            path,
            folder,
            from_model="none",
            settings=settings,
            epochs=WORDS_READ // count_words(sentences),
            progress=False,
        )
    return folder


def las(gold, parsed):
    return round(100 * fewtrees.evaluate(gold, parsed)["LAS"].f1, 2)


def simulate(language):
    trees, test = read(language, "train"), read(language, "test")
    random.Random(0).shuffle(trees)
    start, pool = trees[:START], next(stretches(trees[START:], POOL_WORDS))
    gold, curves = {sentence.sent_id: sentence for sentence in pool}, {}

    def point(folder, added):
        return {"words": count_heads(added), "las": las(test, fewtrees.load(folder).parse(test))}

    first = point(trained(f"{language}-start", start), [])
    for strategy, words in WORDS_A_ROUND.items():
        folder, partial = MODELS / f"{language}-start", {name: given_part(tree) for name, tree in gold.items()}
        curves[strategy] = [first]
        for turn in range(1, ROUNDS + 1):
            if strategy == "random":
                added = next(stretches(pool, turn * words))
            else:
                for draft in suggest_words(load(folder).parser, partial.values(), words, start):
                    for word_id in highlighted(draft):
                        partial[draft.sent_id].words[word_id - 1] = gold[draft.sent_id].words[word_id - 1]
                added = [sentence for sentence in partial.values() if count_heads([sentence])]
            folder = trained(f"{language}-{strategy}-{turn}", start + added)
            curves[strategy].append(point(folder, added))
            print(language, strategy, curves[strategy][-1], flush=True)
    return curves


def correct_doubtful_arcs():
    folder, test = MODELS / "ga-all", read("ga", "test")
    if not (folder / "manifest.json").exists():
        fewtrees.train(f"{TREEBANKS['ga']}-train.conllu", folder)
    model = fewtrees.load(folder)
    parsed, given = model.parse(test), list(map(given_part, test))
    places = [(row, column) for row, sentence in enumerate(test) for column in range(len(sentence.words))]
    doubtful = np.argsort([parsed[row].words[column].arc_prob for row, column in places], kind="stable")
    corrected = list(map(copied, parsed))
    for row, column in (places[index] for index in doubtful[: len(places) // 10]):
        right = test[row].words[column]
        for version in (given, corrected):
            version[row].words[column] = replace(version[row].words[column], head=right.head, deprel=right.deprel)
    return {
        "las": las(test, parsed),
        "corrected": las(test, corrected),
        "parsed_again": las(test, model.parse(given, keep=["arc"])),
    }


def plot():
    figure = Figure(figsize=(8, 3), layout="constrained")
    for panel, (language, title) in zip(figure.subplots(1, 2), {"ga": "Irish", "wo": "Wolof"}.items(), strict=True):
        curves = json.loads((RESULTS / f"annotation-{language}.json").read_text())
        for strategy, label in (("suggest", "Suggested words"), ("random", "Random sentences")):
            panel.plot(*zip(*((p["words"], p["las"]) for p in curves[strategy]), strict=True), "o-", label=label)
        panel.set(title=title, xlabel="Words annotated, beyond 100 trees", ylabel="LAS")
        panel.legend()
    with rc_context({"svg.hashsalt": "fewtrees", "svg.fonttype": "none"}):
        figure.savefig(ROOT / "docs" / "evidence" / "annotation.svg", metadata={"Date": None})


PARTS = {
    "ga": lambda: simulate("ga"),
    "wo": lambda: simulate("wo"),
    "correction": correct_doubtful_arcs,
}

if __name__ == "__main__":
    use_threads(1)
    for name in sys.argv[1:] or [*PARTS, "plot"]:
        if name == "plot":
            plot()
        elif not (result := RESULTS / f"annotation-{name}.json").exists():
            result.write_text(json.dumps(PARTS[name](), indent=1) + "\n")
