"""`fewtrees serve`, through real clients."""

import asyncio
import json
import mimetypes
import os
import random
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection
from itertools import count
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from helpers import GRAPH, SAMPLE_TEXT, STORED, as_text, conllu, fetch, server, written
from playwright.sync_api import expect
from udapi.core.document import Document
from udapi.tool.udpipeonline import UDPipeOnline
from ufal.udpipe import InputFormat, OutputFormat, Sentence

import fewtrees
from fewtrees.model.model import load
from fewtrees.serve import turns, udpipe
from fewtrees.utils.web.hosting import new_app

TEXT = "We can't see the café & 1+1.  Did he go?\n"
ALL_STAGES = {"tokenizer": "", "tagger": "", "parser": ""}
DOCUMENT = "# newdoc\n# newpar\n"
SITE = "https://editor.example"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    second = shutil.copytree(STORED / "transition", tmp_path_factory.mktemp("served") / "english-greedy-1")
    with server(
        "serve", GRAPH, second, "--max-bytes", 50_000, "--queue", 2, "--threads", 1, "--cors", f"{SITE}/"
    ) as running:
        yield running


@pytest.fixture(scope="module")
def url(served):
    return served[0]


@pytest.fixture(scope="module")
def graph_model():
    return load(GRAPH)


def by_udpipe(text, given, output):
    reader, writer = InputFormat.newInputFormat(given), OutputFormat.newOutputFormat(output)
    reader.setText(text)
    sentence, pieces = Sentence(), []
    while reader.nextSentence(sentence):
        pieces.append(writer.writeSentence(sentence))
    return "".join(pieces) + writer.finishDocument()


def process(url, **parameters):
    status, answer = fetch(f"{url}/process", urlencode(parameters).encode())
    assert answer.isascii() or status != 200
    return json.loads(answer)["result"] if status == 200 else (status, answer)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
@pytest.mark.parametrize("style", ["-G --data-urlencode data@", "--data-urlencode data@", "-F data=@", "-F data=<"])
def test_curl_gets_what_parse_writes(cli, url, tmp_path, style):
    path = written(tmp_path / "a.txt", TEXT)
    *options, flag, data = style.split()
    stages = [part for stage in ALL_STAGES for part in (flag, f"{stage}=")]
    command = ["curl", "-sS", "--noproxy", "*", *options, flag, f"{data}{path}", *stages, f"{url}/process"]
    answer = json.loads(subprocess.check_output(command))
    assert answer == {"model": "graph", "acknowledgements": [], "result": DOCUMENT + cli("parse", GRAPH, path).out}


def test_udapi_gets_the_same_trees(url, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    client, root = UDPipeOnline("graph", server=url), Document().create_bundle().create_tree()
    assert client.list_models() == ["graph", "english-greedy-1"]
    root.text = "We can't see the café."
    client.tokenize_tag_parse_tree(root)
    [expected] = fewtrees.load(GRAPH).parse(root.text)
    for _ in range(2):
        found = [(node.form, node.upos, node.parent.ord, node.deprel) for node in root.descendants]
        assert found == [(word.form, word.upos, word.head, word.deprel) for word in expected.words]
        client.tag_parse_tree(root)
    answer = client.perform_request({"data": root.text, **ALL_STAGES})
    assert answer == DOCUMENT + as_text([expected])
    assert client.segment_text("We ate.  They left.") == ["We ate.", "They left."]


def test_a_stage_runs_only_if_it_is_named(url, tmp_path):
    def filled(**parameters):
        word = next(fewtrees.read(written(tmp_path / "out.conllu", process(url, **parameters)))).words[0]
        return word.upos, word.head

    assert filled(data="We ate", tokenizer="") == (None, None)
    assert filled(data="We ate", tokenizer="", tagger="", parser="none") == ("PRON", None)
    assert filled(data="We ate", input="generic_tokenizer=ranges", tagger="none", parser="") == (None, 2)
    assert filled(data="We ate", input="horizontal", tagger="") == ("PRON", None)
    assert filled(data="We\nate", input="vertical", parser="") == (None, 2)
    assert filled(data=conllu("We/ODD/0/root ate/X/1/dep"), parser="") == ("ODD", 2)
    assert filled(data=conllu("We/ODD/0/root ate/X/1/dep"), tagger="") == ("PRON", 0)


@pytest.mark.parametrize(
    "output",
    [
        *("conllu=v1", "conllu=v2", "matxin", "plaintext", "plaintext=normalized_spaces"),
        *("horizontal", "horizontal=paragraphs", "vertical", "vertical=paragraphs"),
    ],
)
def test_output_formats_are_udpipes(graph_model, output):
    odd = (
        "# newpar id = p2\n# sent_id = odd\n# text = a b<&\n1\ta b\tc d\tX\t_\tA=B\t0\troot\t_\tSpaceAfter=No\n"
        '1.1\te\t_\t_\t_\t_\t_\t_\t_\t_\n2\t<"&\t_\t_\t_\t_\t1\tdep\t_\tSpacesAfter=\\n\n\n'
    )
    text = SAMPLE_TEXT + odd
    assert "".join(udpipe.process(graph_model, {"data": text, "output": output}).pieces()) == by_udpipe(
        text, "conllu", output
    )


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ("horizontal", "\na\u202fb c\u3000d\te\u00a0f\r\nx y\n\n\nz\n"),
        ("vertical", "a b\tX\nc\u202fd\n\ne\r\n\r\n\r\nf\n"),
        ("generic_tokenizer", "Hi,\u00a0you.  Go on!\n\nA new one.\n"),
    ],
)
def test_input_formats_are_udpipes(graph_model, given, text):
    def without_text(written):
        return [line for line in written.split("\n") if not line.startswith("# text")]

    ours = "".join(udpipe.process(graph_model, {"data": text, "input": given}).pieces())
    assert without_text(ours) == without_text(by_udpipe(text, given, "conllu"))


@pytest.mark.filterwarnings("ignore::fewtrees.InputWarning")
def test_mangled_parameters_are_answered_or_refused(graph_model):
    chance, answered = random.Random(0), 0
    scraps = [*"ab.\t\n\r #=;|_\\\u00a0\u2028\ufeff", "\\uD800", "1\ta\t_\t_\t_\t_\t0\t_\t_\tSpacesAfter="]
    for _ in range(600):
        parameters = {
            "data": "".join(chance.choices(scraps, k=chance.randrange(8))),
            "input": chance.choice(["conllu", "horizontal", "vertical", "generic_tokenizer=ranges", "=", "conllu=;"]),
            "output": chance.choice(["", "matxin", "plaintext", "vertical=paragraphs", "conllu=v1", "matxin=x"]),
            "parser": chance.choice(["none"] * 20 + [""]),
        }
        with suppress(fewtrees.InputError):
            answered += bool("".join(udpipe.process(graph_model, parameters).pieces()))
    assert 100 < answered < 600


def test_tokenizer_options_outputs_and_model_names(url):
    assert process(url, data=" " + TEXT, tokenizer="", output="plaintext") == " " + TEXT
    assert (
        process(url, data="We ate. We left.\ncafe\u0301", tokenizer="presegmented", output="horizontal")
        == "We ate . We left .\ncafé\n"
    )
    ranged = process(url, data=TEXT, tokenizer="ranges;normalized_spaces")
    assert "TokenRange=0:2" in ranged and "SpacesAfter" not in ranged and "SpaceAfter=No" in ranged
    expected = as_text(fewtrees.load(STORED / "transition").parse(TEXT))
    assert process(url, data=TEXT, model="english", **ALL_STAGES) == DOCUMENT + expected


@pytest.mark.parametrize(
    ("parameters", "status", "message"),
    [
        ({"data": "a", "model": "engl"}, 400, "no model"),
        ({"data": "a", "model": str(GRAPH)}, 400, "no model"),
        ({}, 400, "'data' is missing"),
        ({"data": "a", "output": "xml"}, 400, "unknown output"),
        ({"data": "a", "output": "conllu=v3"}, 400, "unknown conllu option"),
        ({"data": "not CoNLL-U"}, 400, "line 1"),
        ({"data": b"caf\xe9", "tokenizer": ""}, 400, "not UTF-8"),
        ({"data": "a " * 1001, "input": "horizontal", "parser": ""}, 400, "1,000 words"),
        ({"data": "a" * 3_000_000}, 413, "50,000 bytes"),
    ],
)
def test_bad_requests_get_a_plain_refusal(url, parameters, status, message):
    answer = process(url, **parameters)
    assert answer[0] == status and message in answer[1]


def test_the_json_route_has_confidences(cli, url):
    def post(body):
        return fetch(f"{url}/parse", json.dumps(body).encode(), content_type="application/json")

    expected = json.loads(cli("parse", GRAPH, "--output-format", "json", stdin=TEXT.encode()).out)
    assert json.loads(post({"text": TEXT})[1]) == {"model": "graph", "sentences": expected}
    assert [post(body)[0] for body in ({"txt": "a"}, {"text": "\ud800"}, {"text": "a", "keep": ["x"]})] == [400] * 3


def test_a_full_queue_says_busy_while_health_answers(url):
    holders = [socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) for _ in range(2)]
    for holder in holders:
        holder.sendall(
            b"POST /process HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n"
        )
        assert b"100" in holder.recv(100)
    status, message = process(url, data="a", tokenizer="")
    assert status == 503 and "busy" in message and fetch(f"{url}/health")[0] == 200
    for holder in holders:
        holder.sendall(b"data=&a=b")
        assert b"200" in holder.recv(100)
        holder.close()


def test_many_clients_each_get_their_own_trees_or_busy(url):
    texts = [f"We saw {number} men." for number in range(48)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda text: process(url, data=text, **ALL_STAGES), texts))
    model = fewtrees.load(GRAPH)
    served = [(text, answer) for text, answer in zip(texts, answers, strict=True) if answer[0] != 503]
    assert served and all(answer == DOCUMENT + as_text(model.parse(text)) for text, answer in served)


def test_an_endless_request_lets_another_pass_and_ends_when_its_client_leaves_or_the_server_stops(monkeypatch):
    monkeypatch.setattr(turns, "_TURN_SECONDS", -1)
    events = set()

    def client(name):
        return SimpleNamespace(is_disconnected=lambda: asyncio.sleep(0, name in events))

    def work(pieces):
        return lambda: turns.Work(iter(()), None, lambda _: pieces)

    async def requests():
        queue = turns.Turns(lambda: "stop" in events)
        left, waiting = (asyncio.create_task(queue.answer(client(name), work(map(str, count())))) for name in "ab")
        assert (await queue.answer(client("small"), work(iter("[1]")))).body == b"[1]"
        events.add("a")
        await left
        assert not waiting.done()
        events.add("stop")
        assert (await waiting).status_code == 503

    asyncio.run(asyncio.wait_for(requests(), 60))


def test_waiting_requests_share_a_batch_and_a_faulty_one_is_refused_alone():
    batches, gate = [], threading.Event()

    def annotation(sentences):
        batches.append([sentence.text for sentence in sentences])
        if "bad" in batches[-1]:
            raise fewtrees.InputError("bad")
        return sentences

    annotation.model = SimpleNamespace(reads_corpus=False)

    def start(text):
        gate.wait()
        sentences = iter([fewtrees.Sentence([fewtrees.Word(1, form)]) for form in text.split()])
        return turns.Work(sentences, annotation, lambda done: (sentence.text for sentence in done))

    async def burst(*texts):
        gate.clear()
        queue, client = turns.Turns(bool), SimpleNamespace(is_disconnected=lambda: asyncio.sleep(0, False))
        answers = [asyncio.create_task(queue.answer(client, partial(start, text))) for text in texts]
        asyncio.get_running_loop().call_soon(gate.set)
        return [getattr(one, "body", None) for one in await asyncio.gather(*answers, return_exceptions=True)]

    assert asyncio.run(burst("a b", "", "c")) == [b"ab", b"", b"c"] and batches == [["a", "b", "c"]]
    assert asyncio.run(burst("a", "bad", "c")) == [b"a", None, b"c"]


def test_only_the_sites_that_are_named_may_call_from_a_browser(url):
    def ask(method, origin, **headers):
        connection = HTTPConnection(url.removeprefix("http://"))
        connection.request(method, "/models", headers={"Origin": origin, "Sec-Fetch-Site": "cross-site", **headers})
        with connection.getresponse() as response:
            return response.status, response.getheader("Access-Control-Allow-Origin")

    assert ask("GET", SITE) == ask("OPTIONS", SITE, **{"Access-Control-Request-Method": "POST"}) == (200, SITE)
    assert ask("GET", "https://other.example") == (403, None)
    assert ask("GET", SITE, Host="other.example")[0] == 403


def test_scripts_are_served_as_scripts_whatever_the_windows_registry_says(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    new_app("", tmp_path, {}, local=True)
    assert mimetypes.guess_type("a.js")[0] == "text/javascript"


def test_the_pages(url, browser):
    page = browser.new_page()
    page.goto(url)
    expect(page.locator("#model option")).to_have_count(2)
    page.fill("#text", "We ate <b>bread</b>.")
    page.click("#parse")
    expect(page.locator("#trees .deprel").first).to_have_text("nsubj")
    assert page.locator("#trees b").count() == 0
    page.goto(f"{url}/docs")
    expect(page.locator("#routes")).to_contain_text("input_format")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to catch")
def test_last_of_all_sigterm_stops_the_server_in_the_middle_of_a_request(served):
    address, running = served
    large = HTTPConnection(address.removeprefix("http://"))
    large.request("POST", "/process", urlencode({"data": "a b\r" * 8000, "input": "horizontal", "parser": ""}))
    assert process(address, data="We ate", input="horizontal", output="horizontal") == "We ate\n"
    running.terminate()
    assert large.getresponse().status == 503
    assert "Traceback" not in running.communicate(timeout=60)[1]
