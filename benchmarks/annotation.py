"""Does the annotation loop save work? Gold labels stand in for the annotator.

    python benchmarks/annotation.py [ga | wo | audit | cross-validation | plot ...]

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
from fewtrees.annotation.audit import audit
from fewtrees.annotation.judges import assign, assign_by_cross_validation
from fewtrees.annotation.suggest import suggest_words
from fewtrees.corpus.drafts import highlighted
from fewtrees.corpus.sentence import copied, count_heads, count_words, stretches
from fewtrees.model.drafting import given_part
from fewtrees.model.model import load
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.options import RunOptions
from fewtrees.training.recipes.recipe import load_recipe
from fewtrees.training.trainer import Trainer
from fewtrees.utils.threads import use_threads

DATA = Path(os.environ["FEWTREES_DATA"])
ROOT = Path(__file__).parents[1]
RESULTS, MODELS = ROOT / "benchmarks" / "results", ROOT / "runs" / "annotation"
TREEBANKS = {"ga": DATA / "ud-2.0/UD_Irish-IDT/ga-ud", "wo": DATA / "ud-2.15/UD_Wolof-WTB/wo_wtb-ud"}

START, ROUNDS, POOL_WORDS = 100, 3, 11_000
WORDS_A_ROUND = {"random": 1500, "suggest": 1000}
# Every model reads this many words in all, annotated or not, so partial trees buy no extra training.
WORDS_READ = 300_000
CROSS_VALIDATION_EPOCHS = 15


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
                for draft in suggest_words(load(folder), partial.values(), words, start):
                    for word_id in highlighted(draft):
                        partial[draft.sent_id].words[word_id - 1] = gold[draft.sent_id].words[word_id - 1]
                added = [sentence for sentence in partial.values() if count_heads([sentence])]
            folder = trained(f"{language}-{strategy}-{turn}", start + added)
            curves[strategy].append(point(folder, added))
            print(language, strategy, curves[strategy][-1], flush=True)
    return curves


def corrupted(sentences):
    """3% of the arcs: moved to the grandparent, or given the relation of a random word. And which those are."""
    sentences, chance = list(map(copied, sentences)), random.Random(0)
    arcs = [(sentence, word) for sentence in sentences for word in sentence.words if word.head]
    relations, chosen = [word.deprel for _, word in arcs], chance.sample(arcs, round(0.03 * count_words(sentences)))
    for sentence, word in chosen:
        if (grandparent := sentence.words[word.head - 1].head) and chance.random() < 0.5:
            word.head = grandparent
        else:
            word.deprel = chance.choice([relation for relation in relations if relation != word.deprel])
    return sentences, {(sentence.sent_id, word.id) for sentence, word in chosen}


def found(suspects, sentences, planted):
    tenth = {(suspect.sent_id, suspect.word) for suspect in suspects[: count_words(sentences) // 10]}
    return {"planted": len(planted), "in_first_tenth": len(tenth & planted)}


def audit_and_correct():
    folder, test = MODELS / "ga-all", read("ga", "test")
    if not (folder / "manifest.json").exists():
        fewtrees.train(f"{TREEBANKS['ga']}-train.conllu", folder)
    spoiled, planted = corrupted(test)
    model = fewtrees.load(folder)
    parsed, given = model.parse(test), list(map(given_part, test))
    places = [(row, column) for row, sentence in enumerate(test) for column in range(len(sentence.words))]
    doubtful = np.argsort([parsed[row].words[column].arc_prob for row, column in places], kind="stable")
    corrected = list(map(copied, parsed))
    for row, column in (places[index] for index in doubtful[: len(places) // 10]):
        right = test[row].words[column]
        for version in (given, corrected):
            version[row].words[column] = replace(version[row].words[column], head=right.head, deprel=right.deprel)
    return found(audit(spoiled, assign(spoiled, model, "cpu")), spoiled, planted) | {
        "las": las(test, parsed),
        "corrected": las(test, corrected),
        "parsed_again": las(test, model.parse(given, keep=["arc"])),
    }


def cross_validate():
    spoiled, planted = corrupted(read("ga", "train"))
    trainer = Trainer(load_recipe("default"), "default", options=RunOptions(epochs=CROSS_VALIDATION_EPOCHS))
    suspects = audit(spoiled, assign_by_cross_validation(TrainingData.of(spoiled, "Irish"), trainer))
    return found(suspects, spoiled, planted)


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
    "audit": audit_and_correct,
    "cross-validation": cross_validate,
}

if __name__ == "__main__":
    use_threads(1)
    for name in sys.argv[1:] or [*PARTS, "plot"]:
        if name == "plot":
            plot()
        elif not (result := RESULTS / f"annotation-{name}.json").exists():
            result.write_text(json.dumps(PARTS[name](), indent=1) + "\n")
