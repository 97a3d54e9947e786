"""Train the two starters on the donor treebanks, and put them into the package.

    python scripts/build_starters.py [starter | starter-xlmr]...

FEWTREES_DATA names the treebanks' folder. Work is kept in runs/starters, and a stopped run goes on where it was.
"""

import os
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

import fewtrees
from fewtrees import starter
from fewtrees.corpus.sentence import Sentence, stretches
from fewtrees.features.glosses import gloss_of
from fewtrees.features.hints import count_tags
from fewtrees.features.lexicon import Lexicon
from fewtrees.features.spelling import Spelling
from fewtrees.model.decoding.confidence import Calibrator, Calibrators
from fewtrees.model.drafting import given_part
from fewtrees.model.storage.card import write_card
from fewtrees.model.storage.manifest import read_manifest, write_model
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.model.storage.parser_files import StoredParser
from fewtrees.reading.tokenizer.fitting import untrained_segmenter
from fewtrees.starter import STARTER, STARTER_XLMR
from fewtrees.training.calibration import fit_calibrator, judged, usual_calibrator
from fewtrees.ud.rules import RULES, Constraints
from fewtrees.utils.threads import use_threads

DATA, WORK = Path(os.environ["FEWTREES_DATA"]), Path("runs/starters")
PACKAGE, CPU = Path(starter.__file__).parent, "cpu"
ENCODER = "FacebookAI/xlm-roberta-base"
DONORS = {path.parent.name: path for path in sorted(DATA.glob("donors/*/sample.conllu.gz"))}
DONORS["UD_English-EWT"] = DATA / "ud-2.15/UD_English-EWT/en_ewt-ud-dev.conllu"
# Never trained on, so that confidence is calibrated on languages that are new. XLM-R knows the first three.
LEFT_OUT = ("Albanian", "Uzbek", "Malayalam", "Komi_Zyrian", "Bororo", "Cebuano", "Northwest_Gbaya")
# Linguists write glosses in these, so their lemmas serve as glosses.
GLOSS_LANGUAGES = ("English", "French", "Spanish", "Portuguese", "Russian", "Indonesian")
# At most so many words of a donor, which balances the languages. The encoder takes its time over each.
WORDS = {STARTER: 15_000, STARTER_XLMR: 6_000}
CALIBRATION_WORDS = 1200
NOTICE = """\
The weights in starter/ and starter-xlmr/ are under the Creative Commons Attribution-ShareAlike 4.0
licence (https://creativecommons.org/licenses/by-sa/4.0/). The code of fewtrees is under the MIT licence.

They were trained on samples of the treebanks below, from Universal Dependencies 2.15
(https://universaldependencies.org), with their relation subtypes removed. They hold none of those
treebanks' sentences, and no list of their words. starter-xlmr reads XLM-R base (Conneau et al. 2020,
MIT licence), which is not included.

The treebanks are the work of these people, who do not thereby endorse fewtrees:

"""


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


def word_list(sentences: list[Sentence]) -> Lexicon:
    """The 300 commonest forms, each with its usual tag."""
    commonest = sorted(count_tags(sentences).items(), key=lambda entry: -entry[1].total())[:300]
    return {form: [("", tags.most_common(1)[0][0], "")] for form, tags in commonest}


def calibrator(parser: StoredParser) -> Calibrator:
    """Curves for each kind of hint, on the donors that were left out. A list is made from half of a donor's trees."""
    choices = {hint: [] for hint in (None, "given", "gloss", "listed")}
    for donor in (donor for donor in DONORS if language_of(donor) in LEFT_OUT):
        trees = list(trees_of(donor, WORDS[STARTER]))
        glossed = next(stretches(trees[::2], CALIBRATION_WORDS))
        bare = [Sentence([replace(word, misc=[]) for word in tree.words]) for tree in glossed]
        listing = replace(parser, tables=msgspec.structs.replace(parser.tables, lexicon=word_list(trees[1::2])))
        annotator = parser.build(parser.samples, CPU)
        choices[None] += judged(annotator, bare, [])
        choices["given"] += judged(annotator, bare, ["upos"])
        choices["gloss"] += judged(annotator, [tree for tree in glossed if annotator.main_hint(given_part(tree))], [])
        choices["listed"] += judged(listing.build(parser.samples, CPU), bare, [])
    usual = usual_calibrator(1000, 1, has_encoder=False)
    fitted = {hint: fit_calibrator(own, usual) for hint, own in choices.items()}
    return msgspec.structs.replace(fitted.pop(None), by_hint=fitted)


def package(name: str, trained: Path) -> None:
    """Without the donors' words: those of the tokenizer, and the lists and checksums beside the weights."""
    manifest, folder = read_manifest(trained), PACKAGE / name
    parser = ModelFiles.read(trained, manifest, CPU).parser
    tables = msgspec.structs.replace(parser.tables, seen=[], known_tags={}, constraints=Constraints(list(RULES), {}))
    # Stress marks and vowel points are ignored in any language.
    parser = replace(parser, tables=msgspec.structs.replace(tables, spelling=Spelling(marks="")))
    curves = calibrator(parser)
    read = msgspec.structs.replace(manifest.trained_on[0], name="the treebanks in the starter's NOTICE", path=None)
    manifest = msgspec.structs.replace(manifest, trained_on=[read], sources={}, is_starter=True)
    write_model(folder, manifest, ModelFiles(untrained_segmenter(), parser, Calibrators(*[curves] * 3)).encode())
    write_card(folder, manifest)


def write_notice() -> None:
    """Each treebank's licence and contributors, as its README gives them."""
    entries = []
    for donor, path in sorted(DONORS.items()):
        readme = next(path.parent.glob("README*")).read_text("utf-8")
        licence, people = (re.search(rf"^{key}: *(.*)", readme, re.M)[1].strip() for key in ("License", "Contributors"))
        use = " It served only to calibrate confidence." * (language_of(donor) in LEFT_OUT)
        entries.append(textwrap.fill(f"{donor} ({licence}): {people}.{use}", 100, subsequent_indent="    "))
    (PACKAGE / "NOTICE").write_text(NOTICE + "\n".join(entries) + "\n", "utf-8")


if __name__ == "__main__":
    use_threads(1)
    WORK.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or (STARTER, STARTER_XLMR):
        package(name, train(name))
    write_notice()
