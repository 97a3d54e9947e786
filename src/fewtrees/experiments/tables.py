"""An experiment's results as Markdown tables."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import ks_2samp, sem, t

from fewtrees.experiments.grid import Experiment, Run
from fewtrees.experiments.results import Result, have_converged, read_result
from fewtrees.metrics.significance import Tally, paired_bootstrap

# With fewer on each side, the Kolmogorov-Smirnov test cannot reach the paper's p = 0.01.
_KS_SEEDS = 5
# With fewer, an interval over seeds is too wide to say anything.
_INTERVAL_SEEDS = 3


@dataclass(frozen=True)
class Cell:
    """One row's runs on one test, one for each seed."""

    test: str
    by_seed: dict[int, Result]

    @property
    def results(self) -> list[Result]:
        return list(self.by_seed.values())

    @property
    def las(self) -> list[float]:
        return [100 * result.tests[self.test].scores["LAS"] for result in self.results]

    @property
    def tally(self) -> Tally:
        total: Tally = np.sum([result.tests[self.test].tally for result in self.results], axis=0)
        return total

    @property
    def converged(self) -> bool:
        return have_converged(self.results)


# By column, and then by row.
Cells = dict[str, dict[str, Cell]]


def collect_cells(runs: list[Run], folder: Path) -> Cells:
    """Return the runs' stored results by column and row."""
    cells: Cells = defaultdict(dict)
    for run in runs:
        if result := read_result(run, folder):
            for test in run.tests:
                column = test if test == run.treebank_name else f"{run.treebank_name} to {test}"
                if test in run.on_gold_words:
                    # Under this name the column also gets no published figure, which would not be comparable.
                    column += ", from gold words"
                cells[column].setdefault(run.row, Cell(test, {})).by_seed[run.seed] = result
    return dict(cells)


def format_tables(experiment: Experiment, cells: Cells, stale_runs: int = 0) -> str:
    scores = [
        [name, *(_summary(rows.get(name), row.published.get(column)) for column, rows in cells.items())]
        for name, row in experiment.rows.items()
    ]
    text = (
        f"# {experiment.title}\n\nLAS: the mean ± standard deviation (number of seeds), and [the published figure]. "
        "* marks a row whose dev loss was still falling, which is inconclusive. A dash is a run not done.\n\n"
        + _markdown(["Row", *cells], scores)
    )
    comparisons = [
        [f"{first} against {second}", column, *compare(rows[first], rows[second])]
        for first, second in experiment.comparisons
        for column, rows in cells.items()
        if first in rows and second in rows
    ]
    if comparisons:
        text += "\nThe bootstrap resamples test sentences, so it does not cover the spread between seeds.\n\n"
        text += _markdown(["Comparison", "Test", "Difference", "p", "By"], comparisons)
    if intervals := list(_intervals(experiment, cells)):
        text += "\nDifferences in LAS between runs with the same seed: the mean and its 95% interval, by Student's t. "
        text += "Held-out trees have their own words and tags.\n\n"
        text += _markdown(["Comparison", "Test", "Seeds", "On the test", "On held-out trees"], intervals)
    results = [result for rows in cells.values() for cell in rows.values() for result in cell.results]
    for log in dict.fromkeys(name for result in results for name in result.logs):
        text += f"\nThe {log} on held-out trees, as a mean over the first fifth of the epochs and over the last.\n\n"
        text += _by_row(experiment, cells, partial(_logged, log))
    if tagger := experiment.mistagged_by:
        text += f"\nLAS on the words whose UPOS `{tagger}` gets wrong, with the first seed of each.\n\n"
        text += _by_row(experiment, cells, lambda cell, rows: _on_mistagged(cell, rows.get(tagger)))
    if any(result.parameters for result in results):
        text += "\nWeights in one network, words parsed in a second of one thread's time, and the error of ArcProb.\n\n"
        text += _by_row(experiment, cells, lambda cell, _: _costs(cell))
    if commits := sorted({result.commit for result in results if result.commit}):
        text += f"\nMade by {', '.join(commits)}.\n"
    if unprobed := sum(not result.probes for result in results):
        text += (
            f"\n{unprobed} of these {len(results)} scores are from fewtrees 0.2.0 or earlier, and cannot be checked.\n"
        )
    if stale_runs:
        text += f"\n{stale_runs} of these runs are stale: their recipes train differently today.\n"
    return text


def _intervals(experiment: Experiment, cells: Cells) -> Iterator[list[str]]:
    """Yield a table row for each comparison whose two sides share enough seeds."""
    for (first, second), (column, rows) in product(experiment.comparisons, cells.items()):
        if first in rows and second in rows:
            test = rows[first].test
            ours, theirs = rows[first].by_seed, rows[second].by_seed
            pairs = [(ours[seed], theirs[seed]) for seed in ours if seed in theirs]
            on_test = [a.tests[test].scores["LAS"] - b.tests[test].scores["LAS"] for a, b in pairs]
            held_out = [a.dev_las - b.dev_las for a, b in pairs if a.dev_las is not None and b.dev_las is not None]
            if len(pairs) >= _INTERVAL_SEEDS:
                yield [f"{first} against {second}", column, str(len(pairs)), interval(on_test), interval(held_out)]


def interval(differences: list[float]) -> str:
    """Return the mean of the differences and its 95% interval, in percentage points."""
    if len(differences) < _INTERVAL_SEEDS:
        return "-"
    mean, margin = 100 * np.mean(differences), 100 * sem(differences) * t.ppf(0.975, len(differences) - 1)
    return f"{mean:+.2f} ({mean - margin:+.2f} to {mean + margin:+.2f})"


def _logged(name: str, cell: Cell, _: dict[str, Cell]) -> str:
    """Return the named log's mean over the first fifth of the epochs, and over the last."""
    fifths = [(log, max(len(log) // 5, 1)) for result in cell.results if (log := result.logs.get(name))]
    ends = [(np.mean(log[:fifth]), np.mean(log[-fifth:])) for log, fifth in fifths]
    return "{:.2f}, {:.2f}".format(*np.mean(ends, axis=0)) if ends else "-"


def _by_row(experiment: Experiment, cells: Cells, describe: Callable[[Cell, dict[str, Cell]], str]) -> str:
    """Return a table of what `describe` says of each cell, given the other cells of its column."""
    lines = [
        [name, *(describe(rows[name], rows) if name in rows else "-" for rows in cells.values())]
        for name in experiment.rows
    ]
    return _markdown(["Row", *cells], lines)


def _on_mistagged(cell: Cell, tagger: Cell | None) -> str:
    """Return the cell's LAS on the words whose UPOS the tagger's row gets wrong."""
    right_arcs = cell.results[0].tests[cell.test].right_arcs
    wrong_tags = tagger.results[0].tests[cell.test].wrong_tags if tagger else None
    if not (right_arcs and wrong_tags):
        return "-"
    arcs, tags = (np.unpackbits(np.frombuffer(bits, np.uint8)) for bits in (right_arcs, wrong_tags))
    return f"{100 * arcs[tags == 1].mean():.1f} of {tags.sum():,}" if tags.any() else "-"


def _costs(cell: Cell) -> str:
    """Return the first seed's size, speed and calibration error."""
    parameters = cell.results[0].parameters
    test = cell.results[0].tests[cell.test]
    if not (parameters and test.words_per_second):
        return "-"
    error = "" if test.calibration_error is None else f", {test.calibration_error:.1%}"
    return f"{parameters / 1e6:.2f} M, {round(test.words_per_second, -2):,}{error}"


def compare(first: Cell, second: Cell) -> tuple[str, str, str]:
    """Return the difference in LAS, its p-value, and the name of the test that gave it."""
    difference = f"{np.mean(first.las) - np.mean(second.las):+.2f}"
    if not (first.converged and second.converged):
        difference += "*"
    if min(len(first.results), len(second.results)) >= _KS_SEEDS:
        return difference, f"{ks_2samp(first.las, second.las).pvalue:.4f}", "Kolmogorov-Smirnov"
    return difference, f"{paired_bootstrap(first.tally, second.tally).p_value:.4f}", "paired bootstrap"


def _summary(cell: Cell | None, published: float | None) -> str:
    text = "-"
    if cell:
        spread = f" ± {np.std(cell.las, ddof=1):.2f} ({len(cell.las)})" if len(cell.las) > 1 else ""
        text = f"{np.mean(cell.las):.2f}{spread}"
        if not cell.converged:
            text += "*"
    return text if published is None else f"{text} [{published:.2f}]"


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
