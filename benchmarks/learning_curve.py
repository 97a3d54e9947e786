"""LAS against the number of trees, and the corrections that an annotator makes on the way, from starter.py's results.

    python benchmarks/learning_curve.py [udpipe | plot | corrections]...

`udpipe` trains UDPipe 1 (pip install ufal.udpipe) on the same Irish trees, and adds its scores to those results.
"""

import sys
from statistics import mean

import numpy as np
from peers import train_udpipe
from plotting import new_panel, save
from starter import RESULTS, RUNS, STEPS, first_trees, read, store, stored

import fewtrees
from fewtrees.corpus.sentence import count_words

GOAL = 70
CURVES = {
    "From starter-xlmr": "{}-xlmr",
    "From nothing, with XLM-R": "{}-xlmr-none",
    "From starter": "{}",
    "From nothing": "{}-none",
    "UDPipe 1": "{}-udpipe",
}


def measure_udpipe():
    from ufal import udpipe

    gold, output = RUNS / "irish-test.conllu", RUNS / "udpipe.conllu"
    fewtrees.write(read("irish", "test"), gold)
    for trees in STEPS["irish"]:
        if (key := f"{trees}-udpipe irish 0") not in stored(RESULTS):
            fewtrees.write(first_trees("irish", trees), treebank := RUNS / "udpipe-train.conllu")
            train_udpipe(treebank, RUNS / "udpipe", tokenizer="none")
            model = udpipe.Model.load(str(RUNS / "udpipe" / "model.udpipe"))
            # It tags the words anew, so the gold columns do not reach its parser.
            pipeline = udpipe.Pipeline(model, "conllu", udpipe.Pipeline.DEFAULT, udpipe.Pipeline.DEFAULT, "conllu")
            output.write_text(pipeline.process(gold.read_text("utf-8")), "utf-8")
            store(RESULTS, key, {"LAS": round(100 * fewtrees.evaluate(gold, output)["LAS"].f1, 2)})


def curve(pattern, language, measure="LAS"):
    """By the number of trees, the mean over the seeds that have been run."""
    points = {}
    for trees in (0, *STEPS[language]):
        name = "0-forms" if pattern.format(trees) == "0" else pattern.format(trees)
        runs = [run for key, run in stored(RESULTS).items() if key.startswith(f"{name} {language} ") and measure in run]
        points |= {trees: mean(run[measure] for run in runs)} if runs else {}
    return points


def plot():
    panel = new_panel()
    for label, pattern in CURVES.items():
        if points := curve(pattern, "irish"):
            panel.plot(list(points), list(points.values()), "o-", label=label)
    panel.set_xscale("symlog", linthresh=10, linscale=0.4)
    panel.set(xlabel="Trees", ylabel="Irish LAS, from gold words")
    panel.legend()
    save(panel, [0, *STEPS["irish"]], "starter.svg")


def corrections():
    """An annotator corrects each model's drafts up to the next step. With no model, every arc is entered."""
    ways = {"irish": ("{}-xlmr", "{}-xlmr-none"), "zaar": ("{}-gloss-xlmr", "{}-zaar-none")}
    for language, patterns in ways.items():
        for pattern in patterns:
            las, steps = curve(pattern, language), STEPS[language]
            costs = {0: count_words(first_trees(language, steps[0]))} | curve(pattern, language, "corrections")
            done = [trees for trees in steps if trees in las and all(n in costs for n in (0, *steps) if n < trees)]
            spent = [sum(cost for start, cost in costs.items() if start < trees) for trees in done]
            scores = [las[trees] for trees in done]
            needed = f"{np.interp(GOAL, scores, spent):.0f}" if scores and max(scores) >= GOAL else "not reached"
            print(
                language, pattern, f"corrections for {GOAL} LAS: {needed};", list(zip(done, spent, scores, strict=True))
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("udpipe", "plot", "corrections"):
        {"udpipe": measure_udpipe, "plot": plot, "corrections": corrections}[part]()
