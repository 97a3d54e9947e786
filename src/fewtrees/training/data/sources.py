"""What a training learns from besides the user's trees. A model records these, so that it can be trained again.

A new kind of source is a field of `Sources`, a step of `Sources.load`, and a flag in `cli/trainer.py`.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from fewtrees.corpus.sentence import count_words, has_arcs, is_bare, stretches
from fewtrees.errors import InputError, warn
from fewtrees.language.applying import with_standard_glosses
from fewtrees.language.file import parse_language, read_language
from fewtrees.language.inventory import Census
from fewtrees.model.storage.manifest import Manifest, read_manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.training.data.held_out import checksum
from fewtrees.training.data.related import with_related
from fewtrees.training.data.resources import Resources
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.options import RunOptions
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.training.transfer.from_advice import with_advice
from fewtrees.training.transfer.self_training import Teacher, with_raw_text
from fewtrees.training.transfer.starter_choice import choose_starter
from fewtrees.utils.files import check_exists
from fewtrees.utils.settings import Settings
from fewtrees.utils.terminal import printable

# A model holds its own copy of these, or all that it takes to fetch them again.
_HELD = ("encoder", "vectors", "lexicon", "language")
# These may also be names that are no paths.
NAMES = ("encoder", "from")
NO_ORIGIN = "none"


class Sources(Settings, frozen=True, kw_only=True):
    """The names of a training's sources. Each field is the flag of `train` that has its name.

    `like` names a model whose encoder, vectors, lexicon and language file are used where none is named.
    """

    encoder: str | None = None
    vectors: str | None = None
    lexicon: str | None = None
    language: str | None = None
    related: tuple[str, ...] = ()
    raw: tuple[str, ...] = ()
    origin: str | None = msgspec.field(default=None, name="from")
    like: str | None = None

    @classmethod
    def recorded(cls, model: Path, folders: Sequence[Path] = ()) -> "Sources":
        """Return the sources that this model was trained with. A file that has moved is looked for in `folders`."""
        if (manifest := read_manifest(model)).is_starter:
            return Sources(origin=str(model))

        def found(key: str, way: str) -> str | None:
            places = model.resolve() / way, *(folder / Path(way).name for folder in folders)
            if way.startswith("ud:") or (key in NAMES and not way.startswith(".")):
                return way
            if place := next(filter(Path.exists, places), None):
                return str(place.resolve())
            if key in _HELD:
                return None
            remedy = f"Put it back, or into {(*folders, model)[0]}."
            raise InputError(f"it was trained with --{key} {Path(way).name}, which is not found. {remedy}", model)

        table = _format_1_sources(manifest) if manifest.sources is None else manifest.sources
        # The model names its encoder's revision too.
        sources = msgspec.convert(table | {"encoder": None}, Sources).mapped(found)
        return msgspec.structs.replace(sources, like=str(model))

    def named(self) -> dict[str, list[str]]:
        """Return the names that each flag was given, leaving out flags that have none."""
        flags = {field.encode_name: getattr(self, field.name) for field in msgspec.structs.fields(Sources)}
        return {key: [names] if isinstance(names, str) else list(names) for key, names in flags.items() if names}

    def mapped(self, change: Callable[[str, str], str | None]) -> "Sources":
        """Return the sources with each name replaced by `change(flag, name)`."""
        table: dict[str, object] = {}
        for field in msgspec.structs.fields(Sources):
            names = [change(field.encode_name, name) for name in self.named().get(field.encode_name, ())]
            table[field.encode_name] = names if field.default == () else next(iter(names), None)
        return msgspec.convert(table, Sources)

    def updated(self, other: "Sources") -> "Sources":
        """Return these sources with whatever `other` names in place of theirs."""
        given = {field.name: getattr(other, field.name) for field in msgspec.structs.fields(Sources)}
        return Sources(**{name: names or getattr(self, name) for name, names in given.items()})

    def record(self, model: Path) -> dict[str, Any]:
        """Return the sources as the manifest in this folder stores them, with paths relative to it."""

        def way(key: str, name: str) -> str | None:
            if key == "like":
                return None
            if not Path(name).exists():
                return name
            return "./" + (way_to(Path(name), model) or printable(Path(name).name))

        return {key: names for key, names in msgspec.to_builtins(self.mapped(way)).items() if names}

    def earlier_model(self) -> Path | None:
        """Return the folder of the model to go on from, or None if there is none or it is a starter."""
        is_model = self.origin and self.origin != NO_ORIGIN and not read_manifest(Path(self.origin)).is_starter
        return Path(self.origin) if self.origin and is_model else None

    def load(
        self, data: TrainingData, recipe: Recipe, options: RunOptions, teacher: Teacher
    ) -> tuple[TrainingData, Resources]:
        """Read every source, choose a starter if one suits, and return the data and resources to train with."""
        for path in filter(None, (self.vectors, self.lexicon)):
            check_exists(path)
        network = recipe.network
        device = options.device
        resources = Resources()
        if earlier := self.earlier_model():
            resources = Resources.continuing(earlier, len(data.train), device)
        elif self.like:
            resources = Resources.of(ModelFiles.read(Path(self.like), read_manifest(Path(self.like)), device).parser)
        data, resources = self._with_language(data, resources)
        if not (data.train or data.advised or self.related) and (self.raw or self.vectors):
            raise InputError("raw text and vectors are of use only with some trees. Name a treebank.")
        data, resources = with_related(self.related, data, resources, recipe, options)
        data, resources = with_advice(data, resources, recipe, options)
        encoder = self.encoder or (resources.encoder.source.name if resources.encoder else None)
        starter = (
            choose_starter(list(filter(has_arcs, data.train)), recipe, encoder)
            if self.origin is None
            else Path(self.origin)
        )
        if starter and not earlier and self.origin != NO_ORIGIN:
            resources = resources.with_starter(starter, network, device)
            options.reporter.say(f"Starting from {starter}, which knows other languages. '--from none' declines that.")
        resources = resources.with_donors_among([*data.train, *data.dev, *data.kept_out])
        data = replace(data, dev=resources.unseen(data.dev))
        data, resources = _with_unparsed_apart(data, resources, recipe)
        resources = resources.with_lexicon(self.lexicon, network, options)
        resources = resources.with_vectors(self.vectors, network, data.train + data.dev, options.encoding)
        resources = resources.with_encoder(self.encoder, network, device)
        return with_raw_text(self.raw, data, resources, recipe, options, teacher)

    def _with_language(self, data: TrainingData, resources: Resources) -> tuple[TrainingData, Resources]:
        """Take the named language file, or else an earlier model's, and give the glosses their meaning by it."""
        if self.language:
            language = read_language(self.language)
            for message in Census([*data.train, *data.dev, *data.kept_out]).unmatched(language):
                warn(message)
        else:
            model = self.earlier_model() or self.like
            language = parse_language((read_manifest(Path(model)).language if model else None) or "")
        train = [with_standard_glosses(sentence, language) for sentence in data.train]
        dev = [with_standard_glosses(sentence, language) for sentence in data.dev]
        advised = [with_standard_glosses(sentence, language) for sentence in data.advised]
        return replace(data, train=train, dev=dev, advised=advised), replace(resources, language=language)


def _with_unparsed_apart(data: TrainingData, resources: Resources, recipe: Recipe) -> tuple[TrainingData, Resources]:
    """Set aside most sentences without arcs, if the network can read their counts.

    A corpus under review has tags on thousands of sentences, which would otherwise take nearly all of the training.
    """
    share = recipe.starter.unparsed_share if recipe.starter else None
    if share is None or not (resources.origin and resources.origin.tables.network.reads_counts()):
        return data, resources
    trees = list(filter(has_arcs, data.train))
    unparsed = sorted((sentence for sentence in data.train if not has_arcs(sentence)), key=checksum)
    tagged = [sentence for sentence in unparsed if not all(map(is_bare, sentence.words))]
    trained = set(map(id, trees + next(stretches(tagged, round(share * count_words(trees))), [])))
    apart = [sentence for sentence in unparsed if id(sentence) not in trained]
    return replace(data, train=[s for s in data.train if id(s) in trained]), replace(
        resources, unparsed=[*apart, *data.drafts]
    )


def way_to(path: Path, model: Path) -> str | None:
    """Return the relative path from a model's folder to a file.

    Return None if it leads through the top of the disk, since that would show where the owner keeps things.
    """
    if not set(model.resolve().parents[:-1]) & set(path.resolve().parents):
        return None
    way = Path(os.path.relpath(path.resolve(), model.resolve())).as_posix()
    return way if way.isprintable() else None


def _format_1_sources(manifest: Manifest) -> dict[str, Any]:
    """Work out the sources of a model of format 1.

    That format has only the files' names, and none for an earlier model, so the model itself stands in for that.
    """
    table: dict[str, Any] = {r: [s.name for s in manifest.trained_on if s.role == r] for r in ("related", "raw")}
    return table | {"from": "." if any(n.startswith("a model trained on") for n in manifest.resources) else None}
