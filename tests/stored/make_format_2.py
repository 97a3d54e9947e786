"""How version 0.2.0 (commit 895717f) wrote format-2/. It runs with that version alone, and is never run again."""

# isort: skip_file
import json
import os
import shutil
import time
from pathlib import Path
from unittest.mock import patch

import torch
from starlette.testclient import TestClient

import fewtrees
from fewtrees.cli.review import review
from fewtrees.training import trainer, worker
from fewtrees.training.chain_state import save_chain
from fewtrees.training.checkpoint import Checkpoint

TEXT = "We saw the man with a map.\nNobody who knew the river came back.\nShe ran home.\nThey left early."


def run_chains(chains, at_once, device, report, cache):
    for checkpoint, number in chains:
        worker.run_chain(Checkpoint(checkpoint), number, device, cache)


def train_with_a_checkpoint():
    """The checkpoint is of the one chain after 6 epochs of 8, when it has drawn samples."""

    def save_and_copy(chain, path):
        save_chain(chain, path)
        if chain.epoch == 6:
            shutil.copytree("plain", "plain-unfinished")

    options = {"recipe": "small.toml", "epochs": 8, "settings": {"regime.chains": 1}, "progress": False}
    with patch.multiple(worker, save_chain=save_and_copy, _CHECKPOINT_SECONDS=-1):
        return fewtrees.train("own.conllu", "plain", **options)


def in_a_text_editor(sent_id, word_id, **values):
    sentences = list(fewtrees.read("review.conllu"))
    [sentence] = [sentence for sentence in sentences if sentence.sent_id == sent_id]
    for field, value in values.items():
        setattr(sentence.words[word_id - 1], field, value)
    fewtrees.write(sentences, "review.conllu")


def work_on_the_page(app, *_):
    """Retrain, correct drafts on the page and beside it, and note which values the page then shows as confirmed."""
    with TestClient(app, base_url="http://127.0.0.1") as page:

        def send(name, **details):
            version = page.post("/command", json={"name": "show"}).json()["version"]
            return page.post("/command", json={"name": name, "version": version, **details}).raise_for_status().json()

        send("retrain")
        while page.get("/training").json()["progress"] is not None:
            time.sleep(0.2)
        count = send("show")["count"]
        send("open", show=count - 4)
        send("edit", edit={"action": "set", "sentence": count - 4, "word": 2, "values": {"lemma": "see"}})
        send("edit", edit={"action": "accept", "sentence": count - 2})
        in_a_text_editor("story-1", 4, upos="SYM", deprel="dislocated")
        in_a_text_editor("story-2", 3, lemma="know")
        shown = [send("show", show=index)["sentence"] for index in range(count - 4, count)]
        confirmed = {s["sent_id"]: [word["checked"] for word in s["words"]] for s in shown}
        Path("confirmed.json").write_text(json.dumps(confirmed) + "\n")


if __name__ == "__main__":
    os.chdir(Path(__file__).parent / "format-2")
    torch.set_num_threads(1)
    shutil.copy("../format-1/small.toml", ".")
    fewtrees.write(list(fewtrees.read("../format-1/own.conllu"))[:16], "own.conllu")
    with patch.object(trainer, "run_chains", run_chains):
        model = train_with_a_checkpoint()
        fewtrees.write(model.parse_files("../text.txt"), "plain.conllu")
        shutil.copy("own.conllu", "review.conllu")
        Path("story.txt").write_text(TEXT)
        with patch("fewtrees.web.hosting.listen", work_on_the_page):
            review(Path("story.txt"), Path("review.conllu"), Path("plain"), epochs=8, input_format="lines")
