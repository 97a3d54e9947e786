"""Measure the confidence curves that treebanks of each size need, for `usual_calibrator`.

    python benchmarks/calibration.py Wolof-WTB:100 Turkish-IMST:20:FacebookAI/xlm-roberta-base ...

Each model trains on a treebank's first trees, with the encoder if one is named, and with no dev file. The dev file then
shows which curves its final samples really needed, and how far off the stored ones are. A treebank with no training
file trains on its first dev trees, and is judged on the others. FEWTREES_DATA names the treebanks' folder.
"""

import json
import os
import sys
from itertools import islice
from pathlib import Path

import msgspec

import fewtrees
from fewtrees.corpus.sentence import count_words
from fewtrees.model.calibration import calibrate
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.model.storage.model_files import ModelFiles

RUNS = Path("runs/calibration")


def measure(name: str, size: int, encoder: str | None = None) -> dict[str, object]:
    [treebank] = Path(os.environ["FEWTREES_DATA"]).glob(f"ud-*/UD_{name}")
    dev = list(fewtrees.read(next(treebank.glob("*-dev.conllu"))))
    if train := next(treebank.glob("*-train.conllu"), None):
        sentences = list(islice(fewtrees.read(train), size))
    else:
        sentences, dev = dev[:size], dev[size:]
    folder = RUNS / f"{name}-{size}-{Path(encoder or 'plain').name}"
    if not (folder / "manifest.json").exists():
        fewtrees.write(sentences, folder.with_suffix(".conllu"))
        fewtrees.train(folder.with_suffix(".conllu"), folder, encoder=encoder, from_model="none", progress=False)
    parts = ModelFiles.read(folder, read_manifest(folder), "cpu")
    scores = fewtrees.evaluate(dev, fewtrees.load(folder).parse(dev))
    arcs = scores.calibration["ArcProb"]
    return {
        "treebank": name,
        "trees": size,
        "encoder": encoder,
        "words": count_words(sentences),
        "LAS": round(scores["LAS"].f1, 4),
        "error": round(arcs.error, 4),
        "overconfidence": round(arcs.confidence - arcs.accuracy, 4),
        "stored": msgspec.to_builtins(parts.calibrators),
        "needed": msgspec.to_builtins(calibrate(parts.parser, dev, count_words(sentences), "cpu")),
    }


if __name__ == "__main__":
    RUNS.mkdir(parents=True, exist_ok=True)
    for argument in sys.argv[1:]:
        name, size, *encoder = argument.split(":")
        print(json.dumps(measure(name, int(size), *encoder)), flush=True)
