"""A frozen encoder in ONNX Runtime, and its files in the user's cache, from which it starts without torch."""

import hashlib
import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from fewtrees.errors import InputError, require_extra
from fewtrees.features.encoder.source import EncoderSource
from fewtrees.features.encoder.subwords import Subwords
from fewtrees.utils.arrays import Singles
from fewtrees.utils.files import atomic_writer, cache_folder, write_bytes
from fewtrees.utils.onnx_graphs import Arrays, Graph, Session, adds_bytes_exactly, read_graph
from fewtrees.utils.threads import in_threads

# 8 bits have been measured only on Intel's and AMD's processors.
HAS_EIGHT_BIT = platform.machine().lower() in ("x86_64", "amd64")
# The names of the graph's input and of its output.
EMBEDDED, STATES = "embedded", "states"
# Raise this when a change makes the cached files wrong.
_CACHE_VERSION = 1
# In subwords.
_BATCH = 400


class _Facts(msgspec.Struct):
    """The small parts of a cached encoder. `tokenizer` is the content of a tokenizer.json."""

    source: EncoderSource
    tokenizer: str
    opening: list[int]
    closing: list[int]
    window: int
    graph: bytes


@dataclass(frozen=True)
class OnnxEncoder:
    """An encoder's graph and its weights.

    The subwords' `embeddings` are most of an encoder, and a text needs few of them. So they are looked up outside the
    graph, in a file that is mapped into memory.
    """

    source: EncoderSource
    subwords: Subwords
    graph: Graph
    weights: Arrays
    embeddings: NDArray[np.float16]

    def __call__(self, windows: Sequence[list[int]]) -> list[Singles]:
        """Return each window's [subwords, layers, width] states.

        All windows of a batch have one length. Padding would change the sums slightly, and rounding to 8 bits would
        magnify that, so a sentence's states would depend on its neighbours.
        """
        lengths = list(map(len, windows))
        batches = []
        for length, group in groupby(sorted(range(len(windows)), key=lengths.__getitem__), lengths.__getitem__):
            indices = list(group)
            size = max(_BATCH // length, 1)
            batches += [indices[start : start + size] for start in range(0, len(indices), size)]
        session = self._session

        def run(batch: list[int]) -> Singles:
            return session({EMBEDDED: self.embeddings[np.array([windows[index] for index in batch])]})[STATES]

        outputs: dict[int, Singles] = {}
        for batch, states in zip(batches, in_threads(run, batches), strict=True):
            outputs |= zip(batch, states, strict=True)
        return [outputs[index] for index in range(len(windows))]

    @cached_property
    def _session(self) -> Session:
        weights = dict(self.weights)
        if not adds_bytes_exactly():
            weights |= {name: weights[name] // 2 for name in weights if name.endswith((".zero", ".largest"))}
        return Session(self.graph, [STATES], weights, is_large=True)

    def save(self) -> None:
        """Put the encoder into the cache, if that can be written."""
        facts_path, weights_path, embeddings_path = _cache_paths(self.source)
        words = self.subwords
        graph = self.graph.SerializeToString()
        facts = _Facts(self.source, words.tokenizer.to_str(), words.opening, words.closing, words.window, graph)
        with suppress(OSError, InputError):
            facts_path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_writer(embeddings_path) as stream:
                np.save(stream, self.embeddings)
            write_bytes(weights_path, safetensors.numpy.save(dict(self.weights)))
            write_bytes(facts_path, msgspec.msgpack.encode(facts))

    @classmethod
    def from_cache(cls, source: EncoderSource) -> "OnnxEncoder | None":
        """Return the cached encoder, or None if the cache lacks it or has only a damaged one."""
        require_extra("encoder", "tokenizers")
        from tokenizers import Tokenizer

        try:
            facts_path, weights_path, embeddings_path = _cache_paths(source)
            facts = msgspec.msgpack.decode(facts_path.read_bytes(), type=_Facts)
            subwords = Subwords(Tokenizer.from_str(facts.tokenizer), facts.opening, facts.closing, facts.window)
            weights = safetensors.numpy.load_file(weights_path)
            return cls(facts.source, subwords, read_graph(facts.graph), weights, np.load(embeddings_path, "r"))
        except Exception:  # Each library raises its own kind, and `tokenizers` raises this one.
            return None


def _cache_paths(source: EncoderSource) -> tuple[Path, Path, Path]:
    """Return the paths of an encoder's facts, weights and embeddings. The last are the same for any layers."""
    version: object = source.revision
    if source.is_folder:
        # A folder's revision is known only once torch has loaded it.
        files = sorted(path for path in Path(source.name).iterdir() if path.is_file())
        version = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    key = hashlib.sha256(repr((_CACHE_VERSION, HAS_EIGHT_BIT, source.name, version)).encode()).hexdigest()[:16]
    folder = cache_folder() / "encoders" / key
    stem = "-".join(map(str, ("layers", *source.layers)))
    return folder / f"{stem}.msgpack", folder / f"{stem}.safetensors", folder / "embeddings.npy"
