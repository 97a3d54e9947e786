"""--related, --from, --raw and --lexicon."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import SAMPLE, STORED, TINY, assert_valid, conllu, first_network, sample, written

import fewtrees
from fewtrees.corpus.sentence import count_words
from fewtrees.features.vectors import count_vectors
from fewtrees.model.decoding.lemmas import Lemmatizer
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.training.data.held_out import checksum
from fewtrees.training.data.mixing import MixingConfig
from fewtrees.training.data.resources import Resources
from fewtrees.training.data.sources import Sources
from fewtrees.training.data.treebanks import load_data
from fewtrees.training.options import RunOptions
from fewtrees.training.planning import plan_job
from fewtrees.training.recipes.recipe import changed_recipe, load_recipe
from fewtrees.training.transfer.warm_start import grown

CPU = "cpu"
ONE_CHAIN = {"regime.chains": 1}


def loaded(own, related):
    data = load_data(own, None, RunOptions())
    return Sources(related=tuple(map(str, related))).load(data, load_recipe(TINY), RunOptions(), teacher=None)


def test_related_trees_bring_words_but_none_of_their_own_labels(tmp_path):
    own = written(tmp_path / "own.conllu", conllu("ox/NOUN/2/nsubj ran/VERB/0/root"))
    other = written(tmp_path / "other.conllu", conllu("os/NOUN/2/nsubj:pass liep/VERB/0/root zo/ADV/2/advmod"))
    data, resources = loaded([own], [other])
    job = plan_job(data.train, [], load_recipe(TINY), resources=resources)
    assert [word.deprel for word in job.borrowed["related"][0].words] == ["nsubj", "root", "advmod"]
    assert set(job.items["deprel"]) == {"nsubj", "root"}
    assert "liep" in job.items["word"]


def test_with_no_trees_of_ones_own_the_related_ones_train_and_confidence_stays_low():
    data, _ = loaded([], [SAMPLE])
    assert len(data.train) == len(sample())
    assert data.own_heads < 100 < loaded([SAMPLE], [])[0].own_heads


@pytest.mark.parametrize(
    ("pace", "passes"), [(MixingConfig(), 15), (MixingConfig(passes=100), 20), (MixingConfig(4000), None)]
)
def test_borrowed_trees_keep_to_their_budget_and_fade(pace, passes):
    trees, random = sample(), np.random.default_rng(0)
    amounts = [count_words(pace.sample(trees, epoch, 40, random)) for epoch in range(40)]
    assert sum(amounts) == pytest.approx(passes * count_words(trees) if passes else 4000, rel=0.08)
    assert amounts[0] > 4 * amounts[-1]


@pytest.mark.parametrize("family", ["graph", "transition"])
def test_a_grown_network_scores_old_words_and_labels_as_before(family):
    manifest = read_manifest(STORED / family)
    origin = ModelFiles.read(STORED / family, manifest, CPU).parser
    known = sample()[:3]
    new = sample()[3:9]
    for sentence in new:
        sentence.words[0] = replace(sentence.words[0], form="Жук", upos="BUG", deprel="crawls")
    job = plan_job(new, [], changed_recipe(manifest.recipe, ""), resources=Resources(origin=origin))
    assert {"BUG", "crawls"} <= {*job.items["upos"], *job.items["deprel"]}
    before = first_network(origin)(known)
    after = grown(job.network(0), origin, origin.samples[0], job.items).eval()(job.batcher(CPU)(known))
    old = before.tags("upos")
    torch.testing.assert_close(after.tags("upos")[..., : old.shape[-1]], old)
    if family == "graph":
        torch.testing.assert_close(after.arcs(), before.arcs())
    else:
        state = torch.zeros(1, dtype=torch.long), torch.ones(1, 52, dtype=torch.long)
        is_old = after.network.parser.actions.values < len(origin.tables.vocabularies["deprel"])
        torch.testing.assert_close(after.actions(*state)[:, is_old], before.actions(*state))


def test_a_continued_model_keeps_what_it_knew_and_holds_out_only_new_trees(model_folder, model, tmp_path):
    new = conllu(*(f"zork{n}/BUG/2/crawls ran/VERB/0/root" for n in range(12)))
    trees = written(tmp_path / "new.conllu", new)
    options = {"settings": ONE_CHAIN, "epochs": 10, "progress": False}
    continued = fewtrees.train([trees, SAMPLE], tmp_path / "model", from_model=model_folder, **options)
    assert continued.info["held_out"]["words"] == 4
    assert continued.parse("zork1 ran", input_format="horizontal")[0].words[0].deprel == "crawls"
    scores = [fewtrees.evaluate(sample(), parser.parse(sample()))["LAS"].f1 for parser in (model, continued)]
    assert scores[1] > scores[0] - 0.05 > 0.7
    seen = ModelFiles.read(tmp_path / "model", read_manifest(tmp_path / "model"), CPU).parser.tables.seen
    assert set(seen) == set(map(checksum, [*sample(), *fewtrees.read(trees)]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--recipe", "default"], "keeps its network"),
        (["--lexicon", SAMPLE], "keeps the inputs"),
    ],
)
def test_a_continued_model_cannot_change_shape(model_folder, tmp_path, cli, options, message):
    result = cli("train", SAMPLE, "-o", tmp_path / "model", "--from", model_folder, *options)
    assert (result.status, message in result.err) == (1, True)


def test_counted_vectors_bring_together_words_that_stand_in_like_places():
    random = np.random.default_rng(0)
    kinds = [["the", "a"], ["ox", "hen", "cat"], ["ran", "sat", "slept"]]
    words, vectors = count_vectors([[str(random.choice(kind)) for kind in kinds] for _ in range(200)], 4)
    nearest = (vectors.float() @ vectors.float().T).fill_diagonal_(-9).argmax(1)
    assert all(
        any({word, words[other]} <= set(kind) for kind in kinds) for word, other in zip(words, nearest, strict=True)
    )


def test_raw_text_and_a_lexicon_together(tmp_path):
    trees, others = sample()[:40], sample()[40:]
    fewtrees.write(trees, tmp_path / "trees.conllu")
    raw = written(tmp_path / "raw.txt", " ".join(sentence.text for sentence in others))
    rows = {f"{w.form}\t{w.lemma}\t{w.upos}\n" for sentence in sample() for w in sentence.words}
    lexicon = written(tmp_path / "lexicon.tsv", "".join(sorted(rows)) + "zork\tzorkish\n")
    settings = ONE_CHAIN | {"raw.vectors_from": 100, "raw.sure": 0.3}
    options = {"recipe": TINY, "settings": settings, "epochs": 25, "progress": False}
    model = fewtrees.train(tmp_path / "trees.conllu", tmp_path / "model", raw=raw, lexicon=lexicon, **options)
    assert [source["role"] for source in model.info["trained_on"]] == ["train", "raw"]
    assert not (tmp_path / "model" / "checkpoint").exists()
    lexicon.unlink()
    parsed = fewtrees.load(tmp_path / "model").parse(others)
    known = Counter(word.form.lower() for sentence in trees for word in sentence.words)
    pairs = [p for s, t in zip(others, parsed, strict=True) for p in zip(s.words, t.words, strict=True)]
    unseen = [gold.upos == found.upos for gold, found in pairs if gold.form.lower() not in known]
    assert np.mean(unseen) > 0.75
    assert model.parse("zork")[0].words[0].lemma == "zorkish"
    assert_valid(parsed, tmp_path)


def test_the_lexicons_lemma_goes_by_the_tag_and_the_treebanks_comes_first():
    lexicon = {"saw": [("see", "VERB", ""), ("saw", "noun", "")], "went": [("wend", "VERB", "")]}
    lemmatizer = Lemmatizer({"went\tVERB": "go"}, [], lexicon)
    words = [("Saw", "VERB"), ("saw", "NOUN")]
    assert list(lemmatizer.guesses(words, np.zeros((2, 0), np.float32))) == ["see", "saw"]
    assert lemmatizer.listed("went", "VERB") == "go"
