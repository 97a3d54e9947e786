"""How the first release (commit 239b66c) wrote format-1/, but for `graph` and `transition`. It runs with no other.

The files are never made again. A release that changes a format adds a folder beside this one.
"""

# isort: skip_file
import os
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
import torch

import fewtrees
from fewtrees.annotation.retraining import Retrainer
from fewtrees.cli.demo import SAMPLE
from fewtrees.experiments.runner import run_experiment
from fewtrees.training import running, worker
from fewtrees.training.catalogue import named_recipes
from fewtrees.training.chain_state import save_chain
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.recipe import load_recipe

SOURCES = {"related": "related.conllu", "raw": "raw.txt"}
INPUTS = {"vectors": "vectors.vec", "lexicon": "lexicon.tsv", "encoder": "lab/bert"}
OPTIONS = {"recipe": "small.toml", "epochs": 8, "progress": False}


def write_inputs():
    sentences = sorted(fewtrees.read(SAMPLE), key=lambda sentence: abs(len(sentence.words) - 7))
    own, related, raw, test = sentences[:30], sentences[30:40], sentences[40:50], sentences[50:60]
    for name, trees in {"own": own, "related": related, "test": test}.items():
        fewtrees.write(trees, f"{name}.conllu")
    Path("raw.txt").write_text("".join(f"{sentence.text}\n\n" for sentence in raw))
    words = [word for sentence in own for word in sentence.words]
    Path("lexicon.tsv").write_text("".join(sorted({f"{w.form}\t{w.lemma}\t{w.upos}\n" for w in words})))
    forms, random = sorted({word.form.lower() for word in words}), np.random.default_rng(0)
    Path("vectors.vec").write_text(
        "".join(f"{f} {' '.join(map(str, random.normal(size=4).round(2)))}\n" for f in forms)
    )
    repository = Path("hub/models--lab--bert")
    save_encoder(repository / "snapshots" / ("0" * 40), 0)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("0" * 40)


def run_chains(folder, count, *_):
    for number in range(count):
        worker.run_chain(Checkpoint(folder), number, torch.device("cpu"), None)


def train_with_a_checkpoint(name, **sources):
    """The checkpoint is of the last chain after 6 epochs of 8, when it has drawn samples."""

    def save_and_copy(chain, path):
        save_chain(chain, path)
        if chain.epoch == 6 and path.parents[1].name == name:
            shutil.rmtree(f"{name}-unfinished", ignore_errors=True)
            shutil.copytree(name, f"{name}-unfinished")

    with patch.multiple(worker, save_chain=save_and_copy, _CHECKPOINT_SECONDS=-1):
        return fewtrees.train("own.conllu", name, **OPTIONS, **sources)


def write_review(model):
    drafts = model.parse(Path("../text.txt").read_text(), id_prefix="draft-")
    fewtrees.write([*fewtrees.read("own.conllu"), *drafts], "review.conllu")
    retrainer = Retrainer(Path("review.conllu.review"), load_recipe("small.toml"), "small.toml", 8, "cpu")
    retrainer.start([Path("review.conllu")], None, None, print)
    retrainer._thread.join()


if __name__ == "__main__":
    os.environ |= {"HF_HUB_CACHE": "hub", "HF_HUB_OFFLINE": "1"}
    sys.path.append(str(Path(__file__).resolve().parents[1]))
    os.chdir(Path(__file__).parent / "format-1")
    torch.set_num_threads(1)
    from test_encoder import save_encoder

    write_inputs()
    with patch.object(running, "run_chains", run_chains):
        models = {
            "plain": train_with_a_checkpoint("plain"),
            "all-inputs": train_with_a_checkpoint("all-inputs", **SOURCES, **INPUTS, settings={"regime.chains": 1}),
            "continued": fewtrees.train("test.conllu", "continued", from_model="plain", epochs=8, progress=False),
        }
        write_review(models["plain"])
    for name, model in models.items():
        fewtrees.write(model.parse_files("../text.txt"), f"{name}.conllu")
    run_experiment(Path("grid.toml"), Path("grid"), Path("work"), 1, "cpu")
    shutil.rmtree("work")
    for picture in Path("grid").glob("*.svg"):
        picture.unlink()
    papers = {name: load_recipe(name) for name in named_recipes() if name.startswith(("bnnp", "stackprop"))}
    Path("recipes.json").write_bytes(msgspec.json.encode(papers) + b"\n")
