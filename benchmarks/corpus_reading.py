"""What it costs the starter to read a corpus before it parses it.

    python benchmarks/corpus_reading.py [WORDS]

The corpus is the tagged words of the English training file, repeated with numbered forms until it has a million. The
times are this process's own, on one thread. Parsing is timed on a twentieth of the corpus, and scaled up. The two
parsers take turns on short stretches of it, so that a busy machine slows both alike.
"""

import os
import resource
import sys
import time
from collections import deque
from itertools import count
from pathlib import Path

import fewtrees
from fewtrees.corpus.sentence import stretches
from fewtrees.utils.memory import keep_memory
from fewtrees.utils.threads import use_threads

ENGLISH = Path(os.environ["FEWTREES_DATA"]) / "ud-2.1/UD_English-EWT/en-ud-train.conllu"
TAGS = ["upos"]
TIMED_SHARE = 0.05
TURN_WORDS = 5000


def corpus(words):
    """Yield about so many words. Each round has other forms, so that no sentence is skipped as a copy."""
    for number in count():
        for sentence in fewtrees.read(ENGLISH):
            forms = [fewtrees.Word(word.id, "x" * number + word.form, upos=word.upos) for word in sentence.words]
            yield fewtrees.Sentence(forms)
            words -= len(forms)
            if words <= 0:
                return


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def parsing_seconds(parser, sentences):
    return seconds(lambda: deque(parser.parse(sentences, TAGS), 0))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(words):
    model = fewtrees.load("starter")
    part = next(stretches(corpus(words), round(TIMED_SHARE * words)))
    parsing_seconds(model.parser, part)
    memory_before = peak_megabytes()
    input_time = seconds(lambda: deque(corpus(words), 0))
    start = time.process_time()
    parser, again = model.adapted(corpus(words), TAGS)
    deque(again, 0)
    first_pass = time.process_time() - start - input_time
    alone = adapted = 0
    for stretch in stretches(part, TURN_WORDS):
        alone += parsing_seconds(model.parser, stretch) / TIMED_SHARE
        adapted += parsing_seconds(parser, stretch) / TIMED_SHARE
    print(f"Parsing {words:,} words, each sentence alone: {alone:.0f} s, besides {input_time:.0f} s to read the file.")
    print(f"The first pass: {first_pass:.0f} s. Parsing with its counts: {adapted:.0f} s.")
    print(f"Reading the corpus adds {(first_pass + adapted) / alone - 1:.0%} to the time.")
    print(f"Peak memory: {memory_before:.0f} MB before the first pass, and {peak_megabytes():.0f} MB at the end.")


if __name__ == "__main__":
    keep_memory()
    use_threads(1)
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
