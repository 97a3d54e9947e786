"""Recipes: all the settings of a training, as TOML that can extend another recipe."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from fewtrees.corpus.files import StrPath, read_chunks
from fewtrees.errors import InputError
from fewtrees.networks.spec import NetworkSpec
from fewtrees.settings import Count, NonNegative, Positive, Settings
from fewtrees.training.augment import Augmentation
from fewtrees.training.catalogue import named_recipes
from fewtrees.training.held_out import HeldOutSettings
from fewtrees.training.regime import Regime
from fewtrees.training.segmentation import SegmenterSettings
from fewtrees.trees.votes import Decoder

FORMAT = 1

Table = dict[str, Any]


class Schedule(Settings, frozen=True):
    """Epochs fall as a power of the treebank's size, so training time grows more slowly than the data."""

    epochs_at_10k_words: Positive
    size_exponent: NonNegative
    batch_words: Count
    # A small treebank gets smaller batches, so that an epoch has at least this many.
    min_batches: Count

    def epochs(self, words: int) -> int:
        return max(1, round(self.epochs_at_10k_words * (10_000 / words) ** self.size_exponent))

    def words_per_batch(self, words: int) -> int:
        return min(self.batch_words, words // self.min_batches)


class Decoding(Settings, frozen=True):
    temperature: Positive
    decoder: Literal["auto"] | Decoder
    # With "auto", a treebank with more than this share of crossing arcs gets Chu-Liu-Edmonds.
    crossing_share: NonNegative


class Recipe(Settings, frozen=True):
    format: int
    description: str
    network: NetworkSpec
    loss_weights: dict[Literal["head", "deprel", "lemma", "upos", "xpos", "feats"], NonNegative]
    augmentation: Augmentation
    schedule: Schedule
    regime: Regime
    held_out: HeldOutSettings
    decoding: Decoding
    segmenter: SegmenterSettings


def load_recipe(name: StrPath, overrides: Mapping[str, object] | None = None) -> Recipe:
    """`overrides` maps dotted keys, such as "regime.chains", to values."""
    table = _resolve(str(name), Path(), ())
    for key, value in (overrides or {}).items():
        for part in reversed(key.split(".")):
            value = {part: value}
        table = _merged(table, value)
    try:
        return msgspec.convert(table, Recipe)
    except msgspec.ValidationError as error:
        cause = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        raise InputError(f"{cause}. 'fewtrees recipes default' shows every key.", f"recipe {name}") from None


def _resolve(name: str, base: Path, children: tuple[Path, ...]) -> Table:
    named, path = named_recipes(), base / name
    if name not in named and not path.is_file():
        raise InputError(f"there is no recipe or file '{name}'. The named recipes are: {', '.join(named)}.")
    if path.resolve() in children:
        raise InputError("the recipe extends itself. Change its 'extends'.", path)
    try:
        table = tomllib.loads(named.get(name) or "".join(read_chunks(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}. Correct it.", path) from None
    if table.get("format", FORMAT) != FORMAT:
        cause = f"the recipe has format {table['format']!r}, and this fewtrees reads {FORMAT}"
        raise InputError(f"{cause}. Upgrade fewtrees.", path)
    if name == "default":
        return table
    parent = str(table.pop("extends", "default"))
    merged: Table = _merged(_resolve(parent, path.parent, (*children, path.resolve())), table)
    return merged


def _merged(base: Any, changes: Any) -> Any:
    """Tables merge key by key. One of another `kind` replaces the old one, and `false` removes it."""
    if not (isinstance(base, dict) and isinstance(changes, Mapping)):
        return changes
    if changes.get("kind", base.get("kind")) != base.get("kind"):
        return changes
    merged = base | {key: _merged(base.get(key), value) for key, value in changes.items()}
    return {key: value for key, value in merged.items() if value is not False or not isinstance(base.get(key), dict)}
