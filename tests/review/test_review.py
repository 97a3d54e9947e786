"""The review page, in a real browser."""

import json
import wave
from contextlib import ExitStack

import pytest
from helpers import GRAPH, as_text, conllu, sample, written
from playwright.sync_api import expect
from reviewing import STORY, drawn, hold_next_edit, open_window, press, reviewing, settled, with_cell

import fewtrees
from fewtrees.corpus.treebank import read_treebanks

DRAFTS = "We saw the man with a map.\n<img/src=x> & <b>bold</b>\nשלום עולם גדול"


@pytest.fixture(scope="module")
def window(browser):
    with open_window(browser) as opened:
        yield opened


@pytest.fixture(scope="module")
def drafts():
    return as_text(fewtrees.load(GRAPH).parse(DRAFTS, input_format="lines"))


@pytest.fixture
def bank(tmp_path, drafts):
    return written(tmp_path / "bank.conllu", drafts + as_text(sample()[:30]))


@pytest.fixture
def start(window):
    """Starts a review, in the place of any that is running, and gives its page."""
    page, faults = window

    def start(file, **options):
        if page.url != "about:blank":
            page.goto("about:blank")
        servers.close()
        page.goto(servers.enter_context(reviewing(file, **options)))
        return settled(page)

    with ExitStack() as servers:
        yield start
        # The page serves the next test too.
        page.unroute_all()
        page.keyboard.press("Escape")
        page.goto("about:blank")
    assert not faults


@pytest.fixture
def page(start, bank):
    return start(bank)


def saved(page, path):
    settled(page)
    return read_treebanks([path], None)


def test_correct_undo_accept_and_reload(page, bank):
    before = bank.read_bytes()
    drawn(page, 7).drag_to(drawn(page, 1))
    assert saved(page, bank)[0].words[6].head == 1
    press(page, "z")
    assert settled(page) and bank.read_bytes() == before
    press(page, "h", *["ArrowLeft"] * 8, *["ArrowRight"] * 3, "Enter")
    page.keyboard.type("rnmod:new\n")
    assert "Checked=arc" in saved(page, bank)[0].words[6].misc
    press(page, "Shift+Enter")
    first = saved(page, bank)[0]
    assert (first.words[6].head, first.words[6].deprel, first.comment("draft")) == (4, "nmod:new", None)
    assert bank.read_bytes().split(b"\n\n")[1:] == before.split(b"\n\n")[1:]
    page.reload()
    settled(page).keyboard.press("z")
    expect(page.locator("#where")).to_contain_text("Draft")
    expect(page.locator("#row-7")).to_contain_text("nmod:new")


def test_a_head_corrected_in_a_text_editor_is_kept_and_marked(page, bank):
    with_cell(bank, 0, 7, "head", 1)
    page.click("#row-2 .lemma")
    page.keyboard.type("saw\n")
    words = saved(page, bank)[0].words
    assert (words[6].head, words[1].lemma) == (1, "saw") and "Checked=head" in words[6].misc


def test_a_click_and_a_label_during_an_edit_are_queued_and_no_letter_accepts(page, bank):
    release = hold_next_edit(page)
    drawn(page, 7).drag_to(drawn(page, 1))
    box = drawn(page, 3, "deprel").bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    release()
    settled(page).mouse.up()
    page.keyboard.type("amod\n")
    release = settled(page) and hold_next_edit(page)
    page.keyboard.type("tadj\n")
    page.click("#row-6 .deprel")
    page.keyboard.type("case\n")
    release()
    words, before = saved(page, bank)[0].words, bank.read_bytes()
    assert (words[2].deprel, words[2].upos, words[5].deprel) == ("amod", "ADJ", "case")
    page.keyboard.type("advmod\n")
    expect(page.locator("#message")).to_contain_text("typing was ignored")
    assert settled(page) and bank.read_bytes() == before


def test_accept_saves_what_is_typed_and_confirms_nothing_unseen(page, bank):
    seen = [(word.head, word.deprel) for word in saved(page, bank)[0].words]
    page.click("#row-7 .lemma")
    page.keyboard.type("chart")
    page.click("#accept")
    first = saved(page, bank)[0]
    assert (first.words[6].lemma, first.comment("draft")) == ("chart", None)
    assert [(word.head, word.deprel) for word in first.words] == seen
    press(page, "z")
    release = settled(page) and hold_next_edit(page)
    press(page, "0", "Shift+Enter")
    release()
    expect(page.locator("#message")).to_contain_text("moved the guesses")
    assert saved(page, bank)[0].comment("draft")


def test_each_tab_undoes_and_redoes_its_own_edits(page, bank):
    other = page.context.new_page()
    other.goto(page.url)
    page.click("#row-1 .lemma")
    page.keyboard.type("mine\n")
    settled(page)
    settled(other).click("#row-4 .lemma")
    other.keyboard.type("theirs\n")
    settled(other).close()
    for key, lemma in (("z", "we"), ("y", "mine")):
        press(page, key)
        words = saved(page, bank)[0].words
        assert (words[0].lemma, words[3].lemma) == (lemma, "theirs")


def test_a_double_click_acts_once_and_a_bad_number_is_told_plainly(start, bank, tmp_path):
    page = start(bank, pool=written(tmp_path / "pool.txt", "Nobody who knew came back. Whoever blorps shall zib."))
    page.dblclick("#accept", delay=150)
    assert [bool(sentence.comment("draft")) for sentence in saved(page, bank)[:3]] == [False, True, True]
    page.fill("#words", "-2")
    page.click("#suggest")
    expect(page.locator("#message")).to_contain_text("a whole number")
    page.fill("#words", "2")
    page.dblclick("#suggest", delay=150)
    assert sum(len((s.comment("highlight tokens") or "").split()) for s in saved(page, bank)) == 2
    expect(page.locator("#where")).to_contain_text("pool-")


def test_no_button_moves_when_the_curve_arrives_by_itself(window, start, bank):
    window[0].route("**/training", lambda route: route.abort())
    page = start(bank)
    buttons = page.locator("aside button, #top button").filter(visible=True)
    places = "buttons => buttons.map(button => button.getBoundingClientRect().toJSON())"
    before = buttons.evaluate_all(places)
    assert not page.locator("#curve line").count()
    page.unroute_all()
    expect(page.locator("#curve line")).to_have_count(1)
    assert buttons.evaluate_all(places) == before


def test_missing_and_foreign_labels_are_named_and_mended(start, tmp_path):
    text = conllu("Dogs/noun/2/nsu bark/_/0/root here/ADV/2/dep", "Go/VERB/0/root home/ADV/1/_")
    page = start(bank := written(tmp_path / "bank.conllu", text))
    for said, typed in (("'noun' is not one of UD's tags", ""), ("'nsu' is not", ""), ("'bark' has no UPOS", "v")):
        press(page, "Shift+Enter")
        expect(page.locator("#message")).to_contain_text(said)
        page.keyboard.type(f"{typed}\n")
        settled(page)
    page.click("#row-3 .deprel")
    page.keyboard.type("blorp\n")
    expect(page.locator("#objection")).to_contain_text("not one of UD’s relations")
    page.fill("#answer", "voc")
    press(page, "Enter")
    words = saved(page, bank)[0].words
    assert (words[0].upos, words[0].deprel, words[1].upos, words[2].deprel) == ("NOUN", "nsubj", "VERB", "vocative")
    press(page, "n")
    settled(page).click("#accept")
    expect(page.locator("#message")).to_contain_text("'home' has no relation")


def test_a_broken_rule_is_marked_on_the_tree_with_its_remedy(page):
    page.click("#row-4 .deprel")
    page.keyboard.type("punct\n")
    expect(drawn(page, 4, "problem")).to_be_visible()
    expect(page.locator("#problems")).to_contain_text("Change the relation, or the tag to one of PUNCT")


def test_glossed_text_is_shown_edited_and_divided(start, tmp_path):
    page = start(STORY, output=(bank := tmp_path / "bank.conllu"))
    expect(drawn(page, 5, "MSeg")).to_have_text("kesh=li")
    page.click("#token-5")
    page.keyboard.type("skesh li\n")
    expect(drawn(page, 6, "MGloss")).to_have_text("=ACC")
    drawn(page, 2, "MGloss").click()
    page.keyboard.type("lady\nsmi ra\n")
    expect(page.locator("#question")).to_contain_text("Divide Gloss")
    page.fill("#answer", "| lady")
    press(page, "Enter")
    expect(page.locator("#question")).to_contain_text("Divide MGloss")
    press(page, "Escape")
    settled(page).click("#translations p")
    page.keyboard.type("She looked. A big fish!\n")
    page.click("#token-4")
    press(page, "Shift+S")
    expect(page.locator("#answer")).to_have_value("She looked. | A big fish!")
    press(page, "Enter")
    settled(page).keyboard.type("iNote=odd|Gloss=see\nc")
    expect(page.locator("#question")).to_contain_text("Comments")
    press(page, "Control+End", "Shift+Enter")
    page.keyboard.type("ask again\n")
    first, second = saved(page, bank)[:2]
    assert [first.comment("text_en"), second.comment("text_en")] == ["She looked.", "A big fish!"]
    assert "Gloss=lady" in first.words[1].misc and first.words[2].misc[:2] == ["Note=odd", "Gloss=see"]
    assert "# ask again" in first.comments
    settled(page).keyboard.press("Shift+J")
    assert [c for c in saved(page, bank)[0].comments if "text_en" in c] == ["# text_en = She looked. A big fish!"]


def test_the_retrained_model_is_used_after_a_restart_and_named(start, bank):
    page = start(bank, epochs=1)
    expect(page.locator("#training")).to_contain_text("on 30 trees new to the model that was drafting then")
    page.click("#retrain")
    press(page, "Shift+Enter")
    assert not saved(page, bank)[0].comment("draft")
    expect(page.locator("#model")).to_have_text("Drafts by the retrained model", timeout=300_000)
    expect(page.locator("#curve line")).to_have_count(1)
    page.click("#audit")
    expect(page.locator("#message")).to_contain_text("a model that never saw it")
    page = start(bank)
    expect(page.locator("#message")).to_contain_text("retrained here and is newer")
    expect(page.locator("#model")).to_have_text("Drafts by the retrained model")
    page.click("#audit")
    expect(page.locator("#message")).to_contain_text("a model that never saw it")


def test_a_suspect_that_is_right_stays_cleared_and_the_queue_keeps_its_place(start, cli, tmp_path):
    sentences = sample()[:30]
    for word in [word for sentence in sentences for word in sentence.words if word.deprel == "det"][::5]:
        word.deprel = "obj"
    bank = written(tmp_path / "bank.conllu", as_text(sentences))
    suspects = json.loads(cli("audit", bank, "--model", GRAPH, "--json").out)
    page = start(bank, queue=written(tmp_path / "queue.json", json.dumps(suspects)))
    count = page.locator('[data-tab="suspects"] span')
    expect(page.locator("#queue li").first).to_contain_text("suspect")
    press(page, "n", "n")
    press(settled(page), "Enter")
    expect(count).to_have_text(str(len(suspects) - 1))
    expect(settled(page).locator("#arc b").first).to_have_text(suspects[3]["form"])
    press(page, " ")
    expect(count).to_have_text(str(len(suspects) - 2))
    page = start(bank)
    count = page.locator('[data-tab="suspects"] span')
    expect(count).to_have_text(str(len(suspects) - 2))
    page.click("#audit")
    expect(page.locator("#message")).to_contain_text("Audit added 0 suspect arcs")
    expect(count).to_have_text(str(len(suspects) - 2))


def test_search_the_address_and_a_long_list(start, tmp_path):
    trees = [f"w{number}/NOUN/2/nsubj go/VERB/0/root" for number in range(1, 401)]
    page = start(written(tmp_path / "bank.conllu", conllu(*trees)))
    page.locator("#queue-frame").evaluate("frame => frame.scrollTop = frame.scrollHeight")
    page.locator("#queue li", has_text="s400").click()
    expect(page.locator("#text")).to_have_text("w400 go")
    page.keyboard.type("/form:w39* head:go\n")
    expect(page.locator('[data-tab="found"]')).to_have_text("Found 11")
    press(page, "n")
    expect(page.locator("#text")).to_have_text("w390 go")
    press(page, "ArrowRight")
    page.get_by_role("button", name="VERB root ×399").click()
    expect(page.locator('[data-tab="found"]')).to_have_text("Found 400")
    for address, text in (("7", "w7 go"), ("s250", "w250 go")):
        page.evaluate("address => location.hash = address", address)
        expect(page.locator("#text")).to_have_text(text)


def test_a_refused_edit_keeps_its_text_the_selection_and_the_focus(page, bank):
    page.click("#row-4 .feats")
    before = bank.read_bytes()
    written(bank, before + b"1\tbroken\n")
    page.keyboard.type("Case=Acc\n")
    expect(page.locator("#message")).to_contain_text(f"Not done: {bank}, line")
    expect(page.locator("#answer")).to_have_value("Case=Acc")
    expect(page.locator("#answer")).to_be_focused()
    expect(page.locator("#saving")).to_have_text("Not saved yet")
    written(bank, before.replace(b"\tman\tman\t", b"\tman\tmen\t"))
    press(page, "Enter")
    word = saved(page, bank)[0].words[3]
    assert (word.lemma, word.feats) == ("men", "Case=Acc")
    expect(page.locator("#tree")).to_be_focused()
    expect(page.locator("#message")).to_be_hidden()
    expect(page.locator("#saving")).to_have_text("All saved")


def test_other_scripts_and_their_keyboards(page, bank):
    press(page, "n")
    expect(page.locator("#text")).to_have_text("<img/src=x> & <b>bold</b>")
    assert page.locator("img, #text b, #tree b, #rows b").count() == 0
    press(page, "n", "Home")
    expect(drawn(page, 1)).to_have_text("שלום")
    assert drawn(page, 1).bounding_box()["x"] > drawn(page, 2).bounding_box()["x"]
    for key, code in (("۳", "Digit3"), ("خ", "KeyO"), ("ذ", "KeyB"), ("ت", "KeyJ"), ("Enter", "Enter")):
        page.locator(":focus").dispatch_event("keydown", {"key": key, "code": code})
    word = saved(page, bank)[2].words[0]
    assert (word.head, word.deprel) == (3, "obj")


def test_eighty_words_fit_the_screen_and_a_key_plays_them(start, tmp_path):
    with wave.open(str(tmp_path / "my tape.wav"), "wb") as tape:
        tape.setparams((1, 1, 8000, 0, "NONE", ""))
        tape.writeframes(bytes(8000 * 3))
    text = conllu(" ".join(f"word{n}/NOUN/{n - 1}/{'nmod' if n > 1 else 'root'}" for n in range(1, 81)))
    comments = "# sound_url = file:///C:/field/my%20tape.wav\n# sent_timecode = 2000, 2300\n"
    page = start(bank := written(tmp_path / "bank.conllu", comments + text.replace("_\n", f"Note={'x' * 300}\n")))
    press(page, "End", "3", "Enter", "v")
    assert saved(page, bank)[0].words[79].head == 3
    expect(drawn(page, 80, "deprel")).to_have_text("nmod of 3")
    for part in (drawn(page, 80), drawn(page, 80, "deprel"), page.locator("#row-80 td").last, page.locator("#confirm")):
        expect(part).to_be_in_viewport(ratio=0.9)
    assert drawn(page, 80).bounding_box()["height"] > 14
    assert page.locator("#tree").evaluate("tree => tree.scrollWidth <= tree.clientWidth")
    page.wait_for_function("() => audio.played.length && audio.paused")
    assert page.evaluate("() => audio.played.start(0)") == pytest.approx(2, abs=0.01)
    with page.expect_download() as download:
        page.select_option("#more", "tex")
    assert "{nmod of 3}" in download.value.path().read_text()
