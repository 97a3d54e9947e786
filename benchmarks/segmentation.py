"""Fit only the segmenter, on whole treebanks and on 20 trees, and score it on raw test text with the official scorer.

    python benchmarks/segmentation.py

It fills the column "now" of benchmarks/results/segmentation.json, and "rules" with no trees at all. With release
0.1.0 first on PYTHONPATH, it fills "released". FEWTREES_DATA names the treebanks' folder.
"""

import json
import os
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from accuracy import RESULTS, official_scores

import fewtrees
from fewtrees.utils.threads import use_threads

if IS_RELEASE := find_spec("fewtrees.tokenizer") is None:
    from fewtrees.pipeline.running_text import TextReader
    from fewtrees.training.segmentation import SegmenterSettings, train_segmenter
else:
    from fewtrees.reading.tokenizer.fitting import SegmenterSettings, train_segmenter, untrained_segmenter
    from fewtrees.reading.tokenizer.text_reader import TextReader


def scores(segmenter: object, text: Path) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "output.conllu")
        sentences = list(TextReader(segmenter).sentences([text.read_text(encoding="utf-8")]))
        # The scorer wants trees.
        for word in (word for sentence in sentences for word in sentence.words):
            word.head, word.deprel = min(word.id - 1, 1), "dep"
        fewtrees.write(sentences, output)
        found = official_scores(text.with_suffix(".conllu"), output)
    return {metric: found[metric] for metric in ("Sentences", "Words")}


if __name__ == "__main__":
    use_threads(1)
    path = RESULTS / "segmentation.json"
    results = json.loads(path.read_text()) if path.exists() else {}
    for text in sorted(Path(os.environ["FEWTREES_DATA"]).glob("ud-*/*/*-ud-test.txt")):
        source = next(file for part in ("train", "sample", "dev") for file in text.parent.glob(f"*-{part}.conllu"))
        trees, own = list(fewtrees.read(source)), results.setdefault(text.parent.name, {})
        for count in sorted({min(20, len(trees)), len(trees)}):
            row = own.setdefault(str(count), {})
            row["released" if IS_RELEASE else "now"] = scores(train_segmenter(trees[:count], SegmenterSettings()), text)
        if not IS_RELEASE:
            own["0"] = {"rules": scores(untrained_segmenter(), text)}
        path.write_text(json.dumps(results, indent=1) + "\n")
        print(text.parent.name, own, flush=True)
