"""What Langevin noise does for the default recipe's accuracy and confidences, from 20, 50 and 100 trees.

    python benchmarks/noise.py [--seeds N]

Each seed draws other trees, and the models of all temperatures go on from one burn-in. They are scored on the dev
files, from gold words. The results join benchmarks/results/noise.json, and what is there is not run again.
FEWTREES_DATA names the treebanks' folder.
"""

import argparse
import warnings
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from starter import LARGER, RESULTS, RUNS, read, store, stored

import fewtrees
from fewtrees.experiments.tables import interval
from fewtrees.metrics.calibration import measure_calibration
from fewtrees.model.calibration import judged
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.training.data.sources import Sources
from fewtrees.training.options import RunOptions
from fewtrees.training.trainer import Trainer
from fewtrees.utils.memory import keep_memory
from fewtrees.utils.threads import use_threads

PATH = RESULTS.with_name("noise.json")
SIZES, TEMPERATURES = (20, 50, 100), (0, 0.001, 0.01, 0.1)


def scores(choices, calibrator):
    """Score these choices of arcs. The raw error is that of the votes' shares, before any calibration curve."""
    right = np.array(
        [
            word.head == head and word.deprel.partition(":")[0] == relation.partition(":")[0]
            for tree, choice in choices
            for word, head, relation in zip(tree.words, choice.heads, choice.relations, strict=True)
        ]
    )
    heads = np.concatenate([choice.head_shares for _, choice in choices])
    relations = np.concatenate([choice.relation_shares for _, choice in choices])
    is_root = np.concatenate([choice.heads == 0 for _, choice in choices])
    raw = heads * np.where(is_root, 1, relations)
    claimed = calibrator.head(heads) * np.where(is_root, 1, calibrator.relation(relations))
    calibration = measure_calibration(claimed, right)
    shares = {
        "LAS": calibration.accuracy,
        "error": calibration.error,
        "raw error": measure_calibration(raw, right).error,
        "AUROC": calibration.auroc,
    }
    return {name: round(share, 4) for name, share in shares.items()}


def measure(language, size, seed, scratch):
    fewtrees.write(Random(seed).sample(read(language, "train"), size), trees := scratch / "trees.conllu")
    dev, options, result = read(language, "dev"), RunOptions(seed=seed, threads=1, cache=scratch), {}
    for temperature in TEMPERATURES:
        trainer = Trainer.named(None, {"regime.sampler.temperature": temperature}, Sources(), options)
        trainer.train(trainer.read([trees]), folder := scratch / str(temperature))
        files = ModelFiles.read(folder, read_manifest(folder), "cpu")
        for name, voters, calibrator in (
            ("means", files.parser.voters(), files.calibrators.chain_means),
            ("samples", files.parser.samples, files.calibrators.all_samples),
        ):
            result[f"{name} {temperature}"] = scores(judged(files.parser.build(voters, "cpu"), dev, []), calibrator)
    return result


def print_table(results):
    """Without noise, the mean over the runs. With it, the mean of the paired differences, and its 95% interval."""
    for voters, size in product(("means", "samples"), SIZES):
        runs = [result for key, result in results.items() if key.split()[1] == str(size)]
        for temperature in TEMPERATURES if runs else ():
            pairs = [(run[f"{voters} {temperature}"], run[f"{voters} 0"]) for run in runs]
            cells = [
                f"{name} {interval([noisy[name] - control[name] for noisy, control in pairs])}"
                if temperature
                else f"{name} {100 * np.mean([control[name] for control, _ in pairs]):.2f}"
                for name in pairs[0][0]
            ]
            print(f"{voters}, {size} trees, {len(runs)} runs, at {temperature}: {'; '.join(cells)}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=2)
    RUNS.mkdir(parents=True, exist_ok=True)
    for seed, language, size in product(range(parser.parse_args().seeds), LARGER, SIZES):
        if (key := f"{language} {size} {seed}") not in stored(PATH):
            with TemporaryDirectory() as scratch:
                store(PATH, key, measure(language, size, seed, Path(scratch)))
            print(key, flush=True)
    print_table(stored(PATH))


if __name__ == "__main__":
    keep_memory()
    use_threads(1)
    warnings.simplefilter("ignore", fewtrees.InputWarning)
    main()
