"""Things that several test files need."""

import os
import re
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from udtools import Validator

import fewtrees
from fewtrees.cli.demo import SAMPLE
from fewtrees.corpus.formats.conllu import format_sentence
from fewtrees.features.batch import make_batch
from fewtrees.features.numbering import numbered
from fewtrees.networks.graph_cache import graph_for
from fewtrees.networks.in_onnx import OnnxNetwork
from fewtrees.networks.in_torch import TorchNetwork
from fewtrees.networks.joint import JointNetwork
from fewtrees.trees.eisner import batch_eisner
from fewtrees.trees.marginals import batch_marginals

TINY = Path(__file__).parent / "tiny.toml"
# Models as format 1 stored them. They are never made again: every later release must read them.
STORED = Path(__file__).parent / "stored" / "format-1"
GRAPH = STORED / "graph"
SAMPLE_TEXT = SAMPLE.read_text("utf-8")


def real_data(pattern):
    """Parameters for the real files that match, or one that skips."""
    if not (folder := os.environ.get("FEWTREES_DATA")):
        return [pytest.param(None, marks=pytest.mark.skip(reason="FEWTREES_DATA does not name the real treebanks"))]
    paths = sorted(Path(folder).resolve().glob(pattern))
    assert paths, f"FEWTREES_DATA holds no {pattern}"
    return [pytest.param(path, id=f"{path.parent.name}/{path.name}") for path in paths]


def sample():
    return list(fewtrees.read(SAMPLE))


def conllu(*sentences):
    """CoNLL-U from sentences written as "form/UPOS/head/relation ..."."""
    blocks = []
    for number, sentence in enumerate(sentences, 1):
        rows = [f"# sent_id = s{number}"]
        for word_id, word in enumerate(sentence.split(), 1):
            form, upos, head, relation = word.split("/")
            rows.append(f"{word_id}\t{form}\t_\t{upos}\t_\t_\t{head}\t{relation}\t_\t_")
        blocks.append("\n".join(rows) + "\n\n")
    return "".join(blocks)


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def as_text(sentences):
    return "".join(map(format_sentence, sentences))


def analyses(sentences):
    return [[(w.form, w.lemma, w.upos, w.xpos, w.feats, w.head, w.deprel) for w in s.words] for s in sentences]


def token_forms(sentences):
    return [[token.form for token in sentence.tokens()] for sentence in sentences]


def assert_valid(sentences, folder):
    """By the official validator at level 2, and by the rule on roots that it leaves out."""
    path = folder / "to-validate.conllu"
    fewtrees.write(sentences, path, overwrite=True)
    state = Validator(lang="ud", level=2, output=None, max_store=5).validate_files([str(path)])
    assert state.passed(), [str(incident) for incident in state.error_tracker]
    for sentence in sentences:
        assert [word.head == 0 for word in sentence.words] == [word.deprel == "root" for word in sentence.words]


def all_trees(n):
    """Every single-rooted tree on n words, by brute force."""

    def reaches_root(heads, word):
        for _ in range(n):
            word = heads[word - 1] if word else 0
        return word == 0

    return [
        heads
        for heads in product(range(n + 1), repeat=n)
        if heads.count(0) == 1 and all(reaches_root(heads, word) for word in range(1, n + 1))
    ]


def is_projective(heads):
    arcs = [sorted(arc) for arc in enumerate(heads, 1)]
    return not any(a < c < b < d for a, b in arcs for c, d in arcs)


@contextmanager
def server(*arguments):
    """A fewtrees command that listens, in its own process. Yields its address and the process."""
    command = [sys.executable, "-m", "fewtrees", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = process.stderr.readline()
            yield re.search(r"http://127.0.0.1:\d+|$", said)[0] or pytest.fail(said + process.stderr.read()), process
        finally:
            process.kill()


def fetch(url, body=None, **headers):
    """The status and the text of the answer."""
    request = urllib.request.Request(url, body, {name.replace("_", "-"): value for name, value in headers.items()})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def blocks(page, language):
    """The code blocks of a page of the docs."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def assert_scores_alike(spec, vocabularies, stored, sentences):
    """In ONNX Runtime and in torch."""
    batch = numbered(sentences, vocabularies)
    ours = OnnxNetwork(spec, vocabularies, stored, graph_for(spec, vocabularies, stored))(batch)
    torchs = TorchNetwork(spec, vocabularies, stored, "cpu")(batch)
    for row, n in enumerate(batch.lengths):
        np.testing.assert_allclose(ours.arcs()[row, :n, : n + 1], torchs.arcs()[row, :n, : n + 1], atol=1e-3)
    for column in set(spec.taggers) & set(vocabularies.items):
        for words in (np.arange(len(batch.forms)), np.array([1, 4])):
            np.testing.assert_allclose(ours.tags(column, words), torchs.tags(column, words), atol=1e-4)
    arcs = np.array([[0, 1, 1], [0, 0, 1], [2, 0, 1]])
    np.testing.assert_allclose(ours.relations(*arcs), torchs.relations(*arcs), atol=1e-4)


def first_network(parser):
    """A parser's first sample, in torch."""
    vocabularies = parser.build([], "cpu").ensemble.vocabularies
    network = JointNetwork(parser.tables.network, vocabularies).eval()
    network.load_state_dict({name: torch.from_numpy(weights) for name, weights in parser.samples[0].items()})
    return lambda sentences: network(make_batch(sentences, vocabularies))


def eisner(scores):
    """One sentence's best projective tree."""
    return batch_eisner(scores[None], np.array([len(scores)]))[0]


def tree_marginals(scores):
    """One sentence's log Z and arc marginals."""
    log_partitions, marginals = batch_marginals(scores[None], np.array([len(scores)]))
    return log_partitions[0], marginals[0]
