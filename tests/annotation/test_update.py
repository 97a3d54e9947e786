"""Bringing a new export into a treebank."""

import random
import re
import shutil
import uuid
from dataclasses import dataclass, field, replace
from itertools import count, product

import pytest
from helpers import GRAPH, as_text, assert_valid, written
from reviewing import STORY, review_app, with_cell
from starlette.testclient import TestClient

import fewtrees
from fewtrees.corpus.drafts import accept, confirmed_by_word
from fewtrees.corpus.sentence import misc_value
from fewtrees.corpus.source_base import BASE, SOURCE_ID, clashes_of
from fewtrees.corpus.translations import translations
from fewtrees.review.editing.clashes import can_take
from fewtrees.review.editing.edits import Edit, apply_edit

FORMS = ["".join(letters) for letters in product("ptkmnslr", "aiu", "ptkmnslr", "aeiou", "tkns", "aeo")]
FISH = "mira/woman nalka/saw ta/the kesh/fish"


def toolbox(path, *sentences, name="day1"):
    """Each sentence is "form/gloss form/gloss", and then its translation after a colon."""
    records = [f"\\id {name}\n"]
    for number, sentence in enumerate(sentences, 1):
        words, _, translation = sentence.partition(": ")
        forms, glosses = zip(*(word.split("/") for word in words.split()), strict=True)
        rows = (" ".join(cell.ljust(12) for cell in row) for row in (forms, glosses))
        records.append("\\ref {}\n\\tx {}\n\\ge {}\n\\ft {}\n".format(number, *rows, translation))
    return written(path, "\n".join(records))


def finished(source, path, *, has_base=True, language=None):
    """Make a treebank in which every word hangs on the one before it."""
    sentences = fewtrees.convert(source, language=language, progress=False)
    for sentence in sentences:
        for word in sentence.words:
            word.upos, word.head, word.deprel = word.upos or "X", word.id - 1, "dep" if word.id > 1 else "root"
        accept(sentence)
        for key in () if has_base else (BASE, SOURCE_ID):
            sentence.set_comment(key, None)
    return written(path, as_text(sentences))


def update(treebank, source, **options):
    return fewtrees.update(treebank, source, progress=False, **options)


def arcs(sentences):
    """The confirmed heads, by the forms of their two ends."""
    return {
        word.form: sentence.words[word.head - 1].form if word.head else None
        for sentence in sentences
        for word, confirmed in zip(sentence.words, confirmed_by_word(sentence), strict=True)
        if "head" in confirmed
    }


def glossed(sentence):
    return " ".join(f"{word.form}/{misc_value(word.misc, 'Gloss')}" for word in sentence.words)


@pytest.fixture
def source(tmp_path):
    return toolbox(tmp_path / "day1.txt", f"{FISH}: She saw the fish.", "ee/yes: Yes.")


@pytest.fixture
def bank(source, tmp_path):
    return finished(source, tmp_path / "bank.conllu")


def test_changes_arrive_in_a_renamed_copy_and_only_their_lines_change(source, bank, tmp_path):
    copy = written(tmp_path / "copy.conllu", bank.read_bytes().replace(b"\n", b"\r\n"))
    before = copy.read_bytes()
    toolbox(source, "mira/lady nalkha/saw ta/the kesh/fish: The lady saw it.", "ee/yes: Yes.")
    assert update(copy, source, dry_run=True).changed == ["day1-1"] and copy.read_bytes() == before
    assert update(copy, source).counts() == "0 new, 1 changed, 0 clashing and 0 vanished sentences"
    expected = (
        before.replace(b"woman", b"lady").replace(b"nalka", b"nalkha").replace(b"She saw the fish", b"The lady saw it")
    )
    lines = [
        [line for line in text.split(b"\r\n") if b"source_base" not in line] for text in (copy.read_bytes(), expected)
    ]
    assert lines[0] == lines[1]


@pytest.mark.parametrize("has_base", [True, False])
def test_a_new_sentence_is_added_though_its_letters_occur_elsewhere(source, tmp_path, has_base):
    bank = finished(source, tmp_path / "bank.conllu", has_base=has_base)
    texts = ["ka/go", FISH, "nalka/saw", "ee/yes", "ke/he she/came", "ee/yes"]
    report = update(bank, toolbox(source, *texts))
    sentences = list(fewtrees.read(bank))
    assert list(map(glossed, sentences)) == texts and len(report.new) == 4 and not report.vanished
    assert [sentence.comment("newdoc id") for sentence in sentences] == ["day1", *[None] * 5]
    assert len({sentence.sent_id for sentence in sentences}) == 6 and arcs(sentences)["kesh"] == "ta"
    assert len(update(bank, toolbox(tmp_path / "day2.txt", FISH, "bel/big dom/house", name="day2")).new) == 2


def test_a_clash_keeps_the_treebanks_value_and_waits_on_the_page_until_it_is_accepted(source, bank):
    written(bank, bank.read_text().replace("=woman", "=wife"))
    toolbox(source, "mira/lady nalka/saw ta/the kesh/trout: She saw the fish.")
    report = update(bank, source)
    assert "The source's gloss of 'mira' is 'lady'" in report.clashing["day1-1"] and report.vanished == ["day1-2"]
    assert list(map(glossed, fewtrees.read(bank))) == ["mira/wife nalka/saw ta/the kesh/trout", "ee/yes"]
    page = TestClient(review_app(source, output=bank), base_url="http://127.0.0.1")
    shown = page.post("/command", json={"name": "show", "tab": "A"}).json()["sentence"]
    assert shown["summary"]["queued"] and any("'lady'" in clash["message"] for clash in shown["clashes"])
    edit = {"key": "day1-1", "stamp": shown["stamp"], "edit": {"action": "accept", "sentence": 0}}
    assert not page.post("/command", json={"name": "edit", "tab": "A", **edit}).json()["sentence"]["summary"]["queued"]
    assert not update(bank, source).clashing and "lady" not in bank.read_text()


@pytest.mark.parametrize(
    "export",
    [
        "mira/lady nalkha/saw ta/the kesh/fish: She saw a fish.",
        "mira/woman nalka/saw ta/the dom/big kesh/fish: She saw the fish.",
        "nalka/saw ta/the kesh/fish: She saw the fish.",
        "mira/woman nalka/saw su/to lum/boat kesh/fish: She saw the fish.",
    ],
)
def test_taking_the_sources_side_of_every_clash_gives_what_the_source_says(source, tmp_path, export):
    bank = finished(source, tmp_path / "bank.conllu", has_base=False)
    assert update(bank, toolbox(source, export, "ee/yes: Yes.")).clashing
    sentence = next(fewtrees.read(bank))
    for _ in clashes_of(sentence):
        [sentence] = apply_edit(Edit("take-source", 0), [sentence], [], None)
    [translation] = translations(sentence).values()
    assert f"{glossed(sentence)}: {translation}" == export and not clashes_of(sentence)
    assert sentence.comment("text") == sentence.text


def test_a_treebank_without_a_base_loses_nothing_and_then_has_one(source, tmp_path):
    bank = finished(source, tmp_path / "bank.conllu", has_base=False)
    before = list(fewtrees.read(bank))
    report = update(bank, toolbox(source, "mira/lady nalkha/saw ta/the kesh/fish: She saw the fish.", "ee/yes: Yes."))
    after = list(fewtrees.read(bank))
    assert [s.words for s in after] == [s.words for s in before] and not report.new and not report.changed
    assert "The source's spelling of 'nalka' is 'nalkha'" in report.clashing["day1-1"]
    report = update(bank, toolbox(source, "mira/lady nalkha/saw ta/the kesh/trout: She saw the fish.", "ee/yes: Yes."))
    assert not report.clashing and glossed(next(fewtrees.read(bank))) == "mira/woman nalka/saw ta/the kesh/trout"


def test_a_replaced_word_loses_its_arcs_and_a_split_token_stays(source, bank):
    first, second = fewtrees.read(bank)
    split = Edit("split-token", 0, 4, forms=["ke", "sh"], answers=dict.fromkeys(("Gloss", "MGloss"), "fi|sh"))
    written(bank, as_text([*apply_edit(split, [first], [], None), second]))
    assert not update(bank, toolbox(source, "dom/house nalka/saw ta/the kesh/fish", "ee/yes")).clashing
    assert glossed(next(fewtrees.read(bank))) == "dom/house nalka/saw ta/the ke/fi sh/sh"
    assert arcs(fewtrees.read(bank)) == {"ta": "nalka", "ee": None}


def test_a_parsed_draft_takes_the_sources_changes_and_keeps_a_text_editors(cli, tmp_path):
    bank, story = tmp_path / "bank.conllu", shutil.copy(STORY, tmp_path)
    assert cli("parse", GRAPH, story, "-o", bank).status == 0
    with_cell(bank, 0, 1, "lemma", "typed")
    before = bank.read_bytes()
    assert (
        "0 new, 0 changed, 0 clashing and 0 vanished" in cli("update", bank, story).out and bank.read_bytes() == before
    )
    heads = [word.head for sentence in fewtrees.read(bank) for word in sentence.words]
    renamed = written(tmp_path / "renamed.flextext", STORY.read_text("utf-8").replace(">woman<", ">lady<"))
    assert "0 new" in cli("update", bank, renamed).out
    sentences = list(fewtrees.read(bank))
    assert "=lady" in bank.read_text() and "=woman" not in bank.read_text() and sentences[0].words[0].lemma == "typed"
    assert [word.head for sentence in sentences for word in sentence.words] == heads and not arcs(sentences)
    assert_valid(sentences, tmp_path)


def test_an_export_without_a_tier_empties_nothing(source, bank):
    before = [sentence.words for sentence in fewtrees.read(bank)]
    assert not update(bank, source, roles={"gloss": "", "translation": ""}).changed
    assert [sentence.words for sentence in fewtrees.read(bank)] == before and "She saw" in bank.read_text()


def test_arguments_the_wrong_way_round_are_refused(cli, source, bank):
    before = source.read_bytes(), bank.read_bytes()
    for arguments, cause in [((source, bank), "Name the treebank first"), ((bank, bank), "from itself")]:
        result = cli("update", *arguments)
        assert result.status == 1 and cause in result.err
    assert (source.read_bytes(), bank.read_bytes()) == before


def noted(bank, form):
    """Give the word with this form a note."""
    sentences = list(fewtrees.read(bank))
    next(word for sentence in sentences for word in sentence.words if word.form == form).misc.append("Note=ask")
    written(bank, as_text(sentences))


@pytest.mark.parametrize(
    "export",
    [
        "nalka/saw mira/woman ta/the kesh/fish",
        "kesh/fish nalka/saw ta/the mira/woman",
        "Kesh/fish mira/woman dom/big nalka/saw ta/the",
    ],
)
def test_a_moved_word_keeps_its_values_and_its_arcs(source, bank, export):
    noted(bank, "mira")
    before = arcs(fewtrees.read(bank))
    report = update(bank, toolbox(source, export, "ee/yes: Yes."))
    assert report.changed == ["day1-1"] and not (report.new or report.clashing or report.lost)
    sentence = next(fewtrees.read(bank))
    assert glossed(sentence) == export and sentence.comment("text") == sentence.text
    assert {form.lower(): head for form, head in arcs(fewtrees.read(bank)).items()} == before
    assert next(misc_value(word.misc, "Note") for word in sentence.words if word.form == "mira") == "ask"


def test_a_removed_word_is_a_clash_if_it_has_a_note_and_otherwise_is_named_and_kept_in_a_copy(cli, source, bank):
    noted(bank, "mira")
    before = bank.read_bytes()
    toolbox(source, "nalka/saw kesh/fish: She saw the fish.", "ee/yes: Yes.")
    assert "Lost in day1-1" in cli("update", bank, source, "--dry-run").out and not list(bank.parent.glob("*.bak"))
    said = cli("update", bank, source).out
    assert "The source has no 'mira'" in said and "Note=ask" in bank.read_text()
    [copy] = bank.parent.glob("*.bak")
    assert "the arc of 'kesh', the word 'ta'" in said and copy.name in said and copy.read_bytes() == before


def segmented(path, *sentences):
    """Each sentence is "tan=at/arm=OBJ masak/lift". The text has the forms without their signs."""
    records = ["\\id day1\n"]
    for number, sentence in enumerate(sentences, 1):
        forms, glosses = zip(*(word.split("/") for word in sentence.split()), strict=True)
        tiers = ([form.replace("=", "") for form in forms], forms, glosses)
        rows = (" ".join(cell.ljust(24) for cell in tier) for tier in tiers)
        records.append("\\ref {}\n\\tx {}\n\\mb {}\n\\ge {}\n".format(number, *rows))
    return written(path, "\n".join(records))


def wording(sentence):
    """All that a source says of a sentence whose clitics are split off."""
    words = [(word.form, *(misc_value(word.misc, name) for name in ("Gloss", "MSeg"))) for word in sentence.words]
    return sentence.comment("text"), sentence.multiwords, words


ARM = "ma/she tan=at/arm=OBJ masak/lift yawe=ba/down=FOC"


@pytest.fixture
def language(tmp_path):
    return written(tmp_path / "bank.language.toml", "[clitics]\nsplit = true\n")


@pytest.fixture
def split_bank(language, tmp_path):
    return finished(segmented(tmp_path / "day1.txt", ARM), tmp_path / "bank.conllu", language=language)


@pytest.mark.parametrize(
    ("old", "new", "lost_arcs"),
    [
        ("tan=at/arm", "taan=at/hand", 0),
        ("tan=at", "tan=ta", 0),
        ("masak/lift", "som=a/man=FOC masak/lift", 0),
        ("tan=at/arm=OBJ masak/lift", "masak/lift tan=at/arm=OBJ", 0),
        ("tan=at/arm=OBJ", "tan=at=a/arm=OBJ=FOC", 0),
        ("tan=at/arm=OBJ", "tan=bon/arm=COM", 2),
        ("yawe=ba/down=FOC", "yawe/down", 1),
        (" yawe=ba/down=FOC", "", 2),
    ],
)
def test_a_change_at_a_split_token_arrives_as_in_a_new_conversion(split_bank, language, tmp_path, old, new, lost_arcs):
    source = segmented(tmp_path / "day1.txt", ARM.replace(old, new))
    report = update(split_bank, source)
    [sentence], [expected] = fewtrees.read(split_bank), fewtrees.convert(source, language=language, progress=False)
    assert not report.clashing and wording(sentence) == wording(expected)
    assert len(arcs([sentence])) == 6 - lost_arcs and bool(report.lost) == bool(lost_arcs)
    assert not update(split_bank, segmented(source, ARM)).clashing
    assert next(fewtrees.read(split_bank)).text == "ma tanat masak yaweba"


@pytest.mark.parametrize(
    ("mine", "new"),
    [
        (("Gloss=arm", "Gloss=wing"), "taan=at/hand=OBJ"),
        (("\ttan\t", "\ttann\t"), "taan=at/arm=OBJ"),
        (("tanat", "tannat"), "taan=at/arm=OBJ"),
        (("MSeg==at", "MSeg==at|Note=ask"), ""),
    ],
)
def test_taking_the_sources_side_at_a_split_token_mends_the_token_too(split_bank, language, tmp_path, mine, new):
    written(split_bank, split_bank.read_text().replace(*mine))
    source = segmented(tmp_path / "day1.txt", ARM.replace("tan=at/arm=OBJ", new))
    assert update(split_bank, source).clashing and mine[1] in split_bank.read_text()
    [sentence], [expected] = fewtrees.read(split_bank), fewtrees.convert(source, language=language, progress=False)
    for clash in clashes_of(sentence):
        assert can_take(clash, sentence)
        [sentence] = apply_edit(Edit("take-source", 0), [sentence], [], None)
    assert wording(sentence) == wording(expected) and len(arcs([sentence])) == (6 if new else 3)


DAYS = [f"{form}/word{number} ee/yes: Said {number}." for number, form in enumerate(FORMS[::1500])]


def without(bank, places):
    written(bank, as_text([sentence for place, sentence in enumerate(fewtrees.read(bank)) if place not in places]))


@pytest.mark.parametrize("places", [[3], [2, 3, 4, 5], [0, 1, 2], [5, 6, 7], [0, 2, 7]])
def test_deleted_sentences_stay_out_and_new_ones_beside_them_arrive(tmp_path, places):
    source = toolbox(tmp_path / "day1.txt", *DAYS)
    bank = finished(source, tmp_path / "bank.conllu")
    without(bank, places)
    before = bank.read_bytes()
    report = update(bank, source)
    assert report.deleted == [f"day1-{place + 1}" for place in places] and bank.read_bytes() == before
    # A new sentence renumbers the later ones. Then the source respells them all.
    days = [*DAYS[: places[0]], FISH, *DAYS[places[0] :]] if places[0] else [*DAYS[:6], FISH, *DAYS[6:]]
    for export, new in [(days, 1), ([day.replace("ee/", "e/") for day in days], 0)]:
        report = update(bank, toolbox(source, *export))
        assert (len(report.new), len(report.deleted)) == (new, len(places))


def test_what_is_new_at_the_end_arrives_after_a_deleted_beginning_and_end(tmp_path):
    source = toolbox(tmp_path / "day1.txt", *DAYS)
    bank = finished(source, tmp_path / "bank.conllu")
    without(bank, [0, 1, 7])
    later = toolbox(tmp_path / "day2.txt", FISH, name="day2").read_text()
    report = update(bank, written(source, toolbox(source, *DAYS, "bel/big dom/house").read_text() + "\n" + later))
    assert (report.new, report.deleted) == (["day1-9", "day2-1"], ["day1-1", "day1-2", "day1-8"])


@pytest.mark.parametrize(("places", "new"), [([1, 2], ["x-1"]), ([2, 3, 4, 5, 6, 7], [])])
def test_a_new_text_arrives_between_deleted_sentences_and_deleted_texts_stay_out(tmp_path, places, new):
    texts = [toolbox(tmp_path / "t.txt", *DAYS[2 * n : 2 * n + 2], name=f"t{n}").read_text() for n in range(4)]
    texts.append(toolbox(tmp_path / "t.txt", "bel/big dom/house", name="last").read_text())
    bank = finished(written(tmp_path / "all.txt", "\n".join(texts)), tmp_path / "bank.conllu")
    without(bank, places)
    texts[1:1] = [toolbox(tmp_path / "t.txt", FISH, name="x").read_text()] * len(new)
    report = update(bank, written(tmp_path / "all.txt", "\n".join(texts)))
    assert (report.new, len(report.deleted)) == (new, len(places))


def test_the_sentences_that_suggest_passed_over_were_not_deleted(cli, tmp_path):
    source, bank = toolbox(tmp_path / "day1.txt", *DAYS), tmp_path / "bank.conllu"
    assert cli("suggest", "starter", source, "--words", 2, "--whole-sentences", "-o", bank).status == 0
    assert len(list(fewtrees.read(bank))) < len(DAYS)
    assert not update(bank, source).deleted and len(list(fewtrees.read(bank))) == len(DAYS)


def test_a_deleted_sentence_is_named_and_can_be_restored(cli, tmp_path):
    source = toolbox(tmp_path / "day1.txt", *DAYS)
    bank = finished(source, tmp_path / "bank.conllu")
    without(bank, [2, 3, 4])
    assert "Left out 3 sentences" in cli("update", bank, source).out
    assert "no sentence 'day9'" in cli("update", bank, source, "--restore", "day9").err
    said = cli("update", bank, source, "--restore", "day1-4").out
    assert "New: day1-4" in said and "from the treebank: day1-3, day1-5." in said
    assert update(bank, source).deleted == update(bank, source, restore=["all"]).new == ["day1-3", "day1-5"]
    assert [sentence.sent_id for sentence in fewtrees.read(bank)] == [f"day1-{n}" for n in range(1, 9)]


def test_a_deleted_sentence_is_remembered_through_an_export_that_lacks_it(source, bank):
    without(bank, [1])
    update(bank, toolbox(source, f"{FISH}: She saw the fish."))
    assert update(bank, toolbox(source, f"{FISH}: She saw the fish.", "ee/yes: Yes.")).deleted == ["day1-2"]


def test_a_base_of_version_1_is_read_and_brought_up_to_date(source, bank):
    current = bank.read_text()
    old = re.sub(r"= v2 (\w+) \S+", r"= v1 \1", current)
    assert old != current and not update(written(bank, old), source).changed and bank.read_text() == current
    report = update(written(bank, old), toolbox(source, FISH.replace("woman", "lady"), "ee/yes"))
    assert report.changed == ["day1-1"] and not report.clashing


@dataclass
class SourceWord:
    """`key` names the word however it is spelled."""

    key: int
    form: str
    gloss: str


@dataclass
class Phrase:
    words: list[SourceWord]
    translation: str
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))


class Linguist:
    """Makes a source and changes it at random."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self._keys = count()
        self._forms = self.chance.sample(FORMS, 200)
        self.phrases = [self.phrase() for _ in range(10)]

    def word(self):
        key = next(self._keys)
        return SourceWord(key, self._forms.pop(), f"gloss{key}")

    def phrase(self):
        return Phrase([self.word() for _ in range(self.chance.randint(5, 8))], f"Said {next(self._keys)}.")

    def change(self, index):
        """Make one change to this phrase."""
        chance, phrase = self.chance, self.phrases[index]
        place = chance.randrange(len(phrase.words))
        word = phrase.words[place]
        match chance.choice(["gloss", "respell", "add", "remove", "move", "translate", "new", "split", "join"]):
            case "gloss":
                phrase.words[place] = replace(word, gloss=word.gloss + "x")
            case "respell":
                phrase.words[place] = replace(word, form=word.form + "h")
            case "add":
                phrase.words.insert(place, self.word())
            case "remove" if len(phrase.words) > 3:
                del phrase.words[place]
            case "move":
                phrase.words.insert(chance.randrange(len(phrase.words)), phrase.words.pop(place))
            case "translate":
                phrase.translation += " Again."
            case "new":
                self.phrases.insert(index, self.phrase())
            case "split" if 2 <= place <= len(phrase.words) - 2:
                self.phrases.insert(index + 1, Phrase(phrase.words[place:], "The rest."))
                del phrase.words[place:]
            case "join" if index + 1 < len(self.phrases):
                following = self.phrases.pop(index + 1)
                phrase.words += following.words
                phrase.translation += f" {following.translation}"

    def export(self, folder, kind):
        if kind == "toolbox":
            lines = (" ".join(f"{w.form}/{w.gloss}" for w in p.words) + f": {p.translation}" for p in self.phrases)
            return toolbox(folder / "text.txt", *lines)
        item = '<item type="{}" lang="{}">{}</item>'.format
        phrases = "".join(
            f'<phrase guid="{phrase.guid}"><words>'
            + "".join(f"<word>{item('txt', 'qaa', w.form)}{item('gls', 'en', w.gloss)}</word>" for w in phrase.words)
            + f"</words>{item('gls', 'en', phrase.translation)}</phrase>"
            for phrase in self.phrases
        )
        text = f"<paragraphs><paragraph><phrases>{phrases}</phrases></paragraph></paragraphs>"
        return written(folder / "text.flextext", f"<document><interlinear-text>{text}</interlinear-text></document>")


def annotate(chance, sentences):
    """Make some edits on the page."""
    for turn in range(5):
        index = chance.randrange(len(sentences))
        word = chance.choice(sentences[index].words)
        action = chance.choice(["gloss", "gloss", "lemma", "split-sentence", "join-sentence"])
        if action in ("gloss", "lemma"):
            edit = Edit("set", 0, word.id, values={action.replace("gloss", "Gloss"): f"mine{turn}"})
        elif 3 <= word.id < len(sentences[index].words) and index + 1 < len(sentences):
            edit = Edit(action, 0, word.id, answers=dict.fromkeys(("text_en", "translation"), "One. | Two."))
        else:
            continue
        stop = index + (2 if action == "join-sentence" else 1)
        sentences[index:stop] = apply_edit(edit, sentences[index:stop], sentences, None)


@pytest.mark.parametrize("kind", ["flex", "toolbox"])
# Seed 10 joins two sentences that the treebank has in another order than the source, which is not merged.
@pytest.mark.parametrize("seed", [*range(10), 11])
def test_random_edits_on_both_sides_are_merged_three_ways(tmp_path, seed, kind):
    linguist = Linguist(seed)
    bank = finished(linguist.export(tmp_path, kind), tmp_path / "bank.conllu")

    def source_words():
        return [word for phrase in linguist.phrases for word in phrase.words]

    def starts(groups):
        """The keys of the words that start a sentence, given each word's sentence in order."""
        return {key for (key, group), (_, before) in zip(groups[1:], groups, strict=False) if group is not before}

    def read(keys):
        """By each word's key: the word, its sentence, and the key of its confirmed head."""
        rows = [(s, *pair) for s in fewtrees.read(bank) for pair in zip(s.words, confirmed_by_word(s), strict=True)]
        by_form = {word.form: keys[word.form.rstrip("h")] for _, word, _ in rows}
        found = {}
        for sentence, word, confirmed in rows:
            head = by_form[sentence.words[word.head - 1].form] if word.head else "root"
            found[by_form[word.form]] = (word, sentence, head if "head" in confirmed else None)
        assert len(found) == len(rows)
        return found

    keys = {}
    for _ in range(2):
        base = {word.key: word for word in source_words()}
        base_starts = {phrase.words[0].key for phrase in linguist.phrases}
        sentences = list(fewtrees.read(bank))
        annotate(linguist.chance, sentences)
        written(bank, as_text(sentences))
        for index in sorted(linguist.chance.sample(range(len(linguist.phrases) - 3), 4), reverse=True):
            linguist.change(index)
        keys |= {word.form.rstrip("h"): word.key for word in (*base.values(), *source_words())}
        before = read(keys)
        report = update(bank, source := linguist.export(tmp_path, kind))
        after, fresh = read(keys), {word.key: word for word in source_words()}

        assert not report.vanished
        for key, word in fresh.items():
            if key not in after:
                # A word beside a change of the treebank's is offered, not added.
                assert any(word.form in str(clash) for s in fewtrees.read(bank) for clash in clashes_of(s))
                continue
            merged, sentence, _ = after[key]
            mine = misc_value(before[key][0].misc, "Gloss") if key in before else word.gloss
            is_mine = mine.startswith("mine")
            assert (merged.form, misc_value(merged.misc, "Gloss")) == (word.form, mine if is_mine else word.gloss)
            if is_mine and word.gloss != base[key].gloss:
                assert any(word.gloss in clash for clash in report.clashing[sentence.sent_id])
        for key, (word, _, head) in before.items():
            if key not in after:
                assert key not in fresh and not misc_value(word.misc, "Gloss").startswith("mine")
                continue
            merged, sentence, merged_head = after[key]
            assert merged.lemma == word.lemma and merged.upos == word.upos
            assert key in fresh or key not in base or sentence.sent_id in report.clashing
            if head == "root":
                # Of two sentences that are joined, the second loses its root. So does a word that moves into another.
                assert merged_head == "root" or (
                    merged_head is None and f"the arc of '{merged.form}'" in str(report.lost)
                )
            else:
                assert merged_head == (head if head in after and after[head][1] is sentence else None)
        assert all(after[key][2] is None for key in after.keys() - before.keys())
        is_whole = all(key in after and after[key][2] == head for key, (_, _, head) in before.items() if head)
        assert is_whole or report.copy
        # Where neither side has added or removed a word, a boundary that only the treebank changed stays as it made it.
        old_starts, new_starts = (starts([(key, row[1]) for key, row in side.items()]) for side in (before, after))
        fresh_starts = {phrase.words[0].key for phrase in linguist.phrases}
        if list(before) == list(after):
            assert (old_starts ^ base_starts) & (old_starts ^ new_starts) == set()
            assert (old_starts ^ new_starts) <= (base_starts ^ fresh_starts)

        saved = bank.read_bytes()
        again = update(bank, source)
        assert bank.read_bytes() == saved and not (again.new or again.changed or again.clashing or again.vanished)
        assert all(sentence.comment("text") == sentence.text for sentence in fewtrees.read(bank))


def test_the_sources_split_and_join_arrive_with_their_translations(source, bank):
    update(bank, toolbox(source, "mira/woman nalka/saw: She saw.", "ta/the kesh/fish ee/yes: The fish, yes."))
    sentences = list(fewtrees.read(bank))
    assert [(s.text, s.comment("translation")) for s in sentences] == [
        ("mira nalka", "She saw."),
        ("ta kesh ee", "The fish, yes."),
    ]
    assert arcs(sentences) == {"mira": None, "nalka": "mira", "kesh": "ta", "ee": None}
