"""An experiment's file: rows of recipes, columns of treebanks and tests, and seeds."""

import os
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

from fewtrees.corpus.downloads import located
from fewtrees.corpus.drafts import columns_to_keep
from fewtrees.errors import InputError, warn
from fewtrees.training.data.sources import NAMES, Sources
from fewtrees.training.recipes.catalogue import named_recipes
from fewtrees.training.recipes.recipe import Recipe, load_recipe, read_toml
from fewtrees.utils.settings import Count, Settings, converted

FORMAT = 1

# Without FEWTREES_DATA, a UD treebank under it is downloaded. The shared task's files cannot be.
_UD_PATH = re.compile(r"\$FEWTREES_DATA/ud-([\d.]+)/UD_([\w-]+)(?:/\w+-ud-(train|dev|test)\.conllu)?")
_SHARED_TASK = "$FEWTREES_DATA/conll17/"

# Names become folders.
Name = Annotated[str, msgspec.Meta(pattern=r"^\w[\w+. -]*$")]
Seeds = Annotated[tuple[Annotated[int, msgspec.Meta(ge=0, lt=2**31)], ...], msgspec.Meta(min_length=1)]


class Row(Settings, frozen=True):
    """One system to compare: a recipe and its settings.

    `seeds` and `treebanks` are the experiment's unless given. `published` is LAS by column.
    `keep` adds to what each test keeps. `voters` are rows whose models vote with this one's.
    `sources` replace the treebank's.
    """

    recipe: str
    settings: dict[str, Any] = {}
    seeds: Seeds | None = None
    treebanks: list[Name] | None = None
    published: dict[str, float] = {}
    keep: list[str] = []
    voters: list[Name] = []
    sources: Sources = Sources()


class Treebank(Sources, frozen=True):
    """The data that every row trains on, and the names of the tests that follow.

    `words` cuts the training data to that size, in equal parts from each source. `seeds` overrides the rows'.
    """

    train: Annotated[list[str], msgspec.Meta(min_length=1)]
    tests: list[Name]
    dev: str | None = None
    words: Count | None = None
    seeds: Seeds | None = None
    # For every row, over the row's own.
    settings: dict[str, Any] = {}


class Test(Settings, frozen=True):
    """A gold file to score on. `input` is text or CoNLL-U to parse, and by default the gold file's words."""

    gold: str
    input: str | None = None
    keep: list[str] = []
    punctuation: bool = True


class Experiment(Settings, frozen=True):
    """The content of an experiment's TOML file."""

    rows: Annotated[dict[Name, Row], msgspec.Meta(min_length=1)]
    treebanks: Annotated[dict[Name, Treebank], msgspec.Meta(min_length=1)]
    tests: dict[Name, Test]
    format: int = FORMAT
    title: str = "Experiment"
    seeds: Seeds = (0,)
    epochs: Count | None = None
    # For every row, under the row's own.
    settings: dict[str, Any] = {}
    comparisons: list[tuple[Name, Name]] = []
    # For a table of LAS on the words whose UPOS this row gets wrong.
    mistagged_by: Name | None = None

    def __post_init__(self) -> None:
        references: list[tuple[str, Container[str], str]] = [
            *((name, self.rows, "row") for pair in self.comparisons for name in pair),
            *((name, self.rows, "row") for row in self.rows.values() for name in row.voters),
            *((name, self.rows, "row") for name in [self.mistagged_by] if name),
            *((name, self.treebanks, "treebank") for row in self.rows.values() for name in row.treebanks or ()),
            *((name, self.tests, "test") for treebank in self.treebanks.values() for name in treebank.tests),
        ]
        for name, known, kind in references:
            if name not in known:
                raise ValueError(f"there is no {kind} '{name}'")


@dataclass(frozen=True)
class Run:
    """One training and its tests, with every path resolved."""

    row: str
    treebank_name: str
    seed: int
    recipe: Recipe
    epochs: int | None
    treebank: Treebank
    tests: dict[str, Test]
    voters: list[Recipe]
    sources: Sources
    # The tests whose input could not be had, so that their gold words stand in for it.
    on_gold_words: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return f"{self.row}/{self.treebank_name}-{self.seed}"


def read_experiment(path: Path) -> Experiment:
    return converted(read_toml(path, FORMAT), Experiment, path, "docs/experiments.md lists the keys.")


def plan_runs(experiment: Experiment, base: Path) -> Iterator[Run]:
    """Yield the experiment's runs in the file's order. Paths may hold variables, and are relative to `base`."""
    missed: set[str] = set()

    def found(path: str) -> str:
        if not os.environ.get("FEWTREES_DATA") and (parts := _UD_PATH.fullmatch(path)):
            path = f"ud:{parts[2]}@{parts[1]}" + (f"/{parts[3]}" if parts[3] else "")
        resolved = base / Path(located(os.path.expandvars(path))).expanduser()
        if not resolved.exists():
            remedy = "Set the variable in its name." if "$" in str(resolved) else "Fetch it, or correct the path."
            raise InputError(f"the experiment needs this file, and it is not there. {remedy}", resolved)
        return str(resolved)

    def source_found(key: str, name: str) -> str:
        return name if key in NAMES and not (base / os.path.expandvars(name)).exists() else found(name)

    def resolved(test: Test, row: Row) -> Test:
        keep = sorted(columns_to_keep([*test.keep, *row.keep]))
        source = test.input or test.gold
        if _lacks_input(test):
            if source not in missed:
                warn("cannot be downloaded, so the gold words stand in for it. Set FEWTREES_DATA to use it.", source)
            missed.add(source)
            source = test.gold
        return Test(found(test.gold), found(source), keep, test.punctuation)

    def recipe_of(row: Row, treebank: Treebank) -> Recipe:
        source = row.recipe if row.recipe in named_recipes() else found(row.recipe)
        return load_recipe(source, experiment.settings, row.settings, treebank.settings)

    for treebank_name, given in experiment.treebanks.items():
        treebank = Treebank(list(map(found, given.train)), given.tests, given.dev and found(given.dev), given.words)
        for name, row in experiment.rows.items():
            if row.treebanks is None or treebank_name in row.treebanks:
                tests = {name: resolved(test, row) for name, test in experiment.tests.items() if name in given.tests}
                recipe, *voters = (recipe_of(experiment.rows[member], given) for member in (name, *row.voters))
                sources = given.updated(row.sources).mapped(source_found)
                on_gold_words = frozenset(test for test in tests if _lacks_input(experiment.tests[test]))
                for seed in dict.fromkeys(given.seeds or row.seeds or experiment.seeds):
                    yield Run(
                        name,
                        treebank_name,
                        seed,
                        recipe,
                        experiment.epochs,
                        treebank,
                        tests,
                        voters,
                        sources,
                        on_gold_words,
                    )


def _lacks_input(test: Test) -> bool:
    """Tell whether the test reads a system's output from the CoNLL 2017 shared task, and there is no data folder."""
    return not os.environ.get("FEWTREES_DATA") and (test.input or "").startswith(_SHARED_TASK)
