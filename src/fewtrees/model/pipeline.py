"""A model's stages, loaded and ready: reading input into words, and annotating them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import InputError
from fewtrees.model.annotator import Annotator
from fewtrees.model.decoding.confidence import Calibrator
from fewtrees.model.decoding.posterior import check_tree_count
from fewtrees.model.storage.manifest import Manifest, read_manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.networks.devices import resolve_device
from fewtrees.reading.reader import Reader
from fewtrees.reading.tokenizer.segmenter import Segmenter


def load_segmenter(folder: Path, device: str = "cpu") -> Segmenter:
    """For a process that only reads text: it builds no network."""
    return ModelFiles.read(folder, read_manifest(folder), resolve_device(device)).segmenter


def load_pipeline(
    folder: Path,
    fast: bool = False,
    samples: int | None = None,
    voters: Sequence[Path] = (),
    device: str = "cpu",
    unconstrained: bool = False,
) -> "Pipeline":
    manifest = read_manifest(folder)
    files = ModelFiles.read(folder, manifest, resolve_device(device))
    total = len(files.parser.samples)
    if fast and samples is not None:
        raise InputError("fast parsing uses one averaged network, not samples. Ask for one or the other.")
    if samples is not None and not 1 <= samples <= total:
        raise InputError(f"the model has {total} samples. Ask for 1 to {total} of them.", folder)
    curves = files.calibrators
    if fast:
        weight_sets, calibrator = [files.parser.average], curves.fast
    elif samples:
        weight_sets, calibrator = files.parser.samples[:samples], curves.for_samples(samples, total)
    else:
        weight_sets, calibrator = files.parser.voters(), curves.chain_means or curves.all_samples
    annotator = replace(files.parser.annotator(weight_sets, resolve_device(device)), is_starter=manifest.is_starter)
    annotator = annotator.unconstrained() if unconstrained else annotator
    guests = [load_pipeline(voter, fast, device=device).annotator for voter in voters]
    for guest, voter in zip(guests, voters, strict=True):
        if (its := guest.decoder.root_relation) != (own := annotator.decoder.root_relation):
            cause = f"its root relation is {its!r}, and the first model's is {own!r}, so they cannot vote together"
            raise InputError(f"{cause}. Train both on treebanks with the same labels.", voter)

    return Pipeline(manifest, files.segmenter, annotator.joined_by([guest.ensemble for guest in guests]), calibrator)


@dataclass(frozen=True, eq=False)
class Pipeline:
    manifest: Manifest
    segmenter: Segmenter
    annotator: Annotator
    calibrator: Calibrator

    def annotate(self, sentences: Iterable[Sentence], keep: Collection[str] = ()) -> Iterator[Sentence]:
        return self.annotator.annotate(sentences, self.calibrator, keep)

    def parse(
        self, sentences: Iterable[Sentence], keep: Collection[str], confidence: bool, trees: int | None
    ) -> Iterator[Sentence]:
        """Each sentence's tree, or so many of its likeliest."""
        posteriors = self.annotator.posteriors(sentences, self.calibrator if confidence else None, keep)
        if trees is None:
            return (posterior.sentence for posterior in posteriors)
        check_tree_count(trees)
        return (tree for posterior in posteriors for tree in posterior.likeliest(trees))

    def warm_up(self) -> None:
        """Load the compiled code, so that a server's first answer is as quick as the rest."""
        sentence = next(self.reader().text("Warm up."))
        for word in sentence.words:
            word.upos = "X"
        next(self.annotate([sentence], ["upos"]))

    def reader(self, keep: Collection[str] = (), ranges: bool = False) -> Reader:
        return Reader(self.segmenter, keep, ranges)
