"""What the starters are worth on languages that they have never seen, from no trees and from few.

    python benchmarks/starter.py [--dev] [SETTING... | table]

Every run is scored on the target's test file, from gold words. Its result joins benchmarks/results/starter.json, and
what is there is not run again. With --dev, the dev files are used, and the results go to runs/starter, where the
models stay too. FEWTREES_DATA names the treebanks' folder. A SETTING may have wildcards, as in 'without-*'.
"""

import argparse
import fnmatch
import json
import os
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from filelock import FileLock

import fewtrees
from fewtrees.features.counts.knowledge import STATED_RELATIONS
from fewtrees.features.hints import count_tags
from fewtrees.language.statements import Language
from fewtrees.model import learning
from fewtrees.training.data.reordering import word_order
from fewtrees.ud.inventory import universal
from fewtrees.utils.memory import keep_memory
from fewtrees.utils.threads import use_threads

DATA, RUNS = Path(os.environ["FEWTREES_DATA"]), Path("runs/starter")
RESULTS = Path(__file__).parent / "results" / "starter.json"
FOLDERS = {
    "irish": "Irish-IDT",
    "kazakh": "Kazakh-KTB",
    "kurmanji": "Kurmanji-MG",
    "sorbian": "Upper_Sorbian-UFAL",
    "buryat": "Buryat-BDT",
    "zaar": "Zaar-Autogramm",
    "bambara": "Bambara-CRB",
    "bokota": "Bokota-ChibErgIS",
    "chintang": "Chintang-CTNTB",
}
EIGHT = ("irish", "kazakh", "kurmanji", "sorbian", "buryat", "wolof", "zaar", "bambara")
GLOSSED = ("zaar", "bambara", "bokota", "chintang")
# The others have only an official sample of about 20 trees, which stands in for the first 20.
LARGER = ("irish", "wolof", "zaar", "bambara")


class Setting(NamedTuple):
    """`given` names what the input has besides its forms. The trees are read as examples, unless `is_trained`."""

    languages: tuple[str, ...]
    given: str = ""
    trees: int = 0
    is_trained: bool = False
    model: str = "starter"
    # A source of knowledge that is withheld.
    without: str = ""


SETTINGS = {
    "upos-0": Setting(EIGHT, "upos"),
    "upos-5": Setting(EIGHT, "upos", 5),
    "upos-20": Setting(EIGHT, "upos", 20),
    "upos-100": Setting(LARGER, "upos", 100),
    "glosses-0": Setting(GLOSSED, "glosses"),
    "glosses-20": Setting(GLOSSED, "glosses", 20),
    "both-0": Setting(GLOSSED, "upos glosses"),
    "both-20": Setting(GLOSSED, "upos glosses", 20),
    "list-0": Setting(("wolof", "zaar", "bambara"), "list"),
    "forms-0": Setting(EIGHT),
    "forms-20": Setting(EIGHT, trees=20),
    "trained-forms-20": Setting(EIGHT, "", 20, True),
    "trained-upos-20": Setting(EIGHT, "upos", 20, True),
    "trained-corpus-forms-20": Setting(EIGHT, "corpus", 20, True),
    "trained-corpus-upos-20": Setting(EIGHT, "corpus upos", 20, True),
    "trained-both-20": Setting(GLOSSED, "upos glosses", 20, True),
    "trained-forms-100": Setting(LARGER, "", 100, True),
    "trained-upos-100": Setting(LARGER, "upos", 100, True),
    "xlmr-forms-0": Setting(EIGHT[:5], model="starter-xlmr"),
    "xlmr-forms-20": Setting(EIGHT[:5], trees=20, model="starter-xlmr"),
    "xlmr-glosses-0": Setting(GLOSSED, "glosses", model="starter-xlmr"),
    "xlmr-trained-forms-20": Setting(EIGHT[:5], "", 20, True, "starter-xlmr"),
    "with-order": Setting(EIGHT, "upos order"),
    "with-features": Setting(EIGHT, "upos feats"),
    "without-corpus": Setting(EIGHT, "upos", without="corpus"),
    "without-corpus-forms-20": Setting(EIGHT, trees=20, without="corpus"),
    "without-corpus-upos-20": Setting(EIGHT, "upos", 20, without="corpus"),
    "without-drafts": Setting(EIGHT, "upos", without="drafts"),
    "without-drafts-glosses": Setting(GLOSSED, "glosses", without="drafts"),
    "without-drafts-and-guessed-tags": Setting(GLOSSED, "glosses", without="guesses"),
    "without-translations": Setting(GLOSSED, "glosses", without="translations"),
}


@cache
def read(language, part, has_glosses=False):
    in_targets = f"targets/UD_{FOLDERS.get(language)}/{part}.conllu.gz"
    path = DATA / (in_targets if language in FOLDERS else f"ud-2.15/UD_Wolof-WTB/wo_wtb-ud-{part}.conllu")
    sentences = list(fewtrees.read(path))
    for word in (word for sentence in sentences for word in sentence.words if not has_glosses):
        word.misc = [item for item in word.misc if item.startswith("Space")]
    return sentences


def first_trees(language, count, has_glosses=False):
    trees = read(language, "train", has_glosses)
    return trees if count == 20 and len(trees) < 40 else trees[:count]


def usual_sides(language):
    """Return true statements on word order: the side of each relation that has it in 70% of the training file."""
    trees = [
        replace(s, words=[replace(w, deprel=universal(w.deprel)) for w in s.words]) for s in read(language, "train")
    ]
    before = {name: share for name, share in word_order(trees).items() if name in STATED_RELATIONS}
    return {name: "before" if share > 0.5 else "after" for name, share in before.items() if abs(share - 0.5) >= 0.2}


def model_for(setting, language, gold):
    has_glosses = "glosses" in setting.given
    folder = RUNS / f"{setting.model}-{language}-{setting.trees}-{'glossed' if has_glosses else 'plain'}"
    unparsed = []
    if "corpus" in setting.given:
        # As in a review, the treebank's file also holds the sentences that are still to be done.
        folder = folder.with_name(f"{folder.name}-{setting.given.replace(' ', '-')}-{len(gold)}")
        for tree in gold:
            words = [fewtrees.Word(w.id, w.form, upos=w.upos if "upos" in setting.given else None) for w in tree.words]
            unparsed.append(fewtrees.Sentence(words, ["# draft = feats"]))
    if setting.given == "list":
        commonest = sorted(count_tags(read(language, "train")).items(), key=lambda entry: -entry[1].total())[:300]
        rows = "".join(f"{form}\t{tags.most_common(1)[0][0]}\n" for form, tags in commonest)
        folder.with_suffix(".tsv").write_text(f"form\tupos\n{rows}", "utf-8")
        return fewtrees.train((), folder, lexicon=folder.with_suffix(".tsv"), progress=False)
    if not setting.trees:
        return fewtrees.load(setting.model)
    treebank = folder.with_suffix(".conllu")
    fewtrees.write(first_trees(language, setting.trees, has_glosses) + unparsed, treebank, overwrite=True)
    if not setting.is_trained:
        return fewtrees.load(setting.model, examples=treebank)
    if (folder / "manifest.json").exists():
        return fewtrees.load(folder)
    return fewtrees.train(treebank, folder, from_model=setting.model, threads=1, progress=False, overwrite=True)


def measure(setting, language, part):
    gold = read(language, part, "glosses" in setting.given)
    model = model_for(setting, language, gold)
    keep = [column for column in ("upos", "feats") if column in setting.given.split()]
    if setting.without == "translations":
        gold = [replace(sentence, comments=[]) for sentence in gold]
    if "order" in setting.given:
        model = model.with_parser(learning.with_language(model.parser, Language(order=usual_sides(language))))
    parser, _ = model.adapted(gold, keep)
    if setting.without == "corpus":
        parser = learning.with_corpus(parser, None)
    if setting.without == "guesses":
        parser = learning.with_corpus(parser, replace(parser.corpus, guesses=parser.corpus.tags, drafts=None))
    if setting.without == "drafts":
        parser = learning.with_corpus(parser, replace(parser.corpus, drafts=None))
    evaluation = fewtrees.evaluate(gold, list(parser.parse(gold, keep)))
    arcs = evaluation.calibration["ArcProb"]
    shares = {"LAS": evaluation["LAS"].f1, "calibration_error": arcs.error, "excess": arcs.confidence - arcs.accuracy}
    return {name: round(100 * share, 2) for name, share in shares.items()}


def stored(path):
    return json.loads(path.read_text()) if path.exists() else {}


def store(path, key, result):
    """Add a line for this run. Two processes may share the file."""
    with FileLock(RUNS / "lock"):
        rows = [
            f" {json.dumps(name)}: {json.dumps(run)}" for name, run in sorted((stored(path) | {key: result}).items())
        ]
        path.write_text("{\n" + ",\n".join(rows) + "\n}\n")


def print_table(results):
    by_setting = defaultdict(dict)
    for key, result in results.items():
        name, language = key.split()
        by_setting[name][language] = result
    for name, runs in by_setting.items():
        las, error, excess = (mean(run[key] for run in runs.values()) for key in ("LAS", "calibration_error", "excess"))
        cells = ", ".join(f"{language} {run['LAS']:.1f}" for language, run in runs.items())
        print(f"{name}: LAS {las:.1f}, calibration error {error:.1f} ({excess:+.1f}); {cells}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("settings", nargs="*", default=list(SETTINGS))
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_args()
    path, part = (RUNS / "dev.json", "dev") if arguments.dev else (RESULTS, "test")
    RUNS.mkdir(parents=True, exist_ok=True)
    for name in (name for pattern in arguments.settings for name in fnmatch.filter(SETTINGS, pattern)):
        for language in SETTINGS[name].languages:
            if f"{name} {language}" not in stored(path):
                store(path, f"{name} {language}", measure(SETTINGS[name], language, part))
    print_table(stored(path))


if __name__ == "__main__":
    keep_memory()
    use_threads(1)
    warnings.simplefilter("ignore", fewtrees.InputWarning)
    main()
