"""A trained model, as users hold it: a segmenter that reads text into words, and a parser that gives them trees."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from fewtrees.corpus.collection import Sentences
from fewtrees.corpus.drafts import columns_to_keep
from fewtrees.corpus.example_trees import read_examples
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import Sentence, copied, has_arcs
from fewtrees.errors import InputError
from fewtrees.language.file import language_or_remembered, read_language
from fewtrees.language.statements import Language
from fewtrees.model import learning
from fewtrees.model.advice.trust import Trust
from fewtrees.model.decoding.posterior import Posterior
from fewtrees.model.parser import Parser
from fewtrees.model.seen import checksum
from fewtrees.model.storage.manifest import Manifest, read_manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.networks.devices import resolve_device
from fewtrees.reading.reader import Reader
from fewtrees.reading.tokenizer.segmenter import Segmenter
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
    examples: StrPath | Sequence[StrPath] = (),
    language: StrPath | None = None,
) -> "Model":
    """Open a model's folder, or "starter" or "starter-xlmr".

    It parses with all its samples, with the first `samples`, or `fast` with their average.

    `voters` are other models, which vote with it on the arcs. If `unconstrained`, trees may break UD's rules.

    `examples` are treebanks whose confirmed values a starter, or a model trained from one, reads with no training.

    `language` is a language file. Without one, a model goes by the file that it was trained with.
    """
    guests = tuple(map(model_folder, _paths(voters)))
    stated = read_language(language) if language else None
    folder = model_folder(Path(path))
    return Model(LoadOptions(folder, fast, samples, guests, device, unconstrained, _paths(examples), stated))


def _paths(names: StrPath | Sequence[StrPath]) -> tuple[Path, ...]:
    return (Path(names),) if isinstance(names, str | os.PathLike) else tuple(map(Path, names))


def load_segmenter(folder: Path, device: str = "cpu") -> Segmenter:
    """Return a model's segmenter without building its networks, for a process that only reads text."""
    return ModelFiles.read(folder, read_manifest(folder), resolve_device(device)).segmenter


@dataclass(frozen=True)
class LoadOptions:
    """The arguments of `load`. They are all that another process needs to open the same model."""

    folder: Path
    fast: bool = False
    samples: int | None = None
    voters: tuple[Path, ...] = ()
    device: str = "cpu"
    unconstrained: bool = False
    examples: tuple[Path, ...] = ()
    language: Language | None = None

    def absolute(self) -> "LoadOptions":
        """Return these options with paths that hold in any working folder."""
        voters = tuple(voter.resolve() for voter in self.voters)
        # A name such as ud:Irish-IDT is no path.
        examples = tuple(path.resolve() if path.exists() else path for path in self.examples)
        return replace(self, folder=self.folder.resolve(), voters=voters, examples=examples)


class Model:
    """What `fewtrees.load` and `fewtrees.train` return."""

    def __init__(self, options: LoadOptions):
        self.options = options.absolute()
        self.manifest = read_manifest(options.folder)
        files = ModelFiles.read(options.folder, self.manifest, resolve_device(options.device))
        self.segmenter = files.segmenter
        # A checksum of each sentence that it learned from, on which no score or verdict of it would be clean.
        self.seen = frozenset(files.parser.tables.seen)
        self.parser = _build_parser(self.manifest, files, options)
        language = language_or_remembered(options.language, self.manifest.language)
        if language.text:
            self.parser = learning.with_language(self.parser, language)
        self.examples: list[Sentence] = []
        if options.examples:
            if not self.parser.learns_at_once:
                remedy = "Give them to 'starter', or train on them with 'fewtrees train --from MODEL'."
                raise InputError(f"this model was not made to read examples. {remedy}", options.folder)
            self.examples = read_examples(options.examples)
            parser = learning.with_examples(self.parser, self.examples).with_trust(self.examples)
            # A score on the examples themselves would be no cleaner than one on a donor's sentences.
            learned = parser.donors_sentences.union(map(checksum, filter(has_arcs, self.examples)))
            self.parser = replace(parser, donors_sentences=learned)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the options, so that another process loads the model again from its folder."""
        return Model, (self.options,)

    @property
    def language(self) -> Language:
        """The language file that it goes by."""
        return self.parser.language

    def with_language(self, language: Language) -> "Model":
        """Return a copy that goes by this language. Make it before any examples are read."""
        if language == self.language:
            return self.with_parser(self.parser.steered_by(language))
        model = self.with_parser(learning.with_language(self.parser, language))
        model.options = replace(self.options, language=language)
        return model

    @property
    def info(self) -> dict[str, Any]:
        """The manifest: the recipe, what the model was trained on, and its held-out scores."""
        content: dict[str, Any] = msgspec.to_builtins(self.manifest)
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
        parser, sentences = self.adapted(identified(self._read(text, input_format, keep, ranges), id_prefix), keep)
        return Sentences(parser.parse(sentences, keep, confidence=confidence, trees=trees))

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
        read = identified(self.reader(keep, ranges).files(paths, input_format, encoding), id_prefix)
        parser, sentences = self.adapted(read, keep)
        return parser.parse(sentences, keep, confidence=confidence, trees=trees)

    def posteriors(
        self, text: str | Iterable[Sentence], *, input_format: str = "text", keep: Collection[str] = ()
    ) -> Iterator[Posterior]:
        """Like `parse`, but with each sentence's arc marginals, likeliest trees and samples."""
        keep = columns_to_keep(keep)
        parser, sentences = self.adapted(identified(self._read(text, input_format, keep, False)), keep)
        return parser.posteriors(sentences, keep)

    @property
    def reads_corpus(self) -> bool:
        """Whether it is a starter that reads all of its input before it parses any."""
        return self.parser.is_starter and self.parser.learns_at_once

    def adapted(
        self,
        sentences: Iterable[Sentence],
        keep: Collection[str],
        progress: Callable[[Iterable[Sentence]], Iterable[Sentence]] = iter,
    ) -> tuple[Parser, Iterable[Sentence]]:
        """Return the parser for these sentences, and the sentences again.

        A starter reads them all first, to learn their language's word order. A trained model has that stored, so its
        tree for a sentence never depends on the others. That first pass goes through `progress`.
        """
        if not self.reads_corpus:
            return self.parser, sentences
        first, second = (sentences, sentences) if isinstance(sentences, list) else learning.read_twice(sentences)
        parser = learning.with_corpus(self.parser, learning.read_corpus(self.parser, progress(first), keep))
        return learning.calibrated(parser, self.examples), second

    def with_parser(self, parser: Parser) -> "Model":
        """Return a copy that parses with this parser, whatever becomes of the original's."""
        # `copy.copy` would go through `__reduce__`, and load the folder again.
        model = object.__new__(Model)
        vars(model).update(vars(self), parser=parser)
        return model

    def reader(self, keep: Collection[str] = (), ranges: bool = False) -> Reader:
        """Return a reader that splits running text with this model's segmenter."""
        return Reader(self.segmenter, keep, ranges, language=self.language)

    def warm_up(self) -> None:
        """Parse a little, so that a server's first answer does not wait for what is built on first use."""
        sentence = next(self.reader().text("Warm up."))
        for word in sentence.words:
            word.upos = "X"
        next(self.parser.parse([sentence], ["upos"]))

    def _read(
        self, text: str | Iterable[Sentence], input_format: str, keep: Collection[str], ranges: bool
    ) -> Iterator[Sentence]:
        if isinstance(text, str):
            return self.reader(keep, ranges).text(text, input_format)
        if isinstance(text, os.PathLike | Sentence):
            raise TypeError("parse takes a string or a list of sentences. For a file, use parse_files.")
        return map(_copied_sentence, text)


def _build_parser(manifest: Manifest, files: ModelFiles, options: LoadOptions) -> Parser:
    """Return a parser with the weights that the options ask for, and the calibration that was fitted for those."""
    stored, curves, total = files.parser, files.calibrators, len(files.parser.samples)
    if options.fast and options.samples is not None:
        raise InputError("fast parsing uses one averaged network, not samples. Ask for one or the other.")
    if options.samples is not None and not 1 <= options.samples <= total:
        raise InputError(f"the model has {total} samples. Ask for 1 to {total} of them.", options.folder)
    if options.fast:
        weight_sets, calibrator = [stored.average], curves.fast
    elif options.samples:
        weight_sets, calibrator = stored.samples[: options.samples], curves.for_samples(options.samples, total)
    else:
        weight_sets, calibrator = stored.voters(), curves.chain_means or curves.all_samples
    parser = stored.build(weight_sets, resolve_device(options.device))
    parser = replace(parser, calibrator=calibrator, usual_calibrator=calibrator, is_starter=manifest.is_starter)
    if manifest.is_starter:
        parser = replace(parser, trust=Trust(), donors_sentences=frozenset(stored.tables.seen))
    else:
        words = sum(source.words for source in manifest.trained_on if source.role == "train")
        # Counts have the exact number of arcs, where the sources include sentences with nothing but tags.
        known_arcs = 0 if parser.learns_at_once else words
        parser = replace(parser, trust=Trust(known_arcs=known_arcs, learned=frozenset(stored.tables.advised)))
    if options.unconstrained:
        parser = parser.unconstrained()
    guests = []
    for voter in options.voters:
        guest = Model(LoadOptions(voter, options.fast, device=options.device)).parser
        guest_root, host_root = guest.decoder.root_relation, parser.decoder.root_relation
        if guest_root != host_root:
            cause = f"its root relation is {guest_root!r}, and the first model's is {host_root!r}"
            remedy = "Train both on treebanks with the same labels."
            raise InputError(f"{cause}, so they cannot vote together. {remedy}", voter)
        guests.append(guest.ensemble)
    return parser.joined_by(guests)


def _copied_sentence(sentence: Sentence) -> Sentence:
    if not isinstance(sentence, Sentence):
        raise TypeError("parse takes one string, or Sentence objects. Join strings with blank lines between them.")
    given = copied(sentence)
    for word in given.words:
        word.form_prob = 1.0
    return given
