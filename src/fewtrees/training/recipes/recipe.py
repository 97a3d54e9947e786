"""Recipes: all the settings of a training, as TOML that can extend another recipe."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from torch import nn

from fewtrees.errors import InputError
from fewtrees.model.prediction import Aggregation
from fewtrees.networks.spec import GraphSpec, NetworkSpec
from fewtrees.reading.tokenizer.fitting import SegmenterSettings
from fewtrees.training.data.augmentation import Augmentation
from fewtrees.training.data.batching import Schedule
from fewtrees.training.data.episodes import EpisodeSettings
from fewtrees.training.data.held_out import HeldOutSettings
from fewtrees.training.data.hint_sampling import HintSettings
from fewtrees.training.data.mixing import MixingConfig
from fewtrees.training.data.raw_text import RawText
from fewtrees.training.losses.tasks import GraphLoss, Task
from fewtrees.training.optim.regimes import Regime
from fewtrees.training.recipes.catalogue import named_recipes, recipe_path
from fewtrees.training.transfer.from_starter import StarterSettings
from fewtrees.trees.best_trees import Decoder
from fewtrees.utils.files import StrPath, read_chunks
from fewtrees.utils.settings import Count, NonNegative, Positive, Settings, converted
from fewtrees.utils.versioned import check_format

FORMAT = 1

Table = dict[str, Any]


class Decoding(Settings, frozen=True):
    """How the networks' scores become a tree."""

    ballot: Aggregation
    temperature: Positive
    decoder: Literal["auto"] | Decoder
    # With "auto", a treebank with more than this share of crossing arcs gets Chu-Liu-Edmonds.
    crossing_share: NonNegative
    # For a transition parser.
    beam: Count = 1
    # Keep to those of UD's rules that the training trees keep to.
    rules: bool = False
    # Each chain votes once, with the mean of its samples' weights.
    average_chains: bool = False


class Tuning(Settings, frozen=True):
    """How many of an encoder's top layers learn from the trees before it is frozen."""

    layers: Annotated[int, msgspec.Meta(ge=0)] = 0
    epochs: Count = 10
    rate: Positive = 5e-5


class Recipe(Settings, frozen=True):
    """All the settings of a training. docs/recipes.md describes each."""

    format: int
    description: str
    network: NetworkSpec
    tasks: Annotated[dict[str, Task], msgspec.Meta(min_length=1)]
    augmentation: Augmentation
    schedule: Schedule
    regime: Regime
    held_out: HeldOutSettings
    decoding: Decoding
    segmenter: SegmenterSettings
    related: MixingConfig = MixingConfig()
    raw: RawText = RawText()
    tuning: Tuning = Tuning()
    hints: HintSettings = HintSettings()
    # Without these, a training starts from a starter only when it is told to.
    starter: StarterSettings | None = None
    # With these, the trees are of many languages, and the network learns to read the counts of any.
    episodes: EpisodeSettings | None = None

    def __post_init__(self) -> None:
        if self.network.delexicalised and self.network.taggers:
            raise ValueError("a delexicalised network sees no words to tag, so set network.taggers to false")
        network = self.network
        losses = {loss for task in self.tasks.values() for loss, weight in task.losses.items() if weight}
        if taken := [name for name in (*network.inputs, *network.layers) if hasattr(nn.ModuleDict(), name)]:
            raise ValueError(f"'{taken[0]}' cannot name an input or a layer")
        is_graph = isinstance(network.parser, GraphSpec)
        heads = dict.fromkeys(get_args(GraphLoss), is_graph) | {"transitions": not is_graph}
        heads |= {"auxiliary": bool(network.auxiliary), "adversary": bool(network.discriminator)}
        if headless := [loss for loss in sorted(losses) if not heads.get(loss, True)]:
            raise ValueError(f"the network has no head for the loss '{headless[0]}'")
        if strays := {self.schedule.lead, *self.schedule.shares} - {None, "", *self.tasks}:
            raise ValueError(f"the schedule names '{strays.pop()}', which is no task")
        if network.predicted_tags and network.predicted_tags.folds:
            lead = self.tasks.get(self.schedule.lead or "")
            if (
                self.augmentation != Augmentation()
                or "auxiliary" not in losses
                or (lead and "auxiliary" not in lead.losses)
            ):
                raise ValueError("jackknifing needs no augmentation, and the loss 'auxiliary', in the lead task if any")


def load_recipe(name: StrPath, *overrides: Mapping[str, object] | None) -> Recipe:
    """Read a named recipe or a file. Each of `overrides` maps dotted keys, such as "regime.chains", to values."""
    return changed_recipe(_resolve(str(name), Path(), ()), name, *overrides)


def changed_recipe(table: Table, name: StrPath, *overrides: Mapping[str, object] | None) -> Recipe:
    """Apply the overrides to a recipe's table, and check the result."""
    for key, value in (change for changes in overrides for change in (changes or {}).items()):
        for part in reversed(key.split(".")):
            value = {part: value}
        table = _merged(table, value)
    return converted(_pruned(table), Recipe, f"recipe {name}", "'fewtrees recipes default' shows the keys.")


def read_toml(path: Path, version: int) -> Table:
    """Read a TOML file, and refuse it if its format is newer than this version."""
    text = "".join(read_chunks(path))
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}. Correct it.", path) from None
    check_format(table, version, "it", path)
    return table


def _resolve(name: str, base: Path, children: tuple[Path, ...]) -> Table:
    """Return a recipe's table, merged over those of the recipes that it extends. `children` extend it in turn."""
    path = recipe_path(name) or base / name
    if not os.path.isfile(path):  # noqa: PTH113  (Path raises for a name that is too long.)
        raise InputError(f"there is no recipe or file '{name}'. The named recipes are: {', '.join(named_recipes())}.")
    if path.resolve() in children:
        raise InputError("the recipe extends itself. Change its 'extends'.", path)
    written = read_toml(path, FORMAT)
    table: Table = {}
    parents = written.pop("extends", "default") or []
    for parent in parents if isinstance(parents, list) else [parents]:
        table = _merged(table, _resolve(str(parent), path.parent, (*children, path.resolve())))
    merged: Table = _merged(table, written)
    return merged


def _merged(base: Any, changes: Any) -> Any:
    """Return `base` with the changes made.

    Tables merge key by key. A table of another `kind` replaces the old one, and `false` removes it.
    """
    if isinstance(base, dict) and changes is False:
        return None
    if not (isinstance(base, dict) and isinstance(changes, Mapping)):
        return changes
    if "kind" in base and changes.get("kind", base["kind"]) != base["kind"]:
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _pruned(table: Any) -> Any:
    """Return the table without the keys that `_merged` has set to None."""
    is_table = isinstance(table, Mapping)
    return {key: _pruned(value) for key, value in table.items() if value is not None} if is_table else table
