"""`compare`: agreement between two annotators, and their merged file."""

import json

import pytest
from helpers import conllu, written

import fewtrees
from fewtrees.corpus.drafts import confirmed_by_word, drafted_fields


def test_compare_counts_agreement_and_leaves_only_the_disagreements_open(cli, tmp_path):
    same = "we/PRON/2/nsubj ran/VERB/0/root"
    first = conllu("a/X/0/root", "I/PRON/2/nsubj saw/VERB/0/root it/PRON/2/obj here/ADV/2/advmod", same, "ab/X/0/root")
    second = conllu(
        same, "a/X/0/root b/X/1/dep", "I/PRON/2/nsubj saw/VERB/0/root it/DET/2/iobj here/ADV/3/advmod", "z/X/0/root"
    )
    files = written(tmp_path / "a.conllu", first), written(tmp_path / "b.conllu", second)
    result = json.loads(cli("compare", *files, "--json", "-o", tmp_path / "merged.conllu").out)
    assert [result[key] for key in ("shared", "only_first", "only_second", "other_words")] == [2, 1, 1, ["s4"]]
    # By chance, the heads' distances agree in 2*2 + 2*2 + 1*2 of 36 pairs, and the tags in 3*2 + 2*2 + 1*1.
    assert result["agreement"]["head"] == pytest.approx({"words": 6, "agreement": 5 / 6, "kappa": 20 / 26})
    assert result["agreement"]["upos"]["kappa"] == pytest.approx(19 / 25)
    assert result["kinds"] == {"UPOS DET or PRON": 1, "relation iobj or obj": 1, "head of advmod": 1}
    merged = list(fewtrees.read(tmp_path / "merged.conllu"))
    assert [s.text for s in merged] == ["a", "I saw it here", "we ran", "ab", "z"] and len(
        {s.sent_id for s in merged}
    ) == 5
    open_fields = [{"upos", "head", "deprel"} - confirmed for confirmed in confirmed_by_word(merged[1])]
    assert open_fields == [set(), set(), {"upos", "deprel"}, {"head"}] and merged[1].words[3].alt_arc[0] == 3
    assert [bool(drafted_fields(sentence)) for sentence in merged] == [False, True, False, True, False]
    cli("accept", "--strip", tmp_path / "merged.conllu")
    assert "disputed" not in (tmp_path / "merged.conllu").read_text()
    assert "83.33  0.769" in cli("compare", *files).out and "own file" in cli("compare", *files, "-o", files[0]).err


def test_heads_that_each_confirmed_alone_never_merge_into_a_cycle(tmp_path):
    first, second = (
        list(fewtrees.read(written(tmp_path / "own.conllu", conllu(tree))))
        for tree in ("a/X/2/dep b/X/_/_ c/X/0/root", "a/X/_/_ b/X/1/dep c/X/0/root")
    )
    [merged] = fewtrees.compare(first, second).merged
    assert [word.head for word in merged.words] == [2, None, 0] and "head" in merged.comment("disputed")
