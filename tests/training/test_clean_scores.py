"""No score is shown on trees that a teacher, an earlier model or a starter has learned."""

from dataclasses import replace
from pathlib import Path

import msgspec
import pytest
from helpers import GRAPH, STORED, as_text, sample, written

import fewtrees
from fewtrees import InputError, InputWarning
from fewtrees.model.seen import checksum
from fewtrees.model.storage.manifest import read_manifest, write_model
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.starter import model_folder
from fewtrees.training.data.related import with_related
from fewtrees.training.data.resources import Resources
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.options import RunOptions
from fewtrees.training.planning import plan_held_out
from fewtrees.training.recipes.recipe import load_recipe
from fewtrees.training.trainer import Trainer

SETTINGS = {"regime.chains": 1, "raw.sure": 0, "segmenter.iterations": 1}
QUICK = {"recipe": STORED / "small.toml", "settings": SETTINGS, "epochs": 1, "progress": False}


@pytest.fixture
def bank(tmp_path):
    return written(tmp_path / "bank.conllu", as_text(sample()[:15]))


def test_a_teacher_of_raw_text_never_sees_the_held_out_trees_and_a_distilled_student_has_none(
    bank, tmp_path, monkeypatch, cli
):
    teachers, teach = [], Trainer._teacher
    monkeypatch.setattr(Trainer, "_teacher", lambda *given: teachers.append(teach(*given)) or teachers[-1])
    raw = written(tmp_path / "raw.txt", " ".join(sentence.text for sentence in sample()[30:35]))
    model = fewtrees.train(bank, tmp_path / "model", raw=raw, **QUICK)
    assert len(model.seen - teachers[0].seen) == model.info["held_out"]["sentences"] == 3

    options = "--epochs", 1, "--set", "raw.borrowing.source_words=50"
    assert cli("distill", tmp_path / "model", "-o", tmp_path / "student", *options).status == 0
    assert read_manifest(tmp_path / "student").held_out is None


def test_a_starters_own_sentences_are_flagged_and_never_scored(bank, tmp_path):
    folder, starter = model_folder(Path("starter")), tmp_path / "donor"
    manifest = read_manifest(folder)
    files = ModelFiles.read(folder, manifest, "cpu")
    tables = msgspec.structs.replace(files.parser.tables, seen=list(map(checksum, sample()[:40])))
    write_model(starter, manifest, replace(files, parser=replace(files.parser, tables=tables)).encode())
    gold = sample()[30:45]
    parsed = written(tmp_path / "parsed.conllu", as_text(fewtrees.load(starter).parse(gold, keep=["upos"])))
    with pytest.warns(InputWarning, match="the model has learned 10 of the sentences"):
        assert fewtrees.evaluate(gold, parsed)["Sentences"].gold == 5
    with pytest.raises(InputError, match="no sentence would give a clean score"):
        fewtrees.evaluate(gold[:10], list(fewtrees.read(parsed))[:10])
    # The mark belongs to the draft, so another model's draft has none.
    assert fewtrees.evaluate(gold, fewtrees.load(GRAPH).parse(fewtrees.read(parsed))).learned == 0

    options = {"from_model": starter, "settings": SETTINGS, "epochs": 1, "progress": False}
    dev = written(tmp_path / "dev.conllu", as_text(sample()[38:43]))
    model = fewtrees.train(bank, tmp_path / "model", dev=dev, **options)
    assert model.info["held_out"]["sentences"] == 3 and model.info["from_starter"]
    assert len(model.seen) == 17
    with pytest.raises(InputError, match="no score on them would be clean"):
        fewtrees.crossval(bank, folds=2, threads=1, **options)


def test_a_related_treebank_gives_away_no_held_out_tree_and_no_fold(tmp_path):
    recipe = load_recipe("default")
    related = written(tmp_path / "related.conllu", as_text(sample()[20:]))
    data = TrainingData(sample()[:40], [], [], kept_out=sample()[40:45])
    _, resources = with_related([str(related)], data, Resources(), recipe, RunOptions())
    borrowed = set(map(checksum, resources.borrowed["related"]))
    held_out = plan_held_out(data.train, recipe, resources)
    assert held_out and max(held_out) < 20 <= max(plan_held_out(data.train, recipe, Resources()))
    assert borrowed == set(map(checksum, sample()[20:40] + sample()[45:]))


def test_the_examples_that_a_starter_read_are_not_scored(bank):
    gold = sample()[10:20]
    with pytest.warns(InputWarning, match="the model has learned 5 of the sentences"):
        scores = fewtrees.evaluate(gold, fewtrees.load("starter", examples=bank).parse(gold, keep=["upos"]))
    assert scores["Sentences"].gold == 5
