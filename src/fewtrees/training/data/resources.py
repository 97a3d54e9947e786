"""What a training may have besides its own trees."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import InputError
from fewtrees.features.encoder.pretrained import Encoder
from fewtrees.features.encoder.source import same_encoder
from fewtrees.features.forms import fold
from fewtrees.features.lexicon import Lexicon, read_lexicon
from fewtrees.features.vectors import read_vectors
from fewtrees.features.vocabulary import VECTORS
from fewtrees.language.statements import Language
from fewtrees.model.decoding.confidence import Calibrator
from fewtrees.model.seen import checksum
from fewtrees.model.storage.manifest import Manifest, read_manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.model.storage.parser_files import StoredParser
from fewtrees.networks.spec import EncoderSpec, LexiconSpec, NetworkSpec, VectorsSpec
from fewtrees.reading.tokenizer.segmenter import Segmenter
from fewtrees.starter import STARTER
from fewtrees.training.data.mixing import Kind
from fewtrees.training.options import RunOptions
from fewtrees.training.transfer.from_starter import fits
from fewtrees.utils.files import StrPath
from fewtrees.utils.terminal import printable


@dataclass(frozen=True)
class Resources:
    """All that a training has besides the user's trees, loaded.

    `origin` is a parser to go on from, and `segmenter` one to keep. `calibrator` replaces the usual curves.
    """

    vectors: tuple[list[str], Tensor] | None = None
    lexicon: Lexicon = field(default_factory=dict)
    encoder: Encoder | None = None
    borrowed: dict[Kind, list[Sentence]] = field(default_factory=dict)
    origin: StoredParser | None = None
    # If the origin is a starter, the network may gain inputs, and keeps only labels of the treebank's scheme.
    starter: tuple[Manifest, ModelFiles] | None = None
    segmenter: Segmenter | None = None
    calibrator: Calibrator | None = None
    # Sentences without arcs, which are counted and not trained on.
    unparsed: list[Sentence] = field(default_factory=list)
    language: Language = field(default_factory=Language)
    # The origin is a starter or descends from one, so the model inherits the starter's licence.
    has_starter: bool = False
    # The checksums of the sentences that the borrowed trees give away: those that their labeller had learned.
    teacher_saw: frozenset[int] = frozenset()
    # The checksums of the sentences whose advice is learned.
    advised: frozenset[int] = frozenset()
    # For the model's card.
    notes: tuple[str, ...] = ()

    @property
    def from_starter(self) -> bool:
        return self.starter is not None

    @classmethod
    def of(cls, parser: StoredParser) -> "Resources":
        """Return the vectors, lexicon and encoder that a parser was trained with."""
        vectors = (
            None if parser.vectors is None else (parser.tables.vocabularies[VECTORS], torch.from_numpy(parser.vectors))
        )
        return cls(vectors, parser.tables.lexicon, parser.encoder)

    @classmethod
    def continuing(cls, model: Path, trees: int, device: str) -> "Resources":
        """Return the resources for going on from this model.

        Its segmenter is trained anew, unless there are so few `trees` that it would lose most of what it knows.
        """
        manifest = read_manifest(model)
        files = ModelFiles.read(model, manifest, device)
        segmenter = files.segmenter if 2 * trees < len(files.parser.tables.seen) else None
        names = ", ".join(source.name for source in manifest.trained_on if source.role != "dev")
        resources = replace(
            cls.of(files.parser), origin=files.parser, segmenter=segmenter, has_starter=manifest.has_starter()
        )
        return replace(resources, notes=tuple(manifest.resources)).noting(f"a model trained on {names}")

    def with_starter(self, model: Path, network: NetworkSpec, device: str) -> "Resources":
        """Return these resources with a starter as the origin."""
        manifest = read_manifest(model)
        files = ModelFiles.read(model, manifest, device, self.encoder)
        starter = files.parser
        if not fits(network, starter.tables.network):
            raise InputError("this recipe's network has other sizes than the starter's. Pass --from none.")
        lexicon = self.lexicon or starter.tables.lexicon
        encoder = starter.encoder or self.encoder
        resources = replace(
            self, origin=starter, starter=(manifest, files), lexicon=lexicon, encoder=encoder, has_starter=True
        )
        return resources.noting(f"the model {model.name}")

    def with_donors_among(self, sentences: list[Sentence]) -> "Resources":
        """Let the origin list, of all the sentences that the starter saw, just those that are among these.

        A model inherits the list, and has no use for the checksums of every donor.
        """
        if not (self.origin and self.has_starter):
            return self
        if self.starter:
            seen = set()
            donors = self.origin.tables.seen
        else:
            seen = set(self.origin.tables.seen)
            donors = _starters_checksums()
        seen |= set(map(checksum, sentences)).intersection(donors)
        tables = msgspec.structs.replace(self.origin.tables, seen=sorted(seen))
        return replace(self, origin=replace(self.origin, tables=tables))

    def unseen(self, sentences: list[Sentence]) -> list[Sentence]:
        """Return those sentences that neither the origin nor a teacher has learned, which alone may be scored."""
        seen = self.teacher_saw.union(self.origin.tables.seen if self.origin else ())
        return [sentence for sentence in sentences if checksum(sentence) not in seen]

    def noting(self, note: str) -> "Resources":
        """Return these resources with one more note for the model's card."""
        return replace(self, notes=(*self.notes, printable(note)))

    def with_vectors(
        self, path: StrPath | None, network: NetworkSpec, sentences: list[Sentence], encoding: str | None
    ) -> "Resources":
        """Return these resources with the vectors in this file, if one is named."""
        if path is None:
            return self
        self._check("vectors", network.input_of(VectorsSpec))
        vectors = read_vectors(path, {fold(word.form) for sentence in sentences for word in sentence.words}, encoding)
        return replace(self, vectors=vectors).noting(f"the vectors in {Path(path).name}")

    def with_lexicon(self, path: StrPath | None, network: NetworkSpec, options: RunOptions) -> "Resources":
        """Return these resources with the lexicon in this file. It may replace that of a model which is continued."""
        if path is None:
            return self
        if not self.lexicon:
            self._check("lexicon", network.input_of(LexiconSpec))
        lexicon = read_lexicon(path, options.encoding, options.reporter.say)
        return replace(self, lexicon=lexicon).noting(f"the lexicon {Path(path).name}, of {len(lexicon):,} forms")

    def with_encoder(self, name: StrPath | None, network: NetworkSpec, device: str) -> "Resources":
        """Return these resources with the named encoder, unless the starter has brought it already."""
        if name is None:
            return self
        if self.from_starter and self.encoder:
            if not same_encoder(str(name), self.encoder.source.name):
                raise InputError(f"this starter reads {self.encoder.source.name}. Leave out --encoder or --from.")
            return self
        spec = network.input_of(EncoderSpec)
        self._check("encoder", spec)
        return replace(self, encoder=Encoder.open(str(name), spec.depths, device, spec.eight_bit) if spec else None)

    def _check(self, kind: str, spec: object) -> None:
        """Refuse a source for which the recipe has no input, or which a continued model never had."""
        if not spec:
            raise InputError(f'this recipe takes no {kind}. Leave out --{kind}, or add an input of kind "{kind}".')
        if self.origin and not self.from_starter:
            raise InputError(f"a model that is continued keeps the inputs that it has. Leave out --{kind} or --from.")


def _starters_checksums() -> list[int]:
    folder = Path(STARTER)
    return ModelFiles.read(folder, read_manifest(folder), "cpu").parser.tables.seen
