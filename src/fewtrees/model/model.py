"""A trained model, as users hold it."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from fewtrees.corpus.collection import Sentences
from fewtrees.corpus.drafts import columns_to_keep
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence, copied
from fewtrees.model.decoding.posterior import Posterior
from fewtrees.model.pipeline import load_pipeline
from fewtrees.starter import model_folder
from fewtrees.utils.files import StrPath


def load(
    path: StrPath,
    *,
    fast: bool = False,
    samples: int | None = None,
    voters: Sequence[StrPath] = (),
    device: str = "cpu",
    unconstrained: bool = False,
) -> "Model":
    """Open a model's folder, or "starter" or "starter-xlmr".

    It parses with all its samples, with the first `samples`, or `fast` with their average.

    `voters` are other models, which vote with it on the arcs. If `unconstrained`, trees may break UD's rules.
    """
    others = [voters] if isinstance(voters, str | os.PathLike) else voters
    guests = [model_folder(Path(other)) for other in others]
    return Model(model_folder(Path(path)), fast, samples, guests, device, unconstrained)


class Model:
    """What `fewtrees.load` and `fewtrees.train` return."""

    def __init__(
        self,
        folder: Path,
        fast: bool,
        samples: int | None,
        voters: list[Path],
        device: str,
        unconstrained: bool = False,
    ):
        self._arguments = folder.resolve(), fast, samples, [voter.resolve() for voter in voters], device, unconstrained
        self._pipeline = load_pipeline(folder, fast, samples, voters, device, unconstrained)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process loads the model again from its folder."""
        return Model, self._arguments

    @property
    def info(self) -> dict[str, Any]:
        """The manifest: the recipe, what the model was trained on, and its held-out scores."""
        content: dict[str, Any] = msgspec.to_builtins(self._pipeline.manifest)
        return content

    def parse(
        self,
        text: str | Iterable[Sentence],
        *,
        input_format: str = "text",
        keep: Collection[str] = (),
        confidence: bool = True,
        ranges: bool = False,
        trees: int | None = None,
        id_prefix: str = "",
    ) -> list[Sentence]:
        """Parse a string in the given format, or annotate copies of sentences."""
        keep = columns_to_keep(keep)
        return Sentences(
            self._annotate(self._read(text, input_format, keep, ranges), keep, confidence, trees, id_prefix)
        )

    def parse_files(
        self,
        *paths: StrPath,
        input_format: str | None = None,
        encoding: str | None = None,
        keep: Collection[str] = (),
        confidence: bool = True,
        ranges: bool = False,
        trees: int | None = None,
        id_prefix: str = "",
    ) -> Iterator[Sentence]:
        """Parse files or folders as one stream. Without a format, each file's is recognised."""
        keep = columns_to_keep(keep)
        sentences = self._pipeline.reader(keep, ranges).files(paths, input_format, encoding)
        return self._annotate(sentences, keep, confidence, trees, id_prefix)

    def posteriors(
        self, text: str | Iterable[Sentence], *, input_format: str = "text", keep: Collection[str] = ()
    ) -> Iterator[Posterior]:
        """Like `parse`, but with each sentence's arc marginals, likeliest trees and samples."""
        keep = columns_to_keep(keep)
        sentences = identified(self._read(text, input_format, keep, False))
        return self._pipeline.annotator.posteriors(sentences, self._pipeline.calibrator, keep)

    def _read(
        self, text: str | Iterable[Sentence], input_format: str, keep: Collection[str], ranges: bool
    ) -> Iterator[Sentence]:
        if isinstance(text, str):
            return self._pipeline.reader(keep, ranges).text(text, input_format)
        if isinstance(text, os.PathLike | Sentence):
            raise TypeError("parse takes a string or a list of sentences. For a file, use parse_files.")
        return map(_copied_sentence, text)

    def _annotate(
        self, sentences: Iterable[Sentence], keep: Collection[str], confidence: bool, trees: int | None, id_prefix: str
    ) -> Iterator[Sentence]:
        return self._pipeline.parse(identified(sentences, id_prefix), keep, confidence, trees)


def _copied_sentence(sentence: Sentence) -> Sentence:
    if not isinstance(sentence, Sentence):
        raise TypeError("parse takes one string, or Sentence objects. Join strings with blank lines between them.")
    given = copied(sentence)
    for word in given.words:
        word.form_prob = 1.0
    return given
