"""Asking a server for advice, through the real client and a stand-in on this machine."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from threading import Event
from time import time

import pytest
from advising import answer_to, asked_in, completion, fault, stand_in, stories
from helpers import written

import fewtrees
from fewtrees import InputError
from fewtrees.annotation.advising import asking, server
from fewtrees.annotation.advising.asking import Asking
from fewtrees.annotation.advising.requests import Briefing
from fewtrees.annotation.advising.server import Server
from fewtrees.corpus.advice import advice_of, adviser_of, examples_shown, has_advice

KEY = "sk-0123456789abcdefghij"
# As llama.cpp's server and a model of 135 million weights gave them.
SMALL_CONTEXT = fault(
    400,
    "request (2759 tokens) exceeds the available context size (1024 tokens), try increasing it",
    type="exceed_context_size_error",
)
WRONG_KEY = fault(401, "Invalid API Key")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in ("FEWTREES_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(asking, "PAUSES", (0, 0, 0))


@pytest.fixture
def path(tmp_path):
    return written(tmp_path / "a.conllu", stories(4))


def ask(cli, path, running, *options, llm="small"):
    return cli("advise", path, "--url", running.url, "--llm", llm, *options)


def advised(path):
    return sum(map(has_advice, fewtrees.read(path)))


def asked(running):
    return [len(asked_in(text)) for text in running.texts]


def test_each_answer_is_kept_and_nothing_is_asked_twice(cli, tmp_path):
    source, path = written(tmp_path / "a.conllu", stories(72, length=10, trees=2)), tmp_path / "b.conllu"
    with stand_in(lambda text: completion(answer_to(text)), fault(429, "No", code="insufficient_quota")) as running:
        result = ask(cli, source, running, "-o", path)
        assert result.status == 1 and "no credit" in result.err and "30 sentences is kept" in result.err
        assert advised(path) == 30
        result = ask(cli, source, running, "-o", path)
        assert "40 of 40 sentences, 2,000 tokens used" in result.err and "fewtrees review" in result.err
        assert "nothing to ask" in ask(cli, source, running, "-o", path).err
    assert asked(running) == [30, 30, 30, 10]
    assert (advised(source), advised(path)) == (0, 70)
    last = list(fewtrees.read(path))[-1]
    assert (advice_of(last)[:2], adviser_of(last), examples_shown(last)) == ([(0, "root"), (1, "obj")], "small", 2)


def test_what_has_come_is_printed_even_if_the_rest_fails(cli, tmp_path):
    path = written(tmp_path / "a.conllu", stories(31, length=10))
    with stand_in(lambda text: completion(answer_to(text)), WRONG_KEY) as running:
        result = ask(cli, path, running, "-o", "-")
    assert result.status == 1 and result.out.count("# advice_from") == 30


def test_an_edit_that_is_saved_meanwhile_stays(path):
    def edit_and_answer(text):
        path.write_text(path.read_text().replace("ka0mi0\t_", "ka0mi0\tmine").replace("thing1of0", "changed"))
        return completion(answer_to(text))

    with stand_in(edit_and_answer) as running:
        result = fewtrees.advise(path, url=running.url, llm="small", progress=False)
    assert (result.changed, result.missing, result.tokens) == (3, 1, 1000)
    assert "mine" in path.read_text()


@pytest.mark.parametrize(
    ("typed", "url", "is_local"),
    [
        ("localhost:11434", "http://localhost:11434/v1", True),
        ("http://[::1]:8080/v1/chat/completions/", "http://[::1]:8080/v1", True),
        ("example.invalid/api/v2", "https://example.invalid/api/v2", False),
        ("http://localhost.example.invalid", "http://localhost.example.invalid/v1", False),
        ("http://127.0.0.1.example.invalid", "http://127.0.0.1.example.invalid/v1", False),
    ],
)
def test_an_address_is_read_as_people_type_it(typed, url, is_local):
    assert (Server.at(typed, "small").url, Server.at(typed, "small").is_local) == (url, is_local)


@pytest.mark.parametrize("typed", ["", "ftp://a", "a b", "localhost:port", f"http://me:{KEY}@a", f"a/v1?key={KEY}"])
def test_a_bad_address_is_refused_without_being_repeated(typed):
    with pytest.raises(InputError) as refusal:
        Server.at(typed, "small")
    assert KEY not in str(refusal.value)


def test_nothing_leaves_the_machine_without_consent(cli, path, monkeypatch):
    with stand_in() as running:
        result = ask(cli, path, running, llm="large:cloud")
        assert result.status == 1 and not running.texts
        for said in ("nothing was sent", "--yes", "4 sentences", running.url, "another machine", "tokens"):
            assert said in result.err
        told = []
        with pytest.raises(InputError, match="nothing was sent"):
            fewtrees.advise(path, url=running.url, llm="large:cloud", yes=told.append)
        assert not running.texts and "4 sentences" in told[0]
        assert ask(cli, path, running, "--yes", llm="large:cloud").status == 0
    assert advised(path) == 4


def test_a_request_takes_nothing_from_the_environment_but_its_own_key(cli, path, monkeypatch):
    with stand_in() as running, stand_in() as elsewhere:
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "secret")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Mine: secret")
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, elsewhere.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert ask(cli, path, running, "--limit", 1).status == 0
        assert not elsewhere.texts and "secret" not in str(running.headers)
        ask(cli, path, elsewhere, "--limit", 1)
        assert elsewhere.headers[-1]["authorization"] == "Bearer secret"
        monkeypatch.setenv("FEWTREES_API_KEY", f"{KEY}\n")
        result = ask(cli, path, running)
    assert running.headers[-1]["authorization"] == f"Bearer {KEY}"
    assert KEY not in result.err + path.read_text()


def test_a_redirect_is_not_followed(cli, path):
    with stand_in() as elsewhere, stand_in((307, "", {"Location": f"{elsewhere.url}/chat/completions"})) as running:
        result = ask(cli, path, running)
    assert result.status == 1 and elsewhere.url in result.err and not elsewhere.texts


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (fault(401, f"Incorrect API key provided: {KEY}. It ends in sk-01****ghij"), "refused the key in FEWTREES"),
        (fault(400, f"API key not valid: '{KEY[:15]}...'"), "refused the key in FEWTREES"),
        (fault(402, "Payment required"), "no credit"),
        (fault(404, "model 'smal' not found"), "has no model 'smal'. Name one of these: small."),
        (fault(429, "Slow down", {"Retry-After": "3600"}), "Ask again in 60 minutes"),
        (fault(429, "Slow down", {"Retry-After": formatdate(time() + 86400, usegmt=True)}), "minutes"),
        (fault(400, "Something \x1b[2J else"), "refused the request"),
        ((200, "<html>Log in</html>", {"Content-Type": "text/html"}), "not as a chat-completions server does"),
        ((200, "{", {}), "not as a chat-completions server does"),
        ((200, {"choices": []}, {}), "not as a chat-completions server does"),
    ],
)
def test_a_lasting_fault_gets_one_request_and_a_message(cli, path, monkeypatch, response, message):
    monkeypatch.setenv("FEWTREES_API_KEY", KEY)
    with stand_in(response) as running:
        result = ask(cli, path, running, llm="smal")
    assert (result.status, len(running.texts)) == (1, 1)
    assert message in result.err
    assert not any(piece in result.err for piece in ("sk-01", "ghij", "\x1b"))
    assert path.read_text() == stories(4)


def test_a_missing_key_server_or_client_is_named(cli, path, monkeypatch):
    with stand_in(WRONG_KEY) as running:
        assert "Put it in the environment variable FEWTREES_API_KEY" in ask(cli, path, running).err
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        running.url = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "that the server is running" in ask(cli, path, running).err.splitlines()[-1]
        monkeypatch.setitem(sys.modules, "openai", None)
        assert ".[advice]" in ask(cli, path, running).err


def test_a_passing_fault_is_waited_out(cli, path):
    faults = fault(429, "Slow down", {"Retry-After": "0.2"}), fault(503, "Loading model"), fault(200, "Upstream")
    times = []
    with stand_in(*(lambda text, given=given: times.append(time()) or given for given in faults)) as running:
        assert ask(cli, path, running).err.count("Trying again") == 3
        assert advised(path) == 4 and times[1] - times[0] >= 0.2
        running.usual = lambda text: faults[1]
        assert "is busy" in ask(cli, path, running, "--again", llm="other").err.splitlines()[-1]


def test_a_parameter_that_is_refused_is_left_out(cli, path):
    refusals = fault(400, "Unsupported parameter: 'max_tokens'"), fault(400, "Unsupported value", param="temperature")
    with stand_in(*refusals) as running:
        assert ask(cli, path, running).status == 0
    assert set(running.bodies[-1]) == {"model", "messages"}


def test_a_small_context_gets_smaller_requests(cli, tmp_path):
    path = written(tmp_path / "a.conllu", stories(40, length=10, trees=30) + stories(1, length=300))
    with stand_in() as running:
        running.usual = lambda text: SMALL_CONTEXT if len(text) > 4000 else completion(answer_to(text))
        result = ask(cli, path, running)
        assert "too little room" in result.err and "300 words does not fit" in result.err
        assert advised(path) == 10
        assert {0 < examples_shown(s) < 10 for s in fewtrees.read(path) if has_advice(s)} == {True}
        running.usual = lambda text: SMALL_CONTEXT
        result = ask(cli, written(path, stories(4)), running)
    assert result.status == 1 and "context is too small" in result.err


def test_of_an_answer_that_is_cut_off_the_whole_lines_are_kept(cli, path):
    def cut(text):
        first, second, *_ = answer_to(text).splitlines()
        return completion(f"{first}\n{second.removesuffix('obj')}nmod", "length")

    with stand_in(cut, cut) as running:
        assert ask(cli, path, running).status == 0
    assert asked(running) == [4, 3, 1, 1]
    assert advised(path) == 4 and "nmod" not in path.read_text()


def test_thinking_is_given_room_and_is_not_taken_for_the_answer(cli, path):
    def thinks_first(text):
        return completion(f"<think>{answer_to(text).replace('obj', 'dep')}</think>{answer_to(text).splitlines()[0]}")

    with stand_in(lambda text: completion(f"<think>{answer_to(text)}", "length"), thinks_first) as running:
        assert ask(cli, path, running).status == 0
    assert ["max_tokens" in body for body in running.bodies] == [True, False, False]
    assert advised(path) == 4 and "dep" not in path.read_text()


def test_a_senseless_model_is_held_to_the_format_and_then_given_up(cli, path):
    with stand_in() as running:
        running.usual = lambda text: completion("Bananas.")
        result = ask(cli, path, running)
    assert result.status == 1 and "no answer that can be read, 8 times" in result.err and "Bananas." in result.err
    assert "grammar" not in running.bodies[0]
    assert all(label in running.bodies[1]["grammar"] for label in asked_in(running.texts[1]))


@pytest.mark.parametrize(
    "refusal",
    [completion(None, refusal="I can't."), completion("", "content_filter"), fault(400, "No", code="content_filter")],
)
def test_a_refusal_costs_only_the_sentence_that_is_refused(cli, path, refusal):
    with stand_in() as running:
        running.usual = lambda text: refusal if "thing2of" in text else completion(answer_to(text))
        result = ask(cli, path, running)
    assert "refused" in result.err and "missing for 1 unfinished" in result.err
    assert list(map(has_advice, fewtrees.read(path))) == [True, True, False, True]


def test_after_a_timeout_less_is_asked(cli, path, monkeypatch):
    monkeypatch.setattr(server, "TIMEOUT_SECONDS", 0.7)
    is_over = Event()
    with stand_in(lambda text: is_over.wait()) as running:
        result = ask(cli, path, running)
        is_over.set()
    assert "no answer in 1 seconds" in result.err
    assert asked(running)[:2] == [4, 2] and advised(path) == 4


def test_another_thread_can_stop_the_asking(path):
    has_arrived, is_over = Event(), Event()
    with stand_in(lambda text: has_arrived.set() or is_over.wait()) as running, ThreadPoolExecutor() as pool:
        job = Asking(Server.at(running.url, "small"), Briefing(), list(fewtrees.read(path)))
        done = pool.submit(job.run, print)
        assert has_arrived.wait(60)
        job.stop()
        assert done.result(60).answered == 0
        is_over.set()
    assert running.texts == [request.text for request in job.requests]
