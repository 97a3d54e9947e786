"""`fewtrees info`."""

import msgspec

from fewtrees.cli.common import JsonOption, ModelArgument, emit
from fewtrees.pipeline.storage.card import facts_text, held_out_text
from fewtrees.pipeline.storage.manifest import read_manifest, read_stored


def info(model: ModelArgument, as_json: JsonOption = False) -> None:
    """Show what a model was trained on, and its held-out scores."""
    manifest = read_manifest(model)
    size = sum(len(read_stored(model, manifest, role)) for role in manifest.files)
    if as_json:
        emit([msgspec.json.format(msgspec.json.encode(manifest)).decode(), "\n"])
        return
    emit([facts_text(manifest, ["Model", f"{model} ({size / 1e6:.1f} MB)"]), "\n", held_out_text(manifest.held_out)])
