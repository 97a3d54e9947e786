"""Networks through ONNX Runtime: their graphs against torch, and graphs that cannot be trusted or cannot be made."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import SAMPLE, STORED, TINY, analyses, assert_scores_alike, sample

import fewtrees
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.model.storage.manifest import read_manifest, read_stored, write_model
from fewtrees.model.storage.model_files import GRAPH, ModelFiles
from fewtrees.networks import export, graph_cache
from fewtrees.networks.in_onnx import OnnxNetwork
from fewtrees.networks.in_torch import TorchNetwork
from fewtrees.starter import STARTER, STARTER_XLMR
from fewtrees.training.data.resources import Resources
from fewtrees.training.planning import plan_job
from fewtrees.training.recipes.recipe import load_recipe

OLD_MODEL = STORED.with_name("format-2") / "plain"


def assert_graph_is_torchs(recipe, trees, resources):
    job = plan_job(trees[:-10], [], recipe, resources=resources)
    random = np.random.default_rng(0)
    shapes = {name: weights.shape for name, weights in job.network(0).state_dict().items()}
    stored = {name: random.normal(0, 0.05, shape).astype(np.float16) for name, shape in shapes.items()}
    assert_scores_alike(job.recipe.network, job.vocabularies(), stored, trees[-15:])


@pytest.fixture
def no_graphs_yet(monkeypatch, tmp_path):
    monkeypatch.setenv("FEWTREES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(graph_cache, "_exported", {})


def test_a_graph_with_every_kind_of_input_is_torchs():
    trees = sample()[:30]
    for word in trees[15].words + trees[3].words:
        word.misc.append(f"Gloss={word.lemma}-PL")
    lexicon = {word.form: [(word.form, word.upos, "")] for word in trees[16].words}
    resources = Resources(lexicon=lexicon, vectors=(["the", "a"], torch.randn(2, 6).half()))
    assert_graph_is_torchs(load_recipe(TINY), trees, resources)


def test_a_graph_with_the_papers_layers_and_scorers_is_torchs():
    settings = {
        "network.layers.tagger": {"kind": "window", "reads": ["word", "shape"], "size": 8, "radius": {"word": 2}},
        "network.parser.arcs": {"kind": "mlp", "size": 8},
        "network.parser.relations": {"kind": "biaffine", "size": 4},
        "network.taggers.upos.squash": True,
    }
    assert_graph_is_torchs(load_recipe(TINY, settings), sample()[:30], Resources())


def test_a_graph_serves_a_network_with_other_vocabularies_and_dropout(monkeypatch):
    assert_graph_is_torchs(load_recipe(TINY), sample()[:20], Resources())
    monkeypatch.setattr(graph_cache, "_export", lambda *_: pytest.fail("exported again"))
    assert_graph_is_torchs(load_recipe(TINY, {"network.parser.dropout": 0.4}), sample()[:90], Resources())


@pytest.mark.parametrize("name", [STARTER, STARTER_XLMR])
def test_a_starters_graph_is_its_torch_definition(name, monkeypatch):
    """If this fails after a change to the networks, run `python scripts/build_starters.py graphs`."""
    monkeypatch.setattr("fewtrees.model.storage.model_files.Encoder", lambda *_: None)
    manifest = read_manifest(Path(name))
    parser = ModelFiles.read(Path(name), manifest, "cpu").parser
    spec, vocabularies = parser.tables.network, Vocabularies(parser.tables.vocabularies, encoder=manifest.encoder)
    export.check_graph(parser.stored_graph, spec, vocabularies, parser.average)
    next(node for node in parser.stored_graph.graph.node if node.op_type == "Tanh").op_type = "Sigmoid"
    with pytest.raises(ValueError, match="differ from torch's"):
        export.check_graph(parser.stored_graph, spec, vocabularies, parser.average)


def test_a_sentences_scores_do_not_depend_on_its_neighbours(model):
    sentences = sorted(sample()[:40], key=lambda sentence: len(sentence.words))
    size = len(sentences[0].words)
    alone, among = (model.parser.ensemble.read(batch).scores[0].arcs() for batch in (sentences[:1], sentences))
    np.testing.assert_allclose(among[0, :size, : size + 1], alone[0], atol=1e-4)


def test_parsing_needs_no_torch_with_an_empty_cache_and_leaves_nothing_at_home(model_folder, tmp_path, monkeypatch):
    program = (
        "import sys, fewtrees\n"
        "for name in sys.argv[1:]: fewtrees.load(name).parse('We ate.')\n"
        "print({'torch', 'transformers', 'onnx'} & set(sys.modules))"
    )
    for variable in ("HOME", "XDG_CACHE_HOME", "FEWTREES_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    run = subprocess.run([sys.executable, "-c", program, STARTER, model_folder], capture_output=True, text=True)
    assert run.stdout == "set()\n", run.stderr
    # With telemetry, ONNX Runtime would store an identifier there.
    assert not list(tmp_path.iterdir())


def test_an_old_model_gets_its_graph_in_the_cache_once_and_is_left_unchanged(no_graphs_yet, tmp_path, monkeypatch):
    before = sorted(OLD_MODEL.iterdir())
    first = fewtrees.load(OLD_MODEL)
    assert isinstance(first.parser.ensemble.networks[0], OnnxNetwork)
    assert sorted(OLD_MODEL.iterdir()) == before
    monkeypatch.setattr(graph_cache, "_export", lambda *_: pytest.fail("exported again"))

    # Neither a damaged cache nor one that cannot be written is in the way.
    [cached] = (tmp_path / "cache" / "graphs").iterdir()
    cached.write_bytes(b"damaged")
    with monkeypatch.context() as patch:
        patch.setenv("FEWTREES_CACHE", str(cached))
        fewtrees.load(OLD_MODEL)
    fewtrees.load(OLD_MODEL)
    monkeypatch.setattr(graph_cache, "_exported", {})
    assert analyses(fewtrees.load(OLD_MODEL).parse("We ate the fish.")) == analyses(first.parse("We ate the fish."))


def test_a_training_outlives_a_failed_export(no_graphs_yet, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.onnx, "export", None)
    fewtrees.write(sample()[:8], tmp_path / "trees.conllu")
    with pytest.warns(fewtrees.InputWarning, match="cannot be exported.*parses through torch"):
        model = fewtrees.train(tmp_path / "trees.conllu", tmp_path / "model", recipe=TINY, epochs=1, progress=False)
    assert GRAPH not in model.manifest.files
    assert isinstance(model.parser.ensemble.networks[0], TorchNetwork)
    assert model.parse("We ate.")[0].words[0].deprel


def reads_a_file(graph):
    tensor = next(node for node in graph.graph.node if node.op_type == "Constant").attribute[0].t
    tensor.ClearField("raw_data")
    tensor.data_location = tensor.EXTERNAL
    tensor.external_data.add(key="location", value=SAMPLE.name)


def has_a_custom_operator(graph):
    graph.graph.node[-1].domain = "com.microsoft"


def has_a_loop(graph):
    graph.graph.node[-1].attribute.add(name="body").g.name = "body"


def has_an_unknown_operator(graph):
    next(node for node in graph.graph.node if node.op_type == "LSTM").op_type = "Unheard"


def lacks_an_input(graph):
    del graph.graph.input[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (reads_a_file, "damaged: its graph is not one that fewtrees wrote"),
        (has_a_custom_operator, "damaged: its graph is not one that fewtrees wrote"),
        (has_a_loop, "damaged: its graph is not one that fewtrees wrote"),
        (has_an_unknown_operator, "cannot run the model's graph.*Unheard.*copy it again"),
        (lacks_an_input, "cannot run the model's graph.*lengths.*copy it again"),
        (None, "damaged: its graph is not an ONNX file"),
    ],
)
def test_a_foreign_graph_is_refused_even_with_a_right_checksum(change, message, model_folder, tmp_path):
    import onnx

    folder, manifest = shutil.copytree(model_folder, tmp_path / "copy"), read_manifest(model_folder)
    contents = {role: read_stored(folder, manifest, role) for role in manifest.files}
    graph = onnx.load_from_string(contents[GRAPH])
    if change:
        change(graph)
    write_model(folder, manifest, contents | {GRAPH: graph.SerializeToString() if change else b"{}"})
    with pytest.raises(fewtrees.InputError, match=message):
        fewtrees.load(folder)
