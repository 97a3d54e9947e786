"""Running what an experiment still lacks, side by side, and reporting all that it has."""

from pathlib import Path

from fewtrees.errors import InputError
from fewtrees.experiments.grid import Experiment, Run, plan_runs, read_experiment
from fewtrees.experiments.plots import plot_curves, plot_scores
from fewtrees.experiments.results import read_result
from fewtrees.experiments.tables import collect_cells, format_tables
from fewtrees.experiments.trial import carry_out
from fewtrees.utils.files import check_can_create, write_text
from fewtrees.utils.progress import Reporter
from fewtrees.utils.receipts import is_changed_output, keep_receipt, receipt_of
from fewtrees.utils.workers import finished, open_workers

_REPORTS = ("tables.md", "scores.svg", "curves.svg")


def run_experiment(
    path: Path,
    folder: Path,
    work: Path,
    workers: int,
    device: str,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> str:
    """Carry out the runs that are missing or stale, and return the tables.

    With no workers, it only reports. A run that fails does not stop the others.
    """
    experiment = read_experiment(path)
    check_can_create(folder, is_folder=True)
    if not overwrite:
        _check_reports(folder)
    reporter = Reporter()
    runs = list(plan_runs(experiment, path.parent.absolute()))
    results = {run.name: result for run in runs if (result := read_result(run, folder))}
    reporter.say(f"{len(results)} of {len(runs)} runs are finished.")
    stale = {run.name for run in runs if run.name in results and results[run.name].is_stale(run)}
    if stale:
        fate = "are run again" if workers else "would be run again"
        reporter.say(f"{len(stale)} of them {fate}, because their recipes train differently today.")
    waiting = [run for run in runs if run.name not in results or run.name in stale]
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
                    stale.discard(futures[future].name)
                except expected as error:
                    failures.append(f"\n  {futures[future].name}: {error}")
                reporter.say(f"[{done}/{len(waiting)}] {futures[future].name}")
                _report(experiment, runs, stale, folder)
    tables = _report(experiment, runs, stale, folder)
    if failures:
        raise InputError(f"these runs failed, and are missing from {folder / 'tables.md'}:{''.join(failures)}")
    return tables


def _check_reports(folder: Path) -> None:
    """Refuse to replace a table or plot that someone has changed, or one that stands beside no results."""
    for path in (folder / name for name in _REPORTS):
        is_foreign = path.exists() and not receipt_of(path) and not (folder / "results").is_dir()
        if is_foreign or is_changed_output(path):
            raise InputError("is not as fewtrees wrote it. Choose another folder, or give --overwrite.", path)


def _report(experiment: Experiment, runs: list[Run], stale: set[str], folder: Path) -> str:
    """Write the tables and plots of the finished runs, and return the tables. `stale` holds names of runs."""
    cells = collect_cells(runs, folder)
    tables = format_tables(experiment, cells, len(stale))
    write_text(folder / "tables.md", [tables])
    if cells:
        plot_scores(experiment, cells, folder / "scores.svg")
        plot_curves(cells, folder / "curves.svg")
    for name in _REPORTS:
        keep_receipt(folder / name, [])
    return tables
