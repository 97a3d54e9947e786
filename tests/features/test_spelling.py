"""What typists vary changes no analysis, and lemmas follow the treebank's letters."""

import numpy as np
import pytest
from helpers import TINY, analyses, written

import fewtrees
from fewtrees import Sentence, Word
from fewtrees.features.edits import apply_lemma_rule, lemma_rule
from fewtrees.features.forms import fold
from fewtrees.features.spelling import Speller, Spelling
from fewtrees.model.decoding.lemmas import Lemmatizer, collect_lemmas, forget_typos_lemmas
from fewtrees.reading.tokenizer.splits import SplitRule


def speller(text):
    return Speller(Spelling.of(text.split()), set(map(fold, text.split())))


@pytest.mark.parametrize(
    ("treebank", "typed", "expected"),
    [
        ("a", "\ufeffjour\u00adnaux\u200b\u200f", "journaux"),
        ("a", "می\u200cروم", "می\u200cروم"),
        ("a", "\u200f", "\u200f"),
        ("дом", "была\u0301", "была"),
        ("дом", "ёлки\u0300", "ёлки"),
        ("дім", "Украї\u0301на", "Україна"),
        ("дом", "ѓавол", "ѓавол"),
        ("ѝ " + "дом " * 99, "ѝ", "ѝ"),
        ("ма\u0301н та\u0301р", "ка\u0301н", "ка\u0301н"),
        ("كتب", "كَتَـــبَ", "كتب"),
        ("كتب", "جداً", "جداً"),
        ("שלום", "בַּיִת", "בית"),
        ("בַּיִת", "בַּת", "בַּת"),
        ("rosa amat", "rosā", "rosa"),
        ("rosa amat", "café", "café"),
        ("ou là", "où", "où"),
        ("tzʼiʼ", "b'e’", "bʼeʼ"),
        ("l' l' l’", "quʼ", "qu'"),
        ("oʻz", "bo'l", "boʻl"),
        ("oʻz maʼno", "gʻa'z", "gʻaʼz"),
        ("መጣ ።", "::", "።"),
        ("गया |", "।", "|"),
        ("गया । |", "|", "|"),
    ],
)
def test_a_word_is_read_as_the_treebank_would_write_it(treebank, typed, expected):
    assert speller(treebank).form(typed) == expected


def test_a_model_of_format_1_ignores_only_what_is_invisible():
    assert Speller(Spelling(), ()).form("бы\u00adла\u0301’") == "была\u0301’"


def guess(treebank, form, *examples):
    rules = [lemma_rule(*example) for example in examples]
    lemmatizer = Lemmatizer({"işler\tNOUN": "iş", "Kır\tNOUN": "kır"}, rules, {}, speller(treebank))
    word, shares = (form, "NOUN"), np.array([[0.9, 0.1][: len(rules)]], np.float32)
    return lemmatizer.listed(form, "NOUN") or next(lemmatizer.guesses([word], shares))


def test_the_case_rule_follows_the_treebanks_letters():
    rules = ("Evler", "ev"), ("Evlerde", "ev")
    assert guess("kapı işler", "Işıklar", *rules) == "ışık"
    assert guess("kapı işler", "İzler", *rules) == "iz"
    assert guess("kapı işler", "KIR", *rules) == "kır"
    assert guess("kapı işler", "izmir", ("ankara", "Ankara")) == "İzmir"
    assert guess("it is", "Islands", ("Cats", "cat")) == "island"


def test_typos_and_broken_words_teach_no_lemma():
    sentence = Sentence(
        [
            Word(1, "Sun", "sunflower", "NOUN", head=3, deprel="nsubj"),
            Word(2, "flowers", "flower", "X", head=1, deprel="goeswith"),
            Word(3, "grow", "grow", "VERB", head=0, deprel="root"),
            Word(4, "their", "there", "ADV", feats="PronType=Dem|Typo=Yes"),
            Word(5, "to", "too", "ADV", misc=["CorrectForm=too"]),
        ]
    )
    forget_typos_lemmas([sentence])
    assert collect_lemmas([sentence]) == {"grow\tVERB": "grow"}


def test_a_very_long_token_has_its_rules():
    """The search for a stem would take hours here."""
    form = "a" * 300_000
    assert apply_lemma_rule(lemma_rule(form + "s", form), "cats") == "cat"
    assert SplitRule.between(form + "s", [form, "s"], True)[0].apply("cats") == ["cat", "s"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    rows = [
        ["Она она PRON _ 2 nsubj", "была быть VERB _ 0 root", "дома дома ADV _ 2 advmod", "። ። PUNCT _ 2 punct"],
        ["Tzʼiʼ tzʼiʼ NOUN _ 2 nsubj", "xbʼe bʼe VERB _ 0 root", ". . PUNCT _ 2 punct"],
        ["Sun sunflower NOUN Typo=Yes 3 nsubj", "flowers _ X _ 1 goeswith", "grow grow VERB _ 0 root"],
    ]
    row = "{}\t{}\t{}\t{}\t_\t{}\t{}\t{}\t_\t_\n"
    text = "".join("".join(row.format(n, *w.split()) for n, w in enumerate(words, 1)) + "\n" for words in rows * 3)
    folder = tmp_path_factory.mktemp("spelling")
    fewtrees.train(written(folder / "train.conllu", text), folder / "model", recipe=TINY, epochs=15, progress=False)
    return fewtrees.load(folder / "model")


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("Она была дома сегодня ።", "Она\u0301 была\u0301 до\u0301ма сего\u0301дня ።"),
        ("Она была дома сегодня", "\u200eОна бы\u00adла\u200b до\u2060ма сего\u00adдня"),
        ("Cheʼ xbʼe pa jaʼ .", "Che' xb’e pa ja´ ."),
        ("መጣ ።", "መጣ ::"),
    ],
)
def test_typed_text_gets_the_clean_texts_analysis_and_keeps_its_forms(trained, clean, typed):
    [expected], [found] = (trained.parse(text) for text in (clean, typed))
    assert [word.form for word in found.words] == typed.split()
    assert [row[1:] for row in analyses([found])[0]] == [row[1:] for row in analyses([expected])[0]]
    assert [word.arc_prob for word in found.words] == [word.arc_prob for word in expected.words]


def test_training_takes_no_lemma_from_a_broken_word(trained):
    [sentence] = trained.parse("Sun flowers grow")
    assert sentence.words[0].upos == "NOUN"
    assert "flower" not in sentence.words[0].lemma


@pytest.mark.parametrize("form", [".", "...", "«", "1990", "3,5", "-s"])
@pytest.mark.parametrize("example", [("a", "ea"), ("making", "make"), ("cats", "cat")])
def test_a_lemma_rule_does_not_apply_to_a_word_without_a_stem(example, form):
    assert apply_lemma_rule(lemma_rule(*example), form) is None


def test_a_lemma_rule_adds_letters_only_beside_a_part_of_the_word():
    add_e = lemma_rule("mak", "make")
    assert [apply_lemma_rule(add_e, form) for form in ("Dr.", "ma'", "ma\u0301")] == [None, "ma'e", "máe"]


def test_a_lemma_rule_gives_way_where_it_would_cut_other_letters_than_in_training():
    lemmas = {"walking\tVERB": "walk", "walks\tVERB": "walk"}
    lemmatizer = Lemmatizer(lemmas, [lemma_rule("walking", "walk"), lemma_rule("walks", "walk")], {})
    words = [("jumping", "VERB"), ("jumps", "VERB"), ("Sings", "VERB")]
    shares = np.array([[0.7, 0.3]] * len(words), np.float32)
    assert list(lemmatizer.guesses(words, shares)) == ["jump", "jump", "sing"]
