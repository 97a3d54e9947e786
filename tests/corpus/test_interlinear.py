"""FLEx, Toolbox, ELAN, CLDF and LIFT, in a made-up language, laid out in the ways that real files are."""

import csv
import io
import json
import random
import unicodedata
import warnings
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pytest
from helpers import assert_valid, written

import fewtrees
from fewtrees import InputError
from fewtrees.corpus.formats import foreign
from fewtrees.corpus.formats.lift import read_lift
from fewtrees.corpus.interlinear.spelling import shared_letters
from fewtrees.corpus.interlinear.tags import TagTable
from fewtrees.corpus.sentence import misc_value
from fewtrees.reading.reader import Reader

STORY = Path(__file__).parents[1] / "field" / "story.flextext"
# Text, words, translation. A word is its form, then each morpheme with its gloss and part of speech.
SENTENCES = [
    (
        "Miraŋ nalka kéšli.",
        "Miraŋ mira/woman/n -ŋ/PL/sfx|nalka nal/see/v -ka/PST/sfx|kéšli kéš/fish/n =li/ACC/clt",
        "The women saw the fish.",
    ),
    (
        "Öye masil, tovu rudka.",
        "Öye öye/3SG/pro|masil ma-/IPFV/pfx sil/sleep/v|tovu tovu/dog/n|rudka rud/run/v -ka/PST/sfx",
        "While he sleeps, the dog ran away.",
    ),
    ("Tovu omka.", "Tovu tovu/dog/n|omka om/eat/v -ka/PST/sfx", "The dog has eaten."),
]
GLOSSED = [
    "Miraŋ/woman-PL nalka/see-PST kéšli/fish=ACC .",
    "Öye/3SG masil/IPFV-sleep , tovu/dog rudka/run-PST .",
    "Tovu/dog omka/eat-PST .",
]
TRANSLATIONS = [translation for *_, translation in SENTENCES]


def analysed(words):
    return [(word.split()[0], [morph.split("/") for morph in word.split()[1:]]) for word in words.split("|")]


def glossed(sentences):
    def word(w):
        return "/".join(filter(None, [w.form, misc_value(w.misc, "Gloss")]))

    return [" ".join(map(word, sentence.words)) for sentence in sentences]


@pytest.fixture
def convert(tmp_path):
    def run(name, content, **options):
        return fewtrees.convert(written(tmp_path / name, content), **options)

    return run


def toolbox(markers="ref tx mb ge ps ft", width=len, per_block=9):
    ref, *aligned, free = markers.split()
    lines = ["\\_sh v3.0  400  Text", "\\id Story"]
    for number, (text, words, translation) in enumerate(SENTENCES, 1):
        lines.append(f"\\{ref} story.{number}")
        pairs = list(zip(text.split(), analysed(words), strict=True))
        for start in range(0, len(pairs), per_block):
            rows = ["", "", "", ""]
            for form, (_, morphs) in pairs[start : start + per_block]:
                rows[0] += form + " "
                for morph in morphs:
                    before, after = (edge * (edge in "-=") for edge in (morph[0][0], morph[0][-1]))
                    cells = [morph[0], before + morph[1] + after, before + morph[2] + after]
                    size = max(map(width, cells)) + 1
                    rows[1:] = [
                        row + cell + " " * (size - width(cell)) for row, cell in zip(rows[1:], cells, strict=True)
                    ]
                rows = [row + " " * (max(map(width, rows)) - width(row)) for row in rows]
            lines += [*(f"\\{marker} {row}" for marker, row in zip(aligned, rows, strict=True)), ""]
        lines += [f"\\{free} {translation}".replace(", ", ",\n"), ""]
    return "\n".join(lines)


def cldf(separator="\t", by_morpheme=False, delimiter=","):
    rows = [["ID", "Language_ID", "Primary_Text", "Analyzed_Word", "Gloss", "Translated_Text", "Meta_Language_ID"]]
    for number, (text, words, translation) in enumerate(SENTENCES, 1):
        morphs = [
            [(form, form[0] * (form[0] in "-=") + gloss + form[-1] * (form[-1] == "-")) for form, gloss, _ in own]
            for _, own in analysed(words)
        ]
        inside = separator * by_morpheme
        lines = [separator.join(inside.join(morph[side] for morph in own) for own in morphs) for side in (0, 1)]
        rows.append([f"ex{number}", "qaa", text, *lines, translation, "stan1293"])
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue()


class Eaf:
    """Builds an ELAN file. Each tier has a linguistic type of its own, with a name that says nothing."""

    def __init__(self):
        self.slots, self.tiers, self.count = [], {}, 0

    def tier(self, name, parent=None, constraint=None, participant=""):
        self.tiers.setdefault(name, (parent, constraint, participant, []))
        return name

    def slot(self, time):
        self.slots.append(time)
        return f"ts{len(self.slots)}"

    def add(self, tier, value, **links):
        self.count += 1
        kind = "REF_ANNOTATION" if "ANNOTATION_REF" in links else "ALIGNABLE_ANNOTATION"
        attributes = "".join(f' {key}="{link}"' for key, link in links.items() if link)
        self.tiers[tier][3].append(
            f'<ANNOTATION><{kind} ANNOTATION_ID="a{self.count}"{attributes}>'
            f"<ANNOTATION_VALUE>{escape(value)}</ANNOTATION_VALUE></{kind}></ANNOTATION>"
        )
        return f"a{self.count}"

    def timed(self, tier, value, start, end):
        return self.add(tier, value, TIME_SLOT_REF1=self.slot(start), TIME_SLOT_REF2=self.slot(end))

    def parts(self, tier, parent, values):
        ids = [None]
        for value in values:
            ids.append(self.add(tier, value, ANNOTATION_REF=parent, PREVIOUS_ANNOTATION=ids[-1]))
        return ids[1:]

    def __str__(self):
        slots = "".join(
            f'<TIME_SLOT TIME_SLOT_ID="ts{n}"' + f' TIME_VALUE="{time}"' * (time is not None) + "/>"
            for n, time in enumerate(self.slots, 1)
        )
        tiers = "\n".join(
            f'<TIER TIER_ID={quoteattr(name)} LINGUISTIC_TYPE_REF="{"lt" + str(n) if constraint else "default-lt"}"'
            + f' PARTICIPANT="{participant}"'
            + f' PARENT_REF="{parent}"' * bool(parent)
            # ELAN does not promise to list a subdivision's annotations in order.
            + f">{''.join(own[::-1] if constraint == 'Symbolic_Subdivision' else own)}</TIER>"
            + f'<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="lt{n}" CONSTRAINTS="{constraint}"/>'
            for n, (name, (parent, constraint, participant, own)) in enumerate(self.tiers.items())
        )
        header = '<HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///D:/story.wav" MIME_TYPE="audio/x-wav"/></HEADER>'
        return f"<ANNOTATION_DOCUMENT>{header}<TIME_ORDER>{slots}</TIME_ORDER>\n{tiers}</ANNOTATION_DOCUMENT>"


ONE, MANY = "Symbolic_Association", "Symbolic_Subdivision"


def elan(names="ref@{} tx@{} wd@{} mb@{} ge@{} ps@{} ft@{}"):
    """Ana says the first and the last sentence, and Bo the second. A tier named - is left out."""
    eaf = Eaf()
    for number, (text, words, translation) in enumerate(SENTENCES):
        speaker = ("Ana", "Bo")[number % 2]
        ref, tx, wd, mb, ge, ps, ft = (name.format(speaker) for name in names.split())
        top, value = (tx, text) if ref == "-" else (ref, f"story_{number:03}")
        host = whole = eaf.timed(eaf.tier(top, participant=speaker), value, 2000 * number, 2000 * number + 1500)
        above = top
        if "-" not in (ref, tx):
            above, [host] = tx, eaf.parts(eaf.tier(tx, top, ONE), whole, [text])
        eaf.parts(eaf.tier(ft, top, ONE), whole, [translation])
        own = analysed(words)
        if wd == "-":
            hosts = [(host, [morph for _, morphs in own for morph in morphs])]
        else:
            forms = text.split() if tx == "-" else [form for form, _ in own]
            hosts = zip(eaf.parts(eaf.tier(wd, above, MANY), host, forms), (morphs for _, morphs in own), strict=True)
            above = wd
        for word, morphs in hosts:
            ids = eaf.parts(eaf.tier(mb, above, MANY), word, [morph[0] for morph in morphs])
            for morph, (_, gloss, pos) in zip(ids, morphs, strict=True):
                eaf.parts(eaf.tier(ps, mb, ONE), morph, [pos])
                eaf.parts(eaf.tier(ge, mb, ONE), morph, [gloss])
    return eaf


def flex(*phrases):
    body = "".join(f"<word><words>{words}</words></word>" for words in phrases)
    paragraphs = f"<paragraphs><paragraph><phrases>{body}</phrases></paragraph></paragraphs>"
    return f"\ufeff<document><interlinear-text>{paragraphs}</interlinear-text></document>"


def items(**values):
    return "".join(
        f'<item type="{key.partition("_")[0]}" lang="{key.partition("_")[2] or "qaa"}">{escape(value)}</item>'
        for key, value in values.items()
    )


def flex_word(*morphs, **values):
    inner = "".join(f'<morph type="{kind}">{own}</morph>' for kind, own in morphs)
    return f"<word>{items(**values)}<morphemes>{inner}</morphemes></word>"


def in_bytes(text):
    return len(text.encode())


FLEX_TIERS = "phrase-segnum-en phrase-txt-cat word-txt-cat morph-txt-cat morph-gls-en morph-msa-en phrase-gls-en"
LAYOUTS = {
    "toolbox by characters.txt": toolbox(),
    "toolbox by bytes.txt": toolbox(width=in_bytes),
    "toolbox wrapped.sfm": toolbox(per_block=2),
    "toolbox with single spaces.txt": "\n".join(" ".join(line.split()) for line in toolbox().splitlines()),
    "toolbox decomposed, for Windows.txt": unicodedata.normalize("NFD", toolbox(width=in_bytes)).replace("\n", "\r\n"),
    "toolbox for an old Mac.txt": toolbox().replace("\n", "\r"),
    "toolbox in UTF-16.txt": toolbox().encode("utf-16"),
    "toolbox without references.txt": "\n".join(line for line in toolbox().split("\n") if "\\ref" not in line),
    "shoebox.db": toolbox("ref t m g p f"),
    "toolbox with its own markers.txt": toolbox("zz qa qb qc qd qe"),
    "toolbox with lexemes.txt": toolbox("ref tx lx gl ps ft"),
    "cldf.csv": cldf(),
    "cldf with escapes.csv": cldf("\\t"),
    "cldf by morpheme.csv": cldf("\\t", by_morpheme=True),
    "cldf with spaces.csv": cldf(" "),
    "cldf from Excel.csv": "\ufeffsep=;\r\nMy examples;;\r\n;;\r\n" + cldf(delimiter=";") + ";;;\r\n",
    "cldf with tabs.txt": cldf(delimiter="\t").encode("utf-16"),
    "elan.EAF": str(elan()),
    "elan with its own names.eaf": str(elan("a-{} b-{} c-{} d-{} e-{} f-{} g-{}")),
    "elan without references.eaf": str(elan("- {} {}_words {}_morphemes {}_gloss {}_POS {}_English")),
    "elan without words.eaf": str(elan("ref@{} tx@{} - mb@{} ge@{} ps@{} ft@{}")),
    "elan from Toolbox.eaf": str(elan("ref@{} - tx@{} mb@{} ge@{} ps@{} ft@{}")),
    "elan with utterance IDs.eaf": str(
        elan("utterance_id@{} utterance@{} w@{} m@{} gloss@{} cat@{} utterance_translation@{}")
    ),
    "elan from FLEx.eaf": str(elan(" ".join("{}_" + name for name in FLEX_TIERS.split()))),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_glossed_sentences(convert, name):
    sentences = convert(name, LAYOUTS[name])
    assert glossed(sentences) == GLOSSED
    assert [sentence.comment("text") for sentence in sentences] == [text for text, *_ in SENTENCES]
    assert [s.comment("translation") or s.comment("text_en") for s in sentences] == TRANSLATIONS
    assert [misc_value(word.misc, "MSeg") for word in sentences[0].words] == ["mira-ŋ", "nal-ka", "kéš=li", None]
    if "cldf" not in name:
        assert [word.upos for word in sentences[1].words] == ["PRON", "VERB", "PUNCT", "NOUN", "VERB", "PUNCT"]
    if "elan" in name:
        assert [sentence.comment("speaker_id") for sentence in sentences] == ["Ana", "Bo", "Ana"]
        assert sentences[1].comment("sent_timecode") == "2000, 3500"
        assert sentences[1].comment("sound_url") == "file:///D:/story.wav"


def test_flex_gives_what_ud_asks_for(cli):
    result = cli("convert", STORY)
    assert result.out.startswith(
        "# newdoc id = fish\n# title = The fish\n# newpar id = fish-1.1-p\n# sent_id = fish-1.1\n"
        "# text = Ta mira nalka bel keshli.\n"
        "# text_en = The woman saw a big fish.\n# draft = lemma feats\n"
    )
    assert (
        "5\tkeshli\tkesh\tNOUN\tn\t_\t_\t_\t_\tGloss=fish=ACC|MGloss=fish=ACC|MSeg=kesh=li|SpaceAfter=No|Checked=lemma|"
        in result.out
    )
    assert (result.out.count("# newdoc"), result.out.count("# newpar")) == (2, 4)
    words, marks = (STORY.read_text().count(tag) for tag in ("<morphemes>", '"punct"'))
    assert f"2 texts, 12 sentences, {words} words ({words} glossed) and {marks} punctuation marks." in result.err
    assert "No UPOS is known for ideo (1)" in result.err


def test_the_traps_of_flex(convert):
    stem = items(txt="*ra", cf="*rah", gls_en="mother-in-law", gls_es="suegra", msa_en="v")
    content = flex(
        flex_word(punct='"')
        + flex_word(
            ("bound stem", stem), ("suffix", items(txt="n", gls_en="NMLZ", msa_en="v>n")), txt="Ran:", txt_cyr="Ран"
        )
        + flex_word(("stem", items(txt="o", gls_en="a|b", msa_en="<Not Sure>")), txt="o ka")
        + flex_word(txt="zu", gls_en="whole", pos_ru="сущ")
        + flex_word(punct='?!" 12'),
        "",
    )
    [sentence] = convert("a.xml", content)
    assert sentence.text == '"Ran: o ka zu?!" 12'
    assert glossed([sentence]) == ['" Ran:/mother-in-law-NMLZ o ka/a\\pb zu/whole ? ! " 12']
    assert misc_value(sentence.words[1].misc, "MGloss") == "mother.in.law-NMLZ"
    tags = [(word.lemma, word.upos, word.xpos) for word in sentence.words]
    assert tags[1:4] == [("rah", "NOUN", "n"), ("o", None, None), (None, "NOUN", "сущ")] and tags[-1] == (None,) * 3
    assert convert("a.xml", content, writing_system="cyr")[0].words[1].form == "Ран"
    assert glossed(convert("a.xml", content, roles={"gloss": "morph-gls-es"}))[0].startswith('" Ran:/suegra-? o ka zu')
    with pytest.raises(InputError, match=r"no writing system 'xx'\. Name one of cyr, en"):
        convert("a.xml", content, writing_system="xx")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        # Only the columns show the gloss of two words, the missing gloss, and the compound.
        ("tx šé       ab cd\nmb šé       ab cd\nge old man     go", "šé/old man ab cd/go"),
        ("tx šé     cd\nmb šé    cd\nge a b c   go", "šé/a b c cd/go"),
        ("tx wentup  on\nmb go  sky on\nge go  up  on", "wentup/go-up on/on"),
        ("tx ab cd\nmb a  - b cd\nge NEG- see go", "ab/NEG-see cd/go"),
        ("tx tovun rud\nmb tovu -n rud\nge dogs run", "tovun/dogs rud/run"),
        ("tx tovu -n rud\nge dog -PL run", "tovun/dog-PL rud/run"),
        ("tx tumuk\nmb tuk -um-\nge eat -<AV>-", "tumuk/eat-<AV>"),
        ("tx tovu , rud\nge dog run", "tovu/dog , rud/run"),
        ("tx tovu rud\nmb tovu rud\nge *** run", "tovu rud/run"),
        ("tx тову руд\nmb tovu rud\nge dog run", "тову/dog руд/run"),
        # The text was edited after it was glossed.
        (
            "tx wa tovu rudka mira\nmb tovu rud -ka mira sil\nge dog run -PST woman sleep",
            "wa tovu/dog rudka/run-PST mira/woman",
        ),
        ("tx (tovu) sil(ka) “tz'i'”...", "( tovu ) sil(ka) “ tz'i' ” ..."),
        ("tx ka:n se:l mo:t ki: sil.", "ka:n se:l mo:t ki: sil ."),
    ],
)
def test_lines_are_aligned(convert, lines, expected):
    assert glossed(convert("a.sfm", "\\ref\n\\" + lines.replace("\n", "\n\\"))) == [expected]


@pytest.mark.parametrize("glosses", ["a b c d e f g", "big dog -PL runsleep"])
def test_glosses_that_do_not_align_are_kept_and_counted(cli, tmp_path, glosses):
    content = f"\\ref 1\n\\tx tovun rud sil\n\\mb tovu -n rud sil\n\\ge {glosses}\n"
    result = cli("convert", written(tmp_path / "a.txt", content))
    assert f"# glosses = {glosses}\n" in result.out and "Gloss=" not in result.out and "MSeg=tovu-n" in result.out
    assert "kept as comments in 1 of the sentences" in result.err


def test_toolbox_from_elan_has_times_and_repeated_references_differ(convert):
    record = "\\ref 1\n\\ELANBegin 00:01:02.5\n\\ELANEnd 63.25\n\\ELANParticipant Ana\n\\tx tovu\n\\ft_en a dog\n"
    first, second = convert("my text.txt", f"{record}{record}\\ELANMediaURL a.wav\n")
    assert (first.sent_id, second.sent_id) == ("my_text-1", "my_text-1-2")
    values = [first.comment(key) for key in ("sent_timecode", "speaker_id", "sound_url", "text_en")]
    assert values == ["62500, 63250", "Ana", "a.wav", "a dog"]


def test_cldf_rows_of_every_kind(convert):
    sentences = convert(
        "a.csv",
        "ID,Primary_Text,Analyzed_Word,Gloss,Translated_Text,Meta_Language_ID,Main_Example_ID,Text_ID\n"
        "1,Tovu rudka.,tovu\trud\tka\t.,dog\trun\tPST\t,A dog ran.,eng,,a\n"
        "2,Tovu rudka.,,,Un chien a couru.,fra,1,a\n"
        "3,Mira sil.,,,,,,b\n"
        "4,Mira sil.,mira\tsil,old\twoman\tsleep,,,,b\n"
        "5,,mira-n\tsil-Ø,woman-PL\tsleep-PRS,,,,b\n"
        "6,我看见你们。,我\t看见\t你-们\t。,1SG\tsee\t2-PL\t,,,,b\n",
    )
    assert glossed(sentences) == [
        *("Tovu/dog rudka/run-PST .", "Mira sil .", "Mira sil .", "miran/woman-PL sil/sleep-PRS"),
        "我/1SG 看见/see 你们/2-PL 。",
    ]
    assert sentences[0].comment("text_fr") == "Un chien a couru." and sentences[4].text == "我看见你们。"
    assert sentences[2].comment("glosses") == "old woman sleep"
    assert [sentence.comment("newdoc id") for sentence in sentences[:3]] == ["a", "b", None]


def test_a_broken_row_is_named(convert):
    for row, cause in [('ex9,qaa,"Tovu rud,,,,', "never closed"), ("ex9,qaa,Tovu, rud,a,b,c,d", "has 8 cells")]:
        header, _, rest = cldf().replace('"', "").replace(", ", " ").partition("\n")
        with pytest.raises(InputError, match=f"line 2: .*{cause}"):
            convert("a.csv", f"{header}\n{row}\n{rest}")


def test_cldf_metadata_names_the_table_and_its_columns(convert, tmp_path, monkeypatch):
    terms = {"A": "id", "B": "primaryText", "C": "analyzedWord", "D": "gloss"}
    prefix = "http://cldf.clld.org/v1.0/terms.rdf#"
    columns = [{"name": name, "propertyUrl": prefix + term, "separator": "+"} for name, term in terms.items()]
    table = {"url": "lines.csv", "dc:conformsTo": f"{prefix}ExampleTable", "tableSchema": {"columns": columns}}
    with pytest.raises(InputError, match=r"lines\.csv, is not beside it"):
        convert("a-metadata.json", json.dumps({"tables": [table]}))
    expected = ["Tovu/dog rud/run"]
    assert glossed(convert("lines.csv", "A,B,C,D\n1,Tovu rud,tovu+rud,dog+run\n")) == expected
    assert glossed(fewtrees.convert(tmp_path / "a-metadata.json")) == expected
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="has no columns"):
        list(Reader().text(json.dumps({"tables": [table]}), "cldf"))


def test_elan_words_with_and_without_times_and_pauses(convert):
    eaf = Eaf()
    eaf.tier("Speech"), eaf.tier("x", "Speech", "Time_Subdivision")
    slots = [eaf.slot(time) for time in (1000, None, None, 1800, 2500)]
    eaf.add("Speech", "tovu (0.4) rud sil", TIME_SLOT_REF1=slots[0], TIME_SLOT_REF2=slots[-1])
    for place, form in reversed(list(enumerate(["tovu", "(0.4)", "rud", "sil"]))):
        eaf.add("x", form, TIME_SLOT_REF1=slots[place], TIME_SLOT_REF2=slots[place + 1])
    eaf.timed("Speech", "498", 2500, 3000), eaf.timed("Speech", "1986", 3000, 3900)
    first, second = convert("a.eaf", str(eaf))
    assert (first.text, second.text) == ("tovu rud sil", "1986")
    assert [word.misc for word in first.words] == [[], [], ["AlignBegin=1800", "AlignEnd=2500"]]


def test_elan_tiers_that_depend_on_none(convert):
    eaf = Eaf()
    for name, value, start in [
        *(("Ana", "Tovu rud.", 0), ("Bo", "Mira sil.", 1000), ("Ana", "Om!", 2000), ("notes", "a door slams", 500)),
        *(("Translation", "A woman sleeps.", 1050), ("Translation", "Eat!", 1950)),
    ]:
        eaf.timed(eaf.tier(name), value, start, start + 900)
    found = [(s.comment("speaker_id"), s.text, s.comment("translation")) for s in convert("a.eaf", str(eaf))]
    assert found == [("Ana", "Tovu rud.", None), ("Bo", "Mira sil.", "A woman sleeps."), ("Ana", "Om!", "Eat!")]
    assert [sentence.text for sentence in convert("a.eaf", str(eaf), roles={"text": "Bo"})] == ["Mira sil."]


def test_elan_lines_of_glosses_and_rival_analyses(convert):
    eaf = Eaf()
    host = eaf.timed(eaf.tier("tx"), "Tovun rud.", 0, 900)
    eaf.parts(eaf.tier("mb", "tx", ONE), host, ["tovu-n rud"])
    eaf.parts(eaf.tier("gl", "tx", ONE), host, ["dog-PL run"])
    assert glossed(convert("a.eaf", str(eaf))) == ["Tovun/dog-PL rud/run ."]
    eaf = Eaf()
    host = eaf.timed(eaf.tier("orth"), "Tovu rud", 0, 900)
    words = eaf.parts(eaf.tier("word", "orth", MANY), host, ["Tovu", "rud"])
    for word, lemmas, tags in zip(words, (["tovu", "tov"], ["rud"]), (["N"], ["N", "V"]), strict=True):
        for lemma in eaf.parts(eaf.tier("lemma", "word", MANY), word, lemmas):
            eaf.parts(eaf.tier("pos", "lemma", MANY), lemma, tags)
    assert [(word.lemma, word.upos) for word in convert("a.eaf", str(eaf))[0].words] == [(None, "NOUN"), ("rud", None)]


def elan_words(text, *words):
    """Return a file of one sentence. Each word is its form, and then the annotations that gloss it."""
    eaf = Eaf()
    host = eaf.timed(eaf.tier("tx"), text, 0, 900)
    ids = eaf.parts(eaf.tier("wd", "tx", MANY), host, [word.split()[0] for word in words])
    for word_id, word in zip(ids, words, strict=True):
        eaf.parts(eaf.tier("gl", "wd", MANY), word_id, word.split()[1:])
    return str(eaf)


def segmented(sentence):
    return [misc_value(word.misc, "MSeg") for word in sentence.words]


def test_elan_words_that_are_split_as_their_glosses_give_morphemes(convert):
    words = ["tovu-n dog -PL", "rud-ka run -PST", "ke-li 3SG -ACC", "mi POSS 1SG", "sil-ka sleep -PST"]
    [sentence] = convert("a.eaf", elan_words("Tovun rudka ke-li mi", *words))
    assert glossed([sentence]) == ["tovun/dog-PL rudka/run-PST ke-li/3SG-ACC mi/POSS.1SG silka/sleep-PST"]
    assert segmented(sentence) == ["tovu-n", "rud-ka", "ke-li", "mi", "sil-ka"]


def test_elan_zeros_and_clause_marks_are_words_only_if_the_text_has_them(cli, tmp_path):
    content = elan_words("Tovu ø rud.", "# #", "ZERO 3SG", "tovu dog", "ø and", "# #", "rud run", "sil sleep")
    result = cli("convert", written(tmp_path / "a.eaf", content))
    assert "# text = tovu ø rud sil\n" in result.out and "that the text lacks: 3 of the words" in result.err


def test_elan_labels_of_speech_events_are_no_part_of_a_word(convert):
    content = elan_words("tovu rud", "<<fp>eh> ****", "<<fm>tovu> dog", "<<ui>> ****", "rud run")
    assert glossed(convert("a.eaf", content)) == ["eh tovu/dog rud/run"]


@pytest.mark.parametrize(
    ("row", "expected", "kept"),
    [
        ("Tovu ruka.,tovu\t<p:>\trud-ka,dog\t<p:>\trun-PST", "Tovu/dog ruka/run-PST .", None),
        ("Tovu ruka.,tovu\tØ\trud-ka,dog\tPFV\trun-PST", "Tovu/dog ruka/run-PST .", "dog PFV run-PST"),
        ("### tovu ruka,tovu\trud-ka,dog\trun-PST", "### tovu/dog ruka/run-PST", None),
        ("tovu tovu ruka,****\ttovu\trud-ka,****\tdog\trun-PST", "tovu tovu/dog ruka/run-PST", None),
    ],
)
def test_pauses_zeros_and_stars_among_the_analysed_words_leave_the_text_as_it_is(convert, row, expected, kept):
    [sentence] = convert("a.csv", f"ID,Primary_Text,Analyzed_Word,Gloss\n1,{row}\n")
    assert glossed([sentence]) == [expected] and sentence.comment("glosses") == kept
    assert "****" not in segmented(sentence)


def test_a_boundary_between_spaces_leaves_the_glosses_to_tell_the_stem(convert):
    lines = "\\tx rudka     masil\n\\mb rud - ka  ma   - sil\n\\ge run - PST IPFV - sleep\n\\ps v   - tam tam  - v\n"
    [sentence] = convert("a.sfm", f"\\ref 1\n{lines}")
    assert [word.xpos for word in sentence.words] == ["v", "v"]


def test_a_boundary_in_a_listed_cell_of_its_own_is_no_word(convert):
    row = "1,tovu rudak,tovu\trud\t-\tka,dog\trun\t-\tPST,n\tv\t-\ttam"
    [sentence] = convert("a.csv", f"ID,Primary_Text,Analyzed_Word,Gloss,Part_of_Speech\n{row}\n")
    assert glossed([sentence]) == ["tovu/dog rudak/run-PST"] and sentence.words[1].xpos == "v"


def test_toolbox_ids_of_sentences_start_no_texts_and_styles_leave_translations(convert):
    records = [f"\\ref {n}\n\\id 70{n}\n\\tx tovu rud\n\\ft A |fv{{tovu}} runs.\n" for n in range(3)]
    sentences = convert("a.sfm", "".join(records))
    assert [sentence.comment("newdoc id") for sentence in sentences] == ["a", None, None]
    assert sentences[0].comment("translation") == "A tovu runs."


def test_a_mark_after_a_space_in_a_word_is_a_token(convert):
    assert glossed(convert("a.csv", "Analyzed_Word,Gloss\n« tovu\trud !,dog\trun\n")) == ["« tovu/dog rud/run !"]


def test_describe_and_map(cli, tmp_path):
    path = written(tmp_path / "a.txt", toolbox() + "\\nt a note\n")
    rows = [line.split()[:3] for line in cli("convert", path, "--describe").out.splitlines()]
    assert ["\\ge", "gloss", "3"] in rows and ["\\nt", "-", "1"] in rows
    result = cli("convert", path, "--map", "gloss=ps", "--map", "translation=")
    assert "Gloss=n-sfx" in result.out and "Not used: \\ge, \\ft, \\nt." in result.err
    assert "no tier, marker or column 'gn'" in cli("convert", path, "--map", "gloss=gn").err
    assert [cli("convert", path, "--map", given).status for given in ("gloss=gn", "glos=ge", "gloss")] == [1, 2, 2]


@pytest.mark.parametrize(
    ("upos", "labels"),
    [
        ("NOUN", "n|N.M|n3|Indonesian Noun|сущ.|substantivo"),
        ("PROPN", "nprop|n.prop|Proper  Noun|nom propre"),
        ("VERB", "V1.IRG.TR|vt|verbe transitif|Intransitive verb"),
        ("PRON", "s.pron|SBJ.PRO"),
        (None, "Pr|n.suf|verb particle|ideo|x.y.suffix"),
    ],
)
def test_common_labels(upos, labels):
    assert {TagTable().upos(label) for label in labels.split("|")} == {upos}


@pytest.mark.parametrize(
    "table", ["ideo\tADV\nn\t_\n", "\ufeffMy tags;\r\nlabel;UPOS\r\nIDEO;adv\r\nn;_\r\n", "ideo ADV\nn _"]
)
def test_the_users_own_labels_come_first(tmp_path, table):
    words = [w for s in fewtrees.convert(STORY, tags=written(tmp_path / "tags.csv", table)) for w in s.words]
    assert {(w.xpos, w.upos) for w in words if w.xpos in ("ideo", "n", "v")} == {
        ("ideo", "ADV"),
        ("n", None),
        ("v", "VERB"),
    }
    with pytest.raises(InputError, match="line 2: 'NOM' is not one of UD's tags"):
        fewtrees.convert(STORY, tags=written(tmp_path / "tags.csv", "ideo\tADV\nn\tNOM\n"))


def lift_form(text, language="qaa"):
    return f'<form lang="{language}"><text>{text}</text></form>'


LIFT = f"""<lift version="0.13">
<entry id="a"><lexical-unit>{lift_form("nal")}{lift_form("nal.wav", "qaa-Zxxx-x-audio")}</lexical-unit>
<citation>{lift_form("nalu")}</citation><variant>{lift_form("nel")}</variant>
<sense><grammatical-info value="Transitive verb"/><gloss lang="en"><text>see</text></gloss></sense></entry>
<entry id="b"><lexical-unit>{lift_form("nol")}</lexical-unit><relation type="_component-lexeme" ref="a"/></entry>
<entry id="c"><lexical-unit>{lift_form("ka")}</lexical-unit><trait name="morph-type" value="suffix"/></entry>
<entry id="d" dateDeleted="2020-01-01"><lexical-unit>{lift_form("gone")}</lexical-unit></entry>
<entry id="e"><lexical-unit>{lift_form("zing")}</lexical-unit>
<sense><grammatical-info value="Ideophone"/></sense></entry>
</lift>"""


def test_lift_gives_stems_and_variants_with_their_upos(cli, tmp_path):
    path = written(tmp_path / "a.lift", LIFT)
    seeing = [(form, "nalu", "VERB", "see") for form in ("nal", "nalu", "nel", "nol")]
    assert read_lift(path) == [*seeing, ("zing", "zing", "Ideophone", "")]
    assert cli("convert", path).out.startswith("form\tlemma\ttag\tgloss\nnal\tnalu\tVERB\tsee\n")


def test_xml_is_read_without_entities_and_within_a_limit(convert, monkeypatch, tmp_path):
    secret = written(tmp_path / "secret.txt", "hidden")
    for entity in ('"ha ha"', f'SYSTEM "{secret.as_uri()}"'):
        with pytest.raises(InputError, match="declares XML entities"):
            convert("a.xml", f"<!DOCTYPE document [<!ENTITY a {entity}>]><document><interlinear-text>&a;")
    with pytest.raises(InputError, match=r"line \d+: the XML is broken or cut short"):
        convert("a.flextext", STORY.read_text()[:2000])
    monkeypatch.setattr(foreign, "MAX_WHOLE_BYTES", 10_000)
    with pytest.raises(InputError, match="the limit for this format"):
        fewtrees.convert(STORY)


def test_shared_letters_are_the_longest_common_subsequence():
    @cache
    def longest(a, b):
        if not a or not b:
            return 0
        return 1 + longest(a[1:], b[1:]) if a[0] == b[0] else max(longest(a[1:], b), longest(a, b[1:]))

    rng = random.Random(0)
    for _ in range(200):
        word, first, second = ("".join(rng.choices("abc", k=rng.randrange(8))) for _ in range(3))
        assert list(shared_letters(word, [first, second])) == [longest(word, first), longest(word, first + second)]


def damaged(text, rng):
    junk = [*'\\\t\n\r"<>/-=,;.|_#* \u00a0\u0301\u2028\x1b(', "\\tx ", "\\mb -", "\\ref\n", "ts1", "a1", "9" * 30, ""]
    for _ in range(rng.randint(1, 4)):
        # Between tags, XML mostly stays well formed, and the damage reaches the reader.
        start = (
            rng.choice([n + 1 for n, c in enumerate(text) if c in '>"'] or [0])
            if "</" in text
            else rng.randrange(len(text) + 1)
        )
        stop = (
            min((n for c in '<"' if (n := text.find(c, start)) >= 0), default=start)
            if "</" in text
            else start + rng.randrange(12)
        )
        text = text[:start] + rng.choice(junk) + text[rng.choice([start, stop]) :]
    return text


@pytest.mark.parametrize("name", ["toolbox wrapped.sfm", "cldf by morpheme.csv", "elan.EAF", "a.flextext", "a.lift"])
def test_a_damaged_file_gives_valid_sentences_or_one_message(tmp_path, name, rounds=25):
    text = {
        **LAYOUTS,
        "a.flextext": STORY.read_text().partition("</paragraph>")[0]
        + "</paragraph></paragraphs></interlinear-text></document>",
        "a.lift": LIFT,
    }[name]
    rng, sentences, read = random.Random(0), [], 0
    for _ in range(rounds):
        path = written(tmp_path / name, damaged(text, rng))
        try:
            with warnings.catch_warnings(action="ignore"):
                sentences += [] if name == "a.lift" and read_lift(path) else fewtrees.convert(path, progress=False)
            read += 1
        except InputError as error:
            assert name in str(error)
    assert read > rounds / 5
    for number, sentence in enumerate(sentences):
        sentence.set_comment("sent_id", f"{number}-{sentence.sent_id}")
        for word in sentence.words:
            word.upos, word.head, word.deprel = word.upos or "X", word.id - 1, "dep" if word.id > 1 else "root"
    if sentences:
        assert_valid(sentences, tmp_path)
