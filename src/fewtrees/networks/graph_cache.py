"""Graphs for networks that come without one: those of a new training, and those of models from older releases.

Exporting takes a second or two, and needs torch. So each graph is kept in the user's cache, where the next training of
the same build finds it too.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from fewtrees.errors import InputError, warn
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.networks.spec import GraphSpec, ItemLSTMSpec, NetworkSpec
from fewtrees.utils.files import cache_folder, write_bytes
from fewtrees.utils.onnx_graphs import DamagedGraphError, Graph, read_graph

# This process's graphs by their keys, in case the cache cannot be written. None stands for a failed export.
_exported: dict[str, Graph | None] = {}


def is_exportable(spec: NetworkSpec) -> bool:
    """Return whether a network can be traced. Some of the papers' networks take steps that depend on the sentence."""
    return isinstance(spec.parser, GraphSpec) and not (spec.input_of(ItemLSTMSpec) or spec.auxiliary)


def graph_for(spec: NetworkSpec, vocabularies: Vocabularies, weight_names: Iterable[str]) -> Graph | None:
    """Return the graph of a network that has these weights, or None if it must parse through torch."""
    if not is_exportable(spec):
        return None
    key = _key(spec, vocabularies, weight_names)
    path = cache_folder() / "graphs" / f"{key}.onnx"
    with suppress(OSError, DamagedGraphError):
        return read_graph(path.read_bytes())
    if key not in _exported:
        _exported[key] = _export(spec, vocabularies)
    if graph := _exported[key]:
        with suppress(OSError, InputError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, graph.SerializeToString())
    return graph


def _export(spec: NetworkSpec, vocabularies: Vocabularies) -> Graph | None:
    from fewtrees.networks.export import export

    try:
        return export(spec, vocabularies)
    except Exception as error:  # Whatever the exporter raises, a training must not be lost to it.
        cause = str(error).strip().partition("\n")[0]
        warn(f"the network cannot be exported to ONNX ({cause}). It parses through torch, which is slower to start.")
        return None


def _key(spec: NetworkSpec, vocabularies: Vocabularies, weight_names: Iterable[str]) -> str:
    """Return a checksum of all that a graph depends on, the code that defines the networks included."""
    vectors, encoder = vocabularies.vectors, vocabularies.encoder
    build = [
        _without_dropout(msgspec.to_builtins(spec)),
        sorted(weight_names),
        None if vectors is None else vectors.shape[1],
        encoder and (len(encoder.layers), encoder.width),
    ]
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return hashlib.sha256(b"".join([msgspec.json.encode(build), *code])).hexdigest()[:16]


def _without_dropout(settings: Any) -> Any:
    """Leave out the rates of dropout, which each training fits to its data, and which parsing does not use."""
    if not isinstance(settings, dict):
        return settings
    return {key: _without_dropout(value) for key, value in settings.items() if key not in ("dropout", "unit_dropout")}
