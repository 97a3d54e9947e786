"""The systems of Zhang and Weiss (2016)."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import SAMPLE, TINY, analyses, as_text, assert_valid, sample, written

import fewtrees
from fewtrees import InputError
from fewtrees.features.batch import make_batch
from fewtrees.training.build_chain import build_chain
from fewtrees.training.chain_state import SavedChain, save_chain
from fewtrees.training.data.jackknife import jackknifed
from fewtrees.training.loop import TaskBatch
from fewtrees.training.planning import plan_job
from fewtrees.training.recipes.recipe import load_recipe
from fewtrees.trees.transition.oracle import oracle, replay

SMALL = {"network.parser.size": 64, "network.parser.word_size": 24, "schedule.batch_words": 100}
SYSTEMS = {
    "pipeline": ("stackprop/pipeline", {"network.layers.predicted.folds": 2}),
    "gold tags": ("stackprop/pipeline", {"network.layers.predicted.folds": 0}),
    "window": ("stackprop/window", {"network.parser.swap": True}),
    "joint": ("stackprop/joint", {}),
    "joint stackprop on fine tags": (
        "stackprop",
        {"network.parser.shift_tags": "xpos", "network.auxiliary.column": "xpos"},
    ),
    "bilstm": ("stackprop/bilstm", {"network.layers.tagger.size": 16}),
}


def chain_of(name, settings=None, epochs=2, sentences=None):
    job = plan_job(sentences or sample()[:40], [], load_recipe(name, SMALL, settings), epochs)
    return build_chain(job, 0, "cpu")


def lessons_of(chain, epoch=1):
    return chain.plan.data[chain.plan.phases[0].data](epoch, np.random.default_rng(0))


def changed_by(task, chain):
    """The parts of the network whose weights move in this task's updates."""
    before = {name: weight.clone() for name, weight in chain.network.named_parameters()}
    for task_batch in lessons_of(chain)[:2]:
        chain._update(TaskBatch(task, task_batch.parts), 1, 0.01, 0)
    moved = [name for name, weight in chain.network.named_parameters() if not torch.equal(weight, before[name])]
    return {parts[parts[0] in ("inputs", "layers")] for parts in (name.split(".") for name in moved)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stackprop") / "model"
    fewtrees.train(SAMPLE, folder, recipe="stackprop", settings=SMALL, epochs=15, progress=False)
    return folder


def test_which_weights_each_update_changes():
    tagger = {"word", "prefixes", "suffixes", "flags", "tagger"}
    assert changed_by("tag", chain_of("stackprop")) == tagger | {"auxiliary"}
    assert changed_by("parse", chain_of("stackprop")) == tagger | {"parser"}
    assert changed_by("tag", chain_of(*SYSTEMS["pipeline"])) == tagger | {"auxiliary"}
    assert changed_by("parse", chain_of(*SYSTEMS["pipeline"])) == {"parser_word", "predicted", "parser"}
    assert not changed_by("supply", chain_of("stackprop")) & (tagger | {"auxiliary", "parser"})


def test_the_tagger_leads_and_is_then_interleaved_one_to_two():
    chain = chain_of("stackprop", {"tasks.supply": False}, sentences=sample())
    assert {task_batch.task for task_batch in lessons_of(chain, 0)} == {"tag"}
    tasks = [task_batch.task for task_batch in lessons_of(chain)]
    counts = Counter(tasks)
    assert counts["tag"] == (counts["parse"] + 1) // 2
    assert set(tasks[: len(tasks) // 2]) == set(tasks[len(tasks) // 2 :]) == {"tag", "parse"}


def test_under_the_papers_rule_a_tasks_weight_is_the_weight_on_its_loss(tmp_path):
    recipe = written(tmp_path / "r.toml", 'extends = ["stackprop", "stackprop/_momentum"]')
    chains = [chain_of(recipe, {key: 0.5}) for key in ("tasks.tag.weight", "tasks.tag.losses.auxiliary")]
    chains.append(chain_of(recipe))
    for chain in chains:
        list(chain.run())
    by_weight, by_loss, plain = (chain.network.auxiliary.labels.bias for chain in chains)
    torch.testing.assert_close(by_weight, by_loss)
    assert not torch.allclose(by_weight, plain)


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_system_learns_to_parse(system):
    name, settings = SYSTEMS[system]
    chain = chain_of(name, settings | {"regime.rule.rate": 0.01, "tasks.supply": False}, 12, sample()[:120])
    list(chain.run())
    batch = lessons_of(chain)[0].parts[0]
    with torch.no_grad():
        found = chain.network.eval()(replace(batch, heads=batch.heads * 0 - 1)).derivations()
    assert np.mean(np.concatenate([d.heads for d in found]) == batch.heads[batch.heads >= 0].numpy()) > 0.6


@torch.no_grad()
def test_products_made_in_advance_give_the_scores_of_training():
    chain = chain_of("stackprop/joint")
    list(chain.run())
    parser, batch = chain.network.eval().parser, lessons_of(chain)[0].parts[0]
    gold = (table[1, : batch.lengths[1]].numpy() for table in (batch.labels["deprel"], batch.labels["upos"]))
    features = replay(oracle(batch.heads[1, : batch.lengths[1]].numpy()), *gold, False)[0]
    words, rows = parser(chain.network(batch).states(("tagger",))), np.ones(len(features), np.int64)
    expected = parser.scores(words, torch.from_numpy(rows), torch.from_numpy(features))
    np.testing.assert_allclose(parser.scorer(words, 1)(rows, features), expected, atol=1e-5)


def test_no_sentence_is_guessed_by_a_tagger_that_saw_it():
    sentences = sample()[:12] + sample()[:3]
    job = plan_job(sentences, [], load_recipe("stackprop"))

    class Parrot:
        """It says whether it has seen a sentence."""

        def __init__(self, seen):
            self.seen = {s.text for s in seen}

        def eval(self):
            return self

        def __call__(self, batch):
            self.scores = torch.zeros(*batch.forms.shape, 2)
            self.scores[..., 0] = torch.tensor([99.0 * (s.text in self.seen) - 9 for s in encoded[-1]])[:, None]
            return self

        def auxiliary_tags(self):
            return self.scores

    def encode(part):
        encoded.append(part)
        return make_batch(part, job.vocabularies())

    encoded = []
    guesses = jackknifed(encode, sentences, 5, Parrot)(sentences).guesses
    assert guesses[..., 0].max() < 0.01 and guesses[:, 0, 1].min() > 0.99


def test_a_resumed_run_ends_in_the_same_mean_weights(tmp_path):
    whole, first, second = (chain_of("stackprop", {"regime.memory": 0.9}, epochs=8) for _ in range(3))
    list(whole.run())
    next(step for step in first.run() if first.epoch == 7)
    save_chain(first, tmp_path / "chain")
    SavedChain(tmp_path / "chain").restore(second)
    assert second.mean
    list(second.run())
    torch.testing.assert_close(second.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0)


def test_partial_trees_teach_and_sentences_with_tags_alone_teach_the_tagger():
    sentences = sample()[:8]
    for word in (word for sentence in sentences[1:] for word in sentence.words):
        word.head = word.deprel = None
    sentences[0].words[-1].head = sentences[0].words[0].deprel = None
    for recipe, tagging, parsing in (("stackprop", "auxiliary", "transitions"), (TINY, "tags", "tree_crf")):
        job = plan_job(sentences, [], load_recipe(recipe))
        network, task = build_chain(job, 0, "cpu").network, next(iter(job.recipe.tasks.values()))

        def loss(name, part, job=job, network=network, task=task):
            batch = make_batch(part, job.vocabularies(), ["lemma", "upos", "xpos", "feats", "deprel"])
            return type(task)({name: 1})(network, batch).total.item()

        assert loss(tagging, sentences[1:]) > 1 and 1 < loss(parsing, sentences[:1]) < np.inf
        assert loss(parsing, sentences[1:]) == pytest.approx(0, abs=1e-4)


def test_raw_text_becomes_valid_trees_with_every_column_and_a_telling_confidence(folder, tmp_path):
    model = fewtrees.load(folder)
    sentences = model.parse("The dog ate my bread. Hello! Did the old man see the river?")
    assert_valid(sentences, tmp_path)
    assert all(word.lemma and word.upos and word.xpos for sentence in sentences for word in sentence.words)
    scores = fewtrees.evaluate(SAMPLE, model.parse(sample()))
    assert scores["LAS"].f1 > 0.6 and scores.calibration["ArcProb"].auroc > 0.7
    assert analyses(model.parse(sample())[:5]) == [analyses(model.parse([s]))[0] for s in sample()[:5]]


def test_parsing_needs_no_tags_and_keeps_given_arcs(folder):
    model, misled = fewtrees.load(folder), sample()[:20]
    for word in (word for sentence in misled for word in sentence.words):
        word.upos = "PUNCT"
    assert (
        fewtrees.evaluate(model.parse(sample()[:20]), model.parse(misled, keep=["upos"]), score_all=True)["LAS"].f1 == 1
    )
    [crossing] = model.parse("The dog ate my bread")
    for word, head in zip(crossing.words, (3, 4, None, None, None), strict=True):
        word.head, word.deprel = head, None
    assert [word.head for word in model.parse([crossing], keep=["arc"])[0].words][:2] == [3, 4]


def test_samples_a_beam_and_shifted_tags_work_from_end_to_end(tmp_path):
    settings = SMALL | {
        "decoding.beam": 3,
        "network.parser.shift_tags": "upos",
        "network.taggers": False,
        "regime.chains": 1,
    }
    options = {"recipe": "stackprop/psgld", "settings": settings, "epochs": 15, "progress": False}
    model = fewtrees.train(SAMPLE, tmp_path / "model", **options)
    scores = fewtrees.evaluate(SAMPLE, model.parse(sample()))
    assert model.info["samples"] == 3 and scores["LAS"].f1 > 0.5 and scores["UPOS"].f1 > 0.7


def test_the_two_families_vote_together(cli, folder, model_folder, tmp_path):
    def arcs(path, *voters):
        return [(w.head, w.deprel) for s in fewtrees.load(path, voters=voters).parse(sample()) for w in s.words]

    graph, transition, both = arcs(model_folder), arcs(folder), arcs(model_folder, folder)
    assert both not in (graph, transition)
    # Models that vote together drop their doubt about the root's relation, which can tip a near tie.
    assert np.mean([one == twice for one, twice in zip(graph, arcs(model_folder, model_folder), strict=True)]) > 0.995
    agreed = [(one, joint) for one, other, joint in zip(graph, transition, both, strict=True) if one == other]
    assert np.mean([one == joint for one, joint in agreed]) > 0.99
    result = cli("parse", folder, "--with", model_folder, stdin=b"The dog ate my bread.")
    assert_valid(list(fewtrees.read(written(tmp_path / "out.conllu", result.out))), tmp_path)


def test_what_cannot_work_is_refused(tmp_path):
    with pytest.raises(InputError, match="no head for the loss 'tree_crf'"):
        load_recipe("stackprop", {"tasks.parse.losses.tree_crf": 1})
    with pytest.raises(InputError, match="jackknifing"):
        load_recipe("stackprop/pipeline", {"augmentation.capitals": 0.1})
    untagged = sample()[:5]
    for word in (word for sentence in untagged for word in sentence.words):
        word.upos = None
    with pytest.raises(InputError, match="learns from UPOS"):
        fewtrees.train(written(tmp_path / "a.conllu", as_text(untagged)), tmp_path / "model", recipe="stackprop")
