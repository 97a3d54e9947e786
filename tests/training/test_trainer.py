"""Every command that trains takes the same sources, and a model remembers its own."""

import shutil

import pytest
from helpers import GRAPH, TINY, as_text, sample, written

import fewtrees
from fewtrees.review.retraining import Retrainer
from fewtrees.training.data.sources import Sources
from fewtrees.training.options import RunOptions

QUICK = {"recipe": TINY, "settings": {"regime.chains": 1, "raw.sure": 0}, "epochs": 2, "progress": False}


@pytest.fixture
def files(tmp_path):
    own = written(tmp_path / "own.conllu", as_text(sample()[:12]))
    related = written(tmp_path / "cousin.conllu", as_text(sample()[12:30]))
    return own, related, written(tmp_path / "raw.txt", " ".join(s.text for s in sample()[30:50]))


def retrained(like, treebank):
    retrainer, done = Retrainer(treebank.parent / "review", like, Sources(), RunOptions(epochs=2)), []
    retrainer.start([treebank], done.append)
    retrainer._thread.join()
    assert retrainer.failure is None
    return fewtrees.load(done[0]).info


def test_retraining_repeats_the_sources_or_names_the_one_that_is_missing(files, tmp_path):
    own, related, raw = files
    lexicon = written(tmp_path / "words.tsv", "zork\tzorkish\n")
    first = fewtrees.train(own, tmp_path / "model", related=related, raw=raw, lexicon=lexicon, **QUICK).info
    lexicon.unlink()
    again = retrained(tmp_path / "model", own)
    assert [(s["role"], s["name"]) for s in again["trained_on"]] == [
        ("train", "own.conllu"),
        ("related", "cousin.conllu"),
        ("raw", "raw.txt"),
    ]
    assert again["files"] == first["files"]
    raw.unlink()
    with pytest.raises(fewtrees.InputError, match=r"trained with --raw raw\.txt, which is not found"):
        retrained(tmp_path / "review" / "model", own)


def test_retraining_goes_on_from_the_same_earlier_model(files, tmp_path):
    shutil.copytree(GRAPH, tmp_path / "earlier")
    first = fewtrees.train(files[0], tmp_path / "model", from_model=tmp_path / "earlier", epochs=2, progress=False)
    assert retrained(tmp_path / "model", files[0])["files"] == first.info["files"]


def test_an_audit_trains_with_the_sources_that_it_is_given(files, cli):
    result = cli("audit", files[0], "--recipe", TINY, "--epochs", 1, "--related", files[1])
    assert result.status == 0 and result.err.count("cousin.conllu (related)") == 4
