"""A review in this process, which costs far less than an interpreter of its own, and the ways to drive its page."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import uvicorn
from fastapi.testclient import TestClient
from helpers import GRAPH

from fewtrees.cli.review import review
from fewtrees.review import routes
from fewtrees.review.session import Review
from fewtrees.utils.web import hosting

STORY = Path(__file__).parent / "field" / "story.flextext"
# How many seconds a test waits for the page.
PATIENCE = 120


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


class Tab:
    """A review, and what one tab can ask of it, without a browser."""

    def __init__(self, path, model=GRAPH, **options):
        with patch.object(routes, "review_app", wraps=routes.review_app) as made:
            self.client = TestClient(review_app(path, model, **options), base_url="http://127.0.0.1")
        self.review = made.call_args.args[0]

    def send(self, name, **details):
        return self.client.post("/command", json={"name": name, "tab": "A", **details}).raise_for_status().json()

    def edit(self, index, **edit):
        sentence = self.send("open", show=index)["sentence"]
        edit = {"action": "set", "sentence": index, **edit}
        return self.send("edit", key=sentence["summary"]["key"], stamp=sentence["stamp"], edit=edit)

    def after_upkeep(self):
        self.client.get("/training")
        self.review.upkeep.wait()
        return self.client.get("/training").json()


def with_cell(path, sentence, word, column, value):
    """Change one cell, as in a text editor."""
    blocks = [block.split("\n") for block in path.read_text("utf-8").split("\n\n")]
    place = next(i for i, line in enumerate(blocks[sentence]) if line.startswith(f"{word}\t"))
    cells = blocks[sentence][place].split("\t")
    cells[["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel"].index(column)] = str(value)
    blocks[sentence][place] = "\t".join(cells)
    path.write_bytes("\n\n".join(map("\n".join, blocks)).encode())


@contextmanager
def open_window(browser):
    """Yields a page of a laptop's size, and a list of its scripts' errors and of its requests to other hosts."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    context.set_default_timeout(1000 * PATIENCE)
    # The page tells typing from commands by the pauses between keys. A busy machine must not make or swallow one.
    context.add_init_script("window.clock = 0; performance.now = () => clock")
    yield context.new_page(), faults
    context.close()


def settled(page):
    """Wait until all that has been asked of the page is done, and no field is open. That also counts as a pause."""
    page.wait_for_function("() => document.body.getAttribute('aria-busy') === 'false' && (clock += 1e4)", polling=10)
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def drawn(page, word, part="form"):
    return page.locator(f'#tree [data-id="{word}"] .{part}')


def wait_for(page, condition):
    """Wait for something outside the page, while the handlers of the page's requests go on running."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(10)


def hold_next_edit(page):
    """Keep the next edit from the server, until the function that this returns is called."""
    # This is done in the page, so that it is sure to be in place before the next key is pressed.
    page.evaluate("""() => {
        const plainFetch = window.fetch;
        window.releaseEdit = null;
        window.fetch = async (url, options) => {
            if (options?.body && JSON.parse(options.body).name === "edit") {
                window.fetch = plainFetch;
                await new Promise((resolve) => (window.releaseEdit = resolve));
            }
            return plainFetch(url, options);
        };
    }""")

    def release():
        # A key's press returns before the page has sent its command.
        page.wait_for_function("() => Boolean(window.releaseEdit)", polling=10)
        page.evaluate("() => window.releaseEdit()")

    return release


def resize(page, width, height):
    """Give the window another size, and wait until the tree has been drawn for it."""
    with settled(page).expect_request("**/command"):
        page.set_viewport_size({"width": width, "height": height})
    return settled(page)
