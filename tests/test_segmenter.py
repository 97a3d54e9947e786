"""Finding tokens, sentences and words in running text."""

import random
import unicodedata

import pytest
from helpers import as_text, real_data, sample, token_forms

import fewtrees
from fewtrees import MultiwordToken, Sentence, Word
from fewtrees.corpus.sentence import misc_value
from fewtrees.tokenizer import rule_segmenter as segmenter_module
from fewtrees.tokenizer.fitting import train_segmenter
from fewtrees.tokenizer.pretokens import pretokens_of, read_pretokens
from fewtrees.tokenizer.text_reader import TextReader
from fewtrees.training.recipes.recipe import load_recipe

SETTINGS = load_recipe("default").segmenter


def treebank(*sentences):
    """ "|" parts tokens with no space between them, "~" is a space in a token, and "x=a+b" a multiword token."""
    result = []
    for text in sentences:
        sentence = Sentence([])
        for chunk in text.split():
            tokens = chunk.split("|")
            for number, token in enumerate(filter(None, tokens), 1):
                form, _, parts = token.replace("~", " ").partition("=")
                misc, first = ["SpaceAfter=No"] * (number < len(tokens)), len(sentence.words) + 1
                if parts:
                    sentence.multiwords.append(MultiwordToken(first, first + parts.count("+"), form, misc))
                    sentence.words += [Word(first + i, part) for i, part in enumerate(parts.split("+"))]
                else:
                    sentence.words.append(Word(first, form, misc=misc))
        result.append(sentence)
    return result


def segment(sentences, text, **options):
    return list(TextReader(train_segmenter(sentences, SETTINGS), **options).sentences([text]))


def word_forms(sentences):
    return [word.form for sentence in sentences for word in sentence.words]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It costs 3.50, or 1,000 (maybe).", "It costs 3.50 , or 1,000 ( maybe ) ."),
        ("Why? Because! So… Yes", "Why ? / Because ! / So … / Yes"),
        ('He said "Go." Then J. Smith left...', 'He said " Go . " / Then J . Smith left ...'),
        ("«Oui» — dit-il, l’homme", "« Oui » — dit-il , l’homme"),
        (
            "See https://example.org/a?b=1&c=2, or me@example.org.",
            "See https://example.org/a?b=1&c=2 , or me@example.org .",
        ),
        ("Nice👩‍👩‍👧👍🏽🇮🇪ok #tag", "Nice 👩‍👩‍👧 👍🏽 🇮🇪 ok #tag"),
        ("वह घर गया। मैं आया।", "वह घर गया । / मैं आया ।"),
        ("می‌روم؟ بله", "می‌روم ؟ / بله"),
        ("你好。「再见！」好", "你 好 。 / 「 再 见 ！ 」 / 好"),
    ],
)
def test_unicode_rules_stand_in_for_what_one_sentence_cannot_teach(text, expected):
    found = token_forms(segment(treebank("A cat sat|."), text))
    assert " / ".join(map(" ".join, found)) == expected


def test_it_learns_words_with_spaces_in_them_even_across_a_line_end():
    known = treebank("ba lo~ti mu|.", "lo~ti ka su~ne|.", "mu su~ne ba|.", "ka ba lo~ti|.") * 8
    [sentence] = segment(known, "ka lo ti mu su\nne.")
    assert word_forms([sentence]) == ["ka", "lo ti", "mu", "su ne", "."]
    assert sentence.words[3].misc == ["SpaceAfter=No", r"SpacesInToken=su\nne"]


def test_it_learns_text_without_spaces():
    known = treebank("我们|喜欢|猫|。|", "猫|喜欢|学生|。|", "学生|看|我们|。|", "我们|看|猫|。|") * 8
    assert token_forms(segment(known, "学生喜欢我们。猫看学生。")) == [
        ["学生", "喜欢", "我们", "。"],
        ["猫", "看", "学生", "。"],
    ]


def test_it_learns_multiword_tokens_by_form_by_suffix_and_by_context():
    known = treebank(
        *(f"Ve {stem}dir={stem}+dir|." for stem in ("ev", "kedi", "su", "gece", "yol", "masa", "kap", "et")),
        *["Le prix des=de+les pommes|.", "Il mange des pommes|.", "Il va au=à+le parc|."] * 4,
    )
    found = segment(known, "Ve kalemdir. Au parc il mange des pommes. Le prix des pommes.")
    assert " ".join(word_forms(found)) == "Ve kalem dir . À le parc il mange des pommes . Le prix de les pommes ."
    assert [token.form for sentence in found for token in sentence.multiwords] == ["kalemdir", "Au", "des"]


def test_it_learns_tokens_that_meet_inside_a_run_of_letters():
    known = treebank(*(f"We {verb}|n't go|." for verb in ("do", "ca", "wo", "did", "is", "are", "was")))
    text = unicodedata.normalize("NFD", "We écouldn’t go.")
    [sentence] = segment(known, text, ranges=True)
    assert (word_forms([sentence]), sentence.multiwords) == (["We", "écould", "n’t", "go", "."], [])
    assert sentence.words[1].misc == ["SpaceAfter=No", "TokenRange=3:10"]


def test_a_treebank_that_records_no_spacing_still_splits_punctuation_off():
    known = sample()
    for token in (token for sentence in known for token in sentence.tokens()):
        token.misc = []
    found = segment(known, 'The cat (a big one) slept. She said "yes", and left.')
    assert (
        " / ".join(map(" ".join, token_forms(found))) == 'The cat ( a big one ) slept . / She said " yes " , and left .'
    )


@pytest.fixture(scope="module")
def english():
    return train_segmenter(sample(), SETTINGS)


def test_chunks_and_windows_change_nothing(english, monkeypatch):
    text = " ".join(sentence.text for sentence in sample()) + "\r\n\r\nhttps://example.org/" + "a" * 700 + " é" * 900
    whole = as_text(TextReader(english, ranges=True).sentences([text]))
    for size in (7, 1013):
        monkeypatch.setattr(segmenter_module, "_WINDOW", 20 + size)
        chunks = [text[start : start + size] for start in range(0, len(text), size)]
        assert as_text(TextReader(english, ranges=True).sentences(chunks)) == whole


def test_no_character_is_lost_and_ranges_point_at_their_tokens(english):
    chance = random.Random(0)
    pieces = [
        *"aZ9.,'\"-|\\_#<é\u0301\u200b\u200d\u0600ß İ中ก😀 \t\n\r\x0b\x1c\x85\xa0\u2028\u3000",
        "n't",
        "'s",
        "www.",
        "가",
    ]
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 30)))
        assert "".join(pretoken.space + pretoken.raw for pretoken in read_pretokens([text])) == text
        assert not any(character.isspace() for pretoken in pretokens_of(text) for character in pretoken.raw)
        covered = ""
        for token in (t for sentence in TextReader(english, ranges=True).sentences([text]) for t in sentence.tokens()):
            start, end = map(int, misc_value(token.misc, "TokenRange").split(":"))
            assert unicodedata.normalize("NFC", text[start:end]) == token.form
            covered += text[start:end]
        # An invisible character that stands alone is recorded with the white space.
        assert covered == "".join(piece for piece in text.split() if piece.strip("\u200b\u200d"))


@pytest.mark.parametrize("path", real_data("ud-2.0/UD_Vietnamese-VTB") + real_data("ud-2.15/UD_Wolof-WTB"))
def test_real_dev_text_is_segmented_well(path):
    [train], [dev] = (map(list, map(fewtrees.read, path.glob(f"*-{part}.conllu"))) for part in ("train", "dev"))
    result = fewtrees.evaluate(dev, segment(train, " ".join(sentence.text for sentence in dev)))
    assert result["Words"].f1 > (0.985 if "Wolof" in path.name else 0.9)
    assert result["Sentences"].f1 > 0.92


def test_a_word_is_as_likely_as_the_treebank_makes_it():
    known = treebank(*["ka lo~ti mu|."] * 3, "ka lo ti mu|.") * 100
    random.Random(0).shuffle(known)
    _, sentence, _ = segment(known, "ka lo ti mu. " * 3)
    assert [word.form_prob for word in sentence.words] == pytest.approx([1, 0.75, 1, 1], abs=0.06)
