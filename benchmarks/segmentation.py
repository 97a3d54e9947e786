"""Fit only the segmenter, on whole treebanks and on 20 trees, and score it on raw test text with the official scorer.

    python benchmarks/segmentation.py

It writes benchmarks/results/segmentation.json, by treebank and number of trees. With 0 trees, the rules alone decide.
FEWTREES_DATA names the treebanks' folder.
"""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from accuracy import RESULTS, official_scores

import fewtrees
from fewtrees.reading.tokenizer.fitting import SegmenterSettings, train_segmenter, untrained_segmenter
from fewtrees.reading.tokenizer.text_reader import TextReader
from fewtrees.utils.threads import use_threads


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
    results = {}
    for text in sorted(Path(os.environ["FEWTREES_DATA"]).glob("ud-*/*/*-ud-test.txt")):
        source = next(file for part in ("train", "sample", "dev") for file in text.parent.glob(f"*-{part}.conllu"))
        trees = list(fewtrees.read(source))
        by_size = results[text.parent.name] = {"0": scores(untrained_segmenter(), text)}
        for count in sorted({min(20, len(trees)), len(trees)}):
            by_size[str(count)] = scores(train_segmenter(trees[:count], SegmenterSettings()), text)
        path.write_text(json.dumps(results, indent=1) + "\n")
        print(text.parent.name, by_size, flush=True)
