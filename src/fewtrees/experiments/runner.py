"""Running what an experiment still lacks, side by side, and reporting all that it has."""

from pathlib import Path

from fewtrees.errors import InputError
from fewtrees.experiments.grid import Experiment, Run, plan_runs, read_experiment
from fewtrees.experiments.plots import plot_curves, plot_scores
from fewtrees.experiments.results import read_result
from fewtrees.experiments.tables import collect_cells, format_tables
from fewtrees.experiments.trial import carry_out
from fewtrees.utils.files import write_text
from fewtrees.utils.progress import Reporter
from fewtrees.utils.workers import finished, open_workers


def run_experiment(
    path: Path, folder: Path, work: Path, workers: int, device: str, scheduler: str | None = None
) -> str:
    """Returns the tables. With no workers, it only reports. A run that fails does not stop the others."""
    experiment, reporter = read_experiment(path), Reporter()
    runs = list(plan_runs(experiment, path.parent.absolute()))
    results = [read_result(run, folder) for run in runs]
    waiting = [run for run, result in zip(runs, results, strict=True) if result is None or result.is_stale]
    reporter.say(f"{len(runs) - results.count(None)} of {len(runs)} runs are finished.")
    if stale := len(waiting) - results.count(None):
        fate = "are run again" if workers else "would be run again"
        reporter.say(f"{stale} of them were made by another version of the code, and {fate}.")
    folder.mkdir(parents=True, exist_ok=True)
    failures = []
    if waiting and workers:
        for part in ("chains", "models"):
            (work / part).mkdir(parents=True, exist_ok=True)
            write_text(work / part / ".gitignore", ["*\n"])
        with open_workers(workers, scheduler) as pool:
            futures = {
                pool.executor.submit(carry_out, run, folder.resolve(), work.resolve(), device): run for run in waiting
            }
            expected: tuple[type[BaseException], ...] = (InputError, *pool.losses)
            for done, future in enumerate(finished(futures), 1):
                try:
                    future.result()
                except expected as error:
                    failures.append(f"\n  {futures[future].name}: {error}")
                reporter.say(f"[{done}/{len(waiting)}] {futures[future].name}")
                _report(experiment, runs, folder)
    tables = _report(experiment, runs, folder)
    if failures:
        raise InputError(f"these runs failed, and are missing from {folder / 'tables.md'}:{''.join(failures)}")
    return tables


def _report(experiment: Experiment, runs: list[Run], folder: Path) -> str:
    cells = collect_cells(runs, folder)
    tables = format_tables(experiment, cells)
    write_text(folder / "tables.md", [tables])
    if cells:
        plot_scores(experiment, cells, folder / "scores.svg")
        plot_curves(cells, folder / "curves.svg")
    return tables
