"""Running what an experiment still lacks, side by side, and reporting all that it has."""

import multiprocessing
import os
import signal
import threading
import warnings
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from fewtrees.corpus.files import write_text
from fewtrees.errors import InputError, InputWarning
from fewtrees.experiments.grid import Experiment, Run, plan_runs, read_experiment
from fewtrees.experiments.plots import plot_curves, plot_scores
from fewtrees.experiments.results import read_result
from fewtrees.experiments.tables import collect_cells, format_tables
from fewtrees.experiments.trial import carry_out
from fewtrees.render.progress import Reporter


def run_experiment(path: Path, folder: Path, work: Path, workers: int, device: str) -> str:
    """Returns the tables. With no workers, it only reports. A run that fails does not stop the others."""
    experiment, reporter = read_experiment(path), Reporter()
    runs = list(plan_runs(experiment, path.parent))
    waiting = [run for run in runs if read_result(run, folder) is None]
    reporter.say(f"{len(runs) - len(waiting)} of {len(runs)} runs are finished.")
    folder.mkdir(parents=True, exist_ok=True)
    failures = []
    if waiting and workers:
        for part in ("chains", "models"):
            (work / part).mkdir(parents=True, exist_ok=True)
            write_text(work / part / ".gitignore", ["*\n"])
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent) as pool:
            futures = {pool.submit(carry_out, run, folder, work, device): run for run in waiting}
            try:
                for done, future in enumerate(as_completed(futures), 1):
                    try:
                        future.result()
                    except (InputError, BrokenProcessPool) as error:
                        failures.append(f"\n  {futures[future].name}: {error}")
                    reporter.say(f"[{done}/{len(waiting)}] {futures[future].name}")
                    _report(experiment, runs, folder)
            except BaseException:
                for process in multiprocessing.active_children():
                    process.kill()
                raise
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


def _follow_parent() -> None:
    """A worker ends when the runner does, however that comes about, and its chains then end too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    warnings.simplefilter("once", InputWarning)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
