"""The review's server, without a browser: starting it, searching, and that no work is lost or invented."""

import json
import random
import shutil
from contextlib import suppress
from unittest.mock import patch

import pytest
from advising import glossed
from fastapi.testclient import TestClient
from helpers import GRAPH, STORED, analyses, as_text, conllu, sample, written
from reviewing import STORY, review_app, with_cell

import fewtrees
from fewtrees.corpus import treebank_file
from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.sentence import FIELDS, misc_value
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.corpus.validity import tree_fault
from fewtrees.review.editing.replaying import work_of

DRAFTS = "We saw the man with a map.\nNobody who knew the river came back."


def started(file, model=GRAPH, **options):
    return TestClient(review_app(file, model, **options), base_url="http://127.0.0.1")


def send(client, name="show", **details):
    answer = client.post("/command", json={"name": name, "tab": "A", **details})
    return answer.json() if answer.status_code == 200 else answer.text


def send_edit(client, edit):
    """Make an edit to the sentence as it now stands."""
    sentence = send(client, show=edit["sentence"])["sentence"]
    return send(client, "edit", key=sentence["summary"]["key"], stamp=sentence["stamp"], edit=edit)


def drafts(path):
    return written(path, as_text(fewtrees.load(GRAPH).parse(DRAFTS, input_format="lines")))


def confirmed(path):
    return {
        (index, word.id, field): getattr(word, field)
        for index, sentence in enumerate(read_treebanks([path], None))
        for word, fields in zip(sentence.words, confirmed_by_word(sentence), strict=True)
        for field in fields
    }


def work_in(path):
    return list(map(work_of, fewtrees.read(path)))


class KilledError(Exception):
    pass


def kill(when):
    """Stop the server just before its file is replaced, or just after."""
    save = treebank_file.TreebankFile._save

    def dying(file, entries):
        if when == "after":
            save(file, entries)
        raise KilledError

    return patch.object(treebank_file.TreebankFile, "_save", dying)


class Ledger:
    """The simple model: each confirmed value, and each tab's changes to them."""

    def __init__(self):
        self.values, self.stacks = {}, {}

    def change(self, cells):
        """Returns the changes that would take it back."""
        reversal = {cell: (new, self.values.get(cell)) for cell, new in cells.items() if self.values.get(cell) != new}
        self.values = {cell: value for cell, value in (self.values | cells).items() if value is not None}
        return reversal

    def allows(self, cells, index):
        values = self.values | cells
        return not tree_fault([values.get((index, word, "head")) for word in range(1, 9)])


def cells_of(edit, sentence):
    """What an edit confirms, given what its author saw."""
    index, word = edit["sentence"], sentence["words"][edit["word"] - 1]
    if edit["action"] == "accept":
        return {(index, w["id"], field): w[field] for w in sentence["words"] for field in FIELDS}
    if edit["action"] == "confirm":
        values = {field: word[field] for field in ("head", "deprel", "upos")}
    elif "head" in edit:
        values = {"head": edit["head"]} | ({"deprel": None} if word["deprel"] == "root" else {})
    else:
        values = edit["values"] | ({"head": word["head"]} if "deprel" in edit["values"] else {})
    return {(index, word["id"], field): value for field, value in values.items()}


@pytest.mark.parametrize("seed", range(2))
def test_no_confirmed_value_is_ever_lost_or_invented(tmp_path, seed):
    chance, path, ledger = random.Random(seed), drafts(tmp_path / "bank.conllu"), Ledger()
    client, seen, done = started(path), {}, set()
    for turn in range(60):
        tab, index, word = chance.choice("AB"), chance.randrange(2), chance.randint(1, 8)
        head = chance.choice([other for other in range(1, 9) if other != word])
        # As often as not, a tab acts on what it showed some time ago.
        if (tab, index) not in seen or chance.random() < 0.5:
            seen[tab, index] = send(client, show=index)["sentence"]
        sentence, kind = (
            seen[tab, index],
            chance.choice(["edit"] * 5 + ["undo", "undo", "redo", "outside", "outside", "kill"]),
        )
        if kind == "outside":
            now = send(client, show=index)["sentence"]["words"][word - 1]
            can_move = now["head"] not in (0, head) and "head" not in now["checked"]
            field, value = ("head", head) if can_move and chance.random() < 0.5 else ("lemma", f"outside{turn}")
            if ledger.allows(cells := {(index, word, field): value}, index):
                with_cell(path, index, word, field, value)
                ledger.change(cells)
                done.add(kind)
        elif kind in ("undo", "redo"):
            stack, answer = ledger.stacks.setdefault((tab, kind), []), send(client, kind, tab=tab)
            change = stack.pop() if stack else None
            earlier = {cell: old for cell, (_, old) in (change or {}).items()}
            is_intact = change is not None and all(ledger.values.get(cell) == new for cell, (new, _) in change.items())
            assert isinstance(answer, dict) == (is_intact and all(ledger.allows(earlier, i) for i in range(2))), answer
            if isinstance(answer, dict):
                ledger.stacks.setdefault((tab, {"undo": "redo", "redo": "undo"}[kind]), []).append(
                    ledger.change(earlier)
                )
                done.add(kind)
        else:
            values = [{"lemma": f"typed{turn}"}, {"upos": chance.choice(["NOUN", "X"])}, {"deprel": f"dep:x{turn}"}]
            options = [*({"values": own} for own in values), {"head": head}, {"head": head}, {"action": "confirm"}]
            edit = {"action": "set", "sentence": index, "word": word} | chance.choice(options)
            edit |= {"action": "accept"} if chance.random() < 0.05 else {}
            command = {"tab": tab, "key": sentence["summary"]["key"], "stamp": sentence["stamp"], "edit": edit}
            # A new head ends a root's relation, whatever the tab showed.
            basis = send(client, show=index)["sentence"] if "head" in edit else sentence
            if not ledger.allows(cells := cells_of(edit, basis), index):
                continue
            if kind == "kill":
                with kill(when := chance.choice(["before", "after"])), suppress(KilledError):
                    send(client, "edit", **command)
                    when = "refused"
                ledger.change(cells if when == "after" else {})
                client, ledger.stacks = started(path), {}
                done.add(kind)
            else:
                version = send(client)["version"]
                if isinstance(answer := send(client, "edit", **command), dict) and answer["version"] != version:
                    ledger.stacks.setdefault((tab, "undo"), []).append(ledger.change(cells))
                    ledger.stacks[tab, "redo"] = []
                    done.add(kind)
        words = [(i, word) for i in range(2) for word in send(client, show=i)["sentence"]["words"]]
        assert {(i, w["id"], field): w[field] for i, w in words for field in w["checked"]} == ledger.values, (
            turn,
            kind,
        )
    assert confirmed(path) == ledger.values and done >= {"edit", "undo", "outside", "kill"}


def change_all(client, query, field, value):
    revision = {"selection": {"query": query}, "node": "W", "field": field, "value": value}
    marks = [row["mark"] for row in client.post("/preview", json=revision).json()["rows"]]
    return lambda: send(client, "bulk", revision=revision, ticked=marks)


def test_a_bulk_change_does_what_its_preview_showed_and_its_undo_keeps_later_work(tmp_path):
    path = written(tmp_path / "bank.conllu", conllu(*["Dogs/NOUN/2/nsubj bark/VERB/0/root"] * 4))
    client = started(path)
    apply = change_all(client, "form:dogs", "feature", "Number[psor]=Plur")
    with_cell(path, 0, 1, "feats", "Case=Nom")
    assert "Changed 3" in apply()["notice"]
    with_cell(path, 1, 2, "lemma", "bark")
    with_cell(path, 2, 1, "feats", "Number=Dual")
    assert next(fewtrees.read(path)).words[0].feats == "Case=Nom" and path.read_text().count("[psor]=Plur") == 2
    assert "in 1 of the 3 sentences" in send(client, "undo")["notice"]
    values = [(sentence.words[0].feats, sentence.words[1].lemma) for sentence in fewtrees.read(path)]
    assert values == [("Case=Nom", None), ("", "bark"), ("Number=Dual", None), ("", None)]


@pytest.mark.parametrize(
    ("query", "value", "glosses"),
    [
        ("gloss:house", "home", ["home-LOC", "home", "big.home=PL"]),
        ("gloss:hou*", "home", ["home-LOC", "home", "big.home=PL"]),
        ("gloss:loc", "INE", ["house-INE", "house", "big.house=PL"]),
        ("gloss:house-LOC", "indoors", ["indoors", "house", "big.house=PL"]),
        ("gloss:loc", "hut-INE", ["hut-INE", "house", "big.house=PL"]),
    ],
)
def test_a_bulk_change_of_one_morphemes_gloss_keeps_the_others(tmp_path, query, value, glosses):
    path = written(tmp_path / "bank.conllu", glossed("doma/house-LOC dom/house domi/big.house=PL", trees=1))
    change_all(started(path), query, "Gloss", value)()
    assert [misc_value(word.misc, "Gloss") for word in next(fewtrees.read(path)).words] == glosses


@pytest.mark.parametrize("is_by_hand", [False, True])
def test_drafts_have_whole_trees_after_their_clitics_are_split_off(tmp_path, is_by_hand):
    path = tmp_path / "bank.conllu"
    client = started(STORY, None, output=path)
    if is_by_hand:
        written(tmp_path / "bank.language.toml", "[clitics]\nsplit = true\n")
        started(path, None)
    else:
        send(client, "state", statement={"section": "clitics", "key": "split", "value": True})
    sentences = list(fewtrees.read(path))
    assert any(sentence.multiwords for sentence in sentences)
    assert all(word.head is not None for sentence in sentences for word in sentence.words)


def test_undo_takes_back_a_statement_with_all_that_it_did_and_then_earlier_edits(tmp_path):
    path, language = tmp_path / "bank.conllu", tmp_path / "bank.language.toml"
    client = started(STORY, output=path)
    states = [work_in(path)]
    send_edit(client, {"action": "set", "sentence": 0, "values": {"lemma": "mine"}})
    for section, key, value in (("tags", "n", "X"), ("clitics", "split", True)):
        states.append(work_in(path))
        statement = {"section": section, "key": key, "value": value}
        assert "Sentences that changed" in send(client, "state", statement=statement)["notice"]
    stated = language.read_text(), work_in(path)
    for state in reversed(states):
        send(client, "undo")
        assert work_in(path) == state
    assert not language.read_text().strip()
    for _ in states:
        send(client, "redo")
    assert stated == (language.read_text(), work_in(path))
    by_hand = written(language, "# typed by hand\n" + language.read_text()).read_bytes()
    assert "changed elsewhere since" in send(client, "undo") and language.read_bytes() == by_hand


def test_lost_edits_come_back_beside_the_other_editors_and_a_deliberate_change_is_no_loss(tmp_path):
    path = drafts(tmp_path / "bank.conllu")
    client, older = started(path), path.read_bytes()
    send_edit(client, {"action": "set", "sentence": 0, "word": 7, "head": 1, "values": {"lemma": "chart"}})
    with_cell(path, 0, 7, "lemma", "plan")
    assert not send(client)["loss"]
    # Some editors empty the file before they write it.
    written(path, "")
    assert len(send(client)["loss"]["deleted"]) == 2
    with_cell(written(path, older), 0, 1, "lemma", "theirs")
    assert send(client)["loss"] == {"edited": ["1"], "deleted": [], "advised": []}
    assert not send(client, "recover")["loss"]
    assert confirmed(path) == {(0, 1, "lemma"): "theirs", (0, 7, "head"): 1, (0, 7, "lemma"): "chart"}
    written(path, older)
    assert send(client)["loss"] and not send(client, "leave-lost")["loss"] and path.read_bytes() == older


RESHAPINGS = {
    "split-token": {"word": 4, "forms": ["m", "an"]},
    "multiword": {"word": 4, "forms": ["ma", "n"]},
    "join-token": {"word": 3},
    "add-before": {"word": 2, "forms": ["just"]},
    "delete-word": {"word": 3},
    "split-sentence": {"word": 5},
    "join-sentence": {},
}


def with_a_note(path):
    """Change the first sentence's comments and its first word, as in a text editor."""
    written(path, path.read_text().replace("\n1\t", "\n# note = theirs\n1\t", 1))
    with_cell(path, 0, 1, "lemma", "theirs")


@pytest.mark.parametrize("action", RESHAPINGS)
def test_a_lost_change_to_the_words_comes_back_with_the_edits_around_it(tmp_path, action):
    path = drafts(tmp_path / "bank.conllu")
    client, older = started(path), path.read_bytes()
    send_edit(client, {"action": "set", "sentence": 0, "word": 2, "head": 0, "values": {"lemma": "before"}})
    send_edit(client, {"action": action, "sentence": 0, **RESHAPINGS[action]})
    send_edit(client, {"action": "set", "sentence": 0, "word": 4, "values": {"lemma": "after"}})
    mine = work_in(path)
    # An editor that has loaded all this loses nothing.
    with_a_note(path)
    both = work_in(path)
    assert not send(client)["loss"]

    with_a_note(written(path, older))
    theirs = path.read_bytes()
    assert "1" in send(client)["loss"]["edited"]
    notice = send(client, "recover").get("notice", "")
    if action.endswith("-sentence"):
        assert work_in(path) == mine and "bank.conllu.before-review-1.bak" in notice
        assert (tmp_path / "bank.conllu.before-review-1.bak").read_bytes() == theirs
    else:
        assert work_in(path) == both and not notice


@pytest.mark.parametrize("action", RESHAPINGS)
def test_a_change_to_the_words_that_was_undone_is_no_loss(tmp_path, action):
    path = drafts(tmp_path / "bank.conllu")
    client = started(path)
    send_edit(client, {"action": action, "sentence": 0, **RESHAPINGS[action]})
    send(client, "undo")
    with_a_note(path)
    assert not send(client)["loss"]


def test_a_deleted_word_comes_back_after_another_tabs_edit_of_its_sentence(tmp_path):
    path = drafts(tmp_path / "bank.conllu")
    client = started(path)
    send_edit(client, {"action": "delete-word", "sentence": 0, "word": 3})
    with_cell(path, 0, 6, "lemma", "chart")
    with_cell(path, 0, 6, "head", 1)
    send(client, "undo")
    assert next(fewtrees.read(path)).text == "We saw the man with a map."
    assert confirmed(path) == {(0, 7, "lemma"): "chart", (0, 7, "head"): 1}


def test_a_correction_made_before_the_first_review_is_known_and_another_models_guesses_are_not(tmp_path):
    path = drafts(tmp_path / "bank.conllu")
    with_cell(path, 0, 8, "head", 7)
    client = started(path)
    edit = {"action": "set", "sentence": 0, "values": {"lemma": "I"}}
    send_edit(client, edit)
    assert confirmed(path) == {(0, 1, "lemma"): "I", (0, 8, "head"): 7}
    before = path.read_text()
    written(path, as_text(fewtrees.load(STORED / "plain").parse(list(fewtrees.read(path)), keep=["checked"])))
    assert path.read_text() != before and not any(w["checked"] for w in send(client, show=1)["sentence"]["words"])


@pytest.mark.parametrize(
    ("query", "hits"),
    [
        ("fish-1.2", ["fish-1.2 0"]),
        ("MÍRA id:1.1", ["fish-1.1 2"]),
        ('text:"she caught"', ["fish-1.2 0"]),
        ("gloss:acc id:fish-1.1", ["fish-1.1 5"]),
        ("morph:li lemma:kesh id:1.2", ["fish-1.2 4"]),
        ("rel:obl", ["s1 3"]),
        ('deprel:"obl"', []),
        ("form:d*s head:bark", ["s1 1"]),
        ("tag:NOUN head.tag:VERB is:confirmed", ["s1 1", "s1 3", "s2 1"]),
        ("is:faulty is:confirmed rel:det", ["s2 3"]),
        ("arc:guessed id:s1", []),
    ],
)
def test_search(searched, query, hits):
    found = searched.get("/search", params={"query": query}).json()
    assert [f"{key} {word}" for key, words in found for word in words] == hits


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    trees = "Dogs/NOUN/2/nsubj bark/VERB/0/root today/NOUN/2/obl:tmod", "dogs/NOUN/2/obj feed/VERB/0/root we/ADV/2/det"
    return started(STORY, output=written(tmp_path_factory.mktemp("search") / "bank.conllu", conllu(*trees)))


def test_a_word_shows_how_it_was_annotated_elsewhere(searched):
    ways = searched.get("/precedents", params={"key": "s1", "word": 1}).json()
    assert [(way["label"], way["times"]) for way in ways["word"]] == [("NOUN obj", 1)] and not ways["pair"]
    assert searched.get("/search", params={"query": ways["word"][0]["query"]}).json() == [["s2", [1]]]


def test_starting_again_from_a_text_keeps_the_work_and_adds_only_what_is_new(tmp_path):
    story, bank = written(tmp_path / "story.txt", "We saw the man. He ran home."), tmp_path / "story.conllu"
    client = started(story)
    send_edit(client, {"action": "join-sentence", "sentence": 0})
    joined = work_in(bank), analyses(fewtrees.read(bank))
    view = send(started(written(story, "We saw the man. He ran home. It rained.")))
    assert [summary["text"] for summary in view["summaries"]] == ["We saw the man. He ran home.", "It rained."]
    assert (work_in(bank)[:1], analyses(fewtrees.read(bank))[:1]) == joined and "has 1 new" in view["notice"]
    assert send(started(written(tmp_path / "other.txt", "It rained."), output=bank))["count"] == 3


def test_the_starter_drafts_a_flex_file_and_a_corrected_tag_moves_its_arcs(tmp_path):
    client = started(STORY, None, output=tmp_path / "bank.conllu")
    view = send(client)
    before = [word["deprel"] for word in view["sentence"]["words"]]
    edit = {"action": "set", "sentence": 0, "word": 4, "values": {"upos": "NUM"}}
    after = send_edit(client, edit)["sentence"]["words"]
    assert view["model"] == "starter" and "root" in before and before[3] != after[3]["deprel"] == "nummod"


def test_a_refused_start_says_why_and_leaves_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "bank.conllu", as_text(sample()[:3]))
    written(tmp_path / "broken.conllu", "1\tword\n")
    written(tmp_path / "story.txt", "We ran.")
    arcs = {"annotated": {"head": 2, "relation": "obj"}, "proposed": {"head": 2, "relation": "det"}}
    place = {"sent_id": "other-1", "word": 1, "form": "The", "text": "The end", "file": "other.conllu", "line": 1}
    written(tmp_path / "queue.json", json.dumps([{**place, **arcs, "probability": 0.1, "proposed_probability": 0.9}]))
    monkeypatch.setattr("fewtrees.utils.web.hosting.listen", lambda *_: pytest.fail("the review started"))
    before = set(tmp_path.iterdir())
    for arguments, cause in {
        "broken.conllu": "broken.conllu, line 1",
        "bank.conllu --also bnak.conllu": "bnak.conllu: cannot be read",
        "story.txt --queue queue.json": "it is an audit of other.conllu",
        "story.txt -o story.txt": "cannot hold the treebank",
        "story.txt -o broken.conllu": "broken.conllu, line 1",
        "story.txt -o nowhere/bank.conllu": "cannot be written",
        "story.txt --model nothing": "not a model",
    }.items():
        result = cli("review", "--model", GRAPH, *arguments.split())
        assert result.status == 1 and cause in result.err and set(tmp_path.iterdir()) == before, result.err


def test_a_model_that_is_named_gives_way_only_to_its_own_successor(tmp_path):
    path = written(tmp_path / "bank.conllu", as_text(sample()[:3]))
    client = started(path)

    def train(retrainer, treebanks, when_done):
        when_done(shutil.copytree(STORED / "plain", retrainer.model))

    with patch("fewtrees.review.retraining.Retrainer.start", train):
        send(client, "retrain")
    other = shutil.copytree(STORED / "plain", tmp_path / "other")
    assert [send(started(path, model))["model"] for model in (GRAPH, other)] == ["the retrained model", "other"]


def test_another_scheme_is_not_judged_by_ud(tmp_path):
    path = written(tmp_path / "sud.conllu", conllu(*["I/PRON/2/subj saw/VERB/0/root it/PRON/2/comp:obj"] * 3))
    view = send(started(path, None))
    assert not view["sentence"]["problems"] and not view["model"]
    assert set(view["labels"]["deprel"]) == {"subj", "root", "comp:obj"}


def test_a_stale_stamp_other_origins_and_other_files_are_refused(tmp_path):
    written(tmp_path / "private.txt", "private")
    text = "# sound_url = private.txt\n# sent_timecode = 0, 9\n" + conllu("Go/VERB/0/root")
    client = started(written(tmp_path / "bank.conllu", text))
    assert "changed elsewhere" in send(client, "edit", key="s1", stamp="old", edit={"action": "accept", "sentence": 0})
    assert client.get("/sound", params={"key": "s1"}).status_code == 400
    body, kind = json.dumps({"name": "show"}), {"content-type": "application/json"}
    for header in ({"origin": "http://other.invalid"}, {"origin": "null"}, {"host": "other.invalid"}):
        assert client.post("/command", content=body, headers=kind | header).status_code == 403
    assert client.post("/command", content=body, headers={"content-type": "text/plain"}).status_code == 400
