import io
import math
import os
import shutil
import sys
import warnings
from typing import NamedTuple
from unittest.mock import patch

import pytest
import torch
from filelock import FileLock
from helpers import SAMPLE, TINY
from playwright.sync_api import expect, sync_playwright

import fewtrees
from fewtrees.cli import main
from fewtrees.training import trainer
from fewtrees.training.chains import run_chain, run_chains
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.utils import progress
from fewtrees.utils.threads import use_threads

# The tests' tensors are too small to gain from more.
use_threads(1)
# Only a test that is about to fail waits so long, and a busy machine is slow.
expect.set_options(timeout=120_000)

# Their files take longest. If one of them came last, the other workers would wait for it.
SLOW_FOLDERS = ("review", "training", "model", "annotation", "experiments", "integrations", "features", "serve")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)


class Result(NamedTuple):
    status: int
    out: str
    err: str


def run_chains_here(chains, at_once, device, report, cache):
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        for checkpoint, number in chains:
            run_chain(Checkpoint(checkpoint), number, device, cache)


@pytest.fixture(scope="session", autouse=True)
def chains_in_this_process():
    """Starting an interpreter takes longer than a test's training."""
    with patch.object(trainer, "run_chains", run_chains_here):
        yield


@pytest.fixture(scope="session", autouse=True)
def cache_of_the_tests(tmp_path_factory):
    """The tests' receipts and graphs stay out of the developer's own cache. Parallel workers share them."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    with patch.dict(os.environ, FEWTREES_CACHE=str(folder)):
        yield


@pytest.fixture(scope="session", autouse=True)
def no_timed_lines():
    """What a command prints must not depend on how busy the machine is."""
    with patch.object(progress, "_LOG_SECONDS", math.inf):
        yield


@pytest.fixture
def chain_processes(monkeypatch):
    monkeypatch.setattr(trainer, "run_chains", run_chains)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    # Parallel workers share one training.
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "english"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            fewtrees.train(SAMPLE, folder, recipe=TINY, epochs=40, progress=False)
    return folder


@pytest.fixture(scope="session")
def model(model_folder):
    return fewtrees.load(model_folder)


@pytest.fixture(scope="module")
def browser():
    # The shell has no windows or menus, and takes a third less time.
    programs = map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser"))
    if not (path := next(filter(None, programs), None)):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command in this process."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["fewtrees", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with warnings.catch_warnings(), pytest.raises(SystemExit) as ending:
            main()
        return Result(ending.value.code, *capsys.readouterr())

    return run
