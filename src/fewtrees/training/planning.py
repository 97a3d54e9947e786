"""From trees, a recipe and other resources to a job."""

from dataclasses import replace

import msgspec
import safetensors.numpy
import safetensors.torch
import torch

from fewtrees.corpus.sentence import Sentence, count_words, delexicalised
from fewtrees.errors import InputError
from fewtrees.features.hints import HINTS_IN_MISC
from fewtrees.features.lexicon import collect_lexicon_items
from fewtrees.features.translation import linked_to_translation
from fewtrees.features.vocabulary import LEXICON, VECTORS, Vocabularies
from fewtrees.networks.spec import CountsSpec, LearnedSpec, NetworkSpec, TransitionSpec
from fewtrees.training.data.held_out import checksum, choose_held_out
from fewtrees.training.data.hint_sampling import collect_hint_items, language_of
from fewtrees.training.data.resources import Resources
from fewtrees.training.job import Job
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.training.transfer.from_starter import extended, fits, shares_labels
from fewtrees.utils.settings import digest

# A model that is continued trains for this share of the usual epochs.
_CONTINUED_SHARE = 0.25
# A starter has more to unlearn for relations that are not UD's, so it is tuned as if on this many words at least.
_OTHER_SCHEME_WORDS = 5000


def plan_job(
    sentences: list[Sentence],
    dev: list[Sentence],
    recipe: Recipe,
    epochs: int | None = None,
    seed: int = 0,
    resources: Resources | None = None,
) -> Job:
    """Settle all that the chains need: the network, the vocabularies, the epochs and the held-out trees."""
    resources = resources or Resources()
    origin, vectors = resources.origin, resources.vectors
    epochs_share = _CONTINUED_SHARE if origin and not resources.from_starter else 1.0
    rate_share = 1.0
    # A model that reads counts is still mostly the starter, and has as much to lose.
    is_tuned = resources.from_starter or (origin and origin.tables.network.reads_counts())
    settings = recipe.starter if is_tuned else None
    # A new source of knowledge, or a model that is not a starter, needs all the epochs.
    has_more_to_learn = resources.encoder or vectors or any(resources.borrowed.values()) or not resources.from_starter
    if settings and (epochs or has_more_to_learn):
        settings = msgspec.structs.replace(settings, shortened=False)
    words = count_words(sentences)
    if origin and settings and not shares_labels(sentences, "deprel", origin.tables.vocabularies):
        words = max(words, _OTHER_SCHEME_WORDS)
    if settings:
        epochs_share = min(epochs_share, settings.epochs_share(words))
        rate_share = settings.rate_share(words, resources.encoder is not None)
    if origin and resources.from_starter:
        network = extended(origin.tables.network, recipe.network)
        if settings:
            recipe = msgspec.structs.replace(recipe, hints=settings.with_more_tags(recipe.hints, words))
            network = settings.with_dropout(network, words)
        recipe = msgspec.structs.replace(recipe, network=network)
    elif origin and origin.tables.network != recipe.network:
        if not fits(recipe.network, origin.tables.network):
            raise InputError(
                "a model that is continued keeps its network. Leave out --recipe and the network's settings."
            )
        recipe = msgspec.structs.replace(recipe, network=extended(origin.tables.network, recipe.network))
    network = recipe.network
    _check_suits(network, sentences, resources)

    def bare(text: list[Sentence]) -> list[Sentence]:
        return [_bare(sentence, recipe) for sentence in text]

    users_trees = bare(sentences)
    borrowed = {kind: bare(trees) for kind, trees in resources.borrowed.items() if trees}
    usual_epochs = recipe.schedule.epochs(count_words(users_trees)) * epochs_share
    job = Job(
        recipe=recipe,
        seed=seed,
        epochs=epochs or max(round(usual_epochs), 1),
        items=_items(recipe, users_trees, [s for trees in borrowed.values() for s in trees], resources),
        vectors=safetensors.torch.save({VECTORS: vectors[1].contiguous()}) if vectors else None,
        sentences=users_trees,
        held_out=[] if dev else plan_held_out(sentences, recipe, resources),
        dev=bare(dev),
        borrowed=borrowed,
        lexicon=resources.lexicon,
        encoder=resources.encoder.source if resources.encoder else None,
        origin=digest(safetensors.numpy.save(origin.average)) if origin else None,
        rate_share=rate_share,
        unparsed=bare(resources.unparsed),
        inherited=origin.knowledge.encode() if origin and origin.knowledge else None,
        order=dict(resources.language.order),
    )
    if not (origin and settings):
        return job
    with torch.random.fork_rng(devices=[]):
        names = [name for name, _ in job.network(0).named_parameters()]
    counted = [name for name, source in network.inputs.items() if isinstance(source, CountsSpec)]
    return msgspec.structs.replace(job, paces=settings.paces(names, origin.average, counted, words))


def plan_held_out(sentences: list[Sentence], recipe: Recipe, resources: Resources) -> list[int]:
    """Return the indices of the trees to hold out. None was learned by the origin or by a teacher."""
    seen = set(resources.origin.tables.seen if resources.origin else ())
    chosen = choose_held_out(sentences, recipe.held_out, seen)
    return [index for index in chosen if checksum(sentences[index]) not in resources.teacher_saw]


def _check_suits(network: NetworkSpec, sentences: list[Sentence], resources: Resources) -> None:
    """Refuse data that this network cannot be trained on."""
    if network.reads_tags() and not any(word.upos for sentence in sentences for word in sentence.words):
        raise InputError("this recipe parses from UPOS, and the treebank has none. Use the default recipe.")
    for column in network.taught_columns() if isinstance(network.parser, TransitionSpec) else ():
        if not any(getattr(word, column) for sentence in sentences for word in sentence.words):
            remedy = "Use stackprop/window, or the default recipe."
            raise InputError(f"this recipe learns from {column.upper()}, and the treebank has none. {remedy}")
    if resources.borrowed and network.predicted_tags and network.predicted_tags.folds:
        raise InputError("jackknifing takes only the treebank's own trees. Leave out --related and --raw.")


def _items(
    recipe: Recipe, trees: list[Sentence], borrowed: list[Sentence], resources: Resources
) -> dict[str, list[str]]:
    """Collect the vocabularies.

    Borrowed trees bring words but no labels, and an earlier model's items keep their numbers.
    """
    network = recipe.network
    min_counts: dict[str, int] = {s.feature: s.min_count for s in network.inputs.values() if isinstance(s, LearnedSpec)}
    items = Vocabularies.collect(trees + borrowed, min_counts, ()).items
    items |= Vocabularies.collect(trees, {}, [*network.taggers, *network.taught_columns(), "deprel"]).items
    items |= collect_hint_items(trees, {hint: spec.min_count for hint, spec in network.hints().items()}, recipe.hints)
    if resources.vectors:
        items[VECTORS] = resources.vectors[0]
    if resources.lexicon:
        items[LEXICON] = collect_lexicon_items(resources.lexicon, (w.form for s in trees + borrowed for w in s.words))
    earlier = resources.origin.tables.vocabularies if resources.origin else {}
    if resources.from_starter:
        foreign = [column for column in ("upos", "deprel") if not shares_labels(trees, column, earlier)]
        earlier = {name: known for name, known in earlier.items() if name not in foreign}
    return items | {name: list(dict.fromkeys([*known, *items.get(name, ())])) for name, known in earlier.items()}


def _bare(sentence: Sentence, recipe: Recipe) -> Sentence:
    """Return only what a network learns from the sentence, so that a changed comment does not make a different job."""
    names = HINTS_IN_MISC if recipe.network.hints() else ()
    if "translation" in recipe.network.hints():
        sentence = linked_to_translation(sentence)
    bare = Sentence(
        [
            replace(w, deps=None, misc=[item for item in w.misc if item.partition("=")[0] in names])
            for w in sentence.words
        ]
    )
    bare.set_comment("language", language_of(sentence) if recipe.hints.list_sizes else None)
    return delexicalised(bare) if recipe.network.delexicalised else bare
