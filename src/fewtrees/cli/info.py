"""`fewtrees info`."""

import textwrap

import msgspec

from fewtrees.cli.common import JsonOption, ModelArgument, emit
from fewtrees.pipeline.manifest import HeldOutScores, read_manifest, read_stored
from fewtrees.render.terminal import table

_FEW_SENTENCES = 50


def info(model: ModelArgument, as_json: JsonOption = False) -> None:
    """Show what a model was trained on, and its held-out scores."""
    manifest = read_manifest(model)
    size = sum(len(read_stored(model, manifest, role)) for role in manifest.files)
    if as_json:
        emit([msgspec.json.format(msgspec.json.encode(manifest)).decode(), "\n"])
        return
    rows = [
        ["Model", f"{model} ({size / 1e6:.1f} MB, format {manifest.format}, {manifest.written_by})"],
        ["Recipe", f"{manifest.recipe_name}, seed {manifest.seed}, {manifest.epochs} epochs"],
        ["Parser", f"{manifest.samples} samples of {manifest.parameters:,} weights, decoded by {manifest.decoder}"],
        ["Fills", ", ".join(manifest.columns)],
        *([s.role.title(), f"{s.name}: {s.sentences:,} sentences, {s.words:,} words"] for s in manifest.trained_on),
    ]
    emit([table(rows, "<<"), "\n", held_out_text(manifest.held_out)])


def held_out_text(scores: HeldOutScores | None) -> str:
    if scores is None:
        return _paragraph(
            "No trees were held out, so there are no scores, and the confidences rest on defaults: trust neither "
            "far. Scores need at least ten trees that stand only once, or a --dev file."
        )
    ways = {"Given words": scores.given_words, "  with --fast": scores.fast, "Raw text": scores.raw_text}
    names = list(scores.raw_text or scores.given_words)
    rows = [["", *names]]
    rows += [
        [way, *(f"{100 * f1[name]:.1f}" if name in f1 else "" for name in names)] for way, f1 in ways.items() if f1
    ]
    low, high = scores.las_interval
    notes = f"The 95% interval of LAS from given words is {100 * low:.1f} to {100 * high:.1f}."
    if scores.rejoined:
        notes += " These sentences joined the training afterwards, so the model has learned from every tree."
    if scores.sentences < _FEW_SENTENCES:
        notes += " From so few sentences, the scores and the confidences are only a rough guide."
    title = f"Scores on {scores.sentences:,} held-out sentences ({scores.words:,} words):\n"
    return title + table(rows, "<" + ">" * len(names)) + _paragraph(notes)


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 88) + "\n"
