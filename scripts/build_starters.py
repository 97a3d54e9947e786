"""Train the two starters on the donor treebanks, and put them into the package.

    python scripts/build_starters.py [starter | starter-xlmr]...
    python scripts/build_starters.py graphs

FEWTREES_DATA names the treebanks' folder. Work is kept in runs/starters, and a stopped run goes on where it was.
"graphs" trains nothing, and only exports the packaged starters' graphs again, after a change to the networks' code.
"""

import re
import sys
import textwrap
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random

import msgspec
from donors import DONORS, is_left_out, trees_of

import fewtrees
from fewtrees import starter
from fewtrees.corpus.sentence import Sentence, stretches
from fewtrees.features.hints import count_tags
from fewtrees.features.lexicon import Lexicon
from fewtrees.features.spelling import Spelling
from fewtrees.features.vocabulary import Vocabularies
from fewtrees.model import learning
from fewtrees.model.calibration import fit_calibrator, judged, usual_calibrator
from fewtrees.model.decoding.confidence import MANY_ARCS, Calibrator, Calibrators
from fewtrees.model.drafting import given_part
from fewtrees.model.storage.card import write_card
from fewtrees.model.storage.manifest import read_manifest, read_stored, write_model
from fewtrees.model.storage.model_files import GRAPH, ModelFiles
from fewtrees.model.storage.parser_files import ParserTables, StoredParser
from fewtrees.networks.export import export
from fewtrees.reading.tokenizer.fitting import untrained_segmenter
from fewtrees.starter import STARTER, STARTER_XLMR
from fewtrees.ud.rules import RULES, Constraints
from fewtrees.utils.memory import keep_memory
from fewtrees.utils.threads import use_threads

WORK = Path("runs/starters")
PACKAGE = Path(starter.__file__).parent
ENCODER = "FacebookAI/xlm-roberta-base"
# At most so many words of a donor, which balances the languages. The encoder takes its time over each.
WORDS = {STARTER: 15_000, STARTER_XLMR: 4_000}
CALIBRATION_WORDS = 1200
NOTICE = """\
The weights in starter/ and starter-xlmr/ are under the Creative Commons Attribution-ShareAlike 4.0
licence (https://creativecommons.org/licenses/by-sa/4.0/). The code of fewtrees is under the MIT licence.

They were trained on samples of the treebanks below, from releases 2.1 to 2.17 of Universal
Dependencies (https://universaldependencies.org), with their relation subtypes removed. They hold none
of those treebanks' sentences, and no list of their words. starter-xlmr reads XLM-R base (Conneau et
al. 2020, MIT licence), which is not included.

The treebanks are the work of these people, who do not thereby endorse fewtrees:

"""


def train(name: str) -> Path:
    folder, treebank = WORK / name, WORK / f"{name}.conllu"
    if not (folder / "manifest.json").exists():
        trees = (tree for donor in DONORS if not is_left_out(donor) for tree in trees_of(donor, WORDS[name]))
        fewtrees.write(trees, treebank, overwrite=True)
        sources = {"from_model": STARTER, "encoder": ENCODER} if name == STARTER_XLMR else {"from_model": "none"}
        fewtrees.train(treebank, folder, recipe=name, resume=(folder / "checkpoint").exists(), threads=1, **sources)
    return folder


def word_list(sentences: list[Sentence]) -> Lexicon:
    """Return the 300 commonest forms, each with its usual tag."""
    commonest = sorted(count_tags(sentences).items(), key=lambda entry: -entry[1].total())[:300]
    return {form: [("", tags.most_common(1)[0][0], "")] for form, tags in commonest}


def without_glosses(trees: list[Sentence]) -> list[Sentence]:
    return [Sentence([replace(word, misc=[]) for word in tree.words]) for tree in trees]


def calibrator(stored: StoredParser, has_examples: bool) -> Calibrator:
    """Fit curves for each kind of hint, on the donors that were left out."""
    choices = defaultdict(list)
    plain = stored.build(stored.samples, "cpu")
    for donor in filter(is_left_out, DONORS):
        trees = trees_of(donor, WORDS[STARTER])
        Random(0).shuffle(trees)
        # The examples and the word list come from one half, and the other half is parsed.
        known, gold = trees[::2], next(stretches(trees[1::2], CALIBRATION_WORDS))
        tables = msgspec.structs.replace(stored.tables, lexicon=word_list(known))
        listing = replace(stored, tables=tables).build(stored.samples, "cpu")
        glossed = [tree for tree in gold if plain.main_hint(given_part(tree)) == "gloss"]
        bare = without_glosses(gold)
        cases = {
            None: (plain, bare, []),
            "given": (plain, gold, ["upos"]),
            "gloss": (plain, glossed, []),
            "listed": (listing, bare, []),
        }
        for hint, (parser, parsed, keep) in cases.items():
            if has_examples:
                parser = learning.with_examples(parser, next(stretches(known, MANY_ARCS)))
            parser = learning.with_corpus(parser, learning.read_corpus(parser, parsed, keep))
            choices[hint] += judged(parser, parsed, keep)
    usual = usual_calibrator(1000, 1, has_encoder=False)
    fitted = {hint: fit_calibrator(seen, usual) for hint, seen in choices.items()}
    return msgspec.structs.replace(fitted.pop(None), by_hint=fitted)


def package(name: str, trained: Path) -> None:
    """Write a starter without the donors' words: those of the tokenizer, and the lists beside the weights."""
    manifest, folder = read_manifest(trained), PACKAGE / name
    parser = ModelFiles.read(trained, manifest, "cpu").parser
    tables = msgspec.structs.replace(parser.tables, known_tags={}, constraints=Constraints(list(RULES), {}))
    if name == STARTER_XLMR:
        # It went on from the other starter, and so has seen all that that one has.
        tables = msgspec.structs.replace(tables, seen=sorted(fewtrees.load(STARTER).seen.union(tables.seen)))
    # Stress marks and vowel points are ignored in any language.
    parser = replace(parser, tables=msgspec.structs.replace(tables, spelling=Spelling(marks="")))
    curves = msgspec.structs.replace(calibrator(parser, False), with_examples=calibrator(parser, True))
    read = msgspec.structs.replace(manifest.trained_on[0], name="the treebanks in the starter's NOTICE", path=None)
    manifest = msgspec.structs.replace(manifest, trained_on=[read], sources={}, is_starter=True)
    write_model(folder, manifest, ModelFiles(untrained_segmenter(), parser, Calibrators(*[curves] * 3)).encode())
    write_card(folder, manifest)


def export_again(name: str) -> None:
    """Replace a packaged starter's graph, and leave its other files as they are."""
    folder = PACKAGE / name
    manifest = read_manifest(folder)
    contents = {role: read_stored(folder, manifest, role) for role in manifest.files}
    tables = msgspec.json.decode(contents["parser.json"], type=ParserTables)
    graph = export(tables.network, Vocabularies(tables.vocabularies, encoder=manifest.encoder))
    write_model(folder, manifest, contents | {GRAPH: graph.SerializeToString()})


def write_notice() -> None:
    """Write each treebank's licence and contributors, as its README gives them."""
    entries = []
    for donor, path in sorted(DONORS.items()):
        readme = next(path.parent.glob("README*")).read_text("utf-8")
        licence, people = (re.search(rf"^{key}: *(.*)", readme, re.M)[1].strip() for key in ("License", "Contributors"))
        use = " It served only to calibrate confidence." if is_left_out(donor) else ""
        entries.append(textwrap.fill(f"{donor} ({licence}): {people}.{use}", 100, subsequent_indent="    "))
    (PACKAGE / "NOTICE").write_text(NOTICE + "\n".join(entries) + "\n", "utf-8")


if __name__ == "__main__":
    keep_memory()
    use_threads(1)
    if sys.argv[1:] == ["graphs"]:
        export_again(STARTER)
        export_again(STARTER_XLMR)
    else:
        WORK.mkdir(parents=True, exist_ok=True)
        for name in sys.argv[1:] or (STARTER, STARTER_XLMR):
            package(name, train(name))
        write_notice()
