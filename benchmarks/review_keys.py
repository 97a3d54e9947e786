"""Keystrokes on the review page: `python benchmarks/review_keys.py TREEBANK [MODEL]`. It needs Chromium.

The first 30 trees are stripped to their forms and glosses. A script that knows the gold trees corrects the drafts from
left to right, by keyboard alone, and types a label only until the page highlights it.
"""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import fewtrees
from fewtrees.corpus.sentence import Sentence, Word

SENTENCES = 30


def stripped(sentence):
    kept = ("Gloss=", "SpaceAfter=")
    words = [Word(w.id, w.form, misc=[item for item in w.misc if item.startswith(kept)]) for w in sentence.words]
    return Sentence(words, sentence.comments, sentence.multiwords)


def arc(word):
    return word["head"], word["deprel"]


class Typist:
    def __init__(self, page):
        self.page, self.keys, self.edits = page, Counter(), Counter()

    def look(self):
        self.page.wait_for_selector("body[aria-busy=false]")
        return self.page.evaluate("import('./static/review/store.js').then(({state}) => [state.sentence, state.word])")

    def press(self, purpose, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.keys[purpose] += 1 + key.count("+")

    def go(self, start, word, length):
        def arrows(origin):
            return ["ArrowRight" if word > origin else "ArrowLeft"] * abs(word - origin)

        self.press("moving", *min(arrows(start), ["Home", *arrows(1)], ["End", *arrows(length)], key=len))

    def type_label(self, purpose, label):
        for letter in label.lower():
            self.press(purpose, letter)
            offered = self.page.evaluate("[...document.querySelectorAll('#options button')].map(b => b.dataset.value)")
            if [value.split()[-1] for value in offered[:1]] == [label]:
                break
        self.press(purpose, "Enter")

    def correct_arc(self, word, gold):
        rival = word["alt_arc"]
        self.edits["arcs"] += 1
        if rival and "head" not in word["checked"] and arc(rival) == (gold.head, gold.deprel):
            self.press("arcs", " ")
        elif gold.head == 0:
            self.press("arcs", "0")
        else:
            self.press("arcs", *(str(gold.head) if word["head"] != gold.head else "r"))
            self.type_label("arcs", gold.deprel)

    def correct(self, gold):
        """Returns how many arcs and tags the draft had wrong."""
        first = None
        while True:
            sentence, selected = self.look()
            pairs = list(zip(sentence["words"], gold.words, strict=True))
            arcs = [right.id for word, right in pairs if arc(word) != (right.head, right.deprel)]
            tags = [right.id for word, right in pairs if word["upos"] != right.upos]
            first = first or Counter(arcs=len(arcs), tags=len(tags), words=len(pairs))
            if not (wrong := sorted({*arcs, *tags})):
                self.press("accepting", "Shift+Enter")
                return first
            place = next((number for number in wrong if number >= selected), wrong[-1])
            self.go(selected, place, len(pairs))
            if place in tags:
                self.edits["tags"] += 1
                self.press("tags", "t")
                self.type_label("tags", gold.words[place - 1].upos)
            else:
                self.correct_arc(*pairs[place - 1])


def measure(gold, model, folder):
    source, treebank = folder / "glossed.conllu", folder / "treebank.conllu"
    fewtrees.write(map(stripped, gold), source)
    command = [sys.executable, "-m", "fewtrees", "review", source, "-o", treebank, "--model", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(url)
            typist = Typist(page)
            wrong = sum(map(typist.correct, gold), Counter())
            typist.look()
        finally:
            server.kill()
    result = list(fewtrees.read(treebank))
    assert fewtrees.evaluate(gold, result)["LAS"].f1 == 1 and not any(s.comment("draft") for s in result)
    return {
        "wrong_in_the_drafts": wrong,
        "edits": typist.edits,
        "keys": typist.keys,
        "keys_per_wrong_arc": round((typist.keys.total() - typist.keys["tags"]) / wrong["arcs"], 1),
        "with_the_tags": round(typist.keys.total() / wrong["arcs"], 1),
    }


if __name__ == "__main__":
    treebank, model = sys.argv[1], (*sys.argv[2:], "starter")[0]
    with TemporaryDirectory() as scratch:
        result = measure(list(islice(fewtrees.read(treebank), SENTENCES)), model, Path(scratch))
    (Path(__file__).parent / "results" / "review-keys.json").write_text(json.dumps(result, indent=1) + "\n")
    print(result)
