"""What the first release stored still opens.

The files in stored/format-1 were written by that release. Never make them again to get a test to pass.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
import safetensors.torch
import torch
from helpers import STORED, analyses, assert_valid
from starlette.testclient import TestClient

import fewtrees
from fewtrees.review.retraining import Retrainer
from fewtrees.review.store.curve import read_curve
from fewtrees.training.data.sources import Sources
from fewtrees.training.loop import Chain
from fewtrees.training.options import RunOptions
from fewtrees.training.recipes.recipe import Recipe, load_recipe

TEXT = STORED.parent / "text.txt"
PAPERS = json.loads((STORED / "recipes.json").read_bytes())
ALL_INPUTS = (
    "--vectors vectors.vec --lexicon lexicon.tsv --encoder lab/bert --related related.conllu --raw raw.txt "
    "--set regime.chains=1"
)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Work in a copy, with the tiny encoder in the Hugging Face cache."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("hub").resolve()))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def weights(model):
    [path] = Path(model).glob("parser-*.safetensors")
    return safetensors.torch.load_file(path)


@pytest.mark.parametrize("name", PAPERS)
def test_a_papers_recipe_means_what_it_did(name):
    """A key that is added later must have a default that keeps the meaning, and these recipes must leave it alone."""
    today = load_recipe(name)
    assert today == msgspec.convert(PAPERS[name] | {"description": today.description}, Recipe)


@pytest.mark.parametrize("name", ["graph", "transition", "plain", "all-inputs", "continued"])
def test_a_released_model_parses_as_it_did(stored, name):
    expected, parsed = list(fewtrees.read(f"{name}.conllu")), list(fewtrees.load(name).parse_files(TEXT))
    assert analyses(parsed) == analyses(expected)
    probabilities = [[word.arc_prob for s in side for word in s.words] for side in (parsed, expected)]
    assert probabilities[0] == pytest.approx(probabilities[1], abs=0.011)


@pytest.mark.parametrize(("name", "flags"), [("plain", ""), ("all-inputs", ALL_INPUTS)], ids=["plain", "all-inputs"])
def test_a_released_checkpoint_resumes_with_the_same_command_to_the_same_model(stored, cli, monkeypatch, name, flags):
    """small.toml extends the default recipe, which may have changed since."""
    epochs, end_epoch = [], Chain._end_epoch
    monkeypatch.setattr(Chain, "_end_epoch", lambda chain, *rest: (epochs.append(chain.epoch), end_epoch(chain, *rest)))
    result = cli(*f"train own.conllu -o {name}-unfinished --recipe small.toml --epochs 8 {flags} --resume".split())
    assert result.status == 0, result.err
    assert epochs == [6, 7]
    # Two epochs move weights by ten times this. Another processor's rounding moves them by less.
    torch.testing.assert_close(weights(f"{name}-unfinished"), weights(name), atol=0.005, rtol=0.002)


def test_training_goes_on_from_a_released_model_with_all_its_inputs(stored, tmp_path):
    model = fewtrees.train("test.conllu", "next", from_model="all-inputs", epochs=2, progress=False)
    assert model.info["encoder"] == fewtrees.load("all-inputs").info["encoder"]
    assert weights("next").keys() == weights("all-inputs").keys()
    assert_valid(list(model.parse_files(TEXT)), tmp_path)


def retrain(retrainer, treebank):
    done = []
    retrainer.start([Path(treebank)], done.append)
    retrainer._thread.join()
    assert retrainer.failure is None
    return fewtrees.load(done[0]).info


@pytest.mark.parametrize("name", ["all-inputs", "continued"])
def test_retrain_repeats_the_sources_of_a_released_model(stored, name):
    earlier = fewtrees.load(name).info
    again = retrain(Retrainer(Path("retrained"), Path(name), Sources(), RunOptions(epochs=2)), "own.conllu")
    others = [[(s["role"], s["name"]) for s in info["trained_on"] if s["role"] != "train"] for info in (earlier, again)]
    assert others[0] == others[1] and again["encoder"] == earlier["encoder"]
    assert weights("retrained/model").keys() == weights(name).keys()
    assert any(note.startswith("a model trained on") for note in again["resources"]) == (name == "continued")


def test_a_released_review_folder_opens_with_its_model_and_curve_and_is_retrained(stored, cli, monkeypatch):
    before, folder = Path("review.conllu").read_bytes(), Path("review.conllu.review")
    [point] = json.loads((folder / "curve.json").read_bytes())["points"]
    seen = {}

    def look(app, *_):
        with TestClient(app, base_url="http://127.0.0.1") as page:
            seen.update(
                page.post("/command", json={"name": "show", "tab": "tab"}).json(), **page.get("/training").json()
            )

    monkeypatch.setattr("fewtrees.utils.web.hosting.listen", look)
    assert cli("review", "review.conllu").status == 0
    assert [summary["draft"] for summary in seen["summaries"]] == [False] * 30 + [True] * 3
    assert seen["can"]["audit"] and [{key: shown[key] for key in point} for shown in seen["curve"]] == [point]

    retrainer = Retrainer(folder, folder / "model", Sources(), RunOptions(epochs=2))
    assert retrain(retrainer, "review.conllu")["recipe_name"] == "small.toml"
    assert read_curve(folder / "curve.json")[0].las == point["las"]
    assert Path("review.conllu").read_bytes() == before


def test_a_released_experiments_results_are_still_reported(stored, cli):
    tables = Path("grid/tables.md").read_text("utf-8")
    result = cli("experiment", "grid.toml", "--workers", 0)
    assert "2 of 2 runs are finished" in result.err
    assert {line for line in tables.splitlines() if line.startswith("|")} <= set(result.out.splitlines())
