"""The donor treebanks that the starters learn from. FEWTREES_DATA names the folder that holds them."""

import os
from dataclasses import replace
from pathlib import Path

import fewtrees
from fewtrees.corpus.sentence import Sentence, Word, stretches
from fewtrees.corpus.translations import english_translation
from fewtrees.features.glosses import gloss_of
from fewtrees.ud.inventory import universal

DATA = Path(os.environ["FEWTREES_DATA"])
ENGLISH = "UD_English-EWT"
DONORS = {path.parent.name: path for path in sorted(DATA.glob("donors/*/sample.conllu.gz"))}
DONORS[ENGLISH] = next(DATA.glob(f"ud-2.1/{ENGLISH}/*train.conllu*"))
# Never trained on, so that confidence is calibrated on languages that are new. XLM-R knows the first three.
LEFT_OUT = ("Albanian", "Uzbek", "Malayalam", "Komi_Zyrian", "Bororo", "Cebuano", "Northwest_Gbaya")
# Linguists write glosses in these, so their lemmas serve as glosses.
GLOSS_LANGUAGES = ("English", "French", "Spanish", "Portuguese", "Russian", "Indonesian")
_LONGEST_SENTENCE = 60


def language_of(donor: str) -> str:
    return donor.removeprefix("UD_").partition("-")[0]


def is_left_out(donor: str) -> bool:
    return language_of(donor) in LEFT_OUT


def trees_of(donor: str, words: int) -> list[Sentence]:
    """Return about so many words of a donor, with universal relations, and with glosses and translations if any.

    A glossed donor gives twice as many words. English gives eight times as many, since most glosses are English words.
    """
    sentences = [sentence for sentence in fewtrees.read(DONORS[donor]) if len(sentence.words) <= _LONGEST_SENTENCE]
    glosses = [gloss_of(word) for sentence in sentences for word in sentence.words]
    if donor == ENGLISH:
        # Its file is in the order of its genres.
        sentences, words = sentences[::3] + sentences[1::3] + sentences[2::3], 8 * words
    elif 3 * sum(map(bool, glosses)) > len(glosses):
        words *= 2
    trees = []
    for sentence in next(stretches(sentences, words)):
        tree = Sentence([_plain(word, language_of(donor)) for word in sentence.words], [f"# language = {donor}"])
        tree.set_comment("text_en", sentence.text if donor == ENGLISH else english_translation(sentence) or None)
        trees.append(tree)
    return trees


def _plain(word: Word, language: str) -> Word:
    gloss = word.lemma if language in GLOSS_LANGUAGES else gloss_of(word)
    misc = [f"Gloss={gloss}"] if gloss and "|" not in gloss else []
    return replace(word, lemma=None, xpos=None, deprel=universal(word.deprel), deps=None, misc=misc)
