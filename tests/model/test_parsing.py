"""What text and CoNLL-U get from a trained model."""

import gzip
import lzma
import pickle
import unicodedata

import pytest
from helpers import SAMPLE, analyses, as_text, assert_valid, conllu, real_data, sample, token_forms, written

import fewtrees
from fewtrees import InputError, InputWarning
from fewtrees.corpus.sentence import MAX_WORDS, misc_value

TEXT = "My sister didn't find the café.\nThe children walked to the river.\n\nWe ate bread"


def test_the_saved_model_has_learned_its_treebank(model_folder):
    for options in ({}, {"fast": True}, {"samples": 1}):
        model = fewtrees.load(model_folder, **options)
        result = fewtrees.evaluate(SAMPLE, model.parse(" ".join(sentence.text for sentence in sample())))
        assert min(result[name].f1 for name in ("Words", "Sentences", "UPOS", "Lemmas")) > 0.95
        assert result["LAS"].f1 > 0.85


def test_output_is_a_valid_draft_with_coherent_confidences(model, tmp_path):
    sentences = model.parse(TEXT + " while colourless green ideas slept furiously near whom they saw.")
    assert_valid(sentences, tmp_path)
    assert [sentence.sent_id for sentence in sentences] == ["1", "2", "3"]
    assert [word.form for word in sentences[0].words[2:4]] == ["did", "n't"]
    for sentence in sentences:
        assert sentence.comment("draft") == "lemma upos xpos feats arc"
        mean = sum(word.arc_prob for word in sentence.words) / len(sentence.words)
        assert sentence.confidence == pytest.approx(mean, abs=0.011)
        assert all(0 <= word.arc_prob <= word.head_prob <= 1 for word in sentence.words)
    rivalled = [word for sentence in sentences for word in sentence.words if word.alt_arc]
    assert rivalled
    for word in rivalled:
        head, probability, relation = word.alt_arc
        assert head not in (word.head, word.id) and (head == 0) == (relation == "root")
        assert probability >= 0.1 and probability + word.head_prob <= 1.011


@pytest.mark.parametrize("input_format", ["text", "lines", "horizontal", "vertical", "conllu"])
@pytest.mark.parametrize("text", ["", " \t\r\n\u3000\n"])
def test_nothing_in_gives_nothing_out(model, text, input_format):
    assert model.parse(text, input_format=input_format) == []


@pytest.mark.parametrize("space", ["\t", "\n", "\r", "\r\n", "\xa0", "\u2028", "\x85", "\x0c", "\x1f", "\u3000", "   "])
def test_any_white_space_is_a_space_and_never_breaks_a_row(model, space, tmp_path):
    text = "The children walked to the river."
    sentences = model.parse(space + text.replace(" ", space) + space)
    assert analyses(sentences) == analyses(model.parse(text))
    assert as_text(sentences).splitlines() == as_text(sentences).split("\n")[:-1]
    assert_valid(sentences, tmp_path)


@pytest.mark.parametrize("blank", ["\n\n", "\r\n\r\n", "\r\r", "\n \t\n", "\u2029"])
def test_a_blank_line_always_ends_a_sentence(model, blank):
    first, second = model.parse(f"We saw the{blank}river")
    assert token_forms([first, second]) == [["We", "saw", "the"], ["river"]]
    assert "# newpar" in second.comments


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.txt", TEXT.encode("utf-8-sig")),
        ("crlf.txt", TEXT.replace("\n", "\r\n").encode()),
        ("utf16.txt", TEXT.encode("utf-16")),
        ("nfd.txt", unicodedata.normalize("NFD", TEXT).encode()),
        ("a.txt.gz", gzip.compress(TEXT.encode())),
        ("a.txt.xz", lzma.compress(TEXT.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_however_text_is_saved_it_gets_the_same_trees(model, name, content, tmp_path):
    assert analyses(model.parse_files(written(tmp_path / name, content))) == analyses(model.parse(TEXT))


def test_another_encoding_must_be_named(model, tmp_path):
    path = written(tmp_path / "a.txt", TEXT.encode("cp1252"))
    with pytest.raises(InputError, match=r"a.txt, line 1: byte 0xE9, .*the caf\?.*--encoding"):
        list(model.parse_files(path))
    assert analyses(model.parse_files(path, encoding="cp1252")) == analyses(model.parse(TEXT))


def test_missing_full_stops_capitals_and_curly_quotes_do_little_harm(model):
    def tags(text):
        return [word.upos for sentence in model.parse(text, input_format="lines") for word in sentence.words]

    texts = [sentence.text for sentence in sample() if sentence.text[-3:-1].isalpha()]
    ends = [sentence.words[-1] for sentence in model.parse("\n".join(t[:-1] for t in texts), input_format="lines")]
    assert [word.form for word in ends if word.upos == "PUNCT" or word.deprel == "punct"] == []
    shouted = fewtrees.read(SAMPLE)
    shouted = [fewtrees.Sentence([fewtrees.Word(w.id, w.form.upper()) for w in s.words]) for s in shouted]
    pairs = zip(analyses(model.parse(shouted)), analyses(sample()), strict=True)
    agreement = [ours[2] == gold[2] for sentence in pairs for ours, gold in zip(*sentence, strict=True)]
    assert sum(agreement) / len(agreement) > 0.88
    assert tags("She said “I don’t know.”") == tags('She said "I don\'t know."')


def test_unseen_characters_are_copied_exactly(model, tmp_path):
    tokens = ["Ǆ", "ᚠᚢᚦ", "‽", "🦜", "https://example.org/x_y?a=b|c", "ⴰⵣⵓⵍ", "_", "#", "İstanbul"]
    sentences = model.parse(" ".join(tokens), input_format="lines")
    assert token_forms(sentences) == [tokens]
    known = {(w.upos, w.xpos, w.feats, w.deprel)[i] for s in sample() for w in s.words for i in range(4)}
    assert all({w.upos, w.xpos, w.feats, w.deprel} <= known and w.lemma for w in sentences[0].words)
    assert_valid(sentences, tmp_path)


def test_endless_running_text_is_split_with_a_warning(model_folder, tmp_path):
    words = ["the", "dog", "don't", "see"] * 520
    model = fewtrees.load(model_folder, fast=True)
    with pytest.warns(InputWarning, match="limit of 1,000 words"):
        sentences = list(model.reader().text(" ".join(words)))
    assert [form for forms in token_forms(sentences) for form in forms] == words
    assert len(sentences) == 3 and all(len(sentence.words) <= MAX_WORDS for sentence in sentences)
    # One sentence at the limit is enough to parse, since that takes seconds.
    longest, last = model.parse(sentences[::2])
    assert [word.head for word in longest.words].count(0) == 1
    assert_valid([last], tmp_path)


@pytest.mark.parametrize(("input_format", "between"), [("lines", " "), ("horizontal", " "), ("vertical", "\n")])
def test_a_given_sentence_over_the_limit_is_refused_by_name(model, input_format, between):
    with pytest.raises(InputError, match=r"line 3: sentence 2: 'dog dog .*more than 1,000 words"):
        model.parse("Hello\n\n" + between.join(["dog"] * 3000), input_format=input_format)


def test_given_sentences_and_tokens_are_never_split_or_joined(model):
    lines = model.parse("We ate. They slept.\rand the\n\nriver", input_format="lines")
    assert token_forms(lines) == [["We", "ate", ".", "They", "slept", "."], ["and", "the"], ["river"]]
    expected = [["I", "don't.", "New York", "3", ".", "5"], ["Yes"]]
    for input_format, text in [
        ("horizontal", "I  don't. New\xa0York\t3 . 5\r\n\nYes"),
        ("vertical", "I\tPRON\ndon't.\nNew York\tx\n3\n.\n5\r\n\t\n\nYes"),
    ]:
        sentences = model.parse(text, input_format=input_format, ranges=True)
        assert [[word.form for word in sentence.words] for sentence in sentences] == expected
        start, end = map(int, misc_value(sentences[1].words[0].misc, "TokenRange").split(":"))
        assert text[start:end] == "Yes"


def test_a_sentence_gets_the_same_tree_alone_and_in_any_batch(model):
    sentences = [fewtrees.Sentence(sentence.words[::-1]) for sentence in sample()[:60]]
    for sentence in sentences:
        for number, word in enumerate(sentence.words, 1):
            word.id = number
    assert analyses(model.parse(sentences)) == [analyses(model.parse([sentence]))[0] for sentence in sentences]


def test_ids_stay_unique_across_files(model, tmp_path):
    text = written(tmp_path / "a.txt", "We ate.")
    earlier = written(tmp_path / "b.conllu", as_text(model.parse("We ate. They slept. It rained. I left. He ran.")))
    sentences = list(model.parse_files(text, text, earlier, earlier, text))
    assert len({sentence.sent_id for sentence in sentences}) == len(sentences) == 13
    assert_valid(sentences, tmp_path)
    assert [s.sent_id for s in model.parse_files(text, text, id_prefix="tale-")] == ["tale-1", "tale-2"]


RICH = """\
# sent_id = rich
# text = We don't go
# gloss = kept = as it is
1	We	nonsense	?	?	?	99	?	3:nsubj|3.1:nsubj	Gloss=1PL|ArcProb=0.01|AltArc=9:0.5:x
2-3	don't	_	_	_	_	_	_	_	Note=a b
2	do	_	_	_	_	x	_	0:root	_
3	n't	_	_	_	_	3	_	2:advmod	_
3.1	go	go	VERB	_	_	_	_	2:conj	_
4	go	_	_	_	_	3	_	2:dep	_

"""


def test_conllu_keeps_all_but_the_columns_that_are_replaced(model, tmp_path):
    [sentence] = model.parse(RICH, input_format="conllu")
    lines, before = as_text([sentence]).splitlines(), RICH.splitlines()
    assert [line for line in before if line not in lines] == [before[row] for row in (3, 5, 6, 8)]
    first = sentence.words[0]
    assert (first.upos, first.head, first.misc[0], first.deps) == ("PRON", 4, "Gloss=1PL", "3.1:nsubj|4:nsubj")
    assert first.arc_prob > 0.5 and not first.alt_arc
    assert_valid([sentence], tmp_path)
    assert as_text(model.parse([sentence])) == as_text([sentence])
    bare = as_text(model.parse([sentence], confidence=False))
    assert "Prob" not in bare and "confidence" not in bare and "# draft" in bare


@pytest.mark.parametrize("path", real_data("ud-2.15/UD_English-EWT/*-dev.conllu"))
def test_a_real_file_with_empty_nodes_and_enhanced_arcs_stays_valid(model_folder, path, tmp_path):
    gold = [sentence for number, sentence in enumerate(fewtrees.read(path)) if number < 100 or sentence.empty_nodes]
    parsed = fewtrees.load(model_folder, fast=True).parse(gold)
    assert_valid(parsed, tmp_path)
    assert [(s.multiwords, s.empty_nodes) for s in parsed] == [(s.multiwords, s.empty_nodes) for s in gold]


def test_parsing_leaves_the_callers_sentences_alone(model):
    sentences = sample()[:3]
    model.parse(sentences)
    assert sentences == sample()[:3]


def test_kept_arcs_may_cross_and_carry_unknown_labels(model):
    text = conllu("The/_/3/odd old/X/4/_ dog/_/_/_ slept/_/_/_ ./_/_/_")
    [sentence] = model.parse(text, input_format="conllu", keep=["arc", "upos"])
    the, old, *_ = sentence.words
    assert (the.head, the.deprel, the.arc_prob, the.misc[0]) == (3, "odd", 1, "Checked=arc")
    assert (old.head, old.upos, old.head_prob, old.misc[0]) == (4, "X", 1, "Checked=head,upos")


def test_a_kept_relation_without_a_head_decides_the_root(model):
    [sentence] = model.parse(conllu("We/_/_/root ate/_/_/acl bread/_/_/_"), input_format="conllu", keep=["arc"])
    assert [word.head == 0 for word in sentence.words] == [True, False, False]


def test_keeping_never_turns_a_guess_into_gold(model):
    [gold] = model.parse(sample()[:1], keep=["upos"])
    assert gold.comment("draft") == "lemma xpos feats arc"
    [draft] = model.parse("We ate bread.")
    [again] = model.parse([draft], keep=["upos", "arc"])
    assert again.comment("draft") == draft.comment("draft") and "Checked" not in as_text([again])
    assert [word.arc_prob for word in again.words] == [word.arc_prob for word in draft.words]


def test_keep_checked_parses_around_a_correction_that_made_a_cycle(model):
    [draft] = model.parse("We ate bread.")
    draft.words[1].head, draft.words[1].deprel, draft.words[1].misc = 3, "acl", ["Checked=arc"]
    [sentence] = model.parse(as_text([draft]), input_format="conllu", keep=["checked"])
    assert (sentence.words[1].head, sentence.words[1].deprel, sentence.words[1].misc[0]) == (3, "acl", "Checked=arc")
    assert sentence.words[2].head != 2
    with pytest.raises(InputError, match=r"sentence 1: no tree has the arcs to be kept: .*cycle"):
        model.parse([draft], keep=["arc"])


def test_a_head_given_without_its_relation_stays_confirmed(model):
    [once] = model.parse(conllu("We/_/3/_ ate/_/_/_ bread/_/0/_"), input_format="conllu", keep=["checked"])
    [twice] = model.parse([once], keep=["checked"])
    assert as_text([twice]) == as_text([once])
    assert (twice.words[0].head, twice.words[0].misc[0]) == (3, "Checked=head")


def test_a_kept_guess_without_a_confidence_gets_none(model):
    assert "Prob" not in as_text(model.parse(model.parse("We ate bread.", confidence=False), keep=["arc"]))


def test_likely_mistakes_of_the_caller_are_named(model):
    text = conllu("We/_/0/nsubj ate/_/1/root")
    with pytest.raises(InputError, match="--input-format conllu"):
        model.parse(text, keep=["arc"])
    with pytest.warns(InputWarning, match="rows of ten columns"):
        model.parse(text)
    with pytest.warns(InputWarning, match="'root' at the root alone"):
        model.parse(text, input_format="conllu", keep=["arc"])
    with pytest.raises(InputError, match="IDs 1, 2, 3"):
        model.parse([fewtrees.Sentence([fewtrees.Word(0, "We")])])
    with pytest.raises(TypeError, match="parse_files"):
        model.parse(SAMPLE)


def test_ranges_count_the_byte_order_mark_of_a_string(model):
    assert "TokenRange=1:3" in model.parse("\ufeffWe ate", ranges=True)[0].words[0].misc


def test_conll_x_comes_out_valid(model, tmp_path):
    assert_valid(model.parse("1\tWe\twe\tN\tPRP\t_\t0\tROOT\t0\t_\n", input_format="conllu"), tmp_path)


def test_a_model_can_be_sent_to_another_process(model):
    assert analyses(pickle.loads(pickle.dumps(model)).parse(TEXT)) == analyses(model.parse(TEXT))


def test_doubt_about_the_words_lowers_the_confidence_in_their_arcs(model):
    [found] = model.parse("The farmers' co-op can't e-mail Dr.Li's 3-4 hens.", input_format="lines")
    [given] = model.parse([found])
    ends = [1, *(word.form_prob for word in found.words)]
    assert min(ends) < 0.9
    expected = [word.head_prob * ends[word.id] * ends[word.head] for word in given.words]
    assert [word.head_prob for word in found.words] == pytest.approx(expected, abs=0.011)
