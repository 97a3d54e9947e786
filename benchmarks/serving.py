"""A load test of `serve`, for speed.py: sixteen clients send a sentence at a time, and every answer is checked."""

import json
import os
import re
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from urllib.parse import urlencode

import numpy as np
import psutil
from timing import ONE_THREAD

import fewtrees
from fewtrees.corpus.formats.conllu import format_sentence

CLIENTS, SECONDS = 16, 20
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def server(*arguments):
    command = [sys.executable, "-m", "fewtrees", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | ONE_THREAD) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0], psutil.Process(process.pid)
        finally:
            process.kill()


def timed(url, body=None):
    """Send a request, and return its answer, or None for "busy", and the milliseconds that it took."""
    started = time.perf_counter()
    try:
        answer = json.load(OPENER.open(url, body))
    except urllib.error.HTTPError as error:
        if error.code != 503:
            raise
        answer = None
    return answer, 1000 * (time.perf_counter() - started)


def spread(times):
    return dict(zip(("median_ms", "p95_ms"), np.percentile(times, [50, 95]).round().tolist(), strict=True))


def trees(conllu):
    return [line.split("\t")[:8] for line in conllu.splitlines() if not line.startswith("#")]


def load_test(folder, texts):
    model = fewtrees.load(folder)
    expected = {text: model.parse(text) for text in texts}

    def ask(url, text):
        answer, taken = timed(
            f"{url}/process", urlencode({"data": text, "tokenizer": "", "tagger": "", "parser": ""}).encode()
        )
        assert answer is None or trees(answer["result"]) == trees("".join(map(format_sentence, expected[text]))), text
        return sum(len(sentence.words) for sentence in expected[text]) if answer else 0, taken

    def client(url, end, number):
        answers = []
        for text in cycle(texts[number::CLIENTS]):
            if time.monotonic() > end:
                return answers
            answers.append(ask(url, text))
            time.sleep(0 if answers[-1][0] else 0.2)
        return answers

    with (
        server("serve", folder, "--threads", 1) as (url, process),
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        alone = [ask(url, text)[1] for text in texts[:50]]
        end, health, memory = time.monotonic() + SECONDS, [], []
        clients = [pool.submit(client, url, end, number) for number in range(CLIENTS)]
        while time.monotonic() < end:
            health.append(timed(f"{url}/health")[1])
            memory.append(round(process.memory_info().rss / 1e6))
            time.sleep(0.5)
        answers = [answer for future in clients for answer in future.result()]
    served, busy = ([taken for words, taken in answers if bool(words) == wanted] for wanted in (True, False))
    return {
        "alone": spread(alone),
        "served": {"count": len(served), **spread(served)},
        "busy": len(busy),
        "words_per_second": round(sum(words for words, _ in answers) / SECONDS),
        "health": spread(health),
        "memory_mb": memory[:: len(memory) // 4],
    }
