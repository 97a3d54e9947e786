"""--encoder, with a tiny random BERT in place of a pretrained one."""

import hashlib
import json
import os
import re
import shutil
import string
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import patch

import msgspec
import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import SAMPLE, TINY, analyses, assert_scores_alike, assert_valid, sample
from msgspec.structs import astuple, replace
from torch.nn import functional

import fewtrees
from fewtrees.features.encoder import in_onnx
from fewtrees.features.encoder.eight_bit import round_layers
from fewtrees.features.encoder.pretrained import Encoder, Passage
from fewtrees.model.calibration import usual_calibrator
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.training.data.augmentation import Augmentation, Augmenter

CPU = "cpu"


def save_encoder(folder, seed):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *".,", *(s + c for s in ("", "##") for c in string.ascii_lowercase)]
    tokenizer = Tokenizer(models.WordPiece({piece: number for number, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]").save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "max_position_embeddings": 44}
    torch.manual_seed(seed)
    model = BertModel(BertConfig(vocab_size=len(pieces), num_hidden_layers=4, **sizes)).eval()
    model.save_pretrained(folder)
    return tokenizer, model


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    tokenizer, model = save_encoder(folder, 0)
    return Encoder.open(str(folder), [0.25, 0.75], CPU), tokenizer, model


def passage(text):
    words = text.split(" ")
    return Passage.of(words, [index > 0 for index in range(len(words))])


def test_a_words_states_are_the_mean_of_its_subwords_in_the_whole_model(bert):
    encoder, tokenizer, model = bert
    with torch.no_grad():
        layers = model(torch.tensor([tokenizer.encode("the ox ran").ids]), output_hidden_states=True).hidden_states
    states = functional.layer_norm(torch.stack([layers[1][0], layers[3][0]], 1), [16])
    expected = torch.stack([states[1:4].mean(0), states[4:6].mean(0), states[6:9].mean(0)])
    alone, beside_a_longer = (
        encoder.read([passage("the ox ran")]),
        encoder.read([passage("the ox ran"), passage("a" * 30)]),
    )
    np.testing.assert_allclose(alone[0], expected, atol=1e-5, rtol=0)
    np.testing.assert_allclose(beside_a_longer[0], expected, atol=1e-5, rtol=0)


@pytest.fixture(scope="module")
def rounded(bert):
    """The same BERT in ONNX Runtime. It has read once, so it is in the cache."""
    with patch.object(in_onnx, "HAS_EIGHT_BIT", True):
        encoder = Encoder.open(bert[0].source.name, [0.25, 0.75], CPU, eight_bit=True)
        encoder.read([passage("a")])
        yield encoder


@pytest.mark.parametrize("bits", [8, 7])
def test_in_8_bits_the_states_are_close_and_the_same_beside_any_other_text(bits, bert, rounded, monkeypatch):
    texts = [passage(text) for text in ("the ox ran", "a cat sang", "one", "a b " * 40)]
    if bits == 7:
        monkeypatch.setattr(in_onnx, "adds_bytes_exactly", lambda: False)
    cached = Encoder(rounded.source, CPU)
    together = np.concatenate(cached.read(texts))
    assert "in_torch" not in vars(cached)
    assert any(node.op_type == "MatMulInteger" for node in cached._onnx.graph.graph.node)
    assert 0 < (together - np.concatenate(bert[0].read(texts))).std() < 0.02
    assert np.array_equal(together, np.concatenate([cached.read([text])[0] for text in texts]))


def test_8_bit_layers_bear_with_an_outlying_channel_and_ignore_the_other_rows():
    torch.manual_seed(0)
    model, rows = torch.nn.Sequential(torch.nn.Linear(64, 24)).requires_grad_(False), torch.randn(90, 64)
    rows[:, 5] = 200 + 20 * rows[:, 5]
    exact = model(rows[50:])
    round_layers(model, [rows[:50]])
    assert 0 < (model(rows[50:]) - exact).std() < 0.02 * (exact - exact.mean(0)).std()
    assert torch.equal(model(rows[50:])[3:5], model(rows[53:55]))


def test_a_cached_encoder_starts_without_torch(rounded):
    program = (
        "import sys, msgspec\n"
        "from fewtrees.features.encoder import in_onnx\n"
        "from fewtrees.features.encoder.pretrained import Encoder, EncoderSource, Passage\n"
        "in_onnx.HAS_EIGHT_BIT = True\n"
        "encoder = Encoder(msgspec.json.decode(sys.argv[1], type=EncoderSource), 'cpu')\n"
        "print(encoder.read([Passage('ox', [(0, 2)])])[0].shape, {'torch', 'transformers'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, msgspec.json.encode(rounded.source).decode()]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.stdout == "(1, 2, 16) set()\n", run.stderr


def test_an_encoder_that_8_bits_would_harm_stays_in_32_and_a_damaged_cache_is_made_again(bert, tmp_path, monkeypatch):
    monkeypatch.setenv("FEWTREES_CACHE", str(tmp_path))
    monkeypatch.setattr("fewtrees.features.encoder.export._EIGHT_BIT_ERROR", 0)
    source, texts = replace(bert[0].source, eight_bit=True), [passage("the ox ran")]
    for path in in_onnx._cache_paths(source):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"damaged")
    np.testing.assert_allclose(Encoder(source, CPU).read(texts), bert[0].read(texts), atol=2e-3)
    assert all(node.op_type != "MatMulInteger" for node in in_onnx.OnnxEncoder.from_cache(source).graph.graph.node)


def test_an_encoder_that_cannot_be_exported_runs_in_torch(bert, tmp_path, monkeypatch):
    monkeypatch.setenv("FEWTREES_CACHE", str(tmp_path))
    monkeypatch.setattr(torch.onnx, "export", None)
    with pytest.warns(fewtrees.InputWarning, match="cannot be exported.*runs in torch"):
        states = Encoder(replace(bert[0].source, eight_bit=True), CPU).read([passage("the ox ran")])
    np.testing.assert_array_equal(states, bert[0].read([passage("the ox ran")]))


def test_tuning_reads_the_same_states_as_parsing(bert):
    texts = [passage(text) for text in ("the ox \u200b ran", "a b " * 40)]
    for tuning, parsing in zip(bert[0].in_torch.read_with_gradients(texts), bert[0].read(texts), strict=True):
        np.testing.assert_allclose(tuning, parsing, atol=1e-6)


def test_no_word_is_lost_beyond_the_window_or_to_unknown_characters(bert):
    words = [string.ascii_lowercase[number * number % 23] for number in range(300)]
    states = torch.from_numpy(bert[0].read([passage(" ".join(words))])[0])
    letters = sorted(set(words))
    centres = torch.stack([states[[word == letter for word in words], 0].mean(0) for letter in letters])
    # A shift by one subword would make this a matter of chance.
    assert (
        sum(letters[n] == word for n, word in zip(torch.cdist(states[:, 0], centres).argmin(1), words, strict=True))
        > 250
    )
    odd, nothing = bert[0].read([passage("ox \u200b 語 ox"), passage("\u200b")])
    assert odd.any((1, 2)).tolist() == [True, False, True, True]
    assert nothing.shape == (1, 2, 16)


def test_states_follow_their_words_through_augmentation(bert):
    sentences = bert[0].attached(sample()[:30])
    forms = {id(word.states): word.form for sentence in sentences for word in sentence.words}
    varied = Augmenter(sentences, Augmentation(0.9, 0.9)).epoch(np.random.default_rng(0))
    assert analyses(varied) != analyses(sentences)
    assert all(forms[id(word.states)] == word.form for sentence in varied for word in sentence.words)


def test_a_model_names_its_encoder_and_keeps_only_what_it_tuned(cli, tmp_path):
    encoder, folder = tmp_path / "encoder", tmp_path / "model"
    _, published = save_encoder(encoder, 0)
    settings = {"regime.chains": 1, "tuning": {"layers": 1, "epochs": 1, "rate": 0.01}, "segmenter.encoder_from": 0}
    sentences = sample()[:20]
    sentences[0].words[0].form = "New York"
    fewtrees.write(sentences, tmp_path / "trees.conllu")
    model = fewtrees.train(
        tmp_path / "trees.conllu", folder, recipe=TINY, settings=settings, epochs=5, encoder=encoder, progress=False
    )
    assert model.info["encoder"]["name"] == str(encoder)
    tuned = model.parser.ensemble.encoder.tuned
    assert {name.split(".")[2] for name in tuned} == {"2"}
    name = "encoder.layer.2.output.dense.weight"
    assert np.abs(tuned[name] - published.state_dict()[name].numpy()).max() > 0.005
    assert abs(model.segmenter.context.weights).max() > 0
    assert_valid(model.parse("The ox ran. " * 3 + "\n\n" + "words " * 80), tmp_path)
    ensemble, stored = model.parser.ensemble, ModelFiles.read(folder, read_manifest(folder), CPU).parser.average
    assert_scores_alike(ensemble.spec, ensemble.vocabularies, stored, ensemble.encoder.attached(sample()[:5]))

    save_encoder(encoder, 1)
    with pytest.raises(fewtrees.InputError, match="not the encoder that the model was trained with"):
        fewtrees.load(folder)
    shutil.rmtree(encoder)
    with pytest.raises(fewtrees.InputError, match="needs the encoder in this folder"):
        fewtrees.load(folder)
    assert "needs the encoder in this folder" in cli("info", folder).err


def test_with_few_trees_an_encoders_votes_are_trusted_more(tmp_path):
    save_encoder(tmp_path / "encoder", 0)
    # Too few to hold any out, so the usual curves are all that there is.
    fewtrees.write(sample()[:8], tmp_path / "trees.conllu")

    def curves(name, encoder):
        folder = tmp_path / name
        fewtrees.train(tmp_path / "trees.conllu", folder, recipe=TINY, epochs=1, encoder=encoder, progress=False)
        return astuple(ModelFiles.read(folder, read_manifest(folder), CPU).calibrators.all_samples)[:3]

    shares = np.linspace(0.1, 0.9, 9)
    for plain, encoded in zip(curves("plain", None), curves("encoded", tmp_path / "encoder"), strict=True):
        assert (encoded(shares) > plain(shares)).all()
    assert usual_calibrator(10_000, 8, has_encoder=True) == usual_calibrator(10_000, 8, has_encoder=False)


LAYERS = {"vocab_size": 60, "hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
MBART = LAYERS | {"decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8, "max_position_embeddings": 64}


def save_architecture(folder, name, settings, rename=lambda key: key):
    """In the place of the BERT, beside its tokenizer. Weights that `rename` gives no name are left out."""
    import transformers

    save_encoder(folder, 0)
    kind = getattr(transformers, name)
    (model := kind(kind.config_class(**settings)).eval()).save_pretrained(folder)
    weights = safetensors.torch.load((folder / "model.safetensors").read_bytes())
    renamed = {rename(key): value for key, value in weights.items() if rename(key)}
    safetensors.torch.save_file(renamed, folder / "model.safetensors", {"format": "pt"})
    return model


@pytest.mark.parametrize(
    ("name", "settings", "stored_as", "changes"),
    [
        ("MT5EncoderModel", LAYERS | {"d_ff": 8}, "shared", {}),
        ("XLNetModel", LAYERS | {"d_model": 16, "n_head": 2, "d_inner": 8}, "", {}),
        ("XmodModel", LAYERS | {"intermediate_size": 8, "default_language": "en_XX"}, "", {}),
        ("MBartModel", MBART, "shared", {"tie_word_embeddings": False}),
        ("MBartForConditionalGeneration", MBART, "lm_head", {}),
    ],
)
def test_other_architectures_give_their_own_states_at_every_load(name, settings, stored_as, changes, bert, tmp_path):
    model = save_architecture(tmp_path, name, settings, lambda key: re.sub(r"(model\.)?shared", stored_as, key))
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    source = Encoder.open(str(tmp_path), [1], CPU).source
    torch.manual_seed(1)
    [states] = Encoder(source, CPU).read([passage("a b c")])
    with torch.no_grad():
        own = model.get_encoder() if "MBart" in name else model
        expected = own(torch.tensor([bert[1].encode("a b c").ids])).last_hidden_state[0, 1:-1]
    np.testing.assert_allclose(states[:, 0], functional.layer_norm(expected, [16]), atol=1e-4, rtol=0)


def test_an_exported_encoder_whose_attention_is_local_reads_texts_of_any_length(tmp_path):
    settings = {"intermediate_size": 8, "pad_token_id": 0, "local_attention": 16, "initializer_range": 0.3}
    save_architecture(tmp_path, "ModernBertModel", LAYERS | settings)
    exported, exact = (Encoder.open(str(tmp_path), [1], CPU, eight_bit) for eight_bit in (True, False))
    texts = [passage("a b"), passage("the ox ran " * 9), passage("ab cd e " * 60)]
    assert all(
        (found - expected).std() < 0.1 for found, expected in zip(exported.read(texts), exact.read(texts), strict=True)
    )
    assert exported._onnx


def test_an_encoder_may_lack_only_weights_that_it_does_not_use(tmp_path):
    def without(part):
        save_architecture(tmp_path, "BertModel", LAYERS | {"intermediate_size": 8}, lambda key: key * (part not in key))
        return Encoder.open(str(tmp_path), [0.5], CPU)

    assert without("pooler") and without("layer.1")
    with pytest.raises(fewtrees.InputError, match=r"lack weights that it needs, such as encoder.layer.0.output"):
        without("layer.0.output")


@pytest.mark.parametrize(("name", "message"), [("XmodModel", "default_language.*en_XX"), ("ViTModel", "read text")])
def test_an_encoder_that_cannot_be_used_as_it_is_says_why(name, message, tmp_path):
    save_architecture(tmp_path, name, LAYERS | {"intermediate_size": 8})
    with pytest.raises(fewtrees.InputError, match=message):
        Encoder.open(str(tmp_path), [1], CPU)


def test_a_hub_encoder_stays_at_the_revision_of_its_training(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository = tmp_path / "models--lab--bert"
    (repository / "refs").mkdir(parents=True)

    def publish(seed):
        save_encoder(repository / "snapshots" / (str(seed) * 40), seed)
        (repository / "refs" / "main").write_text(str(seed) * 40)
        return Encoder.open("lab/bert", [0.5], CPU)

    first, second = publish(1), publish(2)
    assert (first.source.revision, second.source.revision) == ("1" * 40, "2" * 40)
    [old], [new], [again] = (one.read([passage("an ox")]) for one in (first, second, Encoder(first.source, CPU)))
    assert np.array_equal(again, old) and not np.array_equal(again, new)


def test_an_encoder_is_downloaded_whole_on_first_use_and_a_gated_one_says_how_to_get_it(tmp_path):
    save_encoder(tmp_path / "published", 0)
    files = {path.name: path.read_bytes() for path in (tmp_path / "published").iterdir()}

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            body = files.get(self.path.rpartition("/")[2], b"")
            status, code = (
                (401, "GatedRepo") if "/gated/" in self.path else (200, "") if body else (404, "EntryNotFound")
            )
            self.send_response(status)
            if code:
                self.send_header("X-Error-Code", code)
            self.send_header("X-Repo-Commit", "1" * 40)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    # The hub's client reads its address when it is imported.
    program = (
        "from fewtrees.features.encoder.pretrained import Encoder\n"
        "for name in 'lab/bert', 'lab/gated': print(Encoder.open(name, [1], 'cpu').source.revision)"
    )
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": str(tmp_path / "cache")}
        environment = os.environ | settings | {"HF_HUB_OFFLINE": "0", "no_proxy": "*"}
        opened = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
        hub.shutdown()
    assert opened.stdout.strip() == "1" * 40, opened.stderr
    assert re.search("InputError: lab/gated: is gated.*HF_TOKEN", opened.stderr), opened.stderr


def test_a_torch_that_transformers_turns_off_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.is_torch_available", lambda: False)
    with pytest.raises(fewtrees.InputError, match=r"does not work with torch .* Upgrade torch"):
        Encoder.open(str(tmp_path), [1.0], "cpu")


def test_a_folder_that_is_no_encoder_is_refused_before_training(tmp_path, cli):
    result = cli("train", SAMPLE, "-o", tmp_path / "model", "--encoder", tmp_path)
    assert result.status == 1
    assert "cannot be loaded as an encoder" in result.err
    assert not (tmp_path / "model").exists()
