"""`fewtrees info`."""

from pathlib import Path

import msgspec

from fewtrees.cli.common import JsonOption, ModelArgument, emit
from fewtrees.model.storage.card import facts_text, scores_text
from fewtrees.model.storage.manifest import Manifest, read_manifest, read_stored


def info(model: ModelArgument, as_json: JsonOption = False) -> None:
    """Show what a model was trained on, and its held-out scores, and check that it loads."""
    manifest = read_manifest(model)
    size = sum(len(read_stored(model, manifest, role)) for role in manifest.files)
    if as_json:
        emit([msgspec.json.format(msgspec.json.encode(manifest)).decode(), "\n"])
    else:
        facts = facts_text(manifest, ["Model", f"{model} ({size / 1e6:.1f} MB)"])
        emit([facts, "\n", scores_text(manifest)])
    _check_loads(model, manifest)


def _check_loads(model: Path, manifest: Manifest) -> None:
    """Load the model as `parse` would, but download nothing: an encoder that is not in a folder is taken on trust."""
    from fewtrees.model.storage.model_files import ModelFiles
    from fewtrees.networks.devices import resolve_device

    if manifest.encoder and not manifest.encoder.is_folder:
        manifest = msgspec.structs.replace(manifest, encoder=None)
    ModelFiles.read(model, manifest, resolve_device("cpu"))
