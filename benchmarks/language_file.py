"""Measure what glosses and a language file give.

    python benchmarks/language_file.py features test     # The table of labels, against treebanks' own FEATS
    python benchmarks/language_file.py order test        # LAS with and without true statements on word order
    python benchmarks/language_file.py glosses           # Tsez's ergative pronouns and Kalamang's objects

FEWTREES_DATA names the data folder. Choose settings on dev, and keep test for the final figures. A model's folder may
follow, in place of the starter.
"""

import os
import sys
import warnings
from collections import Counter
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import fewtrees
from fewtrees.language.glosses import gloss_by_morpheme
from fewtrees.language.statements import Language
from fewtrees.language.template import STATED_ORDER
from fewtrees.utils.threads import use_threads

DATA = Path(os.environ["FEWTREES_DATA"])
# These have one file each, so its even sentences serve as dev, and its odd ones as test.
GLOSSED_DONORS = ["Hausa-NorthernAutogramm", "Hausa-SouthernAutogramm", "Hausa-WesternAutogramm", "Chukchi-HSE"]
GLOSSED_TARGETS = ["Chintang-CTNTB", "Zaar-Autogramm", "Bambara-CRB"]
# A statement is true if so many of a relation's dependents in the dev file stand on that side, out of at least ten.
USUAL = 0.8
SENTENCES = 150
TSEZ = '[order]\nnsubj = "before"\nobj = "before"\ncase = "after"\n[glosses]\nERG = { deprel = "nsubj" }\n'
KALAMANG = '[order]\nobj = "before"\n[glosses]\nOBJ = { deprel = "obj" }\niam = { upos = "AUX", deprel = "aux" }\n'


def read(target: str, side: str) -> list[fewtrees.Sentence]:
    if target in GLOSSED_DONORS:
        sentences = list(fewtrees.read(next((DATA / "donors" / f"UD_{target}").glob("*.conllu.gz"))))
        return sentences[side == "test" :: 2]
    return list(fewtrees.read(DATA / "targets" / f"UD_{target}" / f"{side}.conllu.gz"))


def stating(model: str, text: str) -> fewtrees.Model:
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "language.toml")
        path.write_text(text, "utf-8")
        return fewtrees.load(model, language=path)


def features(side: str) -> None:
    """Of the features that the table gives and whose name the treebank uses, count those that the word has."""
    glossary = Language().glossary
    total: Counter[bool] = Counter()
    print("| Treebank | Features given | Right | Commonest errors |\n|---|--:|--:|---|")
    for name in GLOSSED_TARGETS + GLOSSED_DONORS:
        words = [word for sentence in read(name, side) for word in sentence.words]
        used = {feature.partition("=")[0] for word in words for feature in (word.feats or "").split("|")}
        verdicts: Counter[bool] = Counter()
        errors: Counter[str] = Counter()
        for word in filter(gloss_by_morpheme, words):
            for feature in glossary.features(gloss_by_morpheme(word), word.upos).split("|"):
                if feature and feature.partition("=")[0] in used:
                    is_right = feature in (word.feats or "").split("|")
                    verdicts[is_right] += 1
                    if not is_right:
                        errors[feature] += 1
        total += verdicts
        share = f"{verdicts[True] / verdicts.total():.1%}" if verdicts else "-"
        commonest = ", ".join(f"{feature} {count}" for feature, count in errors.most_common(4))
        print(f"| {name} | {verdicts.total():,} | {share} | {commonest} |")
    print(f"| All | {total.total():,} | {total[True] / total.total():.1%} | |")


def true_order(sentences: list[fewtrees.Sentence]) -> str:
    """Return a language file that states the usual side of each relation that `fewtrees language` asks about."""
    words = [word for sentence in sentences for word in sentence.words if word.head]
    lines = ["[order]"]
    for relation in STATED_ORDER:
        is_before = [word.id < word.head for word in words if word.deprel.partition(":")[0] == relation]
        if len(is_before) >= 10 and not 1 - USUAL < mean(is_before) < USUAL:
            lines.append(f'{relation} = "{"before" if mean(is_before) > 0.5 else "after"}"')
    return "\n".join(lines)


def order(side: str, model: str = "starter") -> None:
    """Parse each target from its gold UPOS, and from its words and any glosses alone."""
    plain = fewtrees.load(model)
    rows = []
    print("| Target | Tags | with order | No tags | with order | Calibration error, tags | with order |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for target in sorted(path.name.removeprefix("UD_") for path in (DATA / "targets").glob("UD_*")):
        gold = read(target, side)[:SENTENCES]
        told = stating(model, true_order(read(target, "dev")))
        scores = [fewtrees.evaluate(gold, m.parse(gold, keep=keep)) for keep in (["upos"], []) for m in (plain, told)]
        row = [score["LAS"].f1 for score in scores] + [score.calibration["ArcProb"].error for score in scores[:2]]
        rows.append(row)
        print(f"| {target} | {' | '.join(f'{100 * value:.1f}' for value in row)} |")
    print(f"| Mean | {' | '.join(f'{100 * mean(column):.1f}' for column in zip(*rows, strict=True))} |")


def glosses(model: str = "starter") -> None:
    """Count how many words with a label get its relation. These texts have no gold trees."""
    cases = [
        ("cldf/tsez-lines.csv", TSEZ, "-ERG", "PRON", "nsubj"),
        ("flex/kalamang.flextext", KALAMANG, "=OBJ", None, "obj"),
        ("flex/kalamang.flextext", KALAMANG, "iam", None, "aux"),
    ]
    print("| Text | Gloss | Words | Relation | With no file | With the file | Their mean ArcProb |")
    print("|---|---|--:|---|--:|--:|--:|")
    for file, text, label, upos, relation in cases:
        sentences = fewtrees.convert(DATA / "interlinear" / file, progress=False)[:400]
        counts = []
        for drafter in (fewtrees.load(model), stating(model, text)):
            drafts = [word for sentence in drafter.parse(sentences) for word in sentence.words]
            words = [word for word in drafts if label in gloss_by_morpheme(word) and upos in (None, word.upos)]
            counts.append(sum(word.deprel == relation for word in words))
        sure = mean(word.arc_prob for word in words)
        print(f"| {Path(file).stem} | `{label}` | {len(words)} | {relation} | {counts[0]} | {counts[1]} | {sure:.2f} |")


if __name__ == "__main__":
    use_threads(1)
    warnings.simplefilter("ignore", fewtrees.InputWarning)
    {"features": features, "order": order, "glosses": glosses}[sys.argv[1]](*sys.argv[2:])
