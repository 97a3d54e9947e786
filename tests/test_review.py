"""The review page, in a real browser."""

import json

import pytest
from helpers import GRAPH, as_text, fetch, sample, server, written
from playwright.sync_api import expect

import fewtrees

DRAFTS = "We saw the man with a map.\n<img/src=x> & <b>bold</b>\nשלום עולם גדול"


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    pool = written(folder / "pool.txt", "Nobody who knew came back. Whoever blorps shall zib.")
    with server("review", written(folder / "bank.conllu", ""), "--model", GRAPH, "--pool", pool, "--epochs", 2) as (
        url,
        _,
    ):
        yield url, folder / "bank.conllu"


@pytest.fixture
def bank(review):
    return written(review[1], as_text(fewtrees.load(GRAPH).parse(DRAFTS, input_format="lines") + sample()[:30]))


@pytest.fixture
def page(browser, review, bank):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(review[0]) or faults.append(request.url))
    page.goto(f"{review[0]}/#1")
    expect(page.locator("#text")).to_have_text("We saw the man with a map.")
    yield page
    page.close()
    assert not faults


def settled(page, path):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    return list(fewtrees.read(path))


def form(page, word):
    return page.locator(f'#tree [data-id="{word}"] .form')


def test_correct_undo_accept_and_reload(page, bank):
    before = bank.read_bytes()
    form(page, 7).drag_to(form(page, 1))
    expect(page.locator("#row-7")).to_contain_text("1 We")
    assert settled(page, bank)[0].words[6].head == 1
    page.keyboard.press("z")
    settled(page, bank)
    assert bank.read_bytes() == before

    for key in ("h", *["ArrowLeft"] * 8, *["ArrowRight"] * 3, "Enter"):
        page.keyboard.press(key)
    settled(page, bank)
    page.keyboard.press("r")
    page.keyboard.type("nmod:new\n")
    assert "Checked=arc" in settled(page, bank)[0].words[6].misc
    page.click("#accept")
    first = settled(page, bank)[0]
    assert (first.words[6].head, first.words[6].deprel, first.comment("draft")) == (4, "nmod:new", None)
    assert bank.read_bytes().split(b"\n\n")[1:] == before.split(b"\n\n")[1:]

    page.reload()
    page.get_by_role("button", name="All 33").click()
    page.locator("#queue li").first.click()
    expect(page.locator("#where")).to_contain_text("Confirmed")
    expect(page.locator("#row-7")).to_contain_text("nmod:new")


def test_a_label_typed_before_its_prompt_opens_is_no_run_of_commands(page, bank):
    held = []
    page.route("**/command", lambda route: held.append(route), times=1)
    page.click("#token-3")
    form(page, 3).drag_to(form(page, 7))
    page.keyboard.type("ramod\n")
    held[0].continue_()
    expect(page.locator("#row-3")).to_contain_text("amod")
    assert settled(page, bank)[0].comment("draft")


def test_text_stays_text_and_hebrew_runs_leftwards(page):
    page.keyboard.press("n")
    expect(page.locator("#text")).to_have_text("<img/src=x> & <b>bold</b>")
    assert page.locator("img, #text b, #tree b, #rows b").count() == 0
    page.keyboard.press("n")
    expect(form(page, 1)).to_have_text("שלום")
    assert form(page, 1).bounding_box()["x"] > form(page, 2).bounding_box()["x"]


def test_a_stale_tab_is_told_and_overwrites_nothing(page, bank):
    changed = written(bank, bank.read_text("utf-8").replace("map", "cat")).read_bytes()
    page.keyboard.press("a")
    expect(page.locator("#message")).to_contain_text("changed elsewhere")
    expect(page.locator("#text")).to_contain_text("cat")
    assert bank.read_bytes() == changed


def test_the_queues_and_the_rival_key(page, bank):
    page.fill("#words", "3")
    page.click("#suggest")
    expect(page.locator("#where")).to_contain_text("pool-")
    assert sum(len((s.comment("highlight tokens") or "").split()) for s in settled(page, bank)) == 3

    sentences = sample()[:30]
    word = next(word for sentence in sentences[4:] for word in sentence.words if word.deprel == "det")
    word.deprel = "typo"
    written(bank, as_text(sentences))
    page.click("#audit")
    expect(page.locator("#arc")).to_contain_text("typo of")
    page.keyboard.press(" ")
    settled(page, bank)
    assert bank.read_text("utf-8") == as_text(sample()[:30])


def test_other_origins_and_hosts_are_refused(review, bank):
    url, body = f"{review[0]}/command", json.dumps({"name": "show"}).encode()
    assert fetch(url, body, content_type="application/json", origin=review[0])[0] == 200
    for header in ({"origin": "http://other.invalid"}, {"origin": "null"}, {"host": "other.invalid"}):
        assert fetch(url, body, content_type="application/json", **header)[0] == 403
    assert fetch(url, body, content_type="text/plain")[0] == 400


def test_retraining_draws_the_curve_while_editing_goes_on(page, bank):
    page.click("#retrain")
    page.keyboard.press("a")
    assert not settled(page, bank)[0].comment("draft")
    expect(page.locator("#curve circle")).to_have_count(1, timeout=180_000)
    assert fewtrees.load(f"{bank}.review/model").info["trained_on"][0]["sentences"] == 30
