"""LAS against the number of trees, and the corrections that an annotator makes on the way, from starter.py's results.

    python benchmarks/learning_curve.py [udpipe | plot | corrections]...

`udpipe` trains UDPipe 1 (pip install ufal.udpipe) on the same Irish trees, and adds its scores to those results.
"""

import sys

import numpy as np
from peers import train_udpipe
from plotting import new_panel, save
from starter import CURVES, RESULTS, RUNS, STEPS, first_trees, read, store, stored

import fewtrees
from fewtrees.corpus.sentence import count_words

GOAL = 70
LABELS = {"starter-xlmr": "From starter-xlmr", "starter": "From starter", "none": "From nothing", "udpipe": "UDPipe 1"}


def measure_udpipe():
    from ufal import udpipe

    gold, output = RUNS / "irish-test.conllu", RUNS / "udpipe.conllu"
    fewtrees.write(read("irish", "test"), gold)
    for trees in STEPS["irish"]:
        if (key := f"curve-irish-udpipe-{trees} irish 0") not in stored(RESULTS):
            fewtrees.write(first_trees("irish", trees), treebank := RUNS / "udpipe-train.conllu")
            train_udpipe(treebank, RUNS / "udpipe", tokenizer="none")
            model = udpipe.Model.load(str(RUNS / "udpipe" / "model.udpipe"))
            # It tags the words anew, so the gold columns do not reach its parser.
            pipeline = udpipe.Pipeline(model, "conllu", udpipe.Pipeline.DEFAULT, udpipe.Pipeline.DEFAULT, "conllu")
            output.write_text(pipeline.process(gold.read_text("utf-8")), "utf-8")
            store(RESULTS, key, {"LAS": round(100 * fewtrees.evaluate(gold, output)["LAS"].f1, 2)})


def curve(language, model, measure="LAS"):
    """By the number of trees."""
    runs = {
        trees: stored(RESULTS).get(f"curve-{language}-{model}-{trees} {language} 0", {})
        for trees in (0, *STEPS[language])
    }
    return {trees: run[measure] for trees, run in runs.items() if measure in run}


def plot():
    panel = new_panel()
    for model, label in LABELS.items():
        points = curve("irish", model)
        panel.plot(list(points), list(points.values()), "o-", label=label)
    panel.set_xscale("symlog", linthresh=10, linscale=0.4)
    panel.set(xlabel="Trees", ylabel="Irish LAS, from gold words")
    panel.legend()
    save(panel, [0, *STEPS["irish"]], "starter.svg")


def corrections():
    """An annotator corrects each model's drafts up to the next step. With no model, every arc is entered."""
    for language, models in CURVES.items():
        for model in models:
            las, steps = curve(language, model), STEPS[language]
            costs = {0: count_words(first_trees(language, steps[0]))} | curve(language, model, "corrections")
            spent = [sum(cost for start, cost in costs.items() if start < trees) for trees in steps]
            scores = [las[trees] for trees in steps]
            needed = f"{np.interp(GOAL, scores, spent):.0f}" if max(scores) >= GOAL else "not reached"
            print(language, model, f"corrections for {GOAL} LAS: {needed};", *zip(steps, spent, scores, strict=True))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("udpipe", "plot", "corrections"):
        {"udpipe": measure_udpipe, "plot": plot, "corrections": corrections}[part]()
