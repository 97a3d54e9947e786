"""Finding tokens, sentences and words in running text."""

import random
import subprocess
import sys
import unicodedata

import pytest
from helpers import GRAPH, as_text, real_data, sample, token_forms

import fewtrees
from fewtrees import MultiwordToken, Sentence, Word
from fewtrees.corpus.sentence import misc_value
from fewtrees.model.model import load_segmenter
from fewtrees.reading.tokenizer import rule_segmenter
from fewtrees.reading.tokenizer.examples import running_text
from fewtrees.reading.tokenizer.fitting import train_segmenter, untrained_segmenter
from fewtrees.reading.tokenizer.pretokens import pretokens_of, read_pretokens
from fewtrees.reading.tokenizer.rule_segmenter import RuleSegmenter
from fewtrees.reading.tokenizer.text_reader import TextReader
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


def shown(segmenter, text):
    return " / ".join(" ".join(word_forms([sentence])) for sentence in TextReader(segmenter).sentences([text]))


def fitted(*sentences):
    return train_segmenter(treebank(*sentences), SETTINGS)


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


@pytest.fixture(scope="module", params=["rules", "stored rules", "a treebank without these cases"])
def any_segmenter(request, english):
    return {"rules": RuleSegmenter(), "stored rules": untrained_segmenter()}.get(request.param, english)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Dr. Bale or Prof. Orr. See lch. 9.", "Ask Dr. Bale or Prof. Orr . / See lch. 9 ."),
        ("Cuir i gCo. Mhuineacháin, m.sh. anseo. Sea.", "Cuir i gCo. Mhuineacháin , m.sh. anseo . / Sea ."),
        ("Städte, z.B. Ulm, siehe Abb. 3.", "Städte , z.B. Ulm , siehe Abb. 3 ."),
        ("Дом на ул. Мира. Ещё 5 км. Всё.", "Дом на ул. Мира . / Ещё 5 км . / Всё ."),
        ("Hmm. We met Tom. He left.", "Hmm . / We met Tom . / He left ."),
        ("Take one.\n2. Stir it.", "Take one . / 2 . Stir it ."),
        ("جاء د. سامي. هل نام؟لا.", "جاء د . سامي . / هل نام ؟ / لا ."),
        ("Bon. « Il pleut. » Elle rit. « Où ? » dit Léa.", "Bon . / « Il pleut . » / Elle rit . / « Où ? » dit Léa ."),
        ('Bon. " Il pleut. " Elle rit. " Oui. "', 'Bon . / " Il pleut . " / Elle rit . / " Oui . "'),
        ("Gut. „ Ja. “ Er ging. »Nein.« Aus.", "Gut . / „ Ja . “ / Er ging . / » Nein . « / Aus ."),
        ("Bon. ‹ Oui ! › Fin. ‘ Non. ’ Fin.", "Bon . / ‹ Oui ! › / Fin . / ‘ Non . ’ / Fin ."),
        ("— Стой! — сказал он. — Иди.", "— Стой ! — сказал он . / — Иди ."),
        ("መጣ:: ሄደች :: በላ፡፡ ጠጣ።ተኛ::ነቃ።", "መጣ :: / ሄደች :: / በላ ፡፡ / ጠጣ ። / ተኛ :: / ነቃ ።"),
        ("वह गया| हम आए | वह सोया।हम उठे||ठीक", "वह गया | / हम आए | / वह सोया । / हम उठे || / ठीक"),
        ("Left | Right :: Up; Down", "Left | Right :: Up ; Down"),
        ("Πού πας; Εδώ. Բարեւ: Ժամը 12:30 է:", "Πού πας ; / Εδώ . / Բարեւ : / Ժամը 12:30 է :"),
        ("ང་ཡིན། ཁོ་རེད།", "ང་ཡིན ། / ཁོ་རེད །"),
        ("She waited.Then what?Nothing.", "She waited . / Then what ? / Nothing ."),
        ("好.好!コーヒー。", "好 . / 好 ! / コーヒー 。"),
        ("แมว กิน\u200bปลา", "แมว กิน\u200b ปลา"),
        ("na ko. ta mi? so", "na ko . / ta mi ? / so"),
        ("ეს სახლია. ის წავიდა.", "ეს სახლია . / ის წავიდა ."),
        ("Ka:n ma?a !xoo ma⁵⁵-ta˧˥ ni=ka =pa.", "Ka:n ma?a !xoo ma⁵⁵-ta˧˥ ni=ka =pa ."),
        ("\ufeffGo \u200f on.\u200e \ufeffStop \u200f12\u200f. \u200b", "Go on .\u200e / Stop \u200f12\u200f ."),
    ],
)
def test_general_knowledge_covers_what_a_treebank_lacks(any_segmenter, text, expected):
    assert shown(any_segmenter, text) == expected


def test_a_treebank_overrules_the_general_knowledge():
    assert shown(fitted(*["To je vlk|.", "Mám krk|.", "Má prst|."] * 5), "Tam je smrk a plch. Ten vrh. Ano.") == (
        "Tam je smrk a plch . / Ten vrh . / Ano ."
    )
    parted = fitted(*["Ask Dr|. Bale now|.", "See Mr|. Orr|."] * 5)
    assert shown(parted, "Ask Mrs. Vane. Go.") == "Ask Mrs . Vane . / Go ."


def test_an_abbreviation_of_the_treebank_is_known_with_a_prefix():
    known = fitted(*["Seo é Uas. Breen|.", "Tá sé anseo|.", "Chuaigh Tom|."] * 5)
    assert shown(known, "Tá an tUas. Ó Sé anseo. Seo Tom.") == "Tá an tUas. Ó Sé anseo . / Seo Tom ."


def test_the_rules_need_neither_torch_nor_numpy():
    modules = "fewtrees.reading.tokenizer.rule_segmenter, fewtrees.reading.tokenizer.text_reader"
    code = f"import sys, {modules}; sys.exit(bool({{'torch', 'numpy'}} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("written", "'ʼ")
def test_words_are_the_same_whichever_apostrophe_is_typed(written):
    glottal = fitted(*(s.replace("'", written) for s in ["Ri tz'i' xb'e|.", "K'o jun ja'|.", "Xwar ri ak'al|."] * 4))
    eliding = fitted(*(s.replace("'", written) for s in ["L'|ami dort|.", "Il aime l'|eau|.", "On part|."] * 4))
    for typed in "'’ʼ‘ʻꞌ´`":
        for segmenter in (glottal, RuleSegmenter()):
            found = shown(segmenter, "Ri che' xq'an. 'Aa ri ja'-ab' uwi'.".replace("'", typed))
            assert found == "Ri che' xq'an . / 'Aa ri ja'-ab' uwi' .".replace("'", typed)
        assert shown(eliding, f"L{typed}eau dort.") == f"L{typed} eau dort ."


def test_single_quotes_around_speech_are_not_letters():
    assert (
        shown(RuleSegmenter(), "'Xb'e ri ja',' xcha'. ‘Jo’!’ Xe'el.")
        == "' Xb'e ri ja' , ' xcha' . / ‘ Jo’ ! ’ / Xe'el ."
    )


def test_tokens_split_as_their_clean_forms_do_and_keep_what_was_typed():
    known = fitted(*["Il va au=à+le parc|.", "Vo dámelo=dá+me+lo|.", "Он-то=Он+-то ушёл|.", "We do|n't go|."] * 5)
    text = "Il va a\u00adu\u200b parc. Vo dá\u00adme\u00adlo. О\u0301н-то ушёл. We \u200edo\u00adnʼt go."
    found = list(TextReader(known, ranges=True).sentences([text]))
    assert [word_forms([sentence])[:-2] for sentence in found] == [
        ["Il", "va", "à", "le"],
        ["Vo", "dá\u00ad", "me\u00ad"],
        ["О\u0301н", "-то"],
        ["We", "\u200edo\u00ad", "nʼt"],
    ]
    for token in (token for sentence in found for token in sentence.tokens()):
        assert text[slice(*map(int, misc_value(token.misc, "TokenRange").split(":")))] == token.form


@pytest.mark.parametrize("mark", ["# newdoc id = d", "# newpar"])
def test_sentence_ends_are_learned_and_scored_though_each_sentence_is_a_paragraph(mark):
    known = treebank(*["هذا بيت|.|", "نام الولد هنا|.|", "جاء الرجل أمس|.|"] * 10)
    for sentence in known:
        sentence.comments.append(mark)
    assert "".join(running_text(known)).strip() == " ".join(sentence.text for sentence in known)
    assert shown(train_segmenter(known, SETTINGS), "أين البيت؟ هذا بيت. نام") == "أين البيت ؟ / هذا بيت . / نام"


def test_held_out_text_has_the_treebanks_paragraphs_and_no_others():
    known = treebank("A title", *["It rains|."] * 30)
    known[1].comments.append("# newpar")
    assert "".join(running_text(known)).strip() == "A title\n\n" + " ".join(["It rains."] * 30)


def test_a_stored_model_keeps_the_rules_that_it_was_fitted_to():
    stored = load_segmenter(GRAPH)
    assert shown(stored, "Ask Dr. Bale.") == "Ask Dr . / Bale ."
    assert shown(stored, "She \u200f left.") == "She left ."


def test_chunks_and_windows_change_nothing(english, monkeypatch):
    text = (
        " ".join(sentence.text for sentence in sample())
        + ' Dr. Orr: " Go. " ' * 9
        + "\r\n\r\nhttps://example.org/"
        + "a" * 700
        + " é" * 900
    )
    whole = as_text(TextReader(english, ranges=True).sentences([text]))
    for size in (7, 1013):
        monkeypatch.setattr(rule_segmenter, "_WINDOW", 20 + size)
        chunks = [text[start : start + size] for start in range(0, len(text), size)]
        assert as_text(TextReader(english, ranges=True).sentences(chunks)) == whole


def test_no_character_is_lost_and_ranges_point_at_their_tokens(any_segmenter):
    def visible(text):
        return text.translate(dict.fromkeys(map(ord, "\u200b\u200d\u200f\ufeff")))

    chance = random.Random(0)
    pieces = [
        *"aZ9.,'\"-|\\_#<é\u0301\u200b\u200d\u0600ß İ中ก😀 \t\n\r\x0b\x1c\x85\xa0\u2028\u3000",
        "n't",
        "'s",
        "www.",
        "가",
        *"ʼ’«»“።।ـ\u064e\u200f\ufeff",
        "::",
        "ም",
        "Dr",
    ]
    for _ in range(200):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 30)))
        assert "".join(pretoken.space + pretoken.raw for pretoken in read_pretokens([text])) == text
        assert not any(character.isspace() for pretoken in pretokens_of(text) for character in pretoken.raw)
        covered = ""
        for token in (t for s in TextReader(any_segmenter, ranges=True).sentences([text]) for t in s.tokens()):
            assert visible(token.form)
            start, end = map(int, misc_value(token.misc, "TokenRange").split(":"))
            assert unicodedata.normalize("NFC", text[start:end]) == token.form
            covered += text[start:end]
        # An invisible character that stands alone is recorded with the white space.
        assert visible(covered) == visible("".join(text.split()))


@pytest.mark.parametrize("path", real_data("ud-2.0/UD_Vietnamese-VTB") + real_data("ud-2.15/UD_Wolof-WTB"))
def test_real_dev_text_is_segmented_well(path):
    [train], [dev] = (map(list, map(fewtrees.read, path.glob(f"*-{part}.conllu"))) for part in ("train", "dev"))
    result = fewtrees.evaluate(dev, segment(train, " ".join(sentence.text for sentence in dev)))
    assert result["Words"].f1 > (0.985 if "Wolof" in path.name else 0.9)
    # Five Wolof sentences end in "g.j.", which no training sentence has, and which looks like "e.g.".
    assert result["Sentences"].f1 > (0.91 if "Wolof" in path.name else 0.92)


def test_a_word_is_as_likely_as_the_treebank_makes_it():
    known = treebank(*["ka lo~ti mu|."] * 3, "ka lo ti mu|.") * 100
    random.Random(0).shuffle(known)
    _, sentence, _ = segment(known, "ka lo ti mu. " * 3)
    assert [word.form_prob for word in sentence.words] == pytest.approx([1, 0.75, 1, 1], abs=0.06)
