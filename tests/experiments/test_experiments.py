"""The experiment runner, its statistics, and the experiments that come with the project."""

import json
import math
import multiprocessing
import re
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest
from helpers import STORED, as_text, real_data, sample, written

from fewtrees import InputError
from fewtrees.experiments import provenance, results, runner, trial
from fewtrees.experiments.grid import plan_runs, read_experiment
from fewtrees.experiments.tables import Cell, compare, format_tables
from fewtrees.training import loop
from fewtrees.training.recipes.recipe import Recipe, load_recipe
from fewtrees.utils.settings import Settings, digest
from fewtrees.utils.workers import Workers

SHIPPED = sorted((Path(__file__).parents[2] / "experiments").glob("*/*.toml"))

GRID = """
epochs = 3
comparisons = [["ensemble", "single"]]

[settings]
"network.taggers" = false
"network.layers.parser.size" = 16
"schedule.batch_words" = 60

[rows.single]
recipe = "bnnp/base"
seeds = [0, 1]
published = { toy = 12.34 }

[rows.ensemble]
recipe = "bnnp/base"
settings = { "regime.chains" = 2 }

[treebanks.toy]
train = ["train.conllu"]
tests = ["toy"]
words = 300

[tests.toy]
gold = "test.conllu"
keep = ["upos"]
"""


@pytest.fixture
def grid(tmp_path):
    written(tmp_path / "train.conllu", as_text(sample()[:100]))
    written(tmp_path / "test.conllu", as_text(sample()[100:130]))
    return written(tmp_path / "grid.toml", GRID)


@pytest.fixture(autouse=True)
def no_probes(monkeypatch):
    """A probe takes as long as one of these runs. The test of probes puts them back."""
    monkeypatch.setattr(trial, "probe_run", lambda run: [])


@pytest.fixture
def runs_in_this_process(monkeypatch):
    """Starting an interpreter takes longer than these runs."""
    with ThreadPoolExecutor(1) as thread:
        monkeypatch.setattr(runner, "open_workers", lambda *_: nullcontext(Workers(thread, lambda: 1, ())))
        yield


@pytest.fixture
def forked_workers(monkeypatch):
    """Processes that race for the same chains, as real workers do, but with nothing left to import."""

    @contextmanager
    def forked(count, *_):
        with ProcessPoolExecutor(count, multiprocessing.get_context("fork")) as pool:
            yield Workers(pool, lambda: count, ())

    if sys.platform == "linux":
        monkeypatch.setattr(runner, "open_workers", forked)


def test_a_grid_runs_once_shares_its_chains_and_reports(cli, grid, forked_workers):
    folder = grid.with_suffix("")
    first = cli("experiment", grid, "--workers", 2)
    assert first.status == 0 and first.out == (folder / "tables.md").read_text("utf-8")
    stored = {path.parent.name + path.stem[-2:]: json.loads(path.read_text()) for path in folder.glob("results/*/*")}
    assert stored["ensemble-0"]["dev_losses"] == stored["single-0"]["dev_losses"] + stored["single-1"]["dev_losses"]
    assert len(list(folder.glob("chains/*/*.safetensors"))) == 2
    assert 300 <= stored["single-0"]["training_words"] < 330
    mean = sum(stored[f"single-{seed}"]["tests"]["toy"]["scores"]["LAS"] for seed in (0, 1)) * 50
    assert f"| single | {mean:.2f} ± " in first.out and "[12.34]" in first.out and "paired bootstrap" in first.out
    assert "ensemble" in "".join(ElementTree.parse(folder / "scores.svg").getroot().itertext())

    again = cli("experiment", grid)
    assert again.out == first.out and "3 of 3 runs are finished" in again.err
    changed = cli("experiment", written(grid, GRID.replace('chains" = 2', 'chains" = 3')), "--workers", 0)
    assert "2 of 3 runs are finished" in changed.err and "| ensemble | - |" in changed.out


def test_results_go_stale_when_training_changes_and_not_with_any_edit(cli, grid, runs_in_this_process, monkeypatch):
    monkeypatch.setattr(trial, "probe_run", provenance.probe_run)
    one_run = GRID.replace("[0, 1]", "[0]").replace("[rows.ensemble]", "[rows.ensemble]\ntreebanks = []")
    cli("experiment", written(grid, one_run))
    [path] = grid.parent.glob("grid/results/*/*")
    stored = path.read_bytes()
    assert re.fullmatch(r"[0-9a-f]{12}(-dirty)?|[\d.]+", json.loads(stored)["commit"])

    monkeypatch.setattr(trial, "source_digest", lambda: "edited")
    monkeypatch.setattr(trial, "current_commit", lambda: "later")
    monkeypatch.setattr(provenance, "_probe", provenance._probe.__wrapped__)
    assert "stale" not in cli("experiment", grid).out and path.read_bytes() == stored

    update = loop.Chain._update
    monkeypatch.setattr(loop.Chain, "_update", lambda *given: update(*given[:3], given[3] * 1.1, given[4]))
    reported = cli("experiment", grid, "--workers", 0)
    assert "1 of them would be run again" in reported.err and "1 of these runs are stale" in reported.out
    assert path.read_bytes() == stored
    repeated = cli("experiment", grid).out
    assert "stale" not in repeated and "Made by later." in repeated
    assert len(list(grid.parent.glob("grid/chains/*/*.safetensors"))) == 2


def test_rounding_a_tipped_decision_and_other_random_numbers_do_not_make_a_result_stale():
    weights, heads = [0.1] * 20, [2.0] * 20
    stored = provenance.Probe(weights, heads, "mask")
    assert not stored.differs_from(provenance.Probe([0.10001] * 20, [5.0, *heads[1:]], "mask"))
    assert not stored.differs_from(provenance.Probe([0.2] * 20, heads, "other mask"))
    assert stored.differs_from(provenance.Probe([0.101] * 20, heads, "mask"))
    assert stored.differs_from(provenance.Probe(weights, [2.5] * 20, "mask"))
    assert stored.differs_from(provenance.Probe(weights[1:], heads, "mask"))


def test_a_chains_own_process_leaves_it_for_other_runs(cli, grid, runs_in_this_process, chain_processes):
    one_run = GRID.replace("[0, 1]", "[0]").replace("[rows.ensemble]", "[rows.ensemble]\ntreebanks = []")
    assert cli("experiment", written(grid, one_run), "--workers", 1).status == 0
    assert len(list(grid.parent.glob("grid/chains/*/*.safetensors"))) == 1


def test_an_experiment_trains_with_every_kind_of_source(cli, tmp_path, monkeypatch, runs_in_this_process):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    next(tmp_path.glob("hub/*/snapshots/*")).rename(tmp_path / "encoder")
    text = """
        epochs = 2
        settings = { "regime.chains" = 1 }
        tests.toy = { gold = "test.conllu" }
        treebanks.toy = { train = ["own.conllu"], tests = ["toy"], related = ["related.conllu"] }
        [rows.inputs]
        recipe = "small.toml"
        sources = { encoder = "encoder", vectors = "vectors.vec", lexicon = "lexicon.tsv", raw = ["raw.txt"] }
        [rows.continued]
        recipe = "small.toml"
        sources = { from = "plain" }
    """
    trained, score = [], trial._score
    monkeypatch.setattr(trial, "_score", lambda model, test: trained.append(model.info) or score(model, test))
    result = cli("experiment", written(tmp_path / "sources.toml", text), "--workers", 1)
    assert result.status == 0, result.err
    inputs, continued = trained
    assert [source["role"] for source in inputs["trained_on"]] == ["train", "related", "raw"]
    assert inputs["encoder"]["width"] == 16 and continued["encoder"] is None
    assert "vectors.vec" in str(inputs["resources"]) and "lexicon.tsv" in str(inputs["resources"])
    assert [source["role"] for source in continued["trained_on"]] == ["train", "related"]
    assert "a model trained on own.conllu" in continued["resources"]

    written(tmp_path / "raw.txt", "Other words.")
    assert "1 of 2 runs are finished" in cli("experiment", tmp_path / "sources.toml", "--workers", 0).err


def test_rows_vote_together_and_are_scored_on_mistagged_words(cli, grid, runs_in_this_process):
    rows = """
        epochs = 2
        mistagged_by = "own"
        [settings]
        "network.parser.size" = 16
        "network.taggers" = false
        "tasks.supply" = false
        [rows]
        own = { recipe = "stackprop" }
        given = { recipe = "stackprop", keep = ["upos"], voters = ["own"] }
    """
    result = cli(
        "experiment", written(grid, rows + GRID[GRID.index("[treebanks") : GRID.index("keep =")]), "--workers", 1
    )
    own, given = (json.loads(next(grid.parent.glob(f"*/results/{row}/*")).read_text()) for row in ("own", "given"))
    words = sum(own["tests"]["toy"]["counts"][1])
    assert f" of {round(words * (1 - own['tests']['toy']['scores']['UPOS']))} |" in result.out
    assert given["tests"]["toy"]["scores"]["UPOS"] == 1 and len(list(grid.parent.glob("*/chains/*/*.safetensors"))) == 1


def test_a_failed_run_is_named(cli, grid):
    written(grid.parent / "train.conllu", "1\tbroken\n")
    result = cli("experiment", grid, "--workers", 1)
    assert result.status == 1 and "single/toy-1: 1 sentence is invalid" in result.err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("epochs", "epoch", "unknown key `epoch`"),
        ('["ensemble", "single"]', '["ensemble", "other"]', "no row 'other'"),
        ('tests = ["toy"]', 'tests = ["tpy"]', "no test 'tpy'"),
        ("[rows.ensemble]", '[rows."../up"]', "regex"),
        ("test.conllu", "$UNSET_FOLDER/a.conllu", "Set the variable"),
        ("regime.chains", "regime.chain", "unknown key `chain`"),
    ],
)
def test_a_bad_file_is_refused_before_anything_runs(grid, old, new, message):
    with pytest.raises(InputError, match=message):
        list(plan_runs(read_experiment(written(grid, GRID.replace(old, new))), grid.parent))


def result(las, curve=(3, 2, 1, 1, 1)):
    test = results.TestResult({"LAS": las}, None, ([round(10 * las)] * 20, [10] * 20, [10] * 20))
    return results.Result(fingerprint="", training_words=1, dev_losses=[list(curve)], dev_las=None, tests={"t": test})


def cell(results):
    return Cell("t", dict(enumerate(results)))


def test_runs_are_paired_by_seed_for_the_interval(grid):
    first = Cell("t", {9: result(0.1), 0: result(0.51), 1: result(0.62), 2: result(0.73)})
    rows = {"ensemble": first, "single": cell([result(0.5), result(0.6), result(0.7)])}
    # The differences are 1, 2 and 3, and the 97.5% quantile of t with two degrees of freedom is 4.303.
    assert "| 3 | +2.00 (-0.48 to +4.48) | - |" in format_tables(read_experiment(grid), {"t": rows})


def test_enough_seeds_get_the_kolmogorov_smirnov_test():
    high, low = ([result(start + seed / 100) for seed in range(5)] for start in (0.7, 0.6))
    # Two of all the orders of ten values put one sample wholly above the other.
    assert compare(cell(high), cell(low)) == ("+10.00", f"{2 / math.comb(10, 5):.4f}", "Kolmogorov-Smirnov")
    assert compare(cell(high[:4]), cell(low))[2] == "paired bootstrap"


def test_a_run_whose_dev_loss_still_falls_is_inconclusive():
    assert cell([result(0.5)]).converged and not cell([result(0.5, (5, 4, 3, 2, 1))]).converged
    assert compare(cell([result(0.5, (5, 4, 3, 2, 1))]), cell([result(0.5)]))[0] == "+0.00*"


@pytest.mark.parametrize(("ends", "converged"), [((97,), False), ((97, 101), True), ((90, 101), False)])
def test_a_row_is_judged_by_the_mean_fall_of_its_runs(ends, converged):
    assert cell([result(0.5, (100, 100, 100, 100, end)) for end in ends]).converged == converged


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_row_of_the_shipped_experiments_is_a_valid_recipe(path):
    experiment = read_experiment(path)
    for row, (name, treebank) in product(experiment.rows.values(), experiment.treebanks.items()):
        if row.treebanks is not None and name not in row.treebanks:
            continue
        source = path.parent / row.recipe if row.recipe.endswith(".toml") else row.recipe
        stored = msgspec.json.encode(load_recipe(source, experiment.settings, row.settings, treebank.settings))
        assert msgspec.json.encode(msgspec.json.decode(stored, type=Recipe)) == stored


@pytest.mark.parametrize("data", real_data("conll17"))
def test_the_reduced_experiments_find_their_data_and_give_all_their_rows_one_budget(data, monkeypatch):
    monkeypatch.setenv("FEWTREES_DATA", str(data.parent))
    reduced = [path for path in SHIPPED if path.stem.endswith("reduced")]
    budgets = {
        path.stem: {(run.epochs, run.recipe.regime.patience) for run in plan_runs(read_experiment(path), path.parent)}
        for path in reduced
    }
    assert budgets == {"table1-reduced": {(30, 10)}, "table2-reduced": {(30, 10)}, "figure2-reduced": {(36, 8)}}


def test_a_new_key_with_a_default_leaves_fingerprints_alone():
    class Old(Settings, frozen=True):
        size: int

    class New(Old, frozen=True):
        depth: int = 1
        reach: dict = {}

    assert digest(Old(3)) == digest(New(3)) != digest(New(3, depth=2))
