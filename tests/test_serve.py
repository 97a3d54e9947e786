"""`fewtrees serve`, through real clients."""

import json
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from helpers import GRAPH, STORED, as_text, conllu, fetch, server, written
from playwright.sync_api import expect
from udapi.core.document import Document
from udapi.tool.udpipeonline import UDPipeOnline

import fewtrees

TEXT = "We can't see the café & 1+1.  Did he go?\n"
ALL_STAGES = {"tokenizer": "", "tagger": "", "parser": ""}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    second = shutil.copytree(STORED / "transition", tmp_path_factory.mktemp("served") / "english-greedy-1")
    with server("serve", GRAPH, second, "--max-bytes", 50_000, "--queue", 2, "--threads", 1) as (address, _):
        yield address


def process(url, **parameters):
    status, answer = fetch(f"{url}/process", urlencode(parameters).encode())
    assert answer.isascii() or status != 200
    return json.loads(answer)["result"] if status == 200 else (status, answer)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
@pytest.mark.parametrize("style", ["-G --data-urlencode data@", "--data-urlencode data@", "-F data=@", "-F data=<"])
def test_curl_gets_what_parse_writes(cli, url, tmp_path, style):
    path = written(tmp_path / "a.txt", TEXT)
    *options, flag, data = style.split()
    pipeline = [part for stage in ALL_STAGES for part in (flag, f"{stage}=")]
    command = ["curl", "-sS", "--noproxy", "*", *options, flag, f"{data}{path}", *pipeline, f"{url}/process"]
    answer = json.loads(subprocess.check_output(command))
    assert answer == {"model": "graph", "acknowledgements": [], "result": cli("parse", GRAPH, path).out}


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
    assert answer == as_text([expected])


def test_a_stage_runs_only_if_it_is_named(url, tmp_path):
    def filled(**parameters):
        word = next(fewtrees.read(written(tmp_path / "out.conllu", process(url, **parameters)))).words[0]
        return word.upos, word.head

    assert filled(data="We ate", tokenizer="") == (None, None)
    assert filled(data="We ate", input="horizontal", tagger="") == ("PRON", None)
    assert filled(data="We\nate", input="vertical", parser="") == (None, 2)
    assert filled(data=conllu("We/ODD/0/root ate/X/1/dep"), parser="") == ("ODD", 2)
    assert filled(data=conllu("We/ODD/0/root ate/X/1/dep"), tagger="") == ("PRON", 0)


def test_tokenizer_options_outputs_and_model_names(url):
    assert process(url, data=" " + TEXT, tokenizer="", output="plaintext") == " " + TEXT
    assert (
        process(url, data="We ate. We left.\ncafe\u0301", tokenizer="presegmented", output="horizontal")
        == "We ate . We left .\ncafé\n"
    )
    ranged = process(url, data=TEXT, tokenizer="ranges;normalized_spaces")
    assert "TokenRange=0:2" in ranged and "SpacesAfter" not in ranged and "SpaceAfter=No" in ranged
    expected = as_text(fewtrees.load(STORED / "transition").parse(TEXT))
    assert process(url, data=TEXT, model="english", **ALL_STAGES) == expected


@pytest.mark.parametrize(
    ("parameters", "status", "message"),
    [
        ({"data": "a", "model": "engl"}, 400, "no model"),
        ({"data": "a", "model": str(GRAPH)}, 400, "no model"),
        ({}, 400, "'data' is missing"),
        ({"data": "a", "output": "matxin"}, 400, "unknown output"),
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
    assert served and all(answer == as_text(model.parse(text)) for text, answer in served)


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
