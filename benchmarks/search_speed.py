"""The CPU time of searches: `python benchmarks/search_speed.py TREEBANK`.

Requests run over the treebank's first 100,000 words, as the command runs them, with nothing worked out before.
The review page's queries run over its first 12,000 sentences, prepared as the page prepares them.
"""

import gc
import json
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import fewtrees
from fewtrees.corpus.sentence import count_words, stretches
from fewtrees.patterns.graph import Graph
from fewtrees.review.search import precedents, prepare, search
from fewtrees.utils.memory import keep_memory

WORDS, SENTENCES = 100_000, 12_000
REQUESTS = {
    "pattern { N [upos=NOUN] }": ["N.lemma"],
    "pattern { V [upos=VERB]; V -[obj]-> O; e: H -> V }": ["e.label", "V#O"],
    "pattern { V -[nsubj]-> S; V -[obj]-> O }": ["S#V#O"],
    'pattern { V [upos=VERB]; V -[1=obl]-> N; N [form=re".*s"] } without { V -[obj]-> X }': [],
    "pattern { V [upos=VERB]; P [PronType=Rel|Int]; V ->> P }": [],
    "pattern { N -[det]-> D; N.Number = D.Number }": ["D.lemma"],
    "pattern { e: H -> D }": ["e.label"],
}
EXPLODING = ["pattern { A []; B [] }", "pattern { A []; B []; C []; D []; E [] }"]
QUERIES = [
    "an",
    "form:a*",
    "lemma:an",
    "tag:NOUN",
    "rel:obj head.tag:VERB",
    "rel:obj|iobj -tag:PRON",
    "text:and is:confirmed",
    "is:faulty",
    "pattern { V -[obj]-> O; O << V }",
]


def milliseconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return round(1000 * (time.process_time() - started))


def count(sentences, request, keys):
    return fewtrees.search(sentences, request, by=keys).counts


def until_stopped(sentences, request):
    try:
        fewtrees.search(sentences, request)
    except fewtrees.InputError:
        return
    raise AssertionError(f"{request} was not stopped")


def measure(path):
    started = time.process_time()
    sentences = next(stretches(fewtrees.read(path), WORDS))
    results = {"words": count_words(sentences), "reading_ms": round(1000 * (time.process_time() - started))}
    results["request_ms"] = {text: milliseconds(count, sentences, text, keys) for text, keys in REQUESTS.items()}
    results["stopped_ms"] = {text: milliseconds(until_stopped, sentences, text) for text in EXPLODING}
    graphs = [Graph(sentence) for sentence in islice(cycle(fewtrees.read(path)), SENTENCES)]
    for graph in graphs:
        prepare(graph)
    gc.freeze()
    results["page_words"] = count_words([graph.sentence for graph in graphs])
    results["page_ms"] = {query: milliseconds(search, query, graphs) for query in QUERIES}
    results["precedents_ms"] = milliseconds(precedents, 0, 1, graphs)
    return results


if __name__ == "__main__":
    keep_memory()
    report = json.dumps(measure(sys.argv[1]), indent=1) + "\n"
    (Path(__file__).parent / "results" / "search-speed.json").write_text(report)
    print(report)
