"""The review page for someone with a mouse, and beside other editors. One server, file and tab serve every test."""

import json
import re
import tomllib

import pytest
from helpers import conllu, written
from playwright.sync_api import expect
from reviewing import drawn, hold_next_edit, open_window, press, resize, reviewing, settled

import fewtrees
from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.sentence import misc_value
from fewtrees.ud.inventory import RELATIONS

DOGS = "Dogs/NOUN/2/nsubj bark/VERB/0/root today/NOUN/2/obl"
LONG = " ".join(f"word{n}/NOUN/{n - 1}/{'nmod' if n > 1 else 'root'}" for n in range(1, 76))
RICH = "Aspect=Perf|Evident=Nfh|Mood=Ind|Number=Plur|Person=3|Polarity=Neg|Tense=Past|VerbForm=Fin"
CLASHES = [
    {"kind": "value", "name": "form", "value": "Dogz", "forms": ["Dogs"]},
    {"kind": "comment", "name": "text_en", "value": "Dogs howl."},
]


def tree(name, words, *comments, **misc):
    """A sentence with this ID, and with MISC for the words whose forms are keywords."""
    text = conllu(words).replace(
        "# sent_id = s1\n", "".join(f"# {line}\n" for line in (f"sent_id = {name}", *comments))
    )
    for form, items in misc.items():
        text = re.sub(rf"(?m)^(\d+\t{form}\t.*)\t_$", rf"\1\t{items}", text)
    return text


def particle(name, *comments):
    return tree(name, "an/PRON/2/nsubj bo/VERB/0/root se/PART/2/obj", *comments, se="Gloss=iam")


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    sentences = [
        tree("2", DOGS),
        tree("1", DOGS, "text = Dogs bark today"),
        *(tree(name, DOGS) for name in ("labels", "clicks", "strays", "tabs", "saved", "deleted")),
        tree("wording", "Dgos/NOUN/2/nsubj bark/VERB/0/root bark/VERB/2/conj", "text = Dgos bark bark"),
        tree("invalid", DOGS, "text = Dogs bark tonight").replace("NOUN\t_\t_", "NOUN\t_\tcase=nom", 1),
        tree("ahead", DOGS, "draft = arc"),
        tree("clitic", "keshli/NOUN/2/obj go/VERB/0/root", keshli="Gloss=fish=ACC|MSeg=kesh=li", go="Gloss=go.PST"),
        tree("order", "keshen/NOUN/2/obj tekka/VERB/0/root"),
        tree("long", LONG),
        tree(
            "wide",
            "nešuruxazarnosi/VERB/0/root",
            nešuruxazarnosi="Gloss=IPL-speak-CAUS-PST.UNW=QUOT|MSeg=b-eš-ur-nosi=xin",
        ),
        *(particle(f"iam{number}", "draft = arc") for number in range(1, 5)),
        particle("iam5"),
        tree("bare", "an/PRON/_/_ bo/VERB/_/_ ya/PART/_/_", ya="Gloss=yet"),
        tree("clashing", DOGS, "text_en = Dogs bark.", f"source_clash = {json.dumps(CLASHES)}"),
    ]
    text = "".join(sentences).replace("keshli\t_\tNOUN\t_\t_", "keshli\tkesh\tNOUN\tn\tCase=Acc")
    text = text.replace("nosi\t_\tVERB\t_\t_", f"nosi\tešur\tVERB\t_\t{RICH}")
    return written(tmp_path_factory.mktemp("mouse") / "bank.conllu", text)


@pytest.fixture(scope="module")
def window(browser, bank):
    with open_window(browser) as (page, faults), reviewing(bank) as url:
        page.goto(url)
        yield settled(page), faults


@pytest.fixture
def show(window):
    """Opens the sentence with this ID, and gives the page."""
    page, faults = window

    def show(name):
        settled(page).evaluate("name => location.hash = name", name)
        expect(page.locator("#where bdi")).to_have_text(name)
        return settled(page)

    yield show
    page.unroute_all()
    page.keyboard.press("Escape")
    assert not faults


@pytest.fixture
def stored(window, bank):
    """Gives the sentence with this ID as the file has it, once the page has come to rest."""

    def stored(name):
        settled(window[0])
        return next((sentence for sentence in fewtrees.read(bank) if sentence.sent_id == name), None)

    return stored


def option(page, label):
    return page.locator("#options > button", has=page.get_by_text(label, exact=True))


def search(page, query):
    page.fill("#query", query)
    page.press("#query", "Enter")
    return settled(page)


def test_every_label_and_feature_is_offered_with_its_meaning(show, stored):
    page = show("labels")
    expect(page.locator("#hint")).to_contain_text("Drag a word onto its head")
    page.click("#got-it")
    drawn(page, 2, "upos").click()
    expect(page.locator("#options b")).to_have_count(17)
    expect(page.locator("#options button").first).to_have_text("VERB main verb")
    option(page, "NOUN").click()
    page.click("#row-3 .deprel")
    expect(option(page, "vocative")).to_be_visible()
    offered = page.locator("#options b").all_inner_texts()
    likeliest = page.evaluate("fetch('likeliest?key=labels&word=3&column=deprel').then(answer => answer.json())")
    assert set(offered) >= RELATIONS and len(likeliest) > 2
    assert offered[: len({"obl", *likeliest})] == list(dict.fromkeys(["obl", *likeliest]))
    expect(page.locator("#row-3")).to_be_in_viewport(ratio=0.9)
    option(page, "vocative").click()
    settled(page).click("#row-1 .feats")
    for feature, value in (("Number", "Plur"), ("Case", "Erg"), ("Case=Erg", "Abs")):
        page.locator(".feature-names").get_by_text(feature, exact=True).click()
        option(page, value).click()
    page.click("#save")
    first, second, third = stored("labels").words
    assert (first.feats, second.upos, third.deprel) == ("Case=Abs|Number=Plur", "NOUN", "vocative")


def test_a_click_elsewhere_saves_nothing_that_was_not_typed(show, bank, stored):
    page, before = show("clicks"), bank.read_bytes()
    page.click("#row-3 .head")
    page.click("#row-1 .lemma")
    expect(page.locator("#question")).to_contain_text("Lemma of “Dogs”")
    page.keyboard.type("junk")
    page.click("#cancel")
    page.keyboard.type("rob")
    drawn(page, 2).click()
    expect(page.locator("#objection")).to_have_text("Save or cancel this first.")
    page.click("#cancel")
    assert settled(page) and bank.read_bytes() == before
    page.click("#row-3 .head")
    drawn(page, 1).click()
    settled(page).keyboard.type("lday\t\n")
    assert [(word.head, word.lemma) for word in stored("clicks").words][2] == (1, "day")
    expect(page.locator("#where")).to_contain_text("clicks")


def test_a_label_that_is_typed_onto_a_word_saves_no_junk(show, bank, stored):
    page, before = show("strays"), bank.read_bytes()
    page.click("#token-3")
    for label in ("xcomp", "flat", "conj"):
        settled(page).keyboard.type(f"{label}\n")
        expect(page.locator("#objection")).to_contain_text(f"You typed “{label}”")
        assert bank.read_bytes() == before
        press(page, "Enter" if label == "conj" else "Escape")
    sentence = stored("strays")
    assert (sentence.words[2].deprel, sentence.words[2].xpos, sentence.comments) == (
        "conj",
        None,
        ["# sent_id = strays"],
    )
    before = bank.read_bytes()
    page.keyboard.type("nsubj\n")
    expect(page.locator("#message")).to_contain_text("typing was ignored")
    expect(settled(page).locator("#where")).to_contain_text("strays")
    assert bank.read_bytes() == before


def test_words_are_respelled_added_and_deleted_and_the_text_follows(show, stored):
    page = show("wording")
    page.click("#row-1 .form")
    page.fill("#answer", "Dogs")
    page.click("#save")
    settled(page).select_option("#more", "add-before")
    page.fill("#answer", "The")
    page.click("#save")
    settled(page).click("#token-4")
    settled(page).select_option("#more", "delete-word")
    sentence = stored("wording")
    assert sentence.comment("text") == sentence.text == "The Dogs bark"
    assert (sentence.words[1].head, sentence.words[1].deprel) == (3, "nsubj") and "head" in confirmed_by_word(sentence)[
        1
    ]


def test_accept_asks_about_an_invalid_sentence_and_enter_confirms_nothing_unseen(show, stored):
    page = show("invalid")
    page.click("#accept")
    expect(page.locator("#message")).to_contain_text("the feature 'case=nom' is not well formed")
    page.click("#save")
    assert stored("invalid").words[0].feats == "Case=Nom"
    page.click("#accept")
    expect(page.locator("#message")).to_contain_text("'# text' goes on with 'tonight'")
    page.click("#cancel")
    show("ahead").click("#token-1")
    release = hold_next_edit(settled(page))
    press(page, "0", "ArrowRight", "Enter")
    release()
    expect(page.locator("#message")).to_contain_text("moved the guesses of “bark”")
    assert "head" not in confirmed_by_word(stored("ahead"))[1]


def test_a_split_and_a_join_keep_the_tags_and_the_clitics_sign(show, stored):
    page = show("clitic")
    page.click("#token-2")
    settled(page).select_option("#more", "s")
    page.fill("#answer", "g o")
    page.click("#save")
    expect(page.locator("#question")).to_contain_text("Divide Gloss")
    drawn(page, 1).click()
    assert len(stored("clitic").words) == 2
    page.select_option("#more", "s")
    page.fill("#answer", "kesh li")
    page.click("#save")
    split = stored("clitic").words[0]
    page.select_option("#more", "j")
    joined = stored("clitic").words[0]
    assert [(word.lemma, word.xpos, word.feats) for word in (split, joined)] == [("kesh", "n", "Case=Acc")] * 2
    assert [misc_value(joined.misc, name) for name in ("MSeg", "Gloss")] == ["kesh=li", "fish=ACC"]


def test_an_edit_lands_on_its_word_and_carries_only_its_change(show, stored):
    page = show("tabs")
    other = page.context.new_page()
    other.goto(page.url)

    def meanwhile(keys):
        expect(page.locator("#question")).not_to_be_empty()
        settled(other).keyboard.type(keys)
        settled(other)

    page.select_option("#more", "c")
    meanwhile("eThe dogs bark.\n")
    page.fill("#answer", "sent_id = tabs\nnote = ask again")
    page.click("#save")
    assert stored("tabs").comments[1:] == ["# text_en = The dogs bark.", "# note = ask again"]
    page.click("#row-3 .lemma")
    meanwhile("sDog s\n")
    page.keyboard.type("day\n")
    assert [(word.form, word.lemma) for word in stored("tabs").words][3] == ("today", "day")
    page.click("#row-4 .lemma")
    expect(other.locator("#row-4 .lemma")).to_have_text("day")
    press(other, "End")
    meanwhile("ltheirs\n")
    expect(other.locator("#row-4 .lemma")).to_have_text("theirs")
    other.close()
    page.keyboard.type("mine\n")
    expect(page.locator("#message")).to_contain_text("the lemma of 'today' was changed elsewhere, to 'theirs'")
    page.click("#save")
    assert stored("tabs").words[3].lemma == "mine"
    expect(page.locator("#message")).to_be_hidden()


def save_as_vim_does(path, text):
    """Move the file aside as a backup, and write a new one."""
    path.replace(f"{path}~")
    written(path, text)


def test_edits_that_a_text_editor_saves_over_are_offered_back(show, bank, stored):
    page, older = show("saved"), bank.read_text("utf-8")
    page.click("#row-1 .lemma")
    page.keyboard.type("dog\n")
    settled(page).click("#token-3")
    page.keyboard.type("sto day\n")
    show("deleted")
    edited = older.replace(tree("deleted", DOGS), "").replace("sent_id = 2\n", "sent_id = 2\n# note = typed there\n")
    save_as_vim_does(bank, edited)
    expect(page.locator("#loss")).to_contain_text(
        "without your edits to 1 sentence (saved), and without 1 sentence (del"
    )
    expect(page.locator("#saving")).to_have_text("Edits missing")
    page.click("#recover")
    assert [word.form for word in stored("saved").words][2:] == ["to", "day"] and stored("saved").words[
        0
    ].lemma == "dog"
    assert stored("deleted") and stored("2").comment("note") == "typed there"
    expect(page.locator("#loss")).to_be_hidden()


def test_a_reload_warns_of_a_waiting_edit_and_keeps_the_search(show):
    page = search(show("1"), "form:today id:1")
    expect(page.locator("#text")).to_have_text("Dogs bark today")
    release = hold_next_edit(page)
    page.keyboard.type("lday\n")
    expect(page.locator("#saving")).to_have_text("Saving…")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    release()
    settled(page).reload()
    expect(settled(page).locator("#query")).to_have_value("form:today id:1")
    expect(page.locator("#tabs .current")).to_have_text("Found 1")
    expect(page.locator("#where bdi")).to_have_text("1")
    expect(page.locator("#hint")).to_be_hidden()
    expect(search(page, "form:nothing").locator("#tabs .current")).to_have_text("Found 0")


def test_a_drag_scrolls_and_drops_on_the_word_under_it(show, stored):
    page = show("long")
    press(page, "End")
    drawn(settled(page), 75).hover()
    page.mouse.down()
    frame = page.locator("#tree").bounding_box()
    page.mouse.move(frame["x"] + 200, frame["y"] - 40, steps=3)
    page.wait_for_function("() => tree.scrollTop === 0")
    target = drawn(page, 3).bounding_box()
    page.mouse.move(target["x"] + 9, target["y"] + 9, steps=3)
    page.mouse.up()
    assert stored("long").words[74].head == 3


def test_no_value_is_cut_at_1280_pixels_and_no_message_covers_the_row(show):
    page = resize(show("wide"), 1280, 720)
    assert page.evaluate("[sheet, ...rows.querySelectorAll('td')].every(box => box.scrollWidth <= box.clientWidth)")
    assert page.evaluate("2 * rows.querySelector('.xpos').clientWidth < rows.querySelector('.feats').clientWidth")
    press(show("long"), "End", "q")
    expect(page.locator("#message")).to_be_visible()
    expect(page.locator("#row-75")).to_be_in_viewport(ratio=0.9)
    assert page.locator("#row-75").bounding_box()["y"] + 20 < page.locator("#message").bounding_box()["y"]
    resize(page, 1366, 768)


def test_a_correction_is_offered_to_like_places_and_one_undo_takes_them_back(show, bank, stored):
    page = show("iam1")
    page.click("#row-3 .deprel")
    option(page, "aux").click()
    expect(page.locator("#offer")).to_contain_text("3 more words glossed iam are obj. Make them aux")
    before = bank.read_bytes()
    page.click("#offer")
    page.locator("#preview label", has_text="iam3").click()
    expect(page.locator("#apply")).to_have_text("Change 2 places")
    assert bank.read_bytes() == before
    page.click("#apply")
    expect(page.locator("#message")).to_contain_text("Changed 2 of the hits")
    assert [stored(f"iam{number}").words[2].deprel for number in range(1, 6)] == ["aux", "aux", "obj", "aux", "obj"]
    page.click("#undo")
    assert settled(page) and bank.read_bytes() == before


def test_a_count_is_clicked_and_its_hits_are_changed(show, stored):
    page = search(show("order"), "pattern { V -[obj]-> O; O [form=se|keshen] }")
    page.click("#count")
    row = page.locator("#counts tr", has_text="V before O")
    expect(row.locator("td").first).to_have_text("1")
    page.get_by_label("And by").select_option("O.upos")
    confirmed = page.locator("#counts table", has_text="Confirmed").filter(has_text="PART")
    confirmed.locator("tr", has_text="O before V").get_by_role("button").click()
    expect(page.locator("#narrowed")).to_have_text("Only O before V, NOUN, confirmed")
    expect(page.locator("#tabs .current")).to_have_text("Found 1")
    settled(page).click("#bulk")
    page.get_by_label("What to change").select_option("feature")
    page.get_by_label("New value").select_option("Case=Abs")
    expect(page.locator("#preview mark").first).to_have_text("keshen")
    page.click("#apply")
    expect(page.locator("#dialog")).to_be_hidden()
    assert stored("order").words[0].feats == "Case=Abs" and not stored("iam5").words[2].feats


def test_a_clash_is_settled_for_the_source_or_for_the_treebank(show, stored):
    page = show("clashing")
    page.locator(".clash", has_text="'Dogs howl.'").get_by_text("Keep mine").click()
    settled(page).get_by_text("Take the source’s").click()
    sentence = stored("clashing")
    assert (sentence.words[0].form, sentence.comments[1:]) == ("Dogz", ["# text_en = Dogs bark."])


def test_the_language_form_writes_the_file_and_the_draft_follows_at_once(show, bank):
    page = show("bare")
    expect(drawn(page, 3, "deprel")).not_to_have_text("discourse")
    page.click("#describe")
    page.locator("#language-tabs").get_by_text("Words").click()
    page.get_by_label("Usual relation of yet").select_option("discourse")
    expect(drawn(page, 3, "deprel")).to_have_text("discourse")
    expect(drawn(page, 3)).to_be_in_viewport()
    for button, relation in (("#undo", ""), ("#redo", "discourse")):
        page.click(button)
        expect(settled(page).get_by_label("Usual relation of yet")).to_have_value(relation)
        assert (drawn(page, 3, "deprel").text_content() == "discourse") == bool(relation)
    page.locator("#language-tabs").get_by_text("Gloss labels").click()
    page.get_by_label("Features of ACC").fill("accusative")
    press(page, "Enter")
    expect(page.locator("#message")).to_contain_text("is not a feature as UD writes it")
    page.locator("#language").get_by_text("Close").click()
    assert tomllib.loads(bank.with_name("bank.language.toml").read_text()) == {
        "glosses": {"yet": {"deprel": "discourse"}}
    }
