"""Another language's trees, beside the user's own or in their place."""

from collections.abc import Sequence
from dataclasses import replace

from fewtrees.corpus.sentence import Sentence, has_arcs
from fewtrees.corpus.treebank import find_files
from fewtrees.errors import InputError
from fewtrees.model.seen import checksum
from fewtrees.training.data.resources import Resources
from fewtrees.training.data.treebanks import TrainingData, read_trees, unseen
from fewtrees.training.options import RunOptions
from fewtrees.training.recipes.recipe import Recipe


def with_related(
    treebanks: Sequence[str], data: TrainingData, resources: Resources, recipe: Recipe, options: RunOptions
) -> tuple[TrainingData, Resources]:
    """Add related treebanks to a training: as borrowed trees if the user has trees, and otherwise in their place."""
    related = []
    # In cross-validation, a related treebank's copy of a tree that is to be scored would give it away.
    fold = set(map(checksum, data.kept_out))
    sources = data.sources.copy()
    for treebank in treebanks:
        files = find_files([treebank])
        trees, read = read_trees({"related": files.train + files.dev}, options)
        if not any(map(has_arcs, trees["related"])):
            raise InputError("holds no tree to learn from, outside any test file. Name the file to use.", treebank)
        related += [sentence for sentence in trees["related"] if checksum(sentence) not in fold]
        sources += read
    if related and data.train:
        # A related treebank may share sentences with the user's, and those must not be held out.
        shared = frozenset(map(checksum, related)).intersection(map(checksum, data.train))
        borrowed = recipe.related.cut(_adapted(related, data.train))
        resources = replace(resources, borrowed={"related": borrowed}, teacher_saw=shared)
    return replace(data, train=data.train or related, dev=unseen(data.dev, related), sources=sources), resources


def _adapted(related: list[Sentence], users_trees: list[Sentence]) -> list[Sentence]:
    """Return the related trees without their lemmas, their XPOS, or the subtypes that the user's trees lack."""
    relations = {word.deprel for sentence in users_trees for word in sentence.words}
    has_feats = any(word.feats for sentence in related for word in sentence.words)

    def relation(name: str | None) -> str | None:
        return name if name is None or name in relations else name.partition(":")[0]

    return [
        Sentence(
            [
                replace(
                    word, lemma=None, xpos=None, feats=word.feats if has_feats else None, deprel=relation(word.deprel)
                )
                for word in sentence.words
            ]
        )
        for sentence in related
    ]
