"""The systems of Shareghi et al. (2019)."""

import gzip
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import analyses, as_text, assert_valid, eisner, sample, written
from torch.nn import functional

import fewtrees
from fewtrees import InputError
from fewtrees.features.batch import make_batch
from fewtrees.features.numbering import numbered
from fewtrees.features.vectors import read_vectors
from fewtrees.model.drafting import given_part
from fewtrees.model.prediction import Passes, Voting, predict_arcs
from fewtrees.networks.in_torch import TorchScores
from fewtrees.training.build_chain import build_chain
from fewtrees.training.losses.tasks import hinge_loss
from fewtrees.training.optim.updates import Adam, Optimizer, PreconditionedSGLD
from fewtrees.training.planning import plan_job
from fewtrees.training.recipes.catalogue import named_recipes
from fewtrees.training.recipes.recipe import load_recipe

RECIPES = [name for name in named_recipes() if name.startswith("bnnp/")]


def small(name, **changes):
    """Settings that make any of these recipes quick."""
    recipe = load_recipe(name)
    network, sampling = recipe.network, recipe.regime.sampling
    settings = {f"network.layers.{layer}.size": 16 for layer in network.layers}
    settings |= {"network.inputs.characters.hidden_size": 8} if "characters" in network.inputs else {}
    settings |= {"network.parser.arcs.size": 16, "network.parser.relations.size": 16, "schedule.batch_words": 100}
    if sampling and sampling.rate_per_word:
        # The step that a treebank thirty times as large would get.
        settings["regime.sampling.rule.rate"] = sampling.rule.rate / 30
    return settings | {"regime.burn_in.rate": 0.01} | {key.replace("__", "."): value for key, value in changes.items()}


def chain_of(name, epochs=1, number=0, **changes):
    job = plan_job(sample()[:30], [], load_recipe(name, small(name, **changes)), epochs)
    return build_chain(job, number, "cpu"), job


def task_batches_of(chain):
    return chain.plan.data[chain.plan.phases[0].data](0, np.random.default_rng(0))


def reached_by(task, chain):
    """The inputs, layers and heads that get a gradient."""
    chain.network.zero_grad()
    chain.plan.tasks[task](chain.network, task_batches_of(chain)[0].parts[0]).total.backward()
    names = [name.split(".") for name, weight in chain.network.named_parameters() if weight.grad is not None]
    return {name[1] if name[0] in ("inputs", "layers", "parser") else name[0] for name in names}


@torch.no_grad()
def dev_loss_of(weights, chain):
    chain.network.load_state_dict(weights)
    return chain.plan.dev_loss(chain.network.eval())


def test_all_fifteen_are_there_with_the_papers_sizes():
    assert len([name for name in RECIPES if not name.startswith("bnnp/paper/")]) == 15
    base, best = load_recipe("bnnp/base"), load_recipe("bnnp/mt-psgld")
    assert (base.network.layers["parser"].size, base.network.layers["parser"].depth) == (125, 1)
    layers = best.network.layers
    assert [(layers[name].size, layers[name].depth) for name in ("parser", "tagger", "shared")] == [
        (200, 2),
        (200, 2),
        (200, 1),
    ]
    assert (best.schedule.epochs(10**3), best.schedule.epochs(10**6), best.schedule.batch_words) == (330, 330, 5000)
    sampling = best.regime.sampling
    rates = [sampling.rule.rate * sampling.decay(0, step) for step in (0, 3, 10**6)]
    assert rates == pytest.approx([0.03, 0.015, 0.0003])


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_learns(name):
    chain, _ = chain_of(name, epochs=4)
    untrained = dev_loss_of(chain.network.state_dict(), chain)
    list(chain.run())
    losses = chain.dev_losses["burn-in"]
    assert min(losses[1:]) < losses[0]
    assert bool(chain.draws) == name.endswith("sgld")
    assert all(dev_loss_of(draw, chain) < untrained for draws in chain.draws.values() for draw in draws)


def test_a_sampler_that_diverges_would_be_seen():
    chain, _ = chain_of("bnnp/psgld", epochs=4, regime__sampling__rule__temperature=100)
    untrained = dev_loss_of(chain.network.state_dict(), chain)
    list(chain.run())
    assert not dev_loss_of(chain.draws["final"][-1], chain) < untrained


@pytest.mark.parametrize("name", ["bnnp/mt-shared", "bnnp/mt-adv"])
def test_the_parser_and_the_tagger_share_one_bilstm_and_unlike_the_papers_their_embeddings(name):
    """The paper shares the BiLSTM alone. These recipes were released sharing more, and keep their meaning."""
    chain, _ = chain_of(name)
    parse, tag = reached_by("parse", chain), reached_by("tag", chain)
    assert parse & tag == {"shared", "word", "characters", "tag"}
    assert (parse - tag, tag - parse) == ({"parser", "root", "arcs", "relations"}, {"tagger", "auxiliary"})


PRIVATE = {"network__auxiliary__private": ["word", "tag", "characters"]}


@pytest.mark.parametrize("name", ["mt-adv", "mt-ensemble", "mt-psgld"])
def test_in_the_more_faithful_recipes_the_tasks_share_the_bilstm_alone(name):
    chain, _ = chain_of(f"bnnp/paper/{name}")
    assert reached_by("parse", chain) & reached_by("tag", chain) == {"shared"}
    assert reached_by("tag", chain) == {"private", "tagger", "shared", "auxiliary"}
    assert reached_by("discriminate", chain) == {"shared", "discriminator"}


@pytest.mark.parametrize("name", [name for name in RECIPES if name.startswith("bnnp/paper/")])
def test_the_more_faithful_recipes_start_as_dynet_does_and_clip_wherever_there_is_no_prior(name):
    chain, job = chain_of(name, tasks__supply=False)
    assert job.recipe.network.initialisation == "glorot"
    assert all(phase.rule.clip == (0 if phase.prior_precision else 5) for phase in chain.plan.phases)
    assert all(task.rule.clip == 5 for task in chain.plan.tasks.values() if task.rule)


def test_the_discriminators_accuracy_is_a_half_where_the_passes_are_alike_and_rises_where_they_differ():
    def log(**changes):
        chain, _ = chain_of("bnnp/mt-adv", 3, tasks__supply=False, tasks__discriminate__hide_tags=False, **changes)
        chain.network.layers["shared"].requires_grad_(False)
        list(chain.run())
        return chain.logs["discriminator accuracy"]

    assert log() == [0.5] * 3
    assert log(**PRIVATE, tasks__discriminate__rule__rate=0.05)[-1] > 0.7


def test_a_ramp_raises_a_tasks_steps_evenly_and_goes_on_through_the_phases(monkeypatch):
    chain, _ = chain_of("bnnp/mt-psgld", 2, tasks__discriminate__ramp=4, tasks__discriminate__weight=0.1)
    rates = []

    def step(optimizer, rate):
        if optimizer is chain.optimizers.get("discriminate"):
            rates.append(rate)

    monkeypatch.setattr(Optimizer, "step", step)
    list(chain.run())
    # Two epochs of burn-in and one of sampling.
    assert rates == sorted(rates) and rates[0] < 1e-5 and 0.6e-4 < rates[-1] < 0.75e-4


def test_glorots_initialisation_has_dynets_scales():
    network = chain_of("bnnp/shared", network__initialisation="glorot")[0].network
    lstm, words = network.layers["parser"].rightward[0], network.inputs["word"].encode
    assert (lstm.bias_ih_l0 + lstm.bias_hh_l0).tolist() == [0] * 16 + [1] * 16 + [0] * 32
    assert lstm.weight_ih_l0.var().item() == pytest.approx(2 / sum(lstm.weight_ih_l0.shape), rel=0.05)
    lengths = words(torch.arange(100)[:, None]).norm(dim=1)
    assert lengths[0] == 0 and lengths[1:].mean().item() == pytest.approx(1, abs=0.03)


def test_the_other_tasks_reach_only_what_they_should():
    chain, _ = chain_of("bnnp/mt-adv")
    assert reached_by("discriminate", chain) == {"shared", "discriminator"}
    assert reached_by("supply", chain) == {"own_word", "own_affixes", "own_shape", "supplier", "taggers"}
    assert reached_by("tag", chain_of("bnnp/mt-base")[0]) == {"word", "characters", "tag", "parser", "auxiliary"}


def test_parsing_and_tagging_alternate_at_random_and_the_discriminator_follows():
    chain, _ = chain_of("bnnp/mt-adv", schedule__batch_words=1, tasks__supply=False)
    tasks = [task_batch.task for task_batch in task_batches_of(chain)]
    rounds = set(zip(tasks[::3], tasks[1::3], tasks[2::3], strict=True))
    assert rounds == {("parse", "tag", "discriminate"), ("tag", "parse", "discriminate")}


def test_the_gradient_is_reversed_behind_the_discriminator_only():
    discriminator = chain_of("bnnp/mt-adv")[0].network.discriminator
    states, weight = torch.randn(2, 3, 32, requires_grad=True), discriminator.tasks.weight
    plain = torch.autograd.grad(
        functional.linear(states, weight, discriminator.tasks.bias).sin().sum(), [states, weight]
    )
    reversed_ = torch.autograd.grad(discriminator(states).sin().sum(), [states, weight])
    torch.testing.assert_close(reversed_, (-plain[0], plain[1]))


@pytest.mark.parametrize("hidden", [True, False])
def test_the_tagger_sees_its_answers_only_on_the_literal_reading(hidden):
    chain, _ = chain_of("bnnp/mt-adv", tasks__tag__hide_tags=hidden)
    network, batch = chain.network.eval(), task_batches_of(chain)[0].parts[0]
    torch.nn.init.normal_(network.inputs["tag"].encode.vectors)
    other_tags = replace(batch, features=batch.features | {"tag": batch.features["tag"].roll(1, 0)})
    task = chain.plan.tasks["tag"]
    assert (task(network, batch).total == task(network, other_tags).total) == hidden


def test_langevin_updates_are_for_the_parser_and_adam_for_the_rest():
    chain, _ = chain_of("bnnp/mt-psgld", epochs=2)
    chain.epoch = 2
    kinds = {task: type(chain.optimizer(task)) for task in chain.plan.tasks}
    assert kinds == {"parse": PreconditionedSGLD} | dict.fromkeys(["supply", "tag", "discriminate"], Adam)


def test_successive_batches_end_with_the_sentence_that_reaches_the_limit():
    schedule, sentences = load_recipe("bnnp/base", {"schedule.batch_words": 500}).schedule, sample()
    batches = [
        sorted((s for part in parts for s in part), key=lambda s: s.line) for parts in schedule.sample(sentences, None)
    ]
    assert [sentence for batch in batches for sentence in batch] == sentences
    for batch in batches[:-1]:
        words = sum(len(sentence.words) for sentence in batch)
        assert words - len(batch[-1].words) < 500 <= words


@pytest.mark.parametrize(
    ("keep", "count", "expected"),
    [("all", 3, list(range(10))), ("last", 1, [9]), ("last", 3, [7, 8, 9]), ("thinned", 3, [3, 6, 9])],
)
def test_the_choices_of_samples(keep, count, expected):
    recipe = load_recipe("bnnp/psgld", {"regime.sampling.keep": keep, "regime.sampling.samples": count})
    assert recipe.regime.choose(list(range(10))) == expected


def test_the_label_hinge_is_the_shortfall_from_a_margin_of_one():
    scores = torch.tensor([[3.0, 1.0, 0.0], [1.0, 0.5, 0.0], [0.0, 2.0, 1.0], [9.0, 0.0, 0.0]])
    assert hinge_loss(scores, torch.tensor([0, 0, 0, -1])).item() == pytest.approx(0 + 0.5 + 3)


@torch.no_grad()
def test_the_papers_vote_counts_labelled_arcs_in_the_samples_trees():
    chains = [chain_of("bnnp/base", number=number) for number in range(5)]
    for chain, _ in chains:
        list(chain.run())
    sentence = given_part(sample()[3], ["upos"])
    batch, n = make_batch([sentence], chains[0][1].vocabularies()), len(sentence.words)
    passes, counts = [chain.network.eval()(batch) for chain, _ in chains], Counter()
    for forward_pass in passes:
        heads = torch.from_numpy(eisner(forward_pass.arcs()[0].double().numpy()))
        labels = forward_pass.relations(torch.zeros(n, dtype=int), torch.arange(n), heads).argmax(1)
        counts.update(zip(range(n), heads.tolist(), labels.tolist(), strict=True))
    expected = np.zeros((n, n + 1))
    for (word, head, _), count in counts.items():
        expected[word, head] = max(expected[word, head], count / 5)
    job = chains[0][1]
    passes = Passes(job.recipe.network, numbered([sentence], job.vocabularies()), list(map(TorchScores, passes)))
    [votes] = predict_arcs(passes, Voting("trees", "eisner", 1))
    np.testing.assert_allclose(votes.arc_gains(), expected)
    assert len(counts) > n


def vectors_text():
    forms = sorted({word.form for sentence in sample() for word in sentence.words} | {"zebra"})
    rows = np.random.default_rng(0).normal(size=(len(forms), 6)).round(3)
    return f"{len(forms)} 6\n" + "".join(
        f"{form} {' '.join(map(str, row))} \n" for form, row in zip(forms, rows, strict=True)
    )


def test_the_best_system_trains_with_vectors_and_parses_with_given_tags_or_its_own(tmp_path):
    vectors = written(tmp_path / "en.vec.gz", gzip.compress(vectors_text().encode()))
    settings = small("bnnp/mt-psgld", regime__sampling__draws=6, regime__sampling__samples=3)
    options = {"recipe": "bnnp/mt-psgld", "settings": settings, "epochs": 10, "progress": False}
    treebank = written(tmp_path / "a.conllu", as_text(sample()[:100]))
    model = fewtrees.train(treebank, tmp_path / "model", vectors=vectors, **options)
    held_out = model.info["held_out"]
    assert (model.info["samples"], held_out["sentences"], held_out["rejoined"]) == (3, 10, False)
    assert_valid(model.parse("A zebra ate the bread."), tmp_path)
    assert fewtrees.evaluate(treebank, model.parse(sample()[:100], keep=["upos"]))["LAS"].f1 > 0.5

    own = model.parse(sample()[:40])
    assert analyses(model.parse(own, keep=["upos"])) == analyses(own)
    misled = sample()[:40]
    for word in (word for sentence in misled for word in sentence.words):
        word.upos = "PUNCT"
    assert fewtrees.evaluate(own, model.parse(misled, keep=["upos"]), score_all=True)["LAS"].f1 < 0.8


def test_a_delexicalised_model_sees_tags_alone_and_asks_for_them(tmp_path):
    halves = [written(tmp_path / f"{i}.conllu", as_text(sample()[i:80:2])) for i in range(2)]
    settings = small("bnnp/base++", network__delexicalised=True, network__taggers=False)
    model = fewtrees.train(
        halves, tmp_path / "model", recipe="bnnp/base++", settings=settings, epochs=4, progress=False
    )
    foreign = sample()
    for word in (word for sentence in foreign for word in sentence.words):
        word.form = word.form[::-1] + "ё"
    arcs = [
        [[(w.head, w.deprel) for w in s.words] for s in model.parse(text, keep=["upos"])]
        for text in (sample(), foreign)
    ]
    assert arcs[0] == arcs[1]
    with pytest.raises(InputError, match="--keep upos"):
        model.parse("We ate.")


def test_vectors_are_read_with_or_without_a_header(tmp_path):
    body = "The 1 -1\nthe 5 5\nNew York -1 1\n"
    for text in (body, "3 2\n" + body, body.replace("\n", " \r\n")):
        words, table = read_vectors(written(tmp_path / "a.vec", text), ())
        assert (words, table.tolist()) == (["the", "new york"], [[1, -1], [-1, 1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no vectors"),
        ("a 1 2\nb 1\n", "line 2"),
        ("a 1 2\nb 1 nan\n", "line 2"),
        ("just words\n", "line 1"),
        ("a\n", "line 1"),
    ],
)
def test_bad_vectors_are_refused_by_line(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_vectors(written(tmp_path / "a.vec", text), ())


def test_the_character_lstm_gives_what_a_plain_one_does():
    encode = chain_of("bnnp/base++")[0].network.inputs["characters"].encode
    rows = [[1, 2, 3, 4], [1, 2, 5], [1, 2], [4, 3, 4], [2]]
    expected = []
    for row in rows:
        ends = []
        for cell, items in ((encode.rightward, row), (encode.leftward, row[::-1])):
            state = None
            for vector in encode.vectors(torch.tensor(items)):
                state = cell(vector, state)
            ends.append(state[0])
        expected.append(encode.projection(torch.cat(ends)))
    padded = torch.tensor([row + [0] * (4 - len(row)) for row in rows])
    torch.testing.assert_close(encode(padded), torch.stack(expected))
