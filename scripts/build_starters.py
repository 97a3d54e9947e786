"""Train the two starters on the donor treebanks, and put them into the package.

    python scripts/build_starters.py [starter | starter-xlmr]...

FEWTREES_DATA names the treebanks' folder. Work is kept in runs/starters, and a stopped run goes on where it was.
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import fewtrees
from fewtrees.corpus.sentence import Sentence, stretches
from fewtrees.features.glosses import gloss_of
from fewtrees.starter import STARTER, STARTER_XLMR

DATA, WORK = Path(os.environ["FEWTREES_DATA"]), Path("runs/starters")
ENCODER = "FacebookAI/xlm-roberta-base"
DONORS = {path.parent.name: path for path in sorted(DATA.glob("donors/*/sample.conllu.gz"))}
DONORS["UD_English-EWT"] = DATA / "ud-2.15/UD_English-EWT/en_ewt-ud-dev.conllu"
# Never trained on, so that confidence is calibrated on languages that are new. XLM-R knows the first three.
LEFT_OUT = ("Albanian", "Uzbek", "Malayalam", "Komi_Zyrian", "Bororo", "Cebuano", "Northwest_Gbaya")
# Linguists write glosses in these, so their lemmas serve as glosses.
GLOSS_LANGUAGES = ("English", "French", "Spanish", "Portuguese", "Russian", "Indonesian")
# At most so many words of a donor, which balances the languages. The encoder takes its time over each.
WORDS = {STARTER: 15_000, STARTER_XLMR: 6_000}


def language_of(donor: str) -> str:
    return donor.removeprefix("UD_").partition("-")[0]


def trees_of(donor: str, words: int) -> Iterator[Sentence]:
    """With universal relations and no lemmas. A glossed donor gives twice as many words."""
    sentences, language = [s for s in fewtrees.read(DONORS[donor]) if len(s.words) <= 60], language_of(donor)
    is_glossed = language == "English" or any(gloss_of(word) for word in sentences[0].words)
    for sentence in next(stretches(sentences, words * (1 + is_glossed))):
        own = []
        for word in sentence.words:
            gloss = word.lemma if language in GLOSS_LANGUAGES else gloss_of(word)
            misc = [f"Gloss={gloss}"] if gloss and "|" not in gloss else []
            own.append(replace(word, lemma=None, xpos=None, deprel=word.deprel.partition(":")[0], deps=None, misc=misc))
        yield Sentence(own, [f"# language = {donor}"])


def train(name: str) -> Path:
    folder, treebank = WORK / name, WORK / f"{name}.conllu"
    if not (folder / "manifest.json").exists():
        donors = [donor for donor in DONORS if language_of(donor) not in LEFT_OUT]
        fewtrees.write((tree for donor in donors for tree in trees_of(donor, WORDS[name])), treebank)
        sources = {"from_model": STARTER, "encoder": ENCODER} if name == STARTER_XLMR else {"from_model": "none"}
        fewtrees.train(treebank, folder, recipe=name, resume=(folder / "checkpoint").exists(), threads=1, **sources)
    return folder


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or (STARTER, STARTER_XLMR):
        train(name)
