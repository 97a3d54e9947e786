"""A large language model's answers to fewtrees' own requests, for the benchmarks of advice and of corrections.

    python benchmarks/recorded_advice.py requests | replies

`requests` writes each request to runs/advice/NAME.request.txt. Once a model that has seen nothing else has answered
one into NAME.reply.txt, `replies` stores the heads and relations in benchmarks/advice. They are model-labelled.
"""

import os
import sys
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import fewtrees
from fewtrees.annotation.advising.replies import read_reply, with_answers
from fewtrees.annotation.advising.requests import Briefing, joined
from fewtrees.corpus.advice import Advice, advice_of, examples_shown, give_advice, saw_tree
from fewtrees.corpus.sentence import copied, stretches

DATA, RUNS = Path(os.environ["FEWTREES_DATA"]), Path("runs/advice")
ANSWERS = Path(__file__).parent / "advice"
ADVISER = "a large language model"
TREEBANKS = {
    "zaar": "Zaar-Autogramm",
    "bambara": "Bambara-CRB",
    "bokota": "Bokota-ChibErgIS",
    "chintang": "Chintang-CTNTB",
}
ASKED_WORDS = 1200
# On the way to 200 trees, the linguist asks for advice when so many are confirmed.
ROUNDS = (0, 20, 50, 100, 150, 200)


class Question(NamedTuple):
    """The sentences of a file from `start` to `end`, asked about with the first `trees` training trees as examples."""

    language: str
    part: str
    start: int
    end: int
    trees: int

    @property
    def name(self):
        return f"{self.language}-{self.part}-{self.trees}"


@cache
def read(language, part):
    """Return a file's trees with what a glossed text has, and their arcs: no lemmas, features or other tags."""
    trees = fewtrees.read(DATA / f"targets/UD_{TREEBANKS[language]}/{part}.conllu.gz")
    return [
        replace(s, words=[replace(w, lemma=None, xpos=None, feats=None, deps=None) for w in s.words]) for s in trees
    ]


def without_arcs(tree):
    return replace(tree, words=[replace(word, head=None, deprel=None) for word in tree.words])


def questions():
    for language in TREEBANKS:
        for part in ("dev", "test"):
            end = len(next(stretches(read(language, part), ASKED_WORDS)))
            yield from (Question(language, part, 0, end, trees) for trees in (0, 20))
        yield Question(language, "train", 0, len(read(language, "train")), 0)
        if len(read(language, "train")) >= ROUNDS[-1]:
            yield from (Question(language, "train", start, end, start) for start, end in pairwise(ROUNDS[1:]))


def advised(language, part, trees):
    """Return the gold trees that were asked about with so many examples, each with the advice that it got."""
    sentences = []
    for line in (ANSWERS / f"{language}-{part}-{trees}.tsv").read_text("utf-8").splitlines()[1:]:
        number, examples, has_seen_tree, arcs = line.split("\t")
        items = [item.partition(":") for item in arcs.split()]
        advice = [None if head == "_" else Advice(int(head), relation or None) for head, _, relation in items]
        sentences.append(copied(read(language, part)[int(number) - 1]))
        give_advice(sentences[-1], advice, ADVISER, int(examples), has_seen_tree == "yes")
    return sentences


def prepared(question):
    """Return the question's briefing, and its sentences without their arcs."""
    asked = read(question.language, question.part)[question.start : question.end]
    return Briefing(read(question.language, "train")[: question.trees]), list(map(without_arcs, asked))


def write_requests():
    RUNS.mkdir(parents=True, exist_ok=True)
    for question in questions():
        briefing, asked = prepared(question)
        (RUNS / f"{question.name}.request.txt").write_text(joined(briefing.requests(briefing.wanted(asked))), "utf-8")


def store_replies():
    for question in questions():
        if not (path := RUNS / f"{question.name}.reply.txt").exists():
            continue
        briefing, asked = prepared(question)
        reply = read_reply(path.read_text("utf-8"), asked, briefing.examples.relations)
        answered = with_answers(asked, reply, ADVISER)
        lines = ["sentence\texamples\tsaw its tree\tmodel-labelled arcs"]
        for index, blank in enumerate(asked):
            sentence = answered.get(index, blank)
            arcs = " ".join(str(advice or "_") for advice in advice_of(sentence))
            has_seen_tree = "yes" if saw_tree(sentence) else "no"
            lines.append(f"{question.start + index + 1}\t{examples_shown(sentence)}\t{has_seen_tree}\t{arcs}")
        (ANSWERS / f"{question.name}.tsv").write_text("\n".join(lines) + "\n", "utf-8")
        print(f"{question.name}: {len(answered)} of {len(asked)} sentences")


if __name__ == "__main__":
    {"requests": write_requests, "replies": store_replies}[sys.argv[1]]()
