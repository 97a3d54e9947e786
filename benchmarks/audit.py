"""Does Audit give a short list with the errors at the top? The starter judges, as on a review's first day.

    python benchmarks/audit.py

Ten errors are planted in sixty sentences, once for each seed: five words get the relation of a random other word, and
five a random other head. FEWTREES_DATA names the treebanks' folder.
"""

import os
import random
from pathlib import Path
from statistics import fmean

import fewtrees
from fewtrees.annotation.audit import audit_with
from fewtrees.corpus.sentence import copied, count_heads
from fewtrees.corpus.validity import tree_fault
from fewtrees.ud.inventory import universal
from fewtrees.utils.threads import use_threads

TARGETS = Path(os.environ["FEWTREES_DATA"], "targets")
TREEBANKS = {
    "English sample": Path(fewtrees.__file__).parent / "sample" / "english.conllu",
    "Zaar dev": TARGETS / "UD_Zaar-Autogramm" / "dev.conllu.gz",
    "Bambara dev": TARGETS / "UD_Bambara-CRB" / "dev.conllu.gz",
    "Kurmanji dev": TARGETS / "UD_Kurmanji-MG" / "dev.conllu.gz",
}
SENTENCES, ERRORS, TOP, SEEDS = 60, 10, 20, range(10, 15)


def other_heads(tree, word):
    """Return the other words, punctuation apart, that could be this word's head in a tree."""
    heads = [other.head for other in tree.words]
    return [
        other.id
        for other in tree.words
        if other.id not in (word.id, word.head)
        and other.upos != "PUNCT"
        and not tree_fault([*heads[: word.id - 1], other.id, *heads[word.id :]])
    ]


def with_errors(trees, seed):
    """Return copies of the trees with errors in different sentences, and each error's sentence and word."""
    chance = random.Random(seed)
    trees = list(map(copied, trees))
    relations = [word.deprel for tree in trees for word in tree.words if word.head]
    planted = set()
    for tree in chance.sample(trees, len(trees)):
        words = [word for word in tree.words if word.head and word.upos != "PUNCT" and other_heads(tree, word)]
        if not words or len(planted) == ERRORS:
            continue
        word = chance.choice(words)
        if len(planted) % 2:
            word.head = chance.choice(other_heads(tree, word))
        else:
            word.deprel = chance.choice([name for name in relations if universal(name) != universal(word.deprel)])
        planted.add((tree.line, word.id))
    return trees, planted


def main():
    use_threads(1)
    starter = fewtrees.load("starter")

    def suspects(trees):
        return [(suspect.line, suspect.word) for suspect in audit_with(starter, trees)]

    print(
        f"| Treebank | Errors among the first {TOP} | Fewest | Length of the list | Arcs listed with no error planted |"
    )
    print("|---|---|---|---|---|")
    for name, path in TREEBANKS.items():
        trees = list(fewtrees.read(path))[:SENTENCES]
        found, lengths = [], []
        for seed in SEEDS:
            spoiled, planted = with_errors(trees, seed)
            listed = suspects(spoiled)
            found.append(len(planted & set(listed[:TOP])))
            lengths.append(len(listed))
        untouched = f"{len(suspects(trees))} of {count_heads(trees)}"
        print(f"| {name} | {fmean(found):.1f} | {min(found)} | {fmean(lengths):.0f} | {untouched} |", flush=True)


if __name__ == "__main__":
    main()
