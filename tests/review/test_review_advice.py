"""Advice on the review page, from a stand-in server on this machine or from a pasted answer."""

import threading
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from advising import answer_to, asked_in, completion, fault, stand_in, stories
from helpers import written
from playwright.sync_api import expect
from reviewing import PATIENCE, Tab, drawn, open_window, press, reviewing, settled, wait_for, with_cell

import fewtrees
from fewtrees.corpus.advice import advice_of, adviser_of, has_advice, model_arcs_of
from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.errors import InputError
from fewtrees.training.trainer import Trainer

KEY = "sk-not-a-real-key-0123456789"


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    for variable in ("FEWTREES_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def bank(tmp_path):
    return written(tmp_path / "bank.conllu", stories(8, length=4, trees=2))


def advised_in(path):
    return [sentence.sent_id for sentence in fewtrees.read(path) if has_advice(sentence)]


def arcs(sentence):
    return [(word.head, word.deprel) for word in sentence.words]


def planned(page, **order):
    return page.client.post("/advice", json={"way": "server", "count": 3, **order}).raise_for_status().json()


def paste_answers(page, **order):
    plan = planned(page, way="chat", **order)
    return page.send("reply", reply="".join(answer_to(part["text"]) for part in plan["parts"]), plan=plan["token"])


@contextmanager
def held_answer():
    """Yield a step for a stand-in's script, and the function that lets it answer."""
    released = threading.Event()
    try:
        yield lambda text: released.wait(PATIENCE) and completion(answer_to(text)), released.set
    finally:
        released.set()


def test_what_goes_is_what_was_shown_and_only_with_a_yes_that_names_the_host(bank, monkeypatch):
    monkeypatch.setenv("FEWTREES_API_KEY", KEY)
    page = Tab(bank)
    assert page.client.get("/advice").json()["url"] == ""
    with stand_in() as server:
        # Ollama passes the requests for such a model on to another machine.
        plan = planned(page, url=server.url, llm="large:cloud", key="s7")
        ask = {"name": "ask", "tab": "A", "plan": plan["token"], "agreed_host": plan["server"]["host"]}
        refused = [
            page.client.post("/command", json=ask | {"agreed_host": ""}),
            page.client.post("/command", json=ask | {"plan": "another"}),
            page.client.post("/command", json=ask, headers={"origin": "http://other.invalid"}),
            page.client.post("/command", json=ask, headers={"content-type": "text/plain"}),
            page.client.post("/advice", json={"way": "chat", "count": 1}, headers={"origin": "null"}),
        ]
        assert [answer.status_code for answer in refused] == [400, 400, 403, 400, 403] and not server.texts
        written(bank, bank.read_text().replace("thing6of1", "secret").replace("Number 1.", "Private."))
        view = page.send(**ask)
        page.review.consultation.wait()
        assert server.texts == [part["text"] for part in plan["parts"]] and "ka6mi" not in server.texts[0]
        assert server.headers[0]["authorization"] == f"Bearer {KEY}"
        assert page.client.post("/command", json=ask).status_code == 400 and len(server.texts) == 1
    job = page.after_upkeep()["advice"]
    assert advised_in(bank) == ["s3", "s8"] and "1,000 tokens used. 1 answer came for words that you" in job["text"]
    form = Tab(bank).client.get("/advice").json()
    assert (form["way"], form["url"], form["llm"]) == ("server", server.url, "large:cloud")
    files = [path.read_bytes() for path in bank.parent.rglob("*") if path.is_file()]
    assert KEY not in repr([plan, view, job, form, files])


def test_a_retry_shows_no_tree_that_the_page_did_not(tmp_path):
    # The trees that are most like a sentence are those that share its glosses.
    text = stories(110, length=8, trees=100)
    for asked in range(100, 110):
        for place in range(8):
            text = text.replace(f"thing{asked}of{place}\n", f"thing{8 * (asked - 100) + place}of0\n")
    page = Tab(written(tmp_path / "bank.conllu", text))
    with stand_in(completion("No."), completion("No.")) as server:
        plan = planned(page, url=server.url, llm="small", count=10)
        page.send("ask", plan=plan["token"])
        page.review.consultation.wait()
    shown, sent = "".join(part["text"] for part in plan["parts"]), "".join(server.texts)
    assert len(advised_in(tmp_path / "bank.conllu")) == 10
    assert {line for line in sent.split("\n") if '"' in line} <= set(shown.split("\n"))


def test_an_answer_waits_while_the_file_is_broken(bank):
    page, sound = Tab(bank), bank.read_bytes()
    with held_answer() as (step, release), stand_in(step) as server:
        page.send("ask", plan=planned(page, url=server.url, llm="small")["token"])
        written(bank, sound + b"1\tbroken\n")
        release()
        page.review.consultation.wait()
    assert "waits to be saved" in page.after_upkeep()["advice"]["text"]
    written(bank, sound)
    page.send("show")
    assert advised_in(bank) == ["s3", "s4", "s5"]


def test_advice_redrafts_around_what_is_confirmed_and_outlasts_undo(bank):
    page = Tab(bank)
    page.edit(2, word=1, head=4, values={"deprel": "vocative"})
    page.edit(3, action="split-token", word=4, forms=["ka3", "mi3"], answers={"Gloss": "a | b"})
    with_cell(bank, 4, 2, "lemma", "mine")
    page.send("show", show=0)
    paste_answers(page, key="s3")
    third, fourth, fifth = list(fewtrees.read(bank))[2:5]
    assert arcs(third)[0] == (4, "vocative") and confirmed_by_word(third)[0] >= {"head", "deprel"}
    assert fifth.words[1].lemma == "mine" and len(fourth.words) == 5
    assert all(any(model_arcs_of(sentence)) for sentence in (third, fourth, fifth))
    for _ in range(2):
        page.send("undo")
    third, fourth = list(fewtrees.read(bank))[2:4]
    assert "head" not in confirmed_by_word(third)[0] and [str(arc) for arc in advice_of(third)][:2] == [
        "0:root",
        "1:obj",
    ]
    assert len(fourth.words) == 4 and str(advice_of(fourth)[2]) == "2:obj" and adviser_of(fourth) == "a chat"


def test_advice_outlasts_undoing_a_split_or_a_join_of_sentences(bank):
    page = Tab(bank)
    page.edit(4, action="join-sentence")
    page.edit(2, action="split-sentence", word=3, answers={"text_en": "Number | 3."})
    paste_answers(page, key="s3", count=4)
    for _ in range(2):
        page.send("undo")
    third, _, fifth, sixth = ([str(arc) for arc in advice_of(each)] for each in list(fewtrees.read(bank))[2:6])
    assert third == ["0:root", "1:obj", "None", "3:obj"]
    assert fifth == ["0:root", "1:obj", "2:obj", "3:obj"] and sixth == ["None", "1:obj", "2:obj", "3:obj"]


def test_advice_that_a_text_editor_saves_over_is_offered_back(bank):
    page = Tab(bank)
    older = bank.read_bytes()
    with stand_in() as server:
        page.send("ask", plan=planned(page, url=server.url, llm="small")["token"])
        page.review.consultation.wait()
    advice = list(map(advice_of, fewtrees.read(bank)))
    with_cell(written(bank, older), 2, 1, "lemma", "theirs")
    assert page.send("show")["loss"] == {"edited": [], "deleted": [], "advised": ["s3", "s4", "s5"]}
    assert not page.send("recover")["loss"]
    sentences = list(fewtrees.read(bank))
    assert list(map(advice_of, sentences)) == advice and sentences[2].words[0].lemma == "theirs"
    written(bank, older)
    assert page.send("show")["loss"] and not page.send("leave-lost")["loss"] and not advised_in(bank)


def test_trust_follows_what_is_confirmed_and_retrain_is_asked_for(tmp_path):
    page = Tab(written(tmp_path / "bank.conllu", stories(52, length=10)))

    def accuracy():
        page.after_upkeep()
        return page.review.editor.model.parser.trust.accuracy(page.review.editor.sentence(9), "head")

    assert paste_answers(page, count=50)["unlearned_advice"] == 500
    before = accuracy()
    for word in range(2, 11):
        page.edit(0, word=word, head=word - 1)
    assert accuracy() > before


def test_retrain_is_given_the_advice_even_where_no_arc_is_confirmed(tmp_path):
    page = Tab(written(tmp_path / "bank.conllu", stories(5)))
    paste_answers(page)
    with patch.object(Trainer, "train", autospec=True, side_effect=InputError("it stops here.")) as train:
        page.send("retrain")
        page.review.retrainer.stop()
    assert [sentence.sent_id for sentence in train.call_args.args[1].advised] == ["s1", "s2", "s3"]


@pytest.fixture(scope="module")
def window(browser):
    with open_window(browser) as (page, faults):
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        yield page
        assert not faults


def test_copy_paste_and_take_either_side(window, bank):
    page = window
    with reviewing(bank) as url:
        page.goto(url)
        settled(page).click("#advise")
        page.fill("#advice-count", "3")
        expect(page.locator("#request section")).to_contain_text("3 sentences")
        assert "ka2mi0" not in page.inner_text("#request pre")
        page.get_by_label("own forms").check()
        expect(page.locator("#request pre")).to_contain_text('form "ka2mi0"')
        page.get_by_role("button", name="Copy").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        request = page.evaluate("navigator.clipboard.readText()")
        assert request == page.text_content("#request pre")
        whole = answer_to(request)
        for pasted, report, coverage in (
            ("I would rather not. <b>Sorry</b>", "No answer is in this text", ""),
            (f"Sure!\n```\n{whole[:-22]}", "Kept advice for 2 sentences. Left out 1 answer", "2 of 3 answered"),
            (whole.splitlines()[-1], "Kept advice for 1 sentence.", "✓ Answered"),
        ):
            page.get_by_label("The chat’s answer").fill(pasted)
            page.click("#read-reply")
            expect(page.locator("#reply-report")).to_contain_text(report)
            expect(page.locator(".coverage")).to_have_text(coverage)
        page.locator("#dialog").get_by_text("Close").click()
        assert advised_in(bank) == ["s3", "s4", "s5"]

        def take(source, by_click):
            """Take one side on the first disputed word, and return what was offered and what was saved."""
            sentence = list(fewtrees.read(bank))[2]
            word = next(number for number, arc in enumerate(model_arcs_of(sentence), 1) if arc)
            expect(drawn(page, word, "dispute")).to_be_visible()
            page.click(f"#token-{word}")
            offers = {"#arc": ("#confirm", "Enter"), "#rival": ("#rival", " ")}
            offers["#second-rival"] = ("#second-rival", "Shift+Space")
            shown = [place for place in offers if settled(page).locator(place).is_visible()]
            [(button, key)] = [offers[place] for place in shown if page.inner_text(place).startswith(source)]
            page.click(button) if by_click else press(page, key)
            expect(drawn(settled(page), word, "dispute")).to_have_count(0)
            wanted = (advice_of if source == "Advice" else model_arcs_of)(sentence)[word - 1]
            after = list(fewtrees.read(bank))[2]
            assert arcs(after)[word - 1] == wanted and confirmed_by_word(after)[word - 1] >= {"head", "deprel"}
            page.click("#undo")
            settled(page)

        for source in ("Advice", "Model"):
            for by_click in (True, False):
                take(source, by_click)
        page.goto("about:blank")


def test_a_job_needs_a_yes_leaves_the_open_tree_alone_and_can_be_stopped(window, tmp_path):
    page, bank = window, written(tmp_path / "bank.conllu", stories(40, length=10))
    with (
        held_answer() as (first, release),
        held_answer() as (second, _),
        stand_in(fault(401, "no key was given"), first, second) as server,
        reviewing(bank) as url,
    ):
        page.goto(url)
        settled(page).click("#advise")
        page.fill("#advice-count", "40")
        page.get_by_label("Send to a server").check()
        page.get_by_label("Address").fill(server.url)
        page.get_by_label("Model", exact=True).fill("large:cloud")
        expect(page.locator("#dialog-footer")).to_contain_text("off this machine, to 127.0.0.1: about")
        expect(page.locator("#key-help")).to_contain_text("FEWTREES_API_KEY")
        expect(page.locator("#send-advice")).to_be_disabled()
        page.check("#agree")
        page.click("#send-advice")
        expect(page.locator("#asked")).to_contain_text("wants a key")
        # The address, the model and the way are remembered, and the yes is not.
        page.click("#advise")
        expect(page.locator("#agree")).not_to_be_checked()
        shown = page.locator("#request pre").all_text_contents()
        page.check("#agree")
        page.dblclick("#send-advice")
        expect(page.locator("#stop-asking")).to_be_visible()
        page.click("#row-2 .lemma")
        page.keyboard.type("meanwhile\n")
        settled(page).click("#token-3")
        seen = arcs(next(fewtrees.read(bank)))
        release()
        expect(page.locator("#asked")).to_contain_text("Advice for 30 of 40 sentences, 1,000 tokens used")
        expect(page.locator("#redraft")).to_have_text("Draft with the advice U")
        expect(page.locator("#redraft")).to_be_visible()
        opened, following = list(fewtrees.read(bank))[:2]
        assert arcs(opened) == seen and has_advice(opened)
        assert any(model_arcs_of(following)) and not any(model_arcs_of(opened))
        press(settled(page), "Enter")
        wait_for(page, lambda: len(server.texts) == 3)
        settled(page).click("#stop-asking")
        expect(page.locator("#stop-asking")).to_be_hidden()
        opened = next(fewtrees.read(bank))
        assert (arcs(opened)[2], opened.words[1].lemma) == (seen[2], "meanwhile") and any(model_arcs_of(opened))
        page.click("#close-asked")
        expect(page.locator("#asking")).to_be_hidden()
        assert server.texts[1:] == shown and len(advised_in(bank)) == len(asked_in(shown[0])) == 30
        page.goto("about:blank")
