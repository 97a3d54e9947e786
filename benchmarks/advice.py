"""What a language model's advice is worth to the starter, and what bad advice costs.

    python benchmarks/advice.py [--dev] [CASE... | table]

The input has tags and glosses. Scores are on the first 1,200 words of each test file, whose advice is recorded in
benchmarks/advice. The results join benchmarks/results/advice.json. With --dev, they are only printed.
"""

import argparse
import json
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory

from recorded_advice import TREEBANKS, advised, read, without_arcs

import fewtrees
from fewtrees.corpus.advice import Advice, advice_of, forget_advice, give_advice
from fewtrees.corpus.sentence import copied
from fewtrees.model import learning
from fewtrees.ud.inventory import RELATIONS, universal
from fewtrees.ud.rules import violations

RESULTS = Path(__file__).parent / "results" / "advice.json"


@cache
def starter(language, part, trees=0):
    """Return the starter's parser, when it has read a file's text and so many training trees."""
    if not trees:
        return fewtrees.load("starter").adapted(read(language, part), ["upos"])[0]
    examples = read(language, "train")[:trees]
    return learning.calibrated(learning.with_examples(starter(language, part), examples), examples)


def scores(parser, gold):
    """Return a parser's scores on these trees, of which it is shown the tags, glosses and advice."""
    drafts = list(parser.parse(gold, ["upos"]))
    evaluation = fewtrees.evaluate(gold, drafts)
    arcs = evaluation.calibration["ArcProb"]
    shares = {"LAS": evaluation["LAS"].f1, "calibration_error": arcs.error, "excess": arcs.confidence - arcs.accuracy}
    broken = sum(len(list(violations(draft.words))) for draft in drafts)
    return {name: round(100 * share, 2) for name, share in shares.items()} | {"violations": broken}


def scores_of_advice(gold):
    """Return the LAS of the advice as it was given."""
    pairs = [pair for tree in gold for pair in zip(tree.words, advice_of(tree), strict=True)]
    right = [
        bool(a and a.relation) and (a.head, universal(a.relation)) == (w.head, universal(w.deprel)) for w, a in pairs
    ]
    return {"LAS": round(100 * mean(right), 2)}


def with_made_up_advice(gold, arcs_for):
    trees = list(map(copied, gold))
    for tree in trees:
        give_advice(tree, arcs_for(tree), "a script", 0, False)
    return trees


def random_advice(gold, share):
    """Replace this share of the advice by a random head and a random relation."""
    random = Random(0)
    relations = sorted(RELATIONS - {"root"})

    def arc(word, tree):
        head = random.choice([head for head in range(len(tree.words) + 1) if head != word.id])
        return Advice(head, random.choice(relations) if head else "root")

    def arcs_for(tree):
        pairs = zip(tree.words, advice_of(tree), strict=True)
        return [arc(word, tree) if random.random() < share else advice for word, advice in pairs]

    return with_made_up_advice(gold, arcs_for)


def chained_advice(gold):
    """Attach each word to the one before it, as a very small language model tends to."""
    return with_made_up_advice(gold, lambda tree: [Advice(w.id - 1, "obj" if w.id > 1 else "root") for w in tree.words])


def unadvised(gold):
    trees = list(map(copied, gold))
    for tree in trees:
        forget_advice(tree)
    return trees


def trained(language, trees, advises):
    """Train on the training file, of which the first `trees` are confirmed and the others are drafts."""
    confirmed = advised(language, "train", 0)[:trees]
    drafts = [without_arcs(tree) for tree in advised(language, "train", 0)[trees:]]
    drafts = [replace(draft, comments=[*draft.comments, "# draft = feats"]) for draft in drafts]
    with TemporaryDirectory() as folder:
        treebank = Path(folder, "treebank.conllu")
        fewtrees.write(confirmed + (drafts if advises else unadvised(drafts)), treebank)
        settings = {"regime.chains": 1, "segmenter.iterations": 1}
        return fewtrees.train(treebank, Path(folder, "model"), settings=settings, threads=1, progress=False).parser


def with_advice(language, part):
    for trees in (0, 20):
        gold = advised(language, part, trees)
        parser = starter(language, part, trees)
        yield f"{trees} trees: model", scores(parser, unadvised(gold))
        yield f"{trees} trees: advice", scores_of_advice(gold)
        yield f"{trees} trees: both", scores(parser, gold)
    # The advice is from before there were trees, and the confirmed trees have had it too.
    earlier = advised(language, part, 0)
    yield "20 trees, earlier advice: unjudged", scores(parser, earlier)
    yield "20 trees, earlier advice: judged", scores(parser.with_trust(advised(language, "train", 0)[:20]), earlier)


def with_bad_advice(language, part):
    gold = advised(language, part, 0)
    kinds = {"random": random_advice(gold, 1), "half random": random_advice(gold, 0.5), "chain": chained_advice(gold)}
    for kind, trees in kinds.items():
        yield f"{kind}: advice", scores_of_advice(trees)
        yield f"{kind}: both", scores(starter(language, part), trees)


def after_training(language, part):
    """Score the whole file, none of which has advice."""
    gold = read(language, part)
    yield "unsent, 0 trees: starter", scores(starter(language, part), gold)
    yield "unsent, 0 trees: trained with advice", scores(trained(language, 0, advises=True), gold)
    yield "unsent, 20 trees: trained", scores(trained(language, 20, advises=False), gold)
    yield "unsent, 20 trees: trained with advice", scores(trained(language, 20, advises=True), gold)


CASES = {"advice": with_advice, "bad": with_bad_advice, "training": after_training}


def print_table(results):
    print(f"| Case | {' | '.join(map(str.title, TREEBANKS))} | Mean LAS | Calibration error | Excess | Violations |")
    for name, by_language in results.items():
        rows = list(by_language.values())
        cells = [f"{row['LAS']:.1f}" for row in rows] + [f"{mean(row['LAS'] for row in rows):.1f}"]
        if "calibration_error" in rows[0]:
            cells += [" ".join(f"{row[key]:.1f}" for row in rows) for key in ("calibration_error", "excess")]
            cells.append(str(sum(row["violations"] for row in rows)))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_args()
    results = {}
    for case in [case for case in arguments.cases if case != "table"]:
        for language in TREEBANKS:
            for name, measured in CASES[case](language, "dev" if arguments.dev else "test"):
                results.setdefault(name, {})[language] = measured
    if not arguments.dev:
        results = (json.loads(RESULTS.read_text()) if RESULTS.exists() else {}) | results
        RESULTS.write_text("{\n" + ",\n".join(f' "{k}": {json.dumps(v)}' for k, v in results.items()) + "\n}\n")
    print_table(results)


if __name__ == "__main__":
    warnings.simplefilter("ignore", fewtrees.InputWarning)
    main()
