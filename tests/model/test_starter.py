"""The starter, the hints that steer it, and training from it."""

import json
import warnings
from dataclasses import replace
from pathlib import Path
from random import Random

import msgspec
import numpy as np
import pytest
import torch
from helpers import TINY, analyses, as_text, assert_valid, conllu, first_network, sample, written

import fewtrees
from fewtrees.corpus.sentence import copied
from fewtrees.corpus.validity import tree_fault
from fewtrees.features.counts.examples import ExampleCounts
from fewtrees.features.counts.knowledge import Knowledge
from fewtrees.features.glosses import gloss_items, gloss_stem
from fewtrees.features.hints import Hints
from fewtrees.model.storage.manifest import read_manifest, read_stored
from fewtrees.starter import STARTER, STARTER_XLMR, model_folder
from fewtrees.training.data.augmentation import Augmentation, Augmenter
from fewtrees.training.data.held_out import choose_held_out
from fewtrees.training.data.hint_sampling import HintSampler, HintSettings
from fewtrees.training.data.resources import Resources
from fewtrees.training.loop import Chain, Loss, Phase, TaskBatch, TrainingPlan
from fewtrees.training.optim.updates import AdamSpec, SGLDSpec
from fewtrees.training.planning import plan_job
from fewtrees.training.recipes.recipe import load_recipe
from fewtrees.training.transfer.starter_choice import choose_starter
from fewtrees.training.transfer.warm_start import grown

CPU = "cpu"
QUICK = {"settings": {"regime.chains": 1, "regime.samples": 1}, "epochs": 3, "progress": False}


@pytest.fixture(scope="module")
def starter():
    return fewtrees.load(STARTER)


def las(parsed):
    return fewtrees.evaluate(sample(), parsed)["LAS"].f1


def bare(sentences):
    return [
        replace(s, words=[fewtrees.Word(word.id, word.form, misc=word.misc) for word in s.words]) for s in sentences
    ]


def test_kept_tags_steer_the_trees_and_others_are_never_read(starter, tmp_path):
    with pytest.warns(fewtrees.InputWarning, match="bare forms.*--word-list"):
        from_gold, from_forms = starter.parse(sample()), starter.parse(bare(sample()))
    assert analyses(from_gold) == analyses(from_forms)
    with warnings.catch_warnings(action="error"):
        tagged = starter.parse(sample(), keep=["upos"])
    assert las(tagged) > 0.7 > 0.5 > las(from_forms)
    assert_valid(tagged, tmp_path)


def test_glosses_steer_the_trees_and_homographs_keep_their_own(starter):
    def heads(glosses):
        words = [fewtrees.Word(n, "ba", misc=[f"Gloss={gloss}"]) for n, gloss in enumerate(glosses.split(), 1)]
        return [word.head for word in starter.parse([fewtrees.Sentence(words)])[0].words]

    assert heads("1SG see-PST dog") == [2, 0, 2]
    assert heads("woman-ERG fish-ACC eat-3SG.PST") == [3, 3, 0]


def test_a_gloss_is_read_alike_however_its_labels_are_spelled():
    assert gloss_items("3Sing.Pres") == gloss_items("3SG.PRS") == gloss_items("3sg:prs")
    assert [gloss_stem(gloss) for gloss in ("3SG-go.out=PFV", "I", "Fut", "2PL")] == ["go out", "I", "", ""]


def test_a_corrected_word_list_makes_a_model_with_no_trees(cli, tmp_path):
    text = written(tmp_path / "story.txt", " ".join(sentence.text for sentence in sample()) + " =SUM =SUM")
    listed = cli("suggest", STARTER, text, "--words", 150, "--word-list")
    header, *rows = (line.split("\t") for line in listed.out.removeprefix("\ufeff").splitlines())
    assert len(rows) == 150 and rows[0][0] == "the" and "[" in rows[0][header.index("example")]
    tags = {word.form.lower(): word.upos for sentence in sample() for word in sentence.words}
    corrected = [header, *([form, tags.get(form, ""), *rest] for form, _, *rest in rows)]
    lexicon = written(tmp_path / "words.tsv", "".join("\t".join(row) + "\n" for row in corrected))
    assert cli("train", "--lexicon", lexicon, "-o", tmp_path / "model").status == 0
    assert las(fewtrees.load(tmp_path / "model").parse(sample())) > 0.55
    again = cli("suggest", tmp_path / "model", text, "--words", 20, "--word-list").out.splitlines()[1:]
    assert again and not {line.split("\t")[0] for line in again} & {row[0] for row in rows if row[0] in tags}


@pytest.mark.parametrize("name", [STARTER, STARTER_XLMR])
def test_a_starter_is_small_and_lists_no_word(name):
    manifest, folder = read_manifest(Path(name)), model_folder(Path(name))
    tables, segmenter = (json.loads(read_stored(folder, manifest, f"{role}.json")) for role in ("parser", "segmenter"))
    assert not any((tables["lemmas"], tables["lexicon"], tables["known_tags"], segmenter["lexicon"]))
    assert set(tables["vocabularies"]) == {"shape", "given", "gloss", "listed", "translation", "upos", "deprel"}
    assert all(item.removeprefix("part").isdecimal() for item in tables["vocabularies"]["translation"])
    assert sum(not item.isdecimal() for item in tables["vocabularies"]["gloss"]) < 15
    assert sum(path.stat().st_size for path in folder.iterdir()) < 7.5e6


def relabelled(sentences, **names):
    return [replace(s, words=[replace(w, deprel=names.get(w.deprel, w.deprel)) for w in s.words]) for s in sentences]


def test_only_small_treebanks_and_fitting_recipes_start_from_the_starter():
    default, trees = load_recipe("default"), sample()[:20]
    assert choose_starter(trees, default, None) == Path(STARTER)
    assert choose_starter(trees, load_recipe("best"), "xlm-roberta-base") == Path(STARTER_XLMR)
    assert choose_starter(trees, default, "google-bert/bert-base-multilingual-cased") is None
    assert choose_starter(relabelled(trees, nsubj="subj", obj="comp:obj"), default, None) == Path(STARTER)
    assert choose_starter(relabelled(sample() * 3, nsubj="subj", obj="comp:obj"), default, None) is None
    assert choose_starter(sample() * 1000, default, None) is None
    assert choose_starter(sample() * 3, default, None) == Path(STARTER)
    assert choose_starter(sample() * 3, default, "xlm-roberta-base") is None
    assert not any(choose_starter(trees, load_recipe(name), None) for name in (TINY, "bnnp/mt-psgld", "stackprop"))


def test_a_model_begins_as_the_starter_whatever_inputs_it_gains():
    recipe, trees = load_recipe("default"), relabelled(sample()[:20], obj="obj:own")
    resources = Resources(lexicon={"zork": [("zork", "NOUN", "")]}).with_starter(Path(STARTER), recipe.network, CPU)
    job, origin = plan_job(trees, [], recipe, resources=resources), resources.origin
    tagged = [replace(s, words=[replace(w, feats=None) for w in s.words]) for s in trees[:5]]
    tagged = Knowledge(ExampleCounts().changed(trees[5:])).counted(
        tagged, [Hints(w.upos) for s in tagged for w in s.words]
    )
    before = first_network(origin)(tagged)
    after = grown(job.network(0), origin, origin.samples[0], job.items).eval()(job.batcher(CPU)(tagged))
    assert "characters" in after.network.inputs
    torch.testing.assert_close(after.arcs(), before.arcs())
    scores = after.relations(*torch.tensor([[0], [0], [2]]))[0].tolist()
    assert scores[job.items["deprel"].index("obj:own")] == pytest.approx(scores[job.items["deprel"].index("obj")])


@pytest.mark.parametrize(("copies", "taggers_step"), [(1, 3), (8, 1)])
def test_the_layers_that_read_counts_take_small_steps_at_any_size(copies, taggers_step):
    """At the usual size, the sampler diverged on the Irish treebank."""
    recipe = load_recipe("default")
    resources = Resources().with_starter(Path(STARTER), recipe.network, CPU)
    job = plan_job(sample() * copies, [], recipe, resources=resources)
    steps = {name: job.rate_share * pace for name, pace in job.paces.items()}
    assert max(step for name, step in steps.items() if ".examples." in name or ".profile." in name) < 0.2
    assert steps["taggers.feats.labels.bias"] == pytest.approx(taggers_step)


def test_only_a_middling_treebank_with_nothing_more_to_learn_has_a_shortened_training():
    recipe = load_recipe("default")
    starter = Resources().with_starter(Path(STARTER), recipe.network, CPU)

    def jobs(trees, resources=starter, epochs=None):
        recipes = recipe, load_recipe("default", {"starter.shortened": False})
        return [plan_job(trees, [], either, epochs, resources=resources) for either in recipes]

    short, usual = jobs(sample())
    assert short.epochs == pytest.approx(usual.epochs / 2, abs=1) and short.rate_share > usual.rate_share
    assert short.recipe.network.parser.dropout < usual.recipe.network.parser.dropout
    borrowing = replace(starter, borrowed={"related": sample()[:5]})
    for first, second in (jobs(sample()[:20]), jobs(sample() * 8), jobs(sample(), borrowing), jobs(sample(), epochs=9)):
        assert (first.phases(), first.paces) == (second.phases(), second.paces)
        assert first.recipe.network == second.recipe.network


def test_training_from_the_starter_says_so_and_speaks_the_treebanks_labels(cli, tmp_path):
    trees = relabelled(sample()[:12], obj="obj:own")
    path = written(tmp_path / "trees.conllu", as_text(trees))
    result = cli("train", path, "-o", tmp_path / "model", "--epochs", 4, "--set", "regime.chains=1")
    assert result.status == 0 and "Starting from starter" in result.err
    parsed = fewtrees.load(tmp_path / "model").parse(sample(), keep=["upos"])
    assert las(parsed) > 0.7
    own, found = ([word for sentence in side for word in sentence.words] for side in (trees, parsed))
    assert {w.deprel for w in found if ":" in w.deprel} <= {w.deprel for w in own}
    assert {w.feats for w in found} <= {w.feats for w in own} | {""}
    assert {w.deprel for w in found} - {w.deprel for w in own}
    # Retrain fits the recipe to the starter anew, and a model goes on under the name that it was trained with.
    assert read_manifest(tmp_path / "model").recipe["network"] == json.loads(
        msgspec.json.encode(load_recipe("default").network)
    )
    earlier = Resources.continuing(tmp_path / "model", len(trees), CPU)
    networks = (
        plan_job(trees, [], load_recipe("default"), resources=earlier).recipe.network,
        earlier.origin.tables.network,
    )
    continued, before = ([(layer.reads, layer.adds) for layer in network.layers.values()] for network in networks)
    assert continued == before


def test_another_scheme_takes_none_of_the_starters_relations(tmp_path):
    trees = [replace(s, words=[replace(w, deprel=w.deprel.upper()) for w in s.words]) for s in sample()[:8]]
    fewtrees.write(trees, tmp_path / "trees.conllu")
    model = fewtrees.train(tmp_path / "trees.conllu", tmp_path / "model", **QUICK)
    assert read_manifest(tmp_path / "model").has_starter()
    assert all(word.deprel.isupper() for sentence in model.parse(sample()[8:30]) for word in sentence.words)


@pytest.mark.parametrize("rule", [AdamSpec(0.05, weight_decay=1.0), SGLDSpec(0.1, temperature=0)])
def test_with_no_evidence_the_weights_return_to_the_priors_centre(rule):
    class NoEvidence:
        rule = None

        def weight_at(self, epochs):
            return 1.0

        def __call__(self, network, _):
            return Loss(0 * network.weight.sum(), 1)

    phase = Phase("only", "data", 200, rule, prior_precision=1.0)
    plan = TrainingPlan({"task": NoEvidence()}, {"data": lambda *_: [TaskBatch("task", [None])]}, [phase])
    chain = Chain(torch.nn.Linear(2, 1, bias=False), plan, 0)
    chain.centre = {"weight": torch.tensor([[3.0, -2.0]])}
    list(chain.run())
    torch.testing.assert_close(chain.network.weight.data, chain.centre["weight"], atol=0.01, rtol=0)


def test_a_word_does_not_vouch_for_its_own_tag(tmp_path):
    text = conllu("ox/NOUN/2/nsubj saw/VERB/0/root", "saw/NOUN/2/nsubj saw/VERB/0/root")
    trees = list(fewtrees.read(written(tmp_path / "trees.conllu", text)))
    hinted = HintSampler(trees, HintSettings(), {}, ["gloss", "listed"]).in_any_style(trees, Random(0))
    assert [word.hints.listed for tree in hinted for word in tree.words] == ["", "NOUN VERB", "VERB", "NOUN VERB"]


def test_partial_trees_have_their_subtrees_swapped_too():
    partial = list(map(copied, sample()))
    for sentence in partial:
        sentence.words[-1].head = sentence.words[-1].deprel = None
    varied = Augmenter(partial, Augmentation(subtree_swap=0.9)).epoch(np.random.default_rng(0))
    assert sum(old.text != new.text for old, new in zip(partial, varied, strict=True)) > 100
    for sentence in varied:
        assert [word.head for word in sentence.words].count(None) == 1
        assert not tree_fault([word.head for word in sentence.words])


def test_the_held_out_trees_do_not_depend_on_their_order():
    settings, trees = load_recipe("default").held_out, sample()[:60]
    chosen = [{order[index].text for index in choose_held_out(order, settings)} for order in (trees, trees[::-1])]
    assert len(chosen[0]) > 5 and chosen[0] == chosen[1]


@pytest.mark.parametrize("blank", [{"deprel": None}, {"deprel": None, "upos": None, "feats": None}])
def test_trees_with_heads_alone_go_on_from_the_starter_and_gain_no_labels(tmp_path, blank):
    fewtrees.write(
        [replace(s, words=[replace(w, **blank) for w in s.words]) for s in sample()[:8]], tmp_path / "a.conllu"
    )
    parsed = fewtrees.train(tmp_path / "a.conllu", tmp_path / "model", **QUICK).parse(sample()[8:20])
    assert all(getattr(w, field) is None and w.head is not None for s in parsed for w in s.words for field in blank)
