"""The review server's CPU time: `python benchmarks/review_speed.py TREEBANK MODEL...`.

The treebank is repeated to 12,000 sentences, no two of them alike. Each model drafts 40 of them, and each draft
is opened and corrected. The time is that of the whole request, without the wait for the disk.
"""

import json
import sys
import threading
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from fastapi.testclient import TestClient

import fewtrees
from fewtrees.cli.review import review
from fewtrees.corpus.sentence import copied, count_words

SIZES, DRAFTS = (500, 12_000), 40
QUERIES = (
    "s11999",
    "an",
    "form:a*",
    "lemma:an",
    "tag:NOUN",
    "rel:obj head.tag:VERB",
    "text:agus is:confirmed",
    "is:faulty",
)


def timed(request, *arguments, **options):
    started = time.process_time()
    answer = request(*arguments, **options).raise_for_status()
    return answer, 1000 * (time.process_time() - started)


def spread(times):
    return dict(zip(("median_ms", "p95_ms"), np.percentile(times, [50, 95]).round().tolist(), strict=True))


def started(path, model):
    apps, before = [], set(threading.enumerate())
    with patch("fewtrees.utils.web.hosting.listen", lambda app, *_: apps.append(app)):
        review(path, model=Path(model))
    # The search is prepared in the background.
    for thread in set(threading.enumerate()) - before:
        thread.join(120)
    return TestClient(apps[0], base_url="http://127.0.0.1")


def edit_times(client):
    view, opening, editing = client.post("/command", json={"name": "show", "tab": "tab"}).json(), [], []
    for index in range(DRAFTS):
        command = {"tab": "tab", "width": 1000, "show": index, "version": view["version"]}
        answer, taken = timed(client.post, "/command", json=command | {"name": "open"})
        opening.append(taken)
        opened = answer.json()
        sentence = opened["sentence"]
        command |= {"version": opened["version"], "key": sentence["summary"]["key"], "stamp": sentence["stamp"]}
        edit = {"action": "set", "sentence": index, "word": 2, "head": 1}
        answer, taken = timed(client.post, "/command", json=command | {"name": "edit", "edit": edit})
        view = answer.json()
        editing.append(taken)
    return {"first_opening": spread(opening), "edit": spread(editing)}


def measure(treebank, model, size, is_searched):
    sentences = list(map(copied, islice(cycle(s for s in treebank if len(s.words) > 1), size)))
    for number, sentence in enumerate(sentences):
        sentence.set_comment("sent_id", f"s{number}")
        # A learner counts the copies of a sentence once.
        sentence.words[-1].form += str(number // len(treebank) or "")
    with TemporaryDirectory() as scratch:
        drafts = fewtrees.load(model).parse(sentences[:DRAFTS])
        fewtrees.write([*drafts, *sentences[DRAFTS:]], path := Path(scratch, "treebank.conllu"))
        began = time.process_time()
        with started(path, model) as client:
            result = {"words": count_words(sentences), "start_s": round(time.process_time() - began, 1)}
            result |= edit_times(client)
            if is_searched:
                result["search_ms"] = {q: round(timed(client.get, "/search", params={"query": q})[1]) for q in QUERIES}
    return result


if __name__ == "__main__":
    trees, (first, *others) = list(fewtrees.read(sys.argv[1])), sys.argv[2:]
    runs = [(first, size) for size in SIZES] + [(model, SIZES[0]) for model in others]
    results = {f"{Path(m).name}, {size} sentences": measure(trees, m, size, size == SIZES[-1]) for m, size in runs}
    (Path(__file__).parent / "results" / "review-speed.json").write_text(json.dumps(results, indent=1) + "\n")
    print(results)
