"""A stand-in for a chat-completions server on this machine, and small treebanks to ask it about."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace


def glossed(*sentences, trees=0):
    """CoNLL-U from sentences written as "form/gloss form/gloss". In the first few, each word hangs on the next."""
    blocks = []
    for number, sentence in enumerate(sentences, 1):
        rows = [f"# sent_id = s{number}", f"# text_en = Number {number}."]
        words = [word.split("/") for word in sentence.split()]
        for word_id, (form, gloss) in enumerate(words, 1):
            arc = "0\troot" if word_id == len(words) else f"{word_id + 1}\tnmod:poss"
            arc = arc if number <= trees else "_\t_"
            rows.append(f"{word_id}\t{form}\t_\tNOUN\t_\t_\t{arc}\t_\tGloss={gloss}")
        blocks.append("\n".join(rows) + "\n\n")
    return "".join(blocks)


def stories(count, length=3, trees=0):
    """So many different sentences."""
    sentences = (" ".join(f"ka{n}mi{i}/thing{n}of{i}" for i in range(length)) for n in range(count))
    return glossed(*sentences, trees=trees)


def asked_in(request):
    """The label of each sentence that a request asks about, with its number of words."""
    blocks = re.findall(r"(?m)^Sentence (\S+)\n((?:.+\n)+)", request)
    return {label: len(re.findall(r"(?m)^\d+ ", lines)) for label, lines in blocks}


def answer_to(request):
    """An answer in which each word hangs on the one before it."""
    return "".join(
        f"{label} 1=0:root {' '.join(f'{word}={word - 1}:obj' for word in range(2, size + 1))}\n"
        for label, size in asked_in(request).items()
    )


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content} | message,
    }
    usage = {"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000}
    return 200, {"id": "1", "object": "chat.completion", "created": 0, "choices": [choice], "usage": usage}, {}


def fault(status, message, headers=None, **details):
    return status, {"error": {"message": message} | details}, headers or {}


@contextmanager
def stand_in(*script):
    """Yield a server with a `url`, and the `bodies`, `texts` and `headers` of the requests that it has had.

    Each request gets the next of the `script`: a status, a body and headers, or a function from the request's text to
    those. After the last, `usual` answers, which at first is `answer_to`.
    """
    state = SimpleNamespace(script=list(script), bodies=[], texts=[], headers=[])
    state.usual = lambda text: completion(answer_to(text))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.respond(200, {"object": "list", "data": [{"id": "small", "object": "model"}]}, {})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.bodies.append(body)
            state.texts.append(body["messages"][-1]["content"])
            state.headers.append({name.lower(): value for name, value in self.headers.items()})
            step = state.script.pop(0) if state.script else state.usual
            self.respond(*(step(state.texts[-1]) if callable(step) else step))

        def respond(self, status, body, headers):
            content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in ({"Content-Type": "application/json", "Content-Length": len(content)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        # A client that has given up waiting is no fault.
        server.handle_error = lambda *arguments: None
        state.url = f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()
