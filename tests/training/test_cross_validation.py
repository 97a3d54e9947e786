"""`crossval`."""

import json
from statistics import fmean, stdev

import pytest
from helpers import TINY, sample

import fewtrees
from fewtrees.corpus.sentence import count_words


def test_crossval_scores_each_tree_once_by_a_model_that_never_saw_it(cli, tmp_path):
    (folder := tmp_path / "release").mkdir()
    trees = [sentence for sentence in sample() if len(sentence.words) > 4][:6]
    for number, sentence in enumerate(trees):
        sentence.words[0].upos = f"ONLY{number}"
    fewtrees.write(trees, folder / "en_own-ud-test.conllu")
    flags = "--recipe", TINY, "--epochs", 4, "--set", "regime.chains=1", "--from", "none"
    result = json.loads(cli("crossval", folder, "--folds", 2, "--json", *flags).out)
    assert sum(fold["words"] for fold in result["folds"]) == count_words(trees)
    assert all(0 < fold["scores"]["UPOS"] <= 1 - 3 / fold["words"] for fold in result["folds"])
    las = [fold["scores"]["LAS"] for fold in result["folds"]]
    assert (result["mean"]["LAS"], result["standard_deviation"]["LAS"]) == pytest.approx((fmean(las), stdev(las)))
    assert "Lower --folds" in cli("crossval", folder, *flags).err
