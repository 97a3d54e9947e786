"""`check` against the official validator, on valid files with random damage."""

import random
from pathlib import Path

from helpers import written
from udtools import Validator

import fewtrees

VALID = """# newdoc id = d
# newpar
# sent_id = a
# parallel_id = cairo/1/alt1
# text = She's seen the old dogs, and cats.
1-2 She's _ _ _ _ _ _ _ _
1 She she PRON _ Case=Nom|PronType=Prs 3 nsubj _ _
2 's have AUX _ _ 3 aux _ _
3 seen see VERB VBN Tense=Past 0 root _ Gloss=see
4 the the DET _ PronType=Art 6 det _ _
5 old old ADJ _ _ 6 amod _ _
6 dogs dog NOUN _ Number=Plur 3 obj _ SpaceAfter=No
7 , , PUNCT _ _ 9 punct _ _
8 and and CCONJ _ _ 9 cc _ _
9 cats cat NOUN _ _ 6 conj _ SpaceAfter=No
10 . . PUNCT _ _ 3 punct _ _

# sent_id = b
# parallel_id = cairo/1/alt2
# text = Ana is at ho me
1 Ana Ana PROPN _ _ 4 nsubj _ _
2 is be AUX _ _ 4 cop _ _
3 at at ADP _ _ 4 case _ _
4 ho home NOUN _ Typo=Yes 0 root _ _
5 me _ X _ _ 4 goeswith _ _

"""
ENHANCED = """# sent_id = c
# text = Go and eat
1 Go go VERB _ _ 0 root 0:root _
2 and and CCONJ _ _ 3 cc 3:cc _
2.1 you you PRON _ _ _ _ 1:nsubj|3:nsubj _
3 eat eat VERB _ _ 1 conj 1:conj:and _

"""
# The validator's errors that the docs say `check` lacks.
LACKED = {"enhanced-0-is-not-root", "enhanced-root-is-not-0", "goeswith-edeps"}
LACKED |= {"empty-node-after-eorphan", "eorphan-after-empty-node"}
CELLS = [
    "0 1 2 3 01 1-2 2-3 2-1 1-1 1.1 2.1 2.2 x",
    "a _ ,",
    "a _",
    "NOUN VERB AUX PUNCT ADV DET X PRON noun _",
    "x _",
    "_ A=B A=b B=A|A=B A=B,A A=B|A=C A[x]=B A= Typo=Yes ExtPos=ADP",
    "0 1 2 3 4 6 9 11 03 -1 _",
    "root obj nsubj nsubj:outer punct case det aux cop cc conj fixed flat obl nummod advmod mark goeswith a:b:c _",
    "_ 0:root 1:obj 1:obj|1:obj 3:a 9:dep 3:obl:на 1:obl:in:gen 1:obj_x x 1:",
    "_ SpaceAfter=No SpaceAfter=Yes Subject=Outer a| |a =a Gloss=a|Gloss=b NoSpaceAfter=Yes Lang=en",
]
COMMENTS = "# newpar|# newdoc|# newpar id = p|# sent_id = a|# sent_id_old = x|#sent_id=z|# sent_id ="
COMMENTS += "|# text = a|# text_en = a|#"
COMMENTS += (
    "|# parallel_id = cairo/2/alt2|# parallel_id = cairo/1|# parallel_id = cairo/3/part1|# parallel_id = X||# newpart"
)


def damaged(text, rng):
    lines = [line if line.startswith("#") else line.replace(" ", "\t") for line in text.split("\n")[:-1]]
    place = rng.randrange(len(lines))
    kind = rng.choice(["cell"] * 6 + ["comment", "comment", "drop", "repeat", "swap", "letter", "letter"])
    if kind == "cell":
        place = rng.choice([number for number, line in enumerate(lines) if "\t" in line])
        cells, column = lines[place].split("\t"), rng.randrange(10)
        cells[column] = rng.choice(CELLS[column].split())
        lines[place] = "\t".join(cells)
    elif kind == "comment":
        lines.insert(rng.choice([0, 2, place]), rng.choice(COMMENTS.split("|")))
    elif kind == "drop":
        del lines[place]
    elif kind == "repeat":
        lines.insert(place, lines[place])
    elif kind == "swap":
        lines[place - 1], lines[place] = lines[place], lines[place - 1]
    else:
        at = rng.choice([len(lines[place]), rng.randint(0, len(lines[place]))])
        lines[place] = lines[place][:at] + rng.choice(" \t\u00a0\u0301|=/a1") + lines[place][at:]
    return "\n".join(lines) + "\n"


def official_errors(validator, path):
    errors = (
        error for error in validator.validate_files([str(path)]).error_tracker if error.get_type().name == "ERROR"
    )
    return [error for error in errors if error.testid not in LACKED]


def disagreements(folder, rounds):
    validator = Validator(lang="en", level=3, output=None, max_store=0)
    rng = random.Random(0)
    verdicts = set()
    for _ in range(rounds):
        text = damaged(rng.choice([VALID, VALID, VALID, ENHANCED]), rng)
        path = written(folder / "a.conllu", text)
        ours = {finding.rule for finding in fewtrees.check(path).findings}
        try:
            official = {error.testid for error in official_errors(validator, path)}
        except Exception as error:  # The validator stops on some files that it would reject.
            official = {repr(error)}
        verdicts.add(bool(official))
        if bool(ours) != bool(official):
            yield text, ours, official
    assert verdicts == {True, False}


def test_check_and_the_validator_pass_the_same_damaged_files(tmp_path):
    assert list(disagreements(tmp_path, 250)) == []


def test_check_and_the_validator_fault_the_same_sentences():
    path = Path(__file__).parent / "validator-levels.conllu"
    official = official_errors(Validator(lang="en", level=3, output=None, max_store=0), path)
    unreadable = {"misplaced-comment", "empty-sentence"}
    expected = {
        (error.sentid, "unreadable-sentence" if error.testid in unreadable else error.testid) for error in official
    }
    assert {(finding.sent_id, finding.rule) for finding in fewtrees.check(path).findings} == expected
