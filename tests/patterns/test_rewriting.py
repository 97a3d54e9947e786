"""Rules: what they change, what they skip, what they confirm, and that no other work is lost."""

import random

import pytest
from helpers import STORED, as_text, assert_valid, sample, written
from trees_to_search import DRAFT, TEXT, parsed, rows

import fewtrees
from fewtrees import InputError
from fewtrees.corpus import drafts
from fewtrees.patterns import rewriting
from fewtrees.patterns.changes import apply_rule
from fewtrees.patterns.graph import Graph
from fewtrees.patterns.matching import find
from fewtrees.patterns.queries import parse_query
from fewtrees.patterns.request import RequestError
from fewtrees.patterns.rules import literal, parse_commands

TO_IOBJ = "pattern { e: V -[obj]-> N } commands { e.label = iobj }"


def changed_lines(rules, text=TEXT):
    result = fewtrees.rewrite(parsed(text), rules)
    pairs = zip(text.split("\n"), as_text(result.sentences).split("\n"), strict=True)
    return [new.replace("\t", " ") for old, new in pairs if old != new]


def recorded_draft():
    [sentence] = parsed(DRAFT)
    drafts.mark_draft(sentence, drafts.drafted_fields(sentence), drafts.confirmed_by_word(sentence))
    return sentence


@pytest.mark.parametrize(
    ("pattern", "commands", "lines"),
    [
        (
            "N [lemma=sol]",
            "N.upos = AUX; N.Tense = Pres; N.Mood = Ind; N.Note = x",
            ["4 sóla sol AUX _ Mood=Ind|Tense=Pres 0 root _ Gloss=sing|Note=x"],
        ),
        (
            "N [lemma=sol]",
            'N.lemma = N.form[:-1] + "-"; N.xpos = N.lemma',
            ["4 sóla sól- VERB sól- _ 0 root _ Gloss=sing"],
        ),
        (
            "N [lemma=sol]",
            "N.Person__obj = 3; N.__FEATS__Odd = Yes",
            ["4 sóla sol VERB _ Odd=Yes|Person[obj]=3 0 root _ Gloss=sing"],
        ),
        (
            "N [Tense]",
            "del_feat N.Tense; del_feat N.MSeg; del_feat N.Case",
            ["3 chased chase VERB _ _ 0 root _ Gloss=chase-PST"],
        ),
        ("N [Case=Odd]", "N.Case = Even", ["1 Bá bá NOUN _ _ 4 obl _ Gloss=house|Case=Even"]),
        (
            "N [lemma=her]",
            "N.form = My",
            ["# text = My dogs chased cats today.", "1 My her PRON _ Number[psor]=Sing 2 nmod:poss _ Gloss=3SG.POSS"],
        ),
        ("e: V -[obl]-> N", "e.2 = loc", ["1 Bá bá NOUN _ _ 4 obl:loc _ Gloss=house|Case=Odd"]),
        (
            "V -[obl]-> N",
            "add_edge V -[obj]-> N; del_edge V -[obl]-> N",
            ["1 Bá bá NOUN _ _ 4 obj _ Gloss=house|Case=Odd"],
        ),
        (
            "e: N -[case]-> P; V -> N",
            "add_edge f: V -> P; f.label = e.label; del_edge e",
            ["2 mà mà ADP _ _ 4 case _ Gloss=LOC"],
        ),
        (
            "e: N -[case]-> P",
            "del_edge e; shift N ==> P; add_edge P -[1=comp, 2=e.1]-> N",
            ["1 Bá bá NOUN _ _ 2 comp:case _ Gloss=house|Case=Odd", "2 mà mà ADP _ _ 4 obl _ Gloss=LOC"],
        ),
        # The edge between the two nodes is not shifted, and nor are those that the brackets leave out.
        ("V -[obj]-> O", "shift_out V =[^nsubj|obl:tmod]=> O", ["6 . . PUNCT _ _ 4 punct _ _"]),
        ("V -[obl]-> N", "add_edge V -[obl]-> N; del_edge V -[obj]-> N", []),
    ],
)
@pytest.mark.filterwarnings("ignore:the changes break")
def test_commands_change_only_what_they_say(pattern, commands, lines):
    assert changed_lines(f"pattern {{ {pattern} }} commands {{ {commands} }}") == lines


@pytest.mark.parametrize(
    ("pattern", "commands", "obstacle"),
    [
        ("e: V -[obj]-> O", "del_edge e", "word 4 would have no head"),
        ("V -[obj]-> O", "add_edge V -[iobj]-> O", "word 4 would have two arcs"),
        ("e: V -> N; N -[case]-> P", "del_edge e; add_edge P -[dep]-> N", "cycle"),
        ("A -> V; e: V -[obj]-> O", "del_edge e; add_edge A -[root]-> O", "both roots"),
        ("e: V -[obj]-> O", "e.label = root", "head 3 and relation root"),
        ("A -[root]-> V", "A.upos = X", "anchor"),
        ("V -[obj]-> O", "O.upos = X; V.Case = O.Mood", "O has no Mood"),
        ("V -[obj]-> O", 'O.Case = "a|b"', "cannot stand in CoNLL-U"),
        ("V -[obj]-> O", 'O.upos = "a b"', "cannot stand in CoNLL-U"),
    ],
)
def test_a_match_that_would_break_something_is_skipped_whole_and_listed(pattern, commands, obstacle):
    result = fewtrees.rewrite(parsed(TEXT), f"pattern {{ {pattern} }} commands {{ {commands} }}")
    assert obstacle in result.skipped[0].obstacle and not result.applied and as_text(result.sentences) == TEXT


def test_each_match_reads_the_sentence_as_it_stood_and_each_rule_what_the_last_one_left():
    rules = """
        rule pass_on { pattern { A [lemma]; A < B } commands { B.lemma = A.lemma } }
        rule mark { pattern { N [lemma=her] } commands { N.lemma = N.lemma + "s" } }
    """
    lemmas = [word.lemma for word in fewtrees.rewrite(parsed(TEXT), rules).sentences[0].words]
    assert lemmas == ["hers", "hers", "dog", "chase", "cat", "today"]


def test_of_two_matches_that_disagree_the_first_wins():
    result = fewtrees.rewrite(
        parsed(TEXT), "pattern { V [Tense]; V -> N; N [Number] } commands { V.Number = N.Number }"
    )
    assert result.sentences[0].words[2].feats == "Number=Plur|Tense=Past"
    assert [(bool(p.changes), bool(p.obstacle)) for p in result.proposals] == [(1, 0), (0, 0), (0, 1)]


@pytest.mark.filterwarnings("ignore:the changes break")
def test_whatever_random_rules_do_the_trees_stay_valid_and_the_report_tells_all(tmp_path):
    chance, sentences = random.Random(0), sample()[:12]
    moves = ["del_edge e", "del_edge f", "add_edge A -[dep]-> C", "add_edge C -[dep]-> B", "add_edge B -[dep]-> A"]
    moves += ["shift B ==> C", "shift_out B ==> A", "shift_in A ==> B", "C.upos = B.upos"]
    for _ in range(20):
        commands = "; ".join(chance.sample(moves, chance.randint(1, 3)))
        result = fewtrees.rewrite(sentences, f"pattern {{ e: A -> B; f: B -> C }} commands {{ {commands} }}")
        reported = {(p.hit.index, c.word, c.name, c.new) for p in result.applied for c in p.changes}
        assert reported == {
            (index, new.id, name, str(getattr(new, name)))
            for index, pair in enumerate(zip(sentences, result.sentences, strict=True))
            for old, new in zip(pair[0].words, pair[1].words, strict=True)
            for name in ("upos", "head", "deprel")
            if getattr(old, name) != getattr(new, name)
        }
        sentences = result.sentences
    assert as_text(sentences) != as_text(sample()[:12])
    assert_valid(sentences, tmp_path)


@pytest.mark.parametrize(
    ("commands", "word", "confirmed", "kept"),
    [
        ("O.upos = PROPN", 1, {"upos"}, set()),
        ("O.upos = NOUN", 1, {"upos"}, set()),
        ("O.Case = Acc", 1, {"feats"}, set()),
        ("e.label = iobj", 1, {"deprel"}, set()),
        ("del_edge e; add_edge V -[iobj]-> O", 1, {"head", "deprel"}, set()),
        ("O.Gloss = cat", 1, set(), set()),
        ("O.upos = V.upos", 1, set(), {"upos"}),
        ("shift_out V ==> O", 2, set(), {"head"}),
    ],
)
def test_only_what_a_rule_states_is_confirmed(commands, word, confirmed, kept):
    before = recorded_draft()
    result = fewtrees.rewrite([before], f"pattern {{ e: V -[obj]-> O }} commands {{ {commands} }}")
    [after] = parsed(as_text(result.sentences))
    expected = drafts.confirmed_by_word(before)
    expected[word - 1] |= confirmed
    assert result.applied and drafts.confirmed_by_word(after) == expected
    assert drafts.kept_by_word(after) == [kept if other.id == word else set() for other in after.words]


def test_a_guess_never_takes_the_place_of_a_confirmed_value():
    result = fewtrees.rewrite([recorded_draft()], "pattern { V -[obj]-> O } commands { O.lemma = V.upos }")
    assert "confirmed lemma" in result.skipped[0].obstacle


def test_a_correction_from_another_editor_stays_confirmed_and_a_redraft_keeps_the_rules():
    draft = recorded_draft()
    draft.words[1].upos = "PRON"
    [after] = fewtrees.rewrite([draft], "pattern { e: V -[obj]-> N } commands { e.label = obl }").sentences
    assert after.words[0].arc_prob is None and after.words[1].arc_prob == 0.5
    [redrafted] = fewtrees.load(STORED / "plain").parse([after], keep=["checked"])
    assert (redrafted.words[0].deprel, redrafted.words[1].upos) == ("obl", "PRON")


def test_deps_and_the_second_gloss_follow():
    text = rows("1 a _ X _ _ 0 root 0:root _\n2 b _ X _ _ 1 obj 1:nsubj|1:obj Gloss=it|MGloss=it")
    rule = "pattern { e: V -[obj]-> N } commands { e.label = iobj; N.Gloss = 3SG }"
    assert changed_lines(rule, text) == ["2 b _ X _ _ 1 iobj 1:iobj|1:nsubj Gloss=3SG|MGloss=3SG"]


def test_a_change_can_be_applied_to_chosen_hits_of_a_short_query():
    sentences, request = parsed(TEXT), parse_query("rel:nsubj")
    hits = find(request, map(Graph, sentences))
    rule = parse_commands("W.deprel = nsubj:pass; W.Gloss = " + literal('a "b" c'), request)
    outcome = apply_rule(rule, hits[1:], sentences)
    word = outcome.sentences[1].words[2]
    assert list(outcome.sentences) == [1] and (word.deprel, word.misc) == ("nsubj:pass", ['Gloss=a "b" c'])
    assert as_text(sentences) == TEXT


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("pattern { A [] } commands { ▸del_node A }", "'del_node' is not supported"),
        ("pattern { A [] } commands { A.upos = X; ▸add_node B :> A }", "'add_node' is not supported"),
        ("rule r { pattern { A [] } commands { } } ▸strat main { Onf(r) }", "'strat' is not supported"),
        ("▸package p { }", "'package' is not supported"),
        ('rule r ▸(lex from "a.lex") { }', "lexicons are not supported"),
        ("pattern { A [] } with { A -> B } commands { ▸B.upos = X }", "no node or edge 'B'"),
        ("pattern { A -> B } commands { del_edge ▸e }", "no edge 'e'"),
        ("pattern { A -> B } commands { add_edge ▸A -[a|b]-> B }", "one definite label"),
        ("pattern { A [] } commands { ▸A.head = 1 }", "use del_edge and add_edge"),
        ("pattern { A [] } commands { ▸A.Checked = arc }", "keeps it itself"),
        ("pattern { A [] } commands { del_feat ▸A.form }", "cannot be left empty"),
        ("pattern { A [] }▸", "'commands'"),
    ],
)
def test_a_rule_that_cannot_be_applied_is_refused_at_its_place(marked, cause):
    with pytest.raises(RequestError, match=cause) as caught:
        fewtrees.rewrite([], marked.replace("▸", ""))
    assert caught.value.position == marked.index("▸")


def test_in_place_every_other_byte_stays(tmp_path):
    odd = ("\ufeff" + TEXT.replace("\n\n", "\t\n\n\n").rstrip("\n")).replace("\n", "\r\n")
    path = written(tmp_path / "bank.conllu", odd)
    assert fewtrees.rewrite(path, TO_IOBJ, dry_run=True).applied and path.read_bytes() == odd.encode()
    copy = fewtrees.rewrite(path, TO_IOBJ).copy
    assert path.read_bytes() == odd.replace("\tobj", "\tiobj").encode() and copy.read_bytes() == odd.encode()
    assert not fewtrees.rewrite(path, TO_IOBJ).copy and set(tmp_path.iterdir()) == {path, copy}


def test_what_is_saved_during_a_rewrite_is_kept(tmp_path, monkeypatch):
    path, apply_rules = written(tmp_path / "bank.conllu", TEXT), rewriting.apply_rules
    saves = [TEXT.replace("\tsol\t", "\tsoll\t")]

    def with_a_save_meanwhile(*arguments):
        if saves:
            written(path, saves.pop())
        return apply_rules(*arguments)

    monkeypatch.setattr(rewriting, "apply_rules", with_a_save_meanwhile)
    fewtrees.rewrite(path, TO_IOBJ)
    assert path.read_text("utf-8") == TEXT.replace("\tsol\t", "\tsoll\t").replace("\tobj", "\tiobj")
    assert ["\tsoll\t" in copy.read_text("utf-8") for copy in tmp_path.glob("*.bak")] == [True]


def test_another_treebank_is_not_written_over(tmp_path):
    path, other = written(tmp_path / "a.conllu", TEXT), written(tmp_path / "b.conllu", as_text(sample()[:2]))
    with pytest.raises(InputError, match="--overwrite"):
        fewtrees.rewrite(path, TO_IOBJ, other)
    fewtrees.rewrite(path, TO_IOBJ, other, overwrite=True)
    assert (path.read_text("utf-8"), other.read_text("utf-8")) == (TEXT, TEXT.replace("\tobj", "\tiobj"))


def test_the_other_words_of_a_draft_keep_their_lines():
    draft = as_text(fewtrees.load(STORED / "plain").parse(sample()[:1]))
    [line] = changed_lines("pattern { A -[root]-> N } commands { N.Note = here }", draft)
    assert "Note=here" in line and "Checked" not in line
