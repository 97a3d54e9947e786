"""From finished chains to a model: its segmenter, its calibration, its scores and its manifest."""

from dataclasses import replace

import msgspec

from fewtrees import __version__
from fewtrees.corpus.sentence import Sentence, count_heads, root_relation
from fewtrees.errors import InputError
from fewtrees.features.hints import count_tags
from fewtrees.features.spelling import Spelling
from fewtrees.model.calibration import calibrate
from fewtrees.model.decoding.lemmas import collect_lemmas
from fewtrees.model.prediction import Voting
from fewtrees.model.storage.manifest import Manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.model.storage.parser_files import ParserTables, StoredParser, average
from fewtrees.networks.devices import one_thread
from fewtrees.reading.tokenizer.fitting import train_segmenter
from fewtrees.reading.tokenizer.segmenter import Segmenter
from fewtrees.training.chain_state import SavedChain
from fewtrees.training.data.held_out import checksum
from fewtrees.training.data.resources import Resources
from fewtrees.training.data.treebanks import TrainingData, crossing_share
from fewtrees.training.job import Job
from fewtrees.training.optim.regimes import FINAL, TRIAL, interleave
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.training.scoring import measure
from fewtrees.ud.rules import learn_constraints


def assemble(
    job: Job,
    chains: list[SavedChain],
    data: TrainingData,
    resources: Resources,
    named: tuple[str, Recipe],
    device: str,
) -> tuple[Manifest, ModelFiles]:
    """Make a model of the finished chains.

    Held-out sentences are judged by a twin of the model, made before they joined the training. `named` has the recipe's
    name, and the recipe as it was given, before it was fitted to the model that it goes on from.
    """
    recipe = job.recipe
    held_out, others = job.split(data.train)
    rejoined = bool(held_out) and recipe.regime.rejoins_held_out
    gold = held_out or data.dev
    # A training that an earlier release began may hold out trees that its teacher saw.
    is_clean = bool(gold) and len(resources.unseen(gold)) == len(gold)

    def segmenter_of(sentences: list[Sentence]) -> Segmenter:
        return resources.segmenter or train_segmenter(sentences, recipe.segmenter, resources.encoder)

    with one_thread():
        parser = parser_of(job, chains, FINAL, data.train, resources)
        segmenter = segmenter_of(data.train)
        twin = parser_of(job, chains, TRIAL if rejoined else FINAL, others, resources) if held_out else parser
        twin_segmenter = segmenter_of(others) if held_out else segmenter
        advised = count_heads(resources.borrowed.get("advice", []))
        advised_share = 1.0 if data.is_all_advice else advised / (advised + data.own_heads)
        calibrators = calibrate(twin, gold, data.own_heads, device, resources.calibrator, advised_share)
        scores = measure(twin, twin_segmenter, gold, rejoined, device) if is_clean else None
    manifest = Manifest(
        written_by=f"fewtrees {__version__}",
        recipe_name=named[0],
        recipe=msgspec.to_builtins(named[1]),
        seed=job.seed,
        epochs=job.epochs,
        samples=len(parser.samples),
        parameters=sum(weights.size for weights in parser.average.values()),
        decoder=parser.tables.voting.decoder,
        columns=[*parser.columns(), "arc"],
        trained_on=data.sources,
        held_out=scores,
        dev_losses=[[round(loss, 4) for losses in c.dev_losses().values() for loss in losses] for c in chains],
        logs={name: [round(value, 3) for value in values] for name, values in chains[0].logs().items()},
        encoder=job.encoder,
        resources=list(resources.notes),
        from_starter=resources.has_starter,
        language=resources.language.text or None,
    )
    return manifest, ModelFiles(segmenter, parser, calibrators)


def without_training(resources: Resources) -> tuple[Manifest, ModelFiles]:
    """Make a model with no trees: the starter, with a lexicon."""
    if not (resources.starter and resources.lexicon):
        raise InputError("there is no file to train on. Name a treebank, or give a starter a --lexicon.")
    manifest, files = resources.starter
    tables = msgspec.structs.replace(files.parser.tables, lexicon=resources.lexicon)
    manifest = msgspec.structs.replace(
        manifest,
        written_by=f"fewtrees {__version__}",
        resources=list(resources.notes),
        language=resources.language.text or None,
    )
    return manifest, replace(files, parser=replace(files.parser, tables=tables))


def parser_of(
    job: Job, chains: list[SavedChain], phase: str, known: list[Sentence], resources: Resources
) -> StoredParser:
    """Make a parser of the chains' samples from one phase. Its tables are built from the `known` sentences."""
    recipe, decoding = job.recipe, job.recipe.decoding
    decoder = decoding.decoder
    if decoder == "auto":
        decoder = "chu-liu-edmonds" if crossing_share(job.sentences) > decoding.crossing_share else "eisner"
    voting = Voting(decoding.ballot, decoder, decoding.temperature, decoding.beam)
    lemmas = collect_lemmas(known + resources.unparsed) if "lemma" in job.items else {}
    seen = set(map(checksum, known))
    if origin := resources.origin:
        lemmas = origin.tables.lemmas | lemmas
        seen.update(origin.tables.seen)
    root = root_relation(job.sentences)
    lists_trees = "listed" in recipe.network.hints() and not recipe.network.reads_counts()
    known_tags = {form: sorted(tags) for form, tags in count_tags(known).items()} if lists_trees else {}
    known_tags = (origin.tables.known_tags if origin else {}) | known_tags
    rules = learn_constraints(known, origin.tables.constraints if origin else None) if decoding.rules else None
    spelling = Spelling.of(word.form for sentence in known for word in sentence.words)
    tables = ParserTables(
        recipe.network, voting, root, job.items, lemmas, job.lexicon, sorted(seen), rules, known_tags, spelling
    )
    advised = resources.advised.union(origin.tables.advised if origin else ())
    tables = msgspec.structs.replace(tables, advised=sorted(advised))
    samples = [recipe.regime.choose(chain.draws(phase)) or [chain.last_weights()] for chain in chains]
    stored = [[{name: weights.numpy() for name, weights in sample.items()} for sample in drawn] for drawn in samples]
    # Chains that stopped early may differ in their numbers of samples, and then cannot be told apart.
    if decoding.average_chains and len(set(map(len, samples))) == 1:
        tables = msgspec.structs.replace(tables, averaged_chains=len(chains))
    return StoredParser(
        tables,
        interleave(stored),
        average(stored[0]),
        job.vocabularies().vectors,
        resources.encoder,
        job.knowledge(known),
    )
