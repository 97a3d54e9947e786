"""A review in this process, which costs far less than an interpreter of its own."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import uvicorn
from helpers import GRAPH

from fewtrees.cli.review import review
from fewtrees.review.session import Review
from fewtrees.utils.web import hosting

STORY = Path(__file__).parent / "field" / "story.flextext"


def review_app(file, model=GRAPH, **options):
    """What the command would serve."""
    apps = []
    with patch.object(hosting, "listen", lambda app, *_: apps.append(app)), patch.object(Review, "stop"):
        review(file, model=model, **options)
    return apps[0]


@contextmanager
def serving(app):
    """Yields the address."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server((hosting.LOOPBACK, 0)) as own, ThreadPoolExecutor(1) as pool:
        url = f"http://{hosting.LOOPBACK}:{own.getsockname()[1]}"
        pool.submit(server.run, [own])
        try:
            yield url
        finally:
            server.should_exit = True


def reviewing(file, **options):
    return serving(review_app(file, **options))


def with_cell(path, sentence, word, column, value):
    """Change one cell, as in a text editor."""
    blocks = [block.split("\n") for block in path.read_text("utf-8").split("\n\n")]
    place = next(i for i, line in enumerate(blocks[sentence]) if line.startswith(f"{word}\t"))
    cells = blocks[sentence][place].split("\t")
    cells[["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel"].index(column)] = str(value)
    blocks[sentence][place] = "\t".join(cells)
    path.write_bytes("\n\n".join(map("\n".join, blocks)).encode())
