"""Model folders and recipes."""

import json
import shutil

import pytest
from helpers import SAMPLE, TINY, analyses, written

import fewtrees
from fewtrees import InputError
from fewtrees.model.storage import manifest as manifests
from fewtrees.training.recipes.recipe import load_recipe


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "copy")


def test_a_model_is_json_safetensors_and_a_graph_and_holds_no_path(model_folder):
    assert {path.suffix for path in model_folder.iterdir()} == {".json", ".md", ".onnx", ".safetensors"}
    assert str(SAMPLE.parent) not in (model_folder / "manifest.json").read_text("utf-8")
    assert b".py" not in next(model_folder.glob("*.onnx")).read_bytes()


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"\1" + data[-8:]])
def test_damage_to_any_file_is_refused_by_name(folder, damage):
    for path in [path for path in folder.iterdir() if path.suffix != ".md"]:
        content = path.read_bytes()
        path.write_bytes(damage(content))
        with pytest.raises(InputError, match=f"damaged: {path.name}"):
            fewtrees.load(folder)
        path.write_bytes(content)


def test_a_missing_file_a_newer_format_and_no_model_are_refused_with_the_cause(folder, tmp_path):
    next(folder.glob("parser-*.safetensors")).unlink()
    with pytest.raises(InputError, match=r"damaged: parser-.*No such file"):
        fewtrees.load(folder)
    manifest = json.loads((folder / "manifest.json").read_text("utf-8"))
    written(folder / "manifest.json", json.dumps(manifest | {"format": 99, "novelty": 1}))
    with pytest.raises(InputError, match=r"newer fewtrees.*Upgrade"):
        fewtrees.load(folder)
    with pytest.raises(InputError, match="no such folder"):
        fewtrees.load(tmp_path / "missing")


@pytest.mark.parametrize("writes_before_the_crash", range(3))
def test_a_crash_while_saving_leaves_the_old_model(model, folder, monkeypatch, writes_before_the_crash):
    real_write, allowed = manifests.write_bytes, iter(range(writes_before_the_crash))

    def failing_write(path, content):
        next(allowed)
        real_write(path, content)

    monkeypatch.setattr(manifests, "write_bytes", failing_write)
    with pytest.raises(StopIteration):
        manifests.write_model(folder, manifests.read_manifest(folder), {"parser.json": b"1", "segmenter.json": b"2"})
    assert analyses(fewtrees.load(folder).parse("We ate.")) == analyses(model.parse("We ate."))


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json", "checkpoint/notes.txt"])
def test_a_folder_that_is_not_a_model_is_left_alone(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    path = written(tmp_path / name, "{}")
    for output in (tmp_path, path):
        with pytest.raises(InputError, match="not a model, so it is left alone"):
            fewtrees.train(SAMPLE, output)
    assert [found for found in tmp_path.rglob("*") if found.is_file()] == [path]


def test_recipes_extend_each_other_and_settings_come_last(tmp_path):
    shutil.copy(TINY, tmp_path / "base.toml")
    text = 'extends = "base.toml"\n[regime]\nchains = 3\nsampler = { kind = "sgld", rate = 0.5 }'
    changes = {"regime.chains": 4, "network.taggers.xpos": False}
    recipe = load_recipe(written(tmp_path / "own.toml", text), changes)
    assert (recipe.regime.chains, recipe.regime.samples, recipe.regime.sampler.temperature) == (4, 2, 1)
    assert recipe.schedule == load_recipe("default").schedule and "xpos" not in recipe.network.taggers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[regime]\nchain = 2", "unknown key `chain` - at `regime`"),
        ("[regime]\nchains = 0", r">= 1 - at `regime.chains`"),
        ('[regime]\nchains = "two"', "Expected `int`"),
        ('[network.parser]\nreads = ["nothing"]', "'parser' reads 'nothing'"),
        ('[network.inputs.type]\nkind = "vectors"', "'type' cannot name"),
        ("chains = = 2", "not valid TOML.*line 1"),
        ('extends = "own.toml"', "extends itself"),
        ('extends = "best ever"', "no recipe or file 'best ever'"),
        ("format = 2", "Upgrade"),
    ],
)
def test_a_bad_recipe_is_refused_with_the_key(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_recipe(written(tmp_path / "own.toml", text))


def test_the_schedule_scales_with_the_data():
    schedule, sizes = load_recipe("default").schedule, [200, 2_000, 20_000, 200_000]
    epochs = [schedule.epochs(words) for words in sizes]
    work = [count * words for count, words in zip(epochs, sizes, strict=True)]
    assert epochs == sorted(set(epochs), reverse=True) and work == sorted(set(work))


def test_the_card_gives_the_data_the_scores_and_the_way_to_load(model, model_folder):
    card = (model_folder / "MODEL_CARD.md").read_text("utf-8")
    assert "english.conllu: 200 sentences" in card and "fewtrees.load(" in card
    assert f"{100 * model.info['held_out']['given_words']['LAS']:.1f}" in card
