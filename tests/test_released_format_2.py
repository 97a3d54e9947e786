"""What version 0.2.0 stored still opens. It wrote the files in stored/format-2, which must never be made again."""

import json
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch
from helpers import STORED, analyses
from reviewing import review_app
from starlette.testclient import TestClient

import fewtrees
from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.training.loop import Chain


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED.with_name("format-2"), tmp_path / "stored"))


def test_a_model_parses_as_it_did():
    parsed = list(fewtrees.load("plain").parse_files(STORED.with_name("text.txt")))
    assert analyses(parsed) == analyses(fewtrees.read("plain.conllu"))


def test_a_checkpoint_resumes_where_it_stopped(cli, monkeypatch):
    """Its last two epochs draw other random numbers than that release did, so the weights are only close."""
    epochs, end_epoch = [], Chain._end_epoch
    monkeypatch.setattr(Chain, "_end_epoch", lambda chain, *rest: (epochs.append(chain.epoch), end_epoch(chain, *rest)))
    command = "train own.conllu -o plain-unfinished --recipe small.toml --epochs 8 --set regime.chains=1 --resume"
    result = cli(*command.split())
    assert result.status == 0, result.err
    assert epochs == [6, 7]
    load = safetensors.torch.load_file
    [resumed], [finished] = (
        map(load, Path(name).glob("parser-*.safetensors")) for name in ("plain-unfinished", "plain")
    )
    assert resumed.keys() == finished.keys()
    vectors = [torch.cat([weights[name].float().flatten() for name in finished]) for weights in (resumed, finished)]
    assert torch.cosine_similarity(*vectors, 0) > 0.98


def test_a_checkpoint_that_stopped_before_it_had_copied_its_starter_begins_again(cli):
    checkpoint = Path("plain-unfinished/checkpoint")
    job = json.loads((checkpoint / "job.json").read_bytes())
    (checkpoint / "job.json").write_text(json.dumps(job | {"origin": "the starter of that release"}))
    command = "train own.conllu -o plain-unfinished --recipe small.toml --epochs 8 --set regime.chains=1 --resume"
    assert "differs from this training in its starting model" in cli(*command.split()).err
    (checkpoint / "chain-0.safetensors").unlink()
    result = cli(*command.split())
    assert result.status == 0, result.err


def test_a_review_opens_with_its_model_its_curve_and_the_corrections_that_it_had_noticed():
    path = Path("review.conllu")
    before = list(fewtrees.read(path))
    [point] = json.loads(Path("review.conllu.review/curve.json").read_bytes())["points"]
    expected = json.loads(Path("confirmed.json").read_bytes())

    def confirmed():
        return {s.sent_id: list(map(sorted, confirmed_by_word(s))) for s in list(fewtrees.read(path))[-4:]}

    assert confirmed() != expected
    page = TestClient(review_app(path, None), base_url="http://127.0.0.1")
    assert confirmed() == expected and analyses(fewtrees.read(path)) == analyses(before)
    [shown] = page.get("/training").json()["curve"]
    assert shown.items() >= point.items()

    page = TestClient(review_app(path, STORED / "graph"), base_url="http://127.0.0.1")
    for index in range(len(before) - 4, len(before)):
        page.post("/command", json={"name": "open", "tab": "tab", "show": index}).raise_for_status()
    after = list(fewtrees.read(path))
    assert confirmed() == expected and analyses(after) != analyses(before)
    assert (after[-4].words[3].upos, after[-3].words[2].lemma) == ("SYM", "know")
