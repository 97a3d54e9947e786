"""Advice turned into trees to train on, so that the sentences which have none gain from it too."""

from dataclasses import replace
from statistics import mean

from fewtrees.corpus.advice import advice_of, adviser_of
from fewtrees.corpus.sentence import Sentence, has_arcs
from fewtrees.errors import InputError, warn
from fewtrees.language.statements import Language
from fewtrees.model import learning
from fewtrees.model.model import load
from fewtrees.model.seen import checksum, wording
from fewtrees.starter import STARTER
from fewtrees.training.data.resources import Resources
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.options import RunOptions
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.utils.terminal import counted

_KEPT = ("lemma", "upos", "xpos", "feats")
# If the starter takes fewer of the advised heads than this, its drafts are mostly its own opinion.
_LEAST_TAKEN = 0.7
# Beside confirmed trees, an arc must have this probability to be learned, since an adviser's steady departures from
# the treebank's conventions would otherwise drown them out.
_SURE_BESIDE_TREES = 0.85


def with_advice(
    data: TrainingData, resources: Resources, recipe: Recipe, options: RunOptions
) -> tuple[TrainingData, Resources]:
    """Add the advised drafts to a training: as borrowed trees if there are confirmed ones, and else in their place."""
    trees = list(filter(has_arcs, data.train))
    # A copy of a confirmed tree would give it away if it is held out.
    known = set(map(wording, filter(has_arcs, [*trees, *data.dev, *data.kept_out])))
    drafts = {wording(draft): draft for draft in data.advised if wording(draft) not in known}
    is_jackknifed = recipe.network.predicted_tags and recipe.network.predicted_tags.folds
    advised = recipe.related.cut(list(drafts.values())) if not is_jackknifed else []
    taken = _taken_advice(advised, data, resources.language, options.device) if advised else []
    if not taken:
        if data.advised and not trees:
            cause = "there is no confirmed head to learn from, and the advice is too poor to take their place"
            raise InputError(f"{cause}. Confirm some trees, or ask a larger model.")
        if advised:
            warn("the advice is too poor to learn from, so only the confirmed trees are used.")
        return data, resources
    advisers = " and ".join(dict.fromkeys(filter(None, map(adviser_of, advised))))
    note = f"unconfirmed advice on {counted(len(taken), 'sentence')}" + (f", from {advisers}" if advisers else "")
    options.reporter.say(f"Learning from {note}.")
    resources = replace(resources, advised=resources.advised.union(map(checksum, taken))).noting(note)
    if trees:
        return data, replace(resources, borrowed=resources.borrowed | {"advice": taken})
    others = [sentence for sentence in data.train if wording(sentence) not in drafts]
    return replace(data, train=taken + others, is_all_advice=True), resources


def _taken_advice(advised: list[Sentence], data: TrainingData, language: Language, device: str) -> list[Sentence]:
    """Return the sure parts of the starter's drafts, which it makes from the advice and the confirmed trees."""
    model = load(STARTER, device=device).with_language(language)
    trees = list(filter(has_arcs, data.train))
    parser, _ = model.adapted([*data.train, *data.drafts, *advised], _KEPT)
    parser = learning.with_examples(parser, trees).with_trust(trees)
    drafts = list(parser.parse(advised, _KEPT))
    arcs = [pair for draft in drafts for pair in zip(draft.words, advice_of(draft), strict=True)]
    if mean([word.head == advice.head for word, advice in arcs if advice] or [0]) < _LEAST_TAKEN:
        return []
    sure = _SURE_BESIDE_TREES if trees else 0.0
    partial = [_sure_part(sentence, draft, sure) for sentence, draft in zip(advised, drafts, strict=True)]
    return list(filter(has_arcs, partial))


def _sure_part(sentence: Sentence, draft: Sentence, sure: float) -> Sentence:
    """Return the sentence with each head and relation that has at least this probability in its draft."""
    words = []
    for word, drafted in zip(sentence.words, draft.words, strict=True):
        if (drafted.head_prob or 0) >= sure:
            has_relation = (drafted.arc_prob or 0) >= sure
            word = replace(word, head=drafted.head, deprel=drafted.deprel if has_relation else word.deprel)
        words.append(word)
    return replace(sentence, words=words)
