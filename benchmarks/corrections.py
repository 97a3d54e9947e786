"""How many arcs a linguist must correct on the way to a treebank of 200 sentences.

    python benchmarks/corrections.py [--dev] [--retrain-only | --advice] [--name NAME] [LANGUAGE... | plot]

The linguist has tags and glosses, opens each sentence in turn, corrects every wrong head or relation, and presses
Retrain whenever the review page would ask. Each training has one chain. With --retrain-only, drafts do not read the
trees that were confirmed since the last training. With --advice, the linguist asks a language model about the next
sentences five times on the way. The counts join benchmarks/results/corrections.json under NAME.
With --dev, the sentences come from the dev files, and nothing is stored.
"""

import argparse
import json
import os
import warnings
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from plotting import new_panel, save

import fewtrees

DATA = Path(os.environ["FEWTREES_DATA"])
RESULTS = Path(__file__).parent / "results" / "corrections.json"
TREEBANKS = {"zaar": "Zaar-Autogramm", "bambara": "Bambara-CRB", "chintang": "Chintang-CTNTB"}
SENTENCES = 200
LABELS = {
    "895717f": "A starter that learns only by Retrain (0.2.0)",
    "fewtrees": "The starter that learns at once",
    "advice": "With a language model's advice",
}
# The page asks for Retrain from this many new arcs on, if they are also this share of those already learned.
HELPFUL_ARCS, HELPFUL_SHARE = 100, 0.25


def as_exported(tree):
    """Return the tree with what a glossed text has, and its arcs: no lemmas, features or other tags."""
    return replace(tree, words=[replace(w, lemma=None, xpos=None, feats=None, deps=None) for w in tree.words])


def without_arcs(tree):
    return replace(tree, words=[replace(word, head=None, deprel=None) for word in tree.words])


def drafting(model, corpus, reads_examples):
    """Return a function from the confirmed trees and a sentence to its draft, as the review page makes it."""
    if not reads_examples:
        drafts = {
            id(sentence): draft for sentence, draft in zip(corpus, model.parse(corpus, keep=["upos"]), strict=True)
        }
        return lambda confirmed, sentence: drafts[id(sentence)]
    from fewtrees.model import learning

    parser = model.adapted(corpus, ["upos"])[0].with_trust([], corpus)

    def draft(confirmed, sentence):
        taught = replace(learning.with_examples(parser, confirmed), trust=parser.trust.taught_by(confirmed))
        return next(taught.parse([sentence], ["upos"]))

    return draft


def advice_rounds(language):
    """Return the trees that get their recorded advice when so many are confirmed."""
    from recorded_advice import ROUNDS, advised

    return {start: advised(language, "train", start)[: end - start] for start, end in pairwise(ROUNDS)}


def simulate(gold, folder, reads_examples, rounds):
    """Return the number of wrong arcs in each sentence's draft."""
    corpus = list(map(without_arcs, gold))
    model = fewtrees.load("starter")
    draft_of = drafting(model, corpus, reads_examples)
    wrong, arcs, learned = [], 0, 0
    for number, tree in enumerate(gold):
        for place, advised in enumerate(rounds.get(number, []), number):
            gold[place] = advised
            corpus[place] = without_arcs(advised)
        if number in rounds:
            draft_of = drafting(model, corpus, reads_examples)
        if arcs - learned >= max(HELPFUL_ARCS, HELPFUL_SHARE * learned):
            treebank = folder / f"{number}.conllu"
            fewtrees.write(gold[:number] + corpus[number:], treebank)
            settings = {"regime.chains": 1, "segmenter.iterations": 1}
            model = fewtrees.train(treebank, folder / str(number), settings=settings, threads=1, progress=False)
            draft_of, learned = drafting(model, corpus, reads_examples), arcs
        pairs = zip(draft_of(gold[:number], corpus[number]).words, tree.words, strict=True)
        wrong.append(sum((drafted.head, drafted.deprel) != (right.head, right.deprel) for drafted, right in pairs))
        arcs += len(tree.words)
    return wrong


def plot():
    """Draw the running total of all three treebanks, for each name in the results."""
    panel = new_panel()
    results = json.loads(RESULTS.read_text())
    for name in dict.fromkeys(key.partition(": ")[0] for key in results):
        totals = np.cumsum([results[f"{name}: {language}"] for language in TREEBANKS], axis=1).sum(0)
        panel.plot(range(1, SENTENCES + 1), totals, label=LABELS.get(name, name))
    panel.set(xlabel="Sentences finished in each of three treebanks", ylabel="Arcs corrected so far")
    panel.legend()
    save(panel, [1, 50, 100, 150, 200], "corrections.svg")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("languages", nargs="*", default=list(TREEBANKS))
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--retrain-only", action="store_true")
    parser.add_argument("--advice", action="store_true")
    parser.add_argument("--name", default="fewtrees")
    arguments = parser.parse_args()
    if arguments.languages == ["plot"]:
        plot()
        return
    for language in arguments.languages:
        path = DATA / f"targets/UD_{TREEBANKS[language]}/{'dev' if arguments.dev else 'train'}.conllu.gz"
        gold = [as_exported(tree) for tree in fewtrees.read(path)][:SENTENCES]
        rounds = advice_rounds(language) if arguments.advice else {}
        with TemporaryDirectory() as folder:
            wrong = simulate(gold, Path(folder), not arguments.retrain_only, rounds)
        print(f"{language}: {sum(wrong):,} wrong arcs of {sum(len(tree.words) for tree in gold):,}", flush=True)
        if not arguments.dev:
            results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
            results[f"{arguments.name}: {language}"] = wrong
            RESULTS.write_text(
                "{\n" + ",\n".join(f" {json.dumps(k)}: {v}" for k, v in sorted(results.items())) + "\n}\n"
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore", fewtrees.InputWarning)
    main()
