"""fewtrees beside UDPipe 1 and spaCy, on Irish. Run it on a quiet machine with two cores.

    python benchmarks/speed.py [--runs FOLDER] [--beside SOURCE FOLDER]... [PART...]

A PART is one of train, compare, training, serving, scale, large and plot, or the name of a model to train. Models are
trained once, and stay in the --runs folder. The measurements go to benchmarks/results/speed-*.json.

With --beside, `compare` also runs its commands with the fewtrees in another SOURCE folder, on whichever models stand
in that FOLDER. Those figures are printed, and not stored. A model that is named as a PART is trained there too.
"""

import argparse
import compileall
import json
import os
import random
import shutil
import time
from collections import defaultdict
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mean
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from typing import NamedTuple

from accuracy import official_scores
from plotting import new_panel, save
from serving import load_test
from timing import FEWTREES, cost

import fewtrees
from fewtrees.corpus.sentence import count_words, stretches
from fewtrees.training.build_chain import build_chain
from fewtrees.training.planning import plan_job
from fewtrees.training.recipes.recipe import load_recipe
from fewtrees.utils.memory import keep_memory
from fewtrees.utils.threads import use_threads

DATA = Path(os.environ["FEWTREES_DATA"])
ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks/results"
PEERS = ROOT / "benchmarks/peers.py"
STORY = ROOT / "tests/field/story.flextext"
TRAIN, TEST = (DATA / f"ud-2.0/UD_Irish-IDT/ga-ud-{part}.conllu" for part in ("train", "test"))
IRISH = TRAIN, TEST, DATA / "targets/UD_Irish-IDT/train.conllu.gz"
LARGE = DATA / "ud-2.1/UD_English-EWT/en-ud-train.conllu"
PARAGRAPH_SENTENCES = 5

PEER_MODELS = "udpipe", "spacy"
SEEDS = {"default": 0, "default-1": 1, "default-2": 2}
MODELS = *PEER_MODELS, *SEEDS, "student", "20-xlmr"


class System(NamedTuple):
    """A model, the flags that it parses with, the words that it is timed on, and the peer that it is compared with."""

    model: str
    flags: tuple[str, ...] = ()
    words: int = 34_000
    peer: str | None = None


SYSTEMS = {
    "UDPipe 1": System("udpipe"),
    "spaCy": System("spacy"),
    "fewtrees": System("default", peer="UDPipe 1"),
    "fewtrees --fast": System("default", ("--fast",), peer="spaCy"),
    "fewtrees student": System("student", peer="spaCy"),
    "fewtrees with XLM-R": System("20-xlmr", words=4000),
}


class Build(NamedTuple):
    """A version of fewtrees: the folder that it is imported from, and the folder of its models and files."""

    source: Path
    runs: Path

    @property
    def output(self):
        return self.runs / "output.conllu"

    def run(self, *arguments, **variables):
        """Run a command of fewtrees, and return its cost."""
        return cost(*FEWTREES, *arguments, PYTHONPATH=self.source, **variables)

    def first_trees(self, count):
        fewtrees.write(islice(fewtrees.read(TRAIN), count), path := self.runs / f"{count}.conllu", overwrite=True)
        return path

    def train(self, model):
        """Train the named model unless it stands there already, and store what that cost beside it."""
        folder = self.runs / model
        if any(folder.glob("*")):
            return
        if model in PEER_MODELS:
            spent = cost(PEERS, model, "train", TRAIN, folder)
        elif model == "student":
            spent = self.run("distill", self.runs / "default", TRAIN, "-o", folder)
        elif model == "20-xlmr":
            encoder = "--encoder", "FacebookAI/xlm-roberta-base"
            spent = self.run("train", self.first_trees(20), *encoder, "--threads", 2, "-o", folder)
        else:
            spent = self.run("train", TRAIN, "--seed", SEEDS[model], "--threads", 2, "-o", folder)
        (self.runs / f"{model}.json").write_text(json.dumps(spent))

    def parse(self, text, system):
        """Parse a text on one thread, and return the cost."""
        self.output.unlink(missing_ok=True)
        folder = self.runs / system.model
        if system.model in PEER_MODELS:
            return cost(PEERS, system.model, "parse", folder, text, self.output)
        return self.run("parse", folder, text, "-o", self.output, "--threads", 1, *system.flags)

    def las(self, system):
        self.parse(TEST.with_suffix(".txt"), system)
        return official_scores(TEST, self.output)["LAS"]


def text_of(folder, words, treebanks=IRISH, between_paragraphs="\n\n"):
    """Write a text of about so many words, in which no sentence stands twice. Return it, and its exact count."""
    distinct = list({sentence.text: sentence for path in treebanks for sentence in fewtrees.read(path)}.values())
    random.Random(0).shuffle(distinct)
    sentences = next(stretches(distinct, words))
    texts = (sentence.text for sentence in sentences)
    paragraphs = iter(lambda: " ".join(islice(texts, PARAGRAPH_SENTENCES)), "")
    (path := folder / f"{words}.txt").write_text(between_paragraphs.join(paragraphs) + "\n", encoding="utf-8")
    return path, count_words(sentences)


def quickest(runs, rounds):
    """Return the least cost of each run, since a shared machine only ever adds time. The runs take turns."""
    costs = defaultdict(list)
    for _ in range(rounds):
        for key, run in runs.items():
            costs[key].append(run())
    return {key: min(spent, key=lambda one: one["seconds"]) for key, spent in costs.items()}


def parsing(builds):
    """Measure each system that each build has a model for."""
    texts = {words: text_of(builds[0].runs, words) for words in {1, *(system.words for system in SYSTEMS.values())}}
    present = {
        (build, name): system
        for build in builds
        for name, system in SYSTEMS.items()
        if (build.runs / system.model).exists()
    }
    starts = quickest({key: partial(key[0].parse, texts[1][0], system) for key, system in present.items()}, 3)
    wholes = quickest({key: partial(key[0].parse, texts[s.words][0], s) for key, s in present.items()}, 5)
    results = {build: {} for build in builds}
    for (build, name), system in present.items():
        start, whole = starts[build, name], wholes[build, name]
        files = [path for path in (build.runs / system.model).rglob("*") if path.is_file()]
        results[build][name] = {
            # A model of 20 trees is timed for its encoder's sake, and is no match for the others.
            "las": None if system.model == "20-xlmr" else build.las(system),
            "one_sentence": start,
            "words_per_second": round(texts[system.words][1] / (whole["seconds"] - start["seconds"])),
            "megabytes": whole["megabytes"],
            "model_megabytes": round(sum(path.stat().st_size for path in files) / 1e6, 1),
        }
    return results


def story_parses(build, has_bytecode, count):
    """Return the seconds of the first few parses of a story, by a fresh copy of the package with an empty home folder.

    pip compiles Python files to bytecode as it installs them, and uv does not. Without bytecode, the libraries and
    Python's own modules have none either.
    """
    with TemporaryDirectory() as scratch:
        fresh = Build(Path(scratch, "source"), Path(scratch))
        shutil.copytree(
            build.source / "fewtrees", fresh.source / "fewtrees", ignore=shutil.ignore_patterns("__pycache__")
        )
        variables = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "FEWTREES_CACHE"), scratch) | {
            "PYTHONDONTWRITEBYTECODE": ""
        }
        if has_bytecode:
            compileall.compile_dir(fresh.source, quiet=1)
        else:
            variables["PYTHONPYCACHEPREFIX"] = Path(scratch, "bytecode")
        outputs = (Path(scratch, f"{number}.conllu") for number in range(count))
        return [fresh.run("parse", "starter", STORY, "-o", output, **variables)["seconds"] for output in outputs]


def story(build):
    """Measure the first parse of a story after installing, and a later one. A build with no starter has neither."""
    try:
        first, *later = story_parses(build, True, 4)
    except CalledProcessError:
        return {}
    return {"first": first, "first_without_bytecode": story_parses(build, False, 1)[0], "later": min(later)}


def retraining(build):
    """Measure the training that the review's Retrain starts, on 100 trees."""
    with TemporaryDirectory() as scratch:
        return build.run("train", build.first_trees(100), "--threads", 2, "-o", Path(scratch, "model"))


def compare(build, others=()):
    builds = [build, *others]
    systems = parsing(builds)
    results = [{"systems": systems[one], "story": story(one), "retraining": retraining(one)} for one in builds]
    columns = [cells_of(result, results[0]["systems"]) for result in results]
    print("| What | Measured |", *(f"{other.source} |" for other in others))
    print("|---" * (1 + len(builds)) + "|")
    for row in dict.fromkeys(row for column in columns for row in column):
        print(f"| {row} |", *(f"{column.get(row, '')} |" for column in columns))
    return results[0]


def cells_of(result, peers):
    """Return one build's cells of the table, by the names of their rows."""
    stories = {
        "first": "The first parse of a story, installed by pip",
        "first_without_bytecode": "The same with no bytecode, as uv installs it",
        "later": "A later parse",
    }
    cells = {stories[key]: f"{seconds:.2f} s" for key, seconds in result["story"].items()}
    for name, measured in result["systems"].items():
        rate = f"{measured['words_per_second']:,} words a second"
        if (peer := SYSTEMS[name].peer) in peers:
            rate += f", {measured['words_per_second'] / peers[peer]['words_per_second']:.2f} times {peer}"
        if measured["las"] is not None:
            rate += f", at {measured['las']:.1f} LAS"
        cells[name] = rate
        cells[f"{name}: start-up and one sentence"] = f"{measured['one_sentence']['seconds']:.2f} s"
        cells[f"{name}: memory"] = f"{measured['megabytes']} MB"
    return cells | {"Retrain on 100 trees": f"{result['retraining']['seconds']:.1f} s"}


def training(build):
    """Collect what each training cost, and score the default recipe with each seed."""
    for model in MODELS:
        build.train(model)
    records = {model: build.runs / f"{model}.json" for model in MODELS}
    costs = {model: json.loads(record.read_text()) for model, record in records.items() if record.exists()}
    scores = {model: build.las(System(model)) for model in SEEDS}
    return {"costs": costs, "las": scores, "mean_las": round(mean(scores.values()), 2)}


def serving(build):
    build.train("default")
    return load_test(build.runs / "default", [sentence.text for sentence in fewtrees.read(TEST)])


def scale(build):
    """Measure how time and memory grow with the text. Each is one line of English, for there is too little Irish."""
    build.train("default")
    texts = {words: path for path, words in (text_of(build.runs, size, [LARGE], " ") for size in (19_000, 190_000))}
    return {
        "help_seconds": min(build.run("--help")["seconds"] for _ in range(3)),
        "length": {words: build.parse(text, SYSTEMS["fewtrees --fast"]) for words, text in texts.items()},
        "two_workers": build.parse(texts[max(texts)], System("default", ("--fast", "--workers", "2"))),
    }


def training_rate(treebank):
    """Words a second in one chain's first epoch."""
    use_threads(1)
    keep_memory()
    sentences = list(fewtrees.read(treebank))
    chain = build_chain(plan_job(sentences, sentences[:1], load_recipe("default")), 0, "cpu")
    start = time.process_time()
    next(step for step in chain.run() if step.ends_epoch)
    return round(count_words(sentences) / (time.process_time() - start))


def large(build):
    # The first time also warms torch up.
    training_rate(TRAIN)
    rates = {"Irish": training_rate(TRAIN), "English": training_rate(LARGE)}
    spent = build.run("train", LARGE, "--threads", 2, "-o", build.runs / "large", "--epochs", 2)
    return {"words_per_second": rates, "English": spent}


def plot():
    panel = new_panel()
    for name, result in json.loads((RESULTS / "speed-compare.json").read_text())["systems"].items():
        if result["las"] is not None:
            point = result["words_per_second"], result["las"]
            panel.plot(*point, "o", color="C0" if name.startswith("fewtrees") else "grey")
            panel.annotate(name, point, (0, 7), textcoords="offset points", ha="center")
    panel.set(xscale="log", xlabel="Words a second, on one thread", ylabel="Irish LAS, from raw text")
    panel.margins(0.15)
    save(panel, [2000, 5000, 10_000, 20_000], "speed.svg")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=Path, default=ROOT / "runs/speed", metavar="FOLDER")
    parser.add_argument("--beside", nargs=2, type=Path, action="append", default=[], metavar=("SOURCE", "FOLDER"))
    parser.add_argument("parts", nargs="*", default=["train", "compare", "training", "serving", "scale", "plot"])
    arguments = parser.parse_args()
    build = Build(Path(fewtrees.__file__).parents[1], arguments.runs)
    others = [Build(*folders) for folders in arguments.beside]
    measurements = {part.__name__: part for part in (training, serving, scale, large)}
    measurements["compare"] = partial(compare, others=others)
    if unknown := set(arguments.parts) - {*measurements, *MODELS, "train", "plot"}:
        parser.error(f"there is no part '{min(unknown)}'")
    for one in (build, *others):
        one.runs.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts:
        if part in measurements:
            (RESULTS / f"speed-{part}.json").write_text(json.dumps(measurements[part](build), indent=1) + "\n")
        elif part in PEER_MODELS:
            build.train(part)
        elif part in MODELS:
            for one in (build, *others):
                one.train(part)
        elif part == "train":
            for system in SYSTEMS.values():
                build.train(system.model)
        else:
            plot()


if __name__ == "__main__":
    main()
