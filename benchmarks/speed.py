"""fewtrees beside UDPipe 1 and spaCy, on Irish. Run it on a quiet machine with two cores.

    python benchmarks/speed.py [MODEL... | training | compare | encoder | serving | scale | large | plot | table]

Models are trained once, and stay in runs/speed. The measurements go to benchmarks/results/speed-*.json.
"""

import json
import os
import random
import sys
import time
from itertools import islice
from pathlib import Path
from statistics import mean
from unittest.mock import patch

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
RUNS, RESULTS, PEERS = ROOT / "runs/speed", ROOT / "benchmarks/results", ROOT / "benchmarks/peers.py"
TRAIN, TEST = (DATA / f"ud-2.0/UD_Irish-IDT/ga-ud-{part}.conllu" for part in ("train", "test"))
IRISH = TRAIN, TEST, DATA / "targets/UD_Irish-IDT/train.conllu.gz"
LARGE = DATA / "ud-2.1/UD_English-EWT/en-ud-train.conllu"
OUTPUT = RUNS / "output.conllu"
WORDS, PARAGRAPH_SENTENCES = 34_000, 5

ON_TWO_CORES = *FEWTREES, "train", "--threads", 2
FEW = {
    "100": (*ON_TWO_CORES, RUNS / "100.conllu", "-o"),
    "20-xlmr": (*ON_TWO_CORES, RUNS / "20.conllu", "--encoder", "FacebookAI/xlm-roberta-base", "-o"),
}
SEEDS = {"default": 0, "default-1": 1, "default-2": 2}
TRAININGS = {
    "udpipe": (PEERS, "udpipe", "train", TRAIN),
    "spacy": (PEERS, "spacy", "train", TRAIN),
    **{name: (*ON_TWO_CORES, TRAIN, "--seed", seed, "-o") for name, seed in SEEDS.items()},
    "student": (*FEWTREES, "distill", RUNS / "default", TRAIN, "-o"),
    **FEW,
}
# Each system's model, and its flags.
SYSTEMS = {
    "UDPipe 1": ("udpipe",),
    "spaCy": ("spacy",),
    "fewtrees": ("default",),
    "fewtrees --fast": ("default", "--fast"),
    "fewtrees student": ("student",),
}


def trained(model):
    """Train the named model unless that has been done, and return what its training cost."""
    if not (record := RUNS / f"{model}.json").exists():
        for trees in (20, 100):
            fewtrees.write(islice(fewtrees.read(TRAIN), trees), RUNS / f"{trees}.conllu")
        record.write_text(json.dumps(cost(*TRAININGS[model], RUNS / model)))
    return json.loads(record.read_text())


def parse(text, model, *flags):
    trained(model)
    if model in ("udpipe", "spacy"):
        return cost(PEERS, model, "parse", RUNS / model, text, OUTPUT)
    command = *FEWTREES, "parse", RUNS / model, text, "-o", OUTPUT, "--threads", 1, *flags
    return cost(*command)


def las(model, *flags):
    parse(TEST.with_suffix(".txt"), model, *flags)
    return official_scores(TEST, OUTPUT)["LAS"]


def text_of(words, treebanks=IRISH, between_paragraphs="\n\n"):
    """About so many words, in which no sentence stands twice, and their exact number."""
    distinct = list({sentence.text: sentence for path in treebanks for sentence in fewtrees.read(path)}.values())
    random.Random(0).shuffle(distinct)
    sentences = next(stretches(distinct, words))
    texts = (sentence.text for sentence in sentences)
    paragraphs = iter(lambda: " ".join(islice(texts, PARAGRAPH_SENTENCES)), "")
    (path := RUNS / f"{words}.txt").write_text(between_paragraphs.join(paragraphs) + "\n", encoding="utf-8")
    return path, count_words(sentences)


def speed(words, model, *flags):
    """Measure parsing by the quickest of a few runs, since a shared machine only ever adds time."""

    def quickest(text, runs):
        return min((parse(text, model, *flags) for _ in range(runs)), key=lambda spent: spent["seconds"])

    text, count = text_of(words)
    start_up, whole = quickest(text_of(1)[0], 3), quickest(text, 2)
    return {
        "one_sentence": start_up,
        "words_per_second": round(count / (whole["seconds"] - start_up["seconds"])),
        "megabytes": whole["megabytes"],
    }


def training():
    return {model: trained(model) | ({"las": las(model)} if model in SEEDS else {}) for model in TRAININGS}


def compare():
    def megabytes(model):
        return round(sum(path.stat().st_size for path in (RUNS / model).rglob("*") if path.is_file()) / 1e6, 1)

    return {
        name: {"las": las(*system), **speed(WORDS, *system), "model_megabytes": megabytes(system[0])}
        for name, system in SYSTEMS.items()
    }


def encoder():
    """Measure parsing with an encoder, and what rounding its weights costs one model in accuracy."""
    results = speed(4000, "20-xlmr")
    gold = list(fewtrees.read(TEST))
    use_threads(1)
    for name, is_rounded in (("las_in_8_bits", True), ("las_in_32_bits", False)):
        with patch("fewtrees.features.encoder.pretrained.HAS_EIGHT_BIT", is_rounded):
            parsed = fewtrees.load(RUNS / "20-xlmr").parse(gold)
        results[name] = round(100 * fewtrees.evaluate(gold, parsed)["LAS"].f1, 2)
    return results


def serving():
    trained("100")
    return load_test(RUNS / "100", [sentence.text for sentence in fewtrees.read(TEST)])


def scale():
    """Measure how time and memory grow with the text. Each is one line of English, for there is too little Irish."""
    texts = {words: path for path, words in (text_of(size, [LARGE], " ") for size in (19_000, 190_000))}
    return {
        "help_seconds": min(cost(*FEWTREES, "--help")["seconds"] for _ in range(3)),
        "length": {words: parse(text, "default", "--fast") for words, text in texts.items()},
        "two_workers": parse(texts[max(texts)], "default", "--fast", "--workers", 2),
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


def table():
    names = "training", "compare", "encoder", "serving"
    trainings, systems, xlmr, server = (json.loads((RESULTS / f"speed-{name}.json").read_text()) for name in names)

    def rate(result):
        return f"{result['words_per_second']:,} words a second"

    def times(ours, theirs):
        ratio = systems[ours]["words_per_second"] / systems[theirs]["words_per_second"]
        return rate(systems[ours]), f"{ratio:.1f} times the speed of {theirs}"

    seconds = mean(trainings[name]["seconds"] for name in SEEDS)
    # UDPipe trains on one thread, so its CPU time is what it takes on an idle machine.
    irish = f"{seconds:.0f} s", f"1/{trainings['udpipe']['cpu_seconds'] / seconds:.1f} of the time of UDPipe 1"
    sentence, student = systems["fewtrees"]["one_sentence"], systems["fewtrees student"]
    rows = {
        f"Training on Irish, at {mean(trainings[name]['las'] for name in SEEDS):.1f} LAS": irish,
        "Training on 100 trees": (f"{trainings['100']['seconds']:.0f} s", ""),
        "Training on 20 trees, with XLM-R": (f"{trainings['20-xlmr']['seconds']:.0f} s", ""),
        f"A distilled model, at {student['las']:.1f} LAS": times("fewtrees student", "spaCy"),
        "`--fast`": times("fewtrees --fast", "spaCy"),
        "The default model": times("fewtrees", "UDPipe 1"),
        "A model with XLM-R": (rate(xlmr), ""),
        f"`serve`, with 16 clients and {server['busy']} refusals": (rate(server), ""),
        "One sentence, the whole process": (f"{sentence['seconds']:.1f} s", f"{sentence['megabytes']} MB"),
    }
    print("| What | Measured | In comparison |\n|---|---|---|")
    for name, cells in rows.items():
        print("|", " | ".join([name, *cells]), "|")


MEASUREMENTS = {part.__name__: part for part in (training, compare, encoder, serving, scale, large)}

if __name__ == "__main__":
    RUNS.mkdir(parents=True, exist_ok=True)
    for part in sys.argv[1:] or ("training", "compare", "encoder", "serving", "scale", "plot", "table"):
        if part in TRAININGS:
            trained(part)
        elif part in MEASUREMENTS:
            (RESULTS / f"speed-{part}.json").write_text(json.dumps(MEASUREMENTS[part](), indent=1) + "\n")
        else:
            {"plot": plot, "table": table}[part]()
