"""One small file for each finished run."""

from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np

from fewtrees.experiments.grid import Run
from fewtrees.experiments.provenance import Probe, probe_run
from fewtrees.metrics.significance import Tally
from fewtrees.utils.files import write_bytes
from fewtrees.utils.settings import Settings, digest
from fewtrees.utils.versioned import read_versioned

FORMAT = 2
# Runs have converged unless their dev loss fell, on average, by more than this share from the fourth fifth to the last.
_STILL_FALLING = 0.02


class TestResult(Settings, frozen=True):
    """A run's scores on one test: F1 by metric, and the counts of right, gold and system arcs in each sentence.

    Where the words were given, `right_arcs` and `wrong_tags` hold a bit for each. Speed is by one thread's CPU time.
    """

    scores: dict[str, float]
    calibration_error: float | None
    counts: tuple[list[int], list[int], list[int]]
    right_arcs: bytes | None = None
    wrong_tags: bytes | None = None
    words_per_second: int | None = None

    @property
    def tally(self) -> Tally:
        return np.array(self.counts).T


class Result(Settings, frozen=True, kw_only=True):
    """The scores of one finished run, and what is needed to tell whether it must be repeated."""

    format: int = FORMAT
    # A digest of the recipe and the data.
    fingerprint: str
    commit: str | None = None
    probes: list[Probe] = []
    # Format 1 has this digest of the source code in place of a commit and probes.
    code: str | None = None
    training_words: int
    dev_losses: list[list[float]]
    # LAS on the dev or held-out trees, which is what settings may be chosen by.
    dev_las: float | None
    tests: dict[str, TestResult]
    # The number of weights in one network.
    parameters: int | None = None
    # What the first chain measured after each epoch.
    logs: dict[str, list[float]] = {}

    def is_stale(self, run: Run) -> bool:
        """Tell whether the run's recipes train differently today. A result with no probes is taken at its word."""
        if not self.probes:
            return False
        return any(stored.differs_from(fresh) for stored, fresh in zip(self.probes, probe_run(run), strict=True))


def have_converged(results: list[Result]) -> bool:
    """Tell whether the runs' dev loss had stopped falling.

    Only early stopping leaves curves to judge by. They are pooled, because one of many curves may fall by chance.
    """
    curves = [(curve, max(len(curve) // 5, 1)) for result in results for curve in result.dev_losses if curve]
    if any(len(curve) <= fifth for curve, fifth in curves):
        return False
    last = sum(fmean(curve[-fifth:]) for curve, fifth in curves)
    before = sum(fmean(curve[-2 * fifth : -fifth]) for curve, fifth in curves)
    return last >= (1 - _STILL_FALLING) * before


def fingerprint(run: Run) -> str:
    """Return a digest of the run's recipes and data. Files count by name and size, to hold on another machine too."""

    def described(path: str | None) -> object:
        if path is None:
            return None
        if not Path(path).exists():
            return path
        in_folder = sorted(Path(path).glob("*.conll*")) or sorted(Path(path).glob("*.safetensors"))
        files = in_folder if Path(path).is_dir() else [Path(path)]
        return [(file.name, file.stat().st_size) for file in files]

    treebank = run.treebank
    data = list(map(described, [*treebank.train, treebank.dev, run.sources.vectors])), treebank.words
    tests = {
        name: (described(test.gold), described(test.input), test.keep, test.punctuation)
        for name, test in run.tests.items()
    }
    recipes = [msgspec.structs.replace(recipe, description="") for recipe in (run.recipe, *run.voters)]
    # Left out where there are none, so that the results of format 1 keep their fingerprints.
    others = [(key, list(map(described, names))) for key, names in run.sources.named().items() if key != "vectors"]
    return digest(*recipes, run.epochs, run.seed, data, tests, *others)[:16]


def read_result(run: Run, folder: Path) -> Result | None:
    """Return the run's stored result, or None if there is none for this recipe and these data. It may be stale."""
    path = _path(run, folder)
    if not path.exists():
        return None
    result = read_versioned(path, Result, FORMAT, "this result", "Delete it, and it is run again.")
    return result if result.fingerprint == fingerprint(run) else None


def write_result(result: Result, run: Run, folder: Path) -> None:
    path = _path(run, folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, msgspec.json.encode(result) + b"\n")


def _path(run: Run, folder: Path) -> Path:
    return folder / "results" / f"{run.name}.json"
