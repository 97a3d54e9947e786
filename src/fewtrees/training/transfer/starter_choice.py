"""Which starter, if any, a training starts from when it is not told."""

from pathlib import Path

import msgspec

from fewtrees.corpus.sentence import Sentence, count_words
from fewtrees.features.encoder.source import same_encoder
from fewtrees.model.storage.manifest import read_manifest, read_stored
from fewtrees.model.storage.parser_files import ParserTables
from fewtrees.starter import STARTER, STARTER_XLMR
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.training.transfer.from_starter import fits, shares_labels


def choose_starter(sentences: list[Sentence], recipe: Recipe, encoder: str | None) -> Path | None:
    """Return the starter that suits the treebank's size and labels, the recipe and the encoder, if one does."""
    words = count_words(sentences)
    if not recipe.starter or words > recipe.starter.most_words(bool(encoder)):
        return None
    starter = Path(STARTER_XLMR if encoder else STARTER)
    manifest = read_manifest(starter)
    if not manifest.is_starter or (encoder and not (manifest.encoder and same_encoder(encoder, manifest.encoder.name))):
        return None
    tables = msgspec.json.decode(read_stored(starter, manifest, "parser.json"), type=ParserTables)
    is_ud = not sentences or shares_labels(sentences, "deprel", tables.vocabularies)
    if not is_ud and words > recipe.starter.other_scheme_words:
        return None
    return starter if fits(recipe.network, tables.network) else None
