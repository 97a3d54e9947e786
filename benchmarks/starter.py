"""What the starters are worth on languages that they have never seen, from no trees and from few.

    python benchmarks/starter.py [--dev] [--seeds N] [SETTING... | table]

Every run is scored on the target's test file, from gold words, with no FEATS given. Its result joins
benchmarks/results/starter.json, and what is there is not run again. With --dev, the dev files are used, and the results
go to runs/starter, where the models stay too. FEWTREES_DATA names the treebanks' folder.
A SETTING may have wildcards, as in 'curve-*'.
"""

import argparse
import fnmatch
import json
import os
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from filelock import FileLock
from function_heads import promote_function_words
from timing import FEWTREES, cost

import fewtrees
from fewtrees.corpus.sentence import count_words
from fewtrees.features.hints import count_tags
from fewtrees.utils.files import write_text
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
}
ALL, GLOSSED = (*FOLDERS, "wolof"), ("zaar", "bambara")
# Only these have more trees than an official sample of about 20.
LARGER = "irish", "wolof", "zaar", "bambara"
# The sizes at which a simulated annotator trains again.
STEPS = {"irish": (10, 20, 50, 100, 450), "zaar": (10, 20, 50, 100, 200)}
RELEASE = "release 0.1.0"


class Setting(NamedTuple):
    """`model` is used as it is where there are no `trees`, and else is what training starts from."""

    model: str
    languages: tuple[str, ...]
    trees: int = 0
    given: str = "forms"
    chains: int = 2
    function_heads: bool = False


SETTINGS = {
    "0-upos": Setting("starter", ALL, given="upos"),
    "0-list": Setting("starter", ("wolof", *GLOSSED), given="list"),
    "0-gloss": Setting("starter", GLOSSED, given="glosses"),
    "0-forms": Setting("starter", ALL),
    "0-xlmr": Setting("starter-xlmr", ALL),
    "0-gloss-xlmr": Setting("starter-xlmr", GLOSSED, given="glosses"),
    "20": Setting("starter", ALL, 20),
    "20-xlmr": Setting("starter-xlmr", (*ALL[:5], "wolof"), 20),
    "20-gloss-xlmr": Setting("starter-xlmr", GLOSSED, 20, "glosses"),
    "20-release": Setting(RELEASE, ALL, 20),
    "50": Setting("starter", LARGER, 50, chains=1),
    "100": Setting("starter", LARGER, 100, chains=1),
}
# Like the last two, the learning curves have one chain a model, and one seed.
CURVES = {
    "irish": {"starter-xlmr": "forms", "starter": "forms", "none": "forms"},
    "zaar": {"starter": "glosses", "none": "forms"},
}
SETTINGS |= {
    f"curve-{language}-{model}-{trees}": Setting(model, (language,), trees, given, chains=1)
    for language, models in CURVES.items()
    for model, given in models.items()
    for trees in (0, *STEPS[language])
    if trees or model != "none"
}
SETTINGS |= {
    f"sud-{model}-{trees}": Setting(model, languages, trees, chains=1, function_heads=True)
    for trees, languages in ((20, LARGER), (100, ("irish",)))
    for model in ("starter", "none")
}


def read(language, part, has_glosses=False, function_heads=False):
    in_targets = f"targets/UD_{FOLDERS.get(language)}/{part}.conllu.gz"
    path = DATA / (in_targets if language in FOLDERS else f"ud-2.15/UD_Wolof-WTB/wo_wtb-ud-{part}.conllu")
    sentences = list(fewtrees.read(path))
    for word in (word for sentence in sentences for word in sentence.words if not has_glosses):
        word.misc = [item for item in word.misc if item.startswith("Space")]
    for sentence in sentences if function_heads else ():
        promote_function_words(sentence)
    return sentences


def first_trees(language, count, has_glosses=False, function_heads=False):
    trees = read(language, "train", has_glosses, function_heads)
    return trees[:count] if language in LARGER else trees


def write_word_list(language, path):
    """The training file's 300 commonest forms, each with its usual tag."""
    commonest = sorted(count_tags(read(language, "train")).items(), key=lambda entry: -entry[1].total())[:300]
    path.write_text("form\tupos\n" + "".join(f"{f}\t{tags.most_common(1)[0][0]}\n" for f, tags in commonest), "utf-8")
    return path


def model_for(setting, language, seed, folder):
    if setting.given == "list":
        return fewtrees.train((), folder, lexicon=write_word_list(language, folder.with_suffix(".tsv")), progress=False)
    if not setting.trees or (folder / "manifest.json").exists():
        return fewtrees.load(folder if setting.trees else setting.model)
    trees = first_trees(language, setting.trees, setting.given == "glosses", setting.function_heads)
    fewtrees.write(trees, path := folder.with_suffix(".conllu"))
    if setting.model == RELEASE:
        cost(*FEWTREES, "train", path, "-o", folder, "--threads", 1, released=True)
        return fewtrees.load(folder)
    options = {"settings": {"regime.chains": setting.chains}, "seed": seed, "threads": 1, "progress": False}
    return fewtrees.train(path, folder, from_model=setting.model, **options)


def scores(model, gold, keep=()):
    # The input has neither lemmas nor features, so none can leak.
    given = [replace(tree, words=[replace(w, lemma=None, feats=None) for w in tree.words]) for tree in gold]
    evaluation = fewtrees.evaluate(gold, model.parse(given, keep=keep))
    arcs = evaluation.calibration["ArcProb"]
    shares = {"LAS": evaluation["LAS"].f1, "UPOS": evaluation["UPOS"].f1, "calibration_error": arcs.error}
    return {
        name: round(100 * share, 2)
        for name, share in (shares | {"overconfidence": arcs.confidence - arcs.accuracy}).items()
    }


def measure(name, language, seed, part):
    setting, folder = SETTINGS[name], RUNS / f"{name}-{language}-{seed}"
    model, keep = model_for(setting, language, seed, folder), ["upos"] * (setting.given == "upos")
    result = scores(model, read(language, part, setting.given == "glosses", setting.function_heads), keep)
    if name.startswith("curve") and (following := [size for size in STEPS[language] if size > setting.trees]):
        # What it would cost to correct this model's drafts of the trees up to the next step.
        batch = read(language, "train", setting.given == "glosses")[setting.trees : following[0]]
        wrong = 1 - scores(model, batch, keep)["LAS"] / 100
        result["corrections"] = round(wrong * count_words(batch))
    return result


def stored(path):
    return json.loads(path.read_text()) if path.exists() else {}


def store(path, key, result):
    """A line for each run. Two processes may share the file."""
    with FileLock(RUNS / "lock"):
        rows = (
            f" {json.dumps(name)}: {json.dumps(own)}" for name, own in sorted((stored(path) | {key: result}).items())
        )
        write_text(path, ["{\n", ",\n".join(rows), "\n}\n"])


def print_table(results):
    runs = defaultdict(lambda: defaultdict(list))
    for key, result in results.items():
        name, language, _ = key.split()
        if name in SETTINGS:
            runs[name][language].append(result)
    for name, by_language in runs.items():
        las, error = (
            {k: mean(r[key] for r in own) for k, own in by_language.items()} for key in ("LAS", "calibration_error")
        )
        cells = ", ".join(f"{language} {las[language]:.1f} ({len(own)})" for language, own in by_language.items())
        print(f"{name}: LAS {mean(las.values()):.1f}, calibration error {mean(error.values()):.1f}; {cells}")


def seeds_of(setting):
    return 3 if setting.trees == 20 and setting.chains > 1 and setting.model != RELEASE else 1


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("settings", nargs="*", default=list(SETTINGS))
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    path, part = (RUNS / "dev.json", "dev") if arguments.dev else (RESULTS, "test")
    RUNS.mkdir(parents=True, exist_ok=True)
    for seed in range(arguments.seeds):
        for name in (name for pattern in arguments.settings for name in fnmatch.filter(SETTINGS, pattern)):
            for language in SETTINGS[name].languages:
                if (key := f"{name} {language} {seed}") not in stored(path) and seed < seeds_of(SETTINGS[name]):
                    result = measure(name, language, seed, part)
                    print(key, result, flush=True)
                    store(path, key, result)
    print_table(stored(path))


if __name__ == "__main__":
    keep_memory()
    use_threads(1)
    warnings.simplefilter("ignore", fewtrees.InputWarning)
    main()
