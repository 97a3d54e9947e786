"""What glosses and a language file do to conversions, drafts, updates, reviews, models and releases."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import udtools
from glossed_story import export, stated
from helpers import GRAPH, TINY, all_trees, as_text, assert_valid, conllu, sample, tree_marginals, written

import fewtrees
from fewtrees.corpus import drafts
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.sentence import Word, misc_value
from fewtrees.language.applying import applied
from fewtrees.language.file import parse_language, path_beside
from fewtrees.model import steering
from fewtrees.review import opening
from fewtrees.review.editing.edits import Edit, redrafted
from fewtrees.review.language_file import LanguageFile
from fewtrees.review.learner import FurtherTreebanks
from fewtrees.review.store.memory import Memory
from fewtrees.trees.votes import Votes

pytestmark = pytest.mark.filterwarnings("ignore::fewtrees.InputWarning")
ALL_CLITICS = "[clitics]\nsplit = true\n"


def column(sentence, name):
    return [getattr(word, name) for word in sentence.words]


def glosses(sentence):
    return [misc_value(word.misc, "Gloss") for word in sentence.words]


@pytest.fixture(scope="module")
def starter():
    return fewtrees.load("starter")


def test_features_and_lemmas_from_glosses_are_guesses_that_reach_the_network(tmp_path, starter, monkeypatch):
    fewtrees.write(fewtrees.convert(export(tmp_path)), tmp_path / "story.conllu")
    sentence = next(fewtrees.read(tmp_path / "story.conllu"))
    assert column(sentence, "lemma") == ["mira", "dolu", "se", "kesh"]
    assert column(sentence, "feats") == ["Case=Erg", "", "", "Tense=Past"]
    assert drafts.confirmed_by_word(sentence) == [{"upos", "xpos"}] * 4

    read = []
    ensemble = type(starter.parser.ensemble)
    original = ensemble.read
    monkeypatch.setattr(ensemble, "read", lambda self, batch: read.extend(batch) or original(self, batch))
    draft = redrafted(starter.parse([sentence])[0], starter)
    assert read[-1].words[0].feats == draft.words[0].feats == "Case=Erg"
    assert column(draft, "lemma") == column(sentence, "lemma")
    assert drafts.confirmed_by_word(draft) == [{"upos", "xpos"}] * 4

    draft.words[0].feats = "Case=Ins"
    assert redrafted(draft, starter).words[0].feats == "Case=Ins"


def test_a_finished_tree_stays_as_it_is(tmp_path, starter):
    tree = starter.parse(fewtrees.convert(export(tmp_path)))[0]
    drafts.accept(tree)
    for word in tree.words:
        word.lemma, word.feats = None, ""
    language = parse_language(f'{ALL_CLITICS}[tags]\nn = "PROPN"\n[glosses]\nERG = {{ deprel = "obl" }}')
    assert applied(tree, language, ["n"]) is tree
    parsed = starter.with_language(language).parse([tree], keep=["checked"])[0]
    assert not drafts.drafted_fields(parsed)
    assert all(column(parsed, name) == column(tree, name) for name in ("lemma", "feats", "head", "deprel"))


def test_clitics_become_words_and_can_be_joined_again(tmp_path, starter):
    source = export(tmp_path, ("n\tn\tv", "n\tn=post=part\tv"))
    whole = fewtrees.convert(source)
    split = fewtrees.convert(source, language=stated(tmp_path, ALL_CLITICS))
    assert [sentence.text for sentence in split] == [sentence.text for sentence in whole]
    assert glosses(split[0]) == ["woman-ERG", "big fish", "=OBJ", "iam", "cook-PST"]
    assert column(split[1], "lemma") == ["pelu", "lum", "ta", "ma", "sor"]
    assert column(split[1], "upos") == ["NOUN", "NOUN", "ADP", "PART", "VERB"]
    assert [(token.first, token.last) for token in split[1].multiwords] == [(2, 4)]
    assert_valid(starter.parse(split), tmp_path)
    some = applied(split[1], parse_language('[clitics]\nsplit = ["FOC"]'))
    assert glosses(some)[1:3] == ["water=OBJ", "=FOC"]
    again = applied(some, parse_language("[clitics]\nsplit = false"))
    assert [(w.form, w.lemma, sorted(w.misc)) for w in again.words] == [
        (w.form, w.lemma, sorted(w.misc)) for w in whole[1].words
    ]


@pytest.mark.parametrize("clitics", ["", ALL_CLITICS])
def test_a_gloss_steers_its_word_and_a_confirmed_value_wins(tmp_path, starter, clitics):
    entries = 'OBJ = { deprel = "obl:arg" }\niam = { deprel = "discourse" }\nPST = { upos = "AUX", deprel = "aux" }'
    path = stated(tmp_path, f"{clitics}[glosses]\n{entries}")
    model = fewtrees.load("starter", language=path)
    draft = next(model.parse_files(export(tmp_path)))
    relations = column(draft, "deprel")
    assert relations[1:] == ["obl:arg", *(["case"] if clitics else []), "discourse", "root"]
    # The model would have said otherwise, so it is not sure.
    assert draft.words[1].arc_prob < 0.7 and not drafts.confirmed_by_word(draft)[1] & drafts.ARC
    draft.words[1].deprel = "iobj"
    assert redrafted(draft, model).words[1].deprel == "iobj"


def test_word_order_steers_a_model_that_reads_no_counts(tmp_path):
    backwards = "\n".join(" ".join(reversed(column(sentence, "form"))) for sentence in sample()[:30])

    def subjects_before(model):
        words = [word for sentence in model.parse(backwards, input_format="horizontal") for word in sentence.words]
        return sum(word.deprel == "nsubj" and word.id < word.head for word in words)

    told = fewtrees.load(GRAPH, language=stated(tmp_path, '[order]\nnsubj = "after"'))
    assert subjects_before(told) < subjects_before(fewtrees.load(GRAPH)) / 2


def test_steered_marginals_are_those_of_all_trees_weighed_by_their_order():
    random = np.random.default_rng(0)
    scores = random.normal(size=(4, 5))
    marginals = tree_marginals(scores)[1]
    arcs = np.flatnonzero(marginals > 0)
    shares = random.dirichlet([1, 1], 20)
    votes = Votes(marginals, arcs, shares[arcs] * marginals.flat[arcs][:, None], scores=[scores])
    rule = steering.Steering(parse_language('[order]\nobj = "before"'), ["obj", "nsubj"], "root")
    expected = np.zeros((4, 5))
    for heads in all_trees(4):
        weight = 1.0
        for place, head in enumerate(heads):
            side = steering._RIGHT_SIDE if place + 1 < head else steering._WRONG_SIDE
            weight *= np.exp(scores[place, head]) * (shares[place * 5 + head] @ [side, 1] if head else 1)
        expected[range(4), list(heads)] += weight
    # The batch also has a sentence that is left alone, and a longer one.
    others = [Votes.of_tree(np.arange(n), np.zeros(n, int), 2) for n in (1, 6)]
    words = [[Word(number, "w") for number in range(1, n + 1)] for n in (1, 6, 4)]
    alone, _, steered = rule.steered([*others, votes], words, [[None] * len(sentence) for sentence in words])
    assert alone is others[0]
    assert steered.heads == pytest.approx(expected / expected[0].sum())


@pytest.mark.parametrize(("before", "after"), [("", ALL_CLITICS), (ALL_CLITICS, "")])
def test_a_changed_language_file_is_no_news_to_update(tmp_path, starter, before, after):
    treebank = tmp_path / "treebank.conllu"
    trees = starter.parse(fewtrees.convert(export(tmp_path), language=stated(tmp_path, before)))
    for tree in trees:
        drafts.accept(tree)
    fewtrees.write(trees, treebank)
    content = treebank.read_bytes()
    written(path_beside(treebank), f'{after}[features]\nERG = ""\n')
    assert fewtrees.update(treebank, export(tmp_path)) == type(fewtrees.update(treebank, export(tmp_path)))()
    assert treebank.read_bytes() == content

    written(path_beside(treebank), f'{after}[tags]\nn = "PROPN"\n')
    report = fewtrees.update(treebank, export(tmp_path, ("big fish=OBJ", "trout=ACC")))
    assert (report.changed, report.clashing, report.new) == (["s1"], {}, [])
    updated = list(fewtrees.read(treebank))
    assert "".join(glosses(updated[0])) == "woman-ERGtrout=ACCiamcook-PST"
    for old, new in zip(trees, updated, strict=True):
        assert all(column(old, name) == column(new, name) for name in ("form", "upos", "head", "deprel"))
        assert not drafts.drafted_fields(new)


def test_a_review_keeps_its_own_file_and_applies_a_change_to_its_drafts(tmp_path):
    treebank, given = tmp_path / "treebank.conllu", stated(tmp_path, "# Mine\n")

    def open_review():
        with opening.review_folder(treebank) as (folder, _):
            memory = Memory(folder / "memory.sqlite")
            source = opening.Source(export(tmp_path), None, None, Choices(), given)
            editor, _ = opening.open_editor(source, treebank, folder, memory, None, FurtherTreebanks(), "cpu")
        return editor, LanguageFile(editor, memory)

    editor, file = open_review()
    editor.edit(Edit("accept", 1), "tab")
    accepted = editor.file.entries[1].lines
    assert len(file.set_entry("tags", "comp", "ADJ").changes) == 1
    assert len(file.set_entry("tags", "comp", "ADV").changes) == 1
    assert len(file.set_entry("features", "ERG", "Case=Ins").changes) == 2
    assert len(file.set_entry("clitics", "split", True).changes) == 1
    file.set_entry("glosses", "iam", {"deprel": "discourse"})
    with pytest.raises(fewtrees.InputError, match="UD's tags"):
        file.set_entry("tags", "comp", "COMP")
    editor.freshen(0)
    first, _, third = editor.file.sentences
    assert (first.words[0].feats, first.words[2].form, first.words[3].deprel) == ("Case=Ins", "ta", "discourse")
    assert third.words[1].upos == "ADV" and editor.file.entries[1].lines == accepted
    assert [item.value for item in file.inventory().tags if item.key == "comp"] == ["ADV"]

    editor, file = open_review()
    assert file.language.text.startswith("# Mine\n") and file.language.tags == {"comp": "ADV"}
    assert editor.sentence(2).words[1].upos == "ADV" and "source_clash" not in treebank.read_text("utf-8")


def test_a_trained_model_remembers_its_language_file(tmp_path, cli):
    treebank = written(tmp_path / "treebank.conllu", as_text(sample()[:12]))
    path = written(path_beside(treebank), f'{ALL_CLITICS}[tags]\ncomp = "ADJ"\n[features]\nNSG = "Number=Dual"\n')
    fewtrees.train(treebank, tmp_path / "model", recipe=TINY, epochs=1, from_model="none", progress=False)
    path.unlink()
    assert cli("parse", tmp_path / "model", export(tmp_path), "-o", tmp_path / "drafts.conllu")[0] == 0
    _, second, third = fewtrees.read(tmp_path / "drafts.conllu")
    assert len(second.multiwords) == 1 and "Number=Dual" in second.words[0].feats and third.words[1].upos == "ADJ"


def test_a_release_passes_level_5_once_its_lists_are_registered(tmp_path):
    text = conllu("mira/NOUN/4/nsubj se/AUX/4/aux:aff ya/AUX/4/cop lum/NOUN/0/root")
    text = text.replace("mira\t_\tNOUN\t_\t_", "mira\tmira ko\tNOUN\t_\tCase=Abs,Erg|Number[psor]=Sing")
    text = text.replace("se\t_", "se\tse").replace("ya\t_", "ya\tya").replace("\n1", "\n# text = mira se ya lum\n1")
    treebank = written(tmp_path / "My stories.conllu", text)
    written(path_beside(treebank), 'name = "Made up"\ncode = "qaa"\n')
    release = fewtrees.split(treebank, output=tmp_path / "release")
    path, lists = release.sides["test"].path, release.registration
    assert path.name == "qaa_mystories-ud-test.conllu"
    assert "UD_Made_up-MYSTORIES" in (path.parent / "README.md").read_text("utf-8")
    page = (path.parent / "not-to-release" / "register.md").read_text("utf-8")
    assert all(item in page for item in ("`aux:aff`", "`Case=Erg` with NOUN", "`se`", "`mira ko`", "lcode=qaa"))

    features = {}
    for feature, tags in lists.features.items():
        name, value = feature.split("=")
        record = {"permitted": 1, "errors": [], "byupos": {}, "type": "lspec", "doc": "local"}
        record |= {key: [] for key in ("uvalues", "lvalues", "unused_uvalues", "unused_lvalues")}
        record = features.setdefault(name, record)
        record["lvalues"].append(value)
        for tag in tags:
            record["byupos"].setdefault(tag, {})[value] = 1
    functions = {lemma: [{"function": "cop.AUX" if lemma in lists.copulas else "x"}] for lemma in lists.auxiliaries}
    registered = {
        "feats.json": {"features": {"qaa": features}},
        "deprels.json": {"deprels": {"qaa": {name: {"permitted": 1, "errors": []} for name in lists.relations}}},
        "data.json": {"auxiliaries": {"qaa": {lemma: {"functions": found} for lemma, found in functions.items()}}},
        "tospace.json": {"expressions": {"qaa": dict.fromkeys(lists.words_with_spaces)}},
        "edeprels.json": {"edeprels": {}},
    }
    data = tmp_path / "data"
    data.mkdir()
    for name in ("upos.json", "udeprels.json"):
        shutil.copy(Path(udtools.__file__).parent / "data" / name, data)

    def errors(tables):
        for name, content in tables.items():
            (data / name).write_text(json.dumps(content))
        state = udtools.Validator(lang="qaa", level=5, datapath=str(data), output=None).validate_files([str(path)])
        return {incident.testid for incident in state.error_tracker if incident.get_type().name == "ERROR"}

    assert errors(registered) == set()
    assert errors({"data.json": {"auxiliaries": {"qaa": {}}}}) == {"aux-lemma", "cop-lemma"}
