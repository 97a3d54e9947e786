"""Edits to a treebank under review, and what they leave alone."""

import random
import re

import pytest
from helpers import GRAPH, as_text, assert_valid, conllu, real_data, sample, written

import fewtrees
from fewtrees import InputError
from fewtrees.corpus.sentence import FIELDS
from fewtrees.corpus.treebank import TreebankReader
from fewtrees.corpus.treebank_file import ConflictError, TreebankFile
from fewtrees.model.model import load
from fewtrees.review.editing.edits import Edit, apply_edit
from fewtrees.review.editing.glosses import QuestionError

pytestmark = pytest.mark.filterwarnings("ignore:.*so these are gone")

GLOSSED = """\
# sent_id = a
# text = We can't eat  bread.
#text_fr=On ne peut pas
1\tWe\t_\tPRON\t_\t_\t4\tnsubj\t4:nsubj|4.1:nsubj\tGloss=on
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\t_\tAUX\t_\t_\t4\taux\t4:aux\tGloss=peut
3\tn't\t_\tPART\t_\t_\t4\tadvmod\t4:advmod\tGloss=pas
4\teat\t_\tVERB\t_\t_\t0\troot\t0:root\tSpacesAfter=\\s\\s
4.1\teat\t_\tVERB\t_\t_\t_\t_\t4:conj\t_
5\tbread\t\tNOUN\t\t\t4\tobj\t4:obj|4.1:obj\tGloss=pain|SpaceAfter=No\t\t
6\t.\t_\tPUNCT\t_\t_\t4\tpunct\t4:punct\t_

"""


@pytest.fixture(scope="module")
def model():
    return load(GRAPH)


def opened(folder, content, encoding=None):
    return TreebankFile(written(folder / "bank.conllu", content), encoding, folder / "lock")


def edit(file, model, action, word=1, sentence=0, **details):
    stop = sentence + 1 + (action == "join-sentence")
    new = apply_edit(Edit(action, sentence, word, **details), file.sentences[sentence:stop], file.sentences, model)
    file.replace(sentence, stop, new)
    return file.sentences[sentence]


def learned(file):
    """The arcs that training would take."""
    sentences = TreebankReader(None, False).read(file.path)
    return {word.form: (word.head, word.deprel) for s in sentences for word in s.words if word.head is not None}


def confirmed(file):
    """How many values training would take."""
    words = [word for sentence in TreebankReader(None, False).read(file.path) for word in sentence.words]
    return sum(getattr(word, field) is not None for word in words for field in FIELDS)


@pytest.mark.parametrize(
    ("mark", "encoding", "line_end", "tail"),
    [
        ("", "utf-8", "\n", "\n\n"),
        ("\ufeff", "utf-8", "\r\n", ""),
        ("\ufeff", "utf-16-be", "\r\n", "\n"),
        ("", "cp1252", "\n", ""),
        ("", "utf-8", "\r", "\n"),
    ],
)
def test_an_edit_changes_one_line_and_undo_restores_every_byte(model, tmp_path, mark, encoding, line_end, tail):
    text = mark + (GLOSSED + "\t\t\n\n" + conllu("é/X/0/root").rstrip() + tail).replace("\n", line_end)
    file = opened(tmp_path, text.encode(encoding), encoding if not mark else None)
    start = file.entries
    edit(file, model, "set", 3, head=2)
    assert file.path.read_bytes() == text.replace("4\tadvmod\t4:advmod", "2\tadvmod\t2:advmod").encode(encoding)
    file.replace(2, 2, sample()[:1])
    assert len(list(fewtrees.read(file.path, encoding=encoding))) == 3
    file.restore(0, 3, start)
    assert file.path.read_bytes() == text.encode(encoding)


def test_another_writers_work_is_never_overwritten(model, tmp_path):
    first, second = opened(tmp_path, GLOSSED), opened(tmp_path, GLOSSED)
    edit(first, model, "set", values={"lemma": "we"})
    saved = first.path.read_bytes()
    with pytest.raises(ConflictError):
        edit(second, model, "set", values={"lemma": "us"})
    assert first.path.read_bytes() == saved
    written(first.path, saved + b"\n")
    with pytest.raises(ConflictError):
        first.restore(0, 1, second.entries)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("has_model", [True, False])
def test_only_what_a_person_gave_reaches_training(model, tmp_path, has_model):
    file = opened(tmp_path, as_text(fewtrees.load(GRAPH).parse("We saw the man with a map.")))
    model = model if has_model else None
    edit(file, model, "set", 7, head=4)
    assert learned(file) == {"map": (4, None)}
    edit(file, model, "set", 7, values={"deprel": "brand:new", "feats": "B=1|A=2"})
    sentence = edit(file, model, "confirm", 1)
    assert learned(file) == {"map": (4, "brand:new"), "We": (2, "nsubj")} and sentence.words[6].feats == "A=2|B=1"
    assert len([word for word in edit(file, model, "accept").words if "=" in str(word.misc)]) == 1
    assert len(learned(file)) == 8 and "draft" not in file.path.read_text()


def test_arcs_that_a_correction_rules_out_are_parsed_again_as_guesses(model, tmp_path):
    file = opened(tmp_path, GLOSSED)
    sentence = edit(file, model, "set", 4, head=2)
    assert (sentence.words[1].head, sentence.words[1].deprel) == (0, "root") and "ca" not in learned(file)
    assert sentence.words[0].deps == "4:nsubj|4.1:nsubj" and not any(word.lemma for word in sentence.words)
    assert learned(file)["eat"] == (2, None) and learned(file)["bread"] == (4, "obj")


def test_tokens_split_and_join_with_their_glosses_and_every_reference(model, tmp_path):
    file = opened(tmp_path, GLOSSED)
    sentence = edit(file, model, "join-token", 2)
    assert (sentence.words[1].form, sentence.multiwords) == ("can't", [])
    assert "Gloss=peut+pas" in sentence.words[1].misc
    assert sentence.words[3].deps == "3:obj|3.1:obj" and sentence.empty_nodes[3][0].split("\t")[::8] == [
        "3.1",
        "3:conj",
    ]
    sentence = edit(file, model, "multiword", 2, forms=["can", "not"])
    sentence = edit(file, model, "split-token", 5, forms=["br", "ead"], answers={"Gloss": "pain |"})
    assert [word.form for word in sentence.words] == ["We", "can", "not", "eat", "br", "ead", "."]
    assert sentence.text == "We can't eat bread." and "Gloss=pain" in sentence.words[4].misc
    assert learned(file) == {"We": (4, "nsubj"), "eat": (0, "root"), ".": (4, "punct")}
    with pytest.raises(InputError, match="do not spell"):
        edit(file, model, "split-token", 1, forms=["W", "a"])


def test_a_heads_dependents_keep_what_is_still_known_of_their_arcs(model, tmp_path):
    file = opened(tmp_path, re.sub(r"4\.1\t.*\n|\|4\.1:\w+", "", GLOSSED))
    start, sentence = file.entries, edit(file, model, "split-token", 4, forms=["e", "at"])
    assert [word.deprel for word in sentence.words[:3]] == ["nsubj", "aux", "advmod"] and not learned(file)
    assert all(word.deps == f"{word.head}:{word.deprel}" for word in sentence.words)
    file.restore(0, 1, start)
    edit(file, model, "join-token", 4)
    assert learned(file) == {
        "We": (4, "nsubj"),
        "ca": (4, "aux"),
        "n't": (4, "advmod"),
        "eat bread": (0, "root"),
        ".": (4, "punct"),
    }


def test_a_column_of_the_users_own_stays_a_column(tmp_path):
    text = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC NE\n"
    text += "1\tGo\t_\tVERB\t_\t_\t0\troot\t_\t_\tB-x\n\n"
    file = opened(tmp_path, text)
    edit(file, None, "set", values={"lemma": "go"})
    assert file.path.read_text() == text.replace("Go\t_", "Go\tgo")


@pytest.mark.parametrize(
    ("form", "misc", "forms", "shares"),
    [
        (
            "keshenli",
            "MGloss=fish-PL=ACC|MSeg=kesh-en=li",
            "keshen li",
            ["MGloss=fish-PL|MSeg=kesh-en", "MGloss==ACC|MSeg==li"],
        ),
        ("Tánal", "Gloss=DEF=see|MSeg=ta=nal", "Tá nal", ["Gloss=DEF=|MSeg=ta=", "Gloss=see|MSeg=nal"]),
        ('"mira', "AlignBegin=1|AlignEnd=9|Gloss=woman", '" mira', ["AlignBegin=1", "AlignEnd=9|Gloss=woman"]),
        ("ab", "Gloss=can+go|Lang=en", "a b", ["Gloss=can|Lang=en", "Gloss=go|Lang=en"]),
    ],
)
def test_a_split_gives_each_word_its_glosses_and_a_join_gathers_them(tmp_path, form, misc, forms, shares):
    file = opened(tmp_path, f"1\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n")
    words = edit(file, None, "split-token", forms=forms.split(), answers={}).words
    assert ["|".join(word.misc).removesuffix("|SpaceAfter=No") for word in words] == shares
    [word] = edit(file, None, "join-token").words
    assert "|".join(word.misc) == misc


def test_what_cannot_be_divided_is_asked_about_and_a_join_repeats_no_comment(tmp_path):
    comments = "# speaker_id = A\n# sent_timecode = 10, 90\n# text_en = Hi. Go home!\n# note = odd\n"
    text = conllu("Hi/X/0/root gohome/X/1/dep").replace("\n", "\n" + comments, 1)
    file = opened(tmp_path, text.replace("_\n2", "AlignEnd=40\n2").replace("_\n\n", "AlignBegin=50|Gloss=leave\n\n"))
    for action, proposal in (("split-token", "leave | "), ("split-sentence", "Hi. | Go home!")):
        with pytest.raises(QuestionError) as asked:
            edit(file, None, action, 2, forms=["go", "home"], answers={})
        assert asked.value.proposal == proposal
    edit(file, None, "split-sentence", 2, answers={"text_en": "Hi. | Go home!"})
    assert [[s.comment(key) for key in ("text_en", "sent_timecode", "speaker_id", "note")] for s in file.sentences] == [
        ["Hi.", "10, 40", "A", "odd"],
        ["Go home!", "50, 90", "A", None],
    ]
    assert "\n".join(edit(file, None, "join-sentence").comments[1:5]) + "\n" == comments


def test_a_treebanks_own_text_and_notes_survive(model, tmp_path):
    text = conllu("Hi/X/3/dep ,/X/3/dep go/X/0/root").replace("\n", "\n# text = Hi, go\n# confidence = ask Mary\n", 1)
    file = opened(tmp_path, text := text.replace("_\n2", "Checked=JS2019\n2"))
    edit(file, model, "set", 3, values={"lemma": "go"})
    assert file.path.read_text() == text.replace("go\t_", "go\tgo")
    edit(file, None, "split-sentence", 3)
    assert [sentence.comment("text") for sentence in file.sentences] == ["Hi,", "go"]
    assert edit(file, None, "join-sentence").comment("text") == "Hi, go"
    with pytest.raises(InputError, match="control character"):
        edit(file, model, "set", values={"lemma": "a\0"})


@pytest.mark.parametrize("seed", range(2))
def test_any_run_of_edits_keeps_the_text_and_a_valid_file(model, tmp_path, seed):
    chance = random.Random(seed)
    drafts = fewtrees.load(GRAPH).parse("We can't see the river. He didn't go.")
    start = as_text(drafts + sample()[seed : seed + 2])
    file = opened(tmp_path, start)
    letters = "".join(sentence.text for sentence in file.sentences).replace(" ", "")
    actions = ["set"] * 3 + [
        "confirm",
        "accept",
        "split-token",
        "join-token",
        "multiword",
        "split-sentence",
        "join-sentence",
    ]
    done = 0
    for _ in range(60):
        index = chance.randrange(len(file.sentences))
        word = chance.choice(words := file.sentences[index].words)
        details = {"head": chance.randint(0, len(words)), "forms": [word.form[:1], word.form[1:]]}
        action, before = chance.choice(actions), confirmed(file)
        try:
            edit(file, model, action, word.id, index, **details)
            done += 1
        except InputError:
            continue
        assert action == "accept" or confirmed(file) - before <= {"set": 2, "confirm": 3}.get(action, 0)
        assert "".join(sentence.text for sentence in file.sentences).replace(" ", "") == letters
    assert done > 30
    assert_valid(list(fewtrees.read(file.path)), tmp_path)


@pytest.mark.parametrize("path", real_data("ud-2.15/UD_English-EWT/*.conllu"))
def test_a_rich_real_file_is_untouched_around_an_edit(model, path, tmp_path):
    file = opened(tmp_path, path.read_bytes())
    for index in [i for i, sentence in enumerate(file.sentences) if sentence.empty_nodes][:2]:
        edit(file, model, "set", 1, index, values={"lemma": "changed"})
    pairs = zip(file.path.read_bytes().split(b"\t"), path.read_bytes().split(b"\t"), strict=True)
    assert [new for new, old in pairs if new != old] == [b"changed"] * 2
