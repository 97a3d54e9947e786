"""fewtrees beside UDPipe 1 and spaCy on Irish, and how it scales. Run it on a quiet machine.

    python benchmarks/speed.py [udpipe | spacy | default | student | compare | scale | large | plot ...]

Models are trained once, and stay in runs/speed. The other parts write benchmarks/results/speed-*.json.
"""

import json
import os
import random
import sys
import time
from itertools import cycle, islice
from pathlib import Path

from accuracy import official_scores
from plotting import new_panel, save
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
RUNS, RESULTS, PEERS = ROOT / "runs/speed", ROOT / "benchmarks/results", ROOT / "benchmarks/peers.py"
TRAIN, TEST = (DATA / f"ud-2.0/UD_Irish-IDT/ga-ud-{part}.conllu" for part in ("train", "test"))
LARGE = DATA / "ud-2.1/UD_English-EWT/en-ud-train.conllu"
OUTPUT = RUNS / "output.conllu"
WORDS, PARAGRAPH_SENTENCES = 200_000, 5

TRAININGS = {
    "udpipe": (PEERS, "udpipe", "train", TRAIN),
    "spacy": (PEERS, "spacy", "train", TRAIN),
    "default": (*FEWTREES, "train", TRAIN, "--threads", 2, "-o"),
    "student": (*FEWTREES, "distill", RUNS / "default", "-o"),
}
# Each system's model, and its flags.
SYSTEMS = {
    "UDPipe 1": ("udpipe",),
    "spaCy": ("spacy",),
    "fewtrees": ("default",),
    "fewtrees --fast": ("default", "--fast"),
    "fewtrees student": ("student",),
}


def training(model):
    if not (record := RUNS / f"{model}.json").exists():
        record.write_text(json.dumps(cost(*TRAININGS[model], RUNS / model)))
    return json.loads(record.read_text())


def parse(text, model, *flags):
    if model in ("udpipe", "spacy"):
        return cost(PEERS, model, "parse", RUNS / model, text, OUTPUT)
    return cost(*FEWTREES, "parse", RUNS / model, text, "-o", OUTPUT, "--threads", 1, *flags)


def text_of(words, between_paragraphs="\n\n"):
    """All the Irish sentences, shuffled, and repeated until there are so many words."""
    sentences = [*fewtrees.read(TRAIN), *fewtrees.read(TEST)]
    random.Random(0).shuffle(sentences)
    texts = (sentence.text for sentence in next(stretches(cycle(sentences), words)))
    paragraphs = iter(lambda: " ".join(islice(texts, PARAGRAPH_SENTENCES)), "")
    (path := RUNS / f"{words}.txt").write_text(between_paragraphs.join(paragraphs) + "\n", encoding="utf-8")
    return path


def compare():
    results = {}
    for name, (model, *flags) in SYSTEMS.items():
        results[name] = {"training": training(model)}
        parse(TEST.with_suffix(".txt"), model, *flags)
        las, whole = official_scores(TEST, OUTPUT)["LAS"], parse(text_of(WORDS), model, *flags)
        start_up = min(parse(text_of(1), model, *flags)["seconds"] for _ in range(2))
        results[name] |= {
            "las": las,
            "seconds": whole["seconds"],
            "start_up_seconds": start_up,
            "words_per_second": round(WORDS / (whole["seconds"] - start_up)),
            "megabytes": whole["megabytes"],
            "model_megabytes": round(sum(f.stat().st_size for f in (RUNS / model).rglob("*") if f.is_file()) / 1e6, 1),
        }
    return results


def scale():
    """Each of the long texts is one line."""
    return {
        "help_seconds": min(cost(*FEWTREES, "--help")["seconds"] for _ in range(3)),
        "length": {words: parse(text_of(words, " "), "default", "--fast") for words in (WORDS, 10 * WORDS)},
        "workers": {count: parse(text_of(WORDS), "default", "--workers", count) for count in (1, 2)},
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


def large():
    # The first time also loads the compiled code.
    training_rate(TRAIN)
    rates = {"Irish": training_rate(TRAIN), "English": training_rate(LARGE)}
    spent = cost(*FEWTREES, "train", LARGE, "--threads", 2, "-o", RUNS / "large", "--epochs", 2)
    return {"words_per_second": rates, "English": spent}


def plot():
    panel = new_panel()
    for name, result in json.loads((RESULTS / "speed-compare.json").read_text()).items():
        point = result["words_per_second"], result["las"]
        panel.plot(*point, "o", color="C0" if name.startswith("fewtrees") else "grey")
        panel.annotate(name, point, (0, 7), textcoords="offset points", ha="center")
    panel.set(xscale="log", xlabel="Words a second, on one thread", ylabel="Irish LAS, from raw text")
    panel.margins(0.15)
    save(panel, [2000, 5000, 10_000, 20_000], "speed.svg")


MEASUREMENTS = {"compare": compare, "scale": scale, "large": large}

if __name__ == "__main__":
    RUNS.mkdir(parents=True, exist_ok=True)
    for part in sys.argv[1:] or [*TRAININGS, *MEASUREMENTS, "plot"]:
        if part in TRAININGS:
            training(part)
        elif part == "plot":
            plot()
        else:
            (RESULTS / f"speed-{part}.json").write_text(json.dumps(MEASUREMENTS[part](), indent=1) + "\n")
