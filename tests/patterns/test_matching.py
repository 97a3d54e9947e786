"""The matcher against brute force: every way to give the nodes words is tried, with each clause spelled out again."""

import random
import re
from itertools import product

import pytest
from helpers import sample

import fewtrees
from fewtrees import InputError, Sentence, Word

TAGS, LABELS, CASES = ("NOUN", "VERB", "ADP"), ("obj", "obl", "obl:tmod", "nsubj"), ("Nom", "Acc")


def random_sentence(chance, number):
    """A tree of up to six words. Some words lack a head, as in a half-annotated file."""
    order = chance.sample(range(1, (length := chance.randint(1, 6)) + 1), length)
    words = {}
    for place, word_id in enumerate(order):
        head = chance.choice(order[:place]) if place else 0
        arc = (None, None) if chance.random() < 0.05 else (head, chance.choice(LABELS) if head else "root")
        feats = chance.choice(["", *(f"Case={case}" for case in CASES)])
        misc = chance.choice([[], ["Gloss=go-PST"], ["Gloss=dog"]])
        words[word_id] = Word(word_id, chance.choice("ab"), None, chance.choice(TAGS), None, feats, *arc, None, misc)
    return Sentence([words[i] for i in sorted(words)], [f"# sent_id = s{number}"])


def facts_of(sentence):
    rows = [{"form": "__0__"}]
    for word in sentence.words:
        items = dict(item.split("=") for item in [*filter(None, [word.feats]), *word.misc])
        rows.append({"form": word.form, "upos": word.upos, "head": word.head, "label": word.deprel, **items})
    return rows


def is_above(facts, top, word):
    head = facts[word].get("head")
    return head is not None and (head == top or is_above(facts, top, head))


def random_clause(chance, names):
    """Return a clause's text, the nodes that it names, and its meaning for the facts and those nodes' words."""
    a, b = chance.choice(names), chance.choice(names)
    if chance.random() < 0.9 and len(names) > 1:
        a, b = chance.sample(names, 2)
    tag, other_tag = chance.sample(TAGS, 2)
    label, other_label = chance.sample(LABELS, 2)
    case = chance.choice(CASES)

    def edge(test):
        return lambda f, x, y: f[y].get("head") == x and test(f[y]["label"])

    def cases(test):
        return lambda f, x, y: "Case" in f[x] and "Case" in f[y] and test(f[x]["Case"], f[y]["Case"])

    on_one = {
        f"{a} [upos={tag}|{other_tag}]": lambda f, x: f[x].get("upos") in (tag, other_tag),
        f"{a} [Case<>{case}]": lambda f, x: f[x].get("Case", case) != case,
        f"{a} [!Case, upos]": lambda f, x: "Case" not in f[x] and x > 0,
        f'{a} [Gloss=re".*PST"]|[upos={tag}]': lambda f, x: f[x].get("Gloss") == "go-PST" or f[x].get("upos") == tag,
        f'{a}.form = "a"': lambda f, x: f[x]["form"] == "a",
        f"* -[{label}]-> {a}": lambda f, x: f[x].get("label") == label,
        f"{a} -[1=obl]-> *": lambda f, x: any(row.get("head") == x and row["label"][:3] == "obl" for row in f),
    }
    on_two = {
        f"{a} -> {b}": edge(lambda _: True),
        f"{a} -[{label}|{other_label}]-> {b}": edge(lambda found: found in (label, other_label)),
        f"{a} -[^{label}]-> {b}": edge(lambda found: found != label),
        f"{a} -[1=obl, !2]-> {b}": edge(lambda found: found == "obl"),
        f"{a} < {b}": lambda f, x, y: x + 1 == y,
        f"{a} << {b}": lambda f, x, y: x < y,
        f"{a} >> {b}": lambda f, x, y: x > y,
        f"{a} ->> {b}": is_above,
        f"{a}.Case = {b}.Case": cases(str.__eq__),
        f"{a}.Case <> {b}.Case": cases(str.__ne__),
        f"delta({a},{b}) >= -1": lambda f, x, y: y - x >= -1,
        f"length({a},{b}) = 2": lambda f, x, y: abs(y - x) == 2,
    }
    text = chance.choice([*on_one, *on_two])
    return (text, [a], on_one[text]) if text in on_one else (text, [a, b], on_two[text])


def random_block(chance, keyword, bound, new):
    clauses = [random_clause(chance, bound + new) for _ in range(chance.randint(1, 3))]
    texts = [text for text, _, _ in clauses] + [f"{name} []" for name in new]
    chance.shuffle(texts)
    return f"{keyword} {{ {'; '.join(texts)} }}", new, clauses


def assignments(facts, bound, new, clauses):
    for words in product(range(len(facts)), repeat=len(new)):
        nodes = bound | dict(zip(new, words, strict=True))
        distinct = [word for name, word in nodes.items() if not name.endswith("$")]
        if len(set(distinct)) == len(distinct) and all(
            holds(facts, *map(nodes.get, names)) for _, names, holds in clauses
        ):
            yield nodes


@pytest.mark.filterwarnings("ignore::fewtrees.InputWarning")
@pytest.mark.parametrize("seed", range(4))
def test_random_requests_on_random_trees(seed):
    chance = random.Random(seed)
    sentences = [random_sentence(chance, number) for number in range(15)]
    with_hits = 0
    for _ in range(100):
        names = chance.sample(["A", "B", "C", "D$"], chance.randint(1, 3))
        text, _, clauses = random_block(chance, "pattern", [], names)
        keywords = chance.choices(["with", "without"], k=chance.randint(0, 2))
        filters = [random_block(chance, k, names, chance.sample(["X", "Y$"], chance.randint(0, 2))) for k in keywords]
        expected = [
            (sentence.sent_id, sorted(nodes.items()))
            for sentence, facts in zip(sentences, map(facts_of, sentences), strict=True)
            for nodes in assignments(facts, {}, names, clauses)
            if all(
                any(assignments(facts, nodes, new, more)) == (keyword == "with")
                for keyword, (_, new, more) in zip(keywords, filters, strict=True)
            )
        ]
        blocks = [text, *(block[0] for block in filters)]
        request = " ".join(chance.sample(blocks, len(blocks)))
        found = fewtrees.search(sentences, request, drafts=True).all_hits
        assert sorted((hit.sentence.sent_id, sorted(hit.nodes.items())) for hit in found) == sorted(expected), request
        with_hits += bool(expected)
    assert with_hits > 30


def test_a_faulty_tree_can_be_searched():
    words = [Word(1, "a", head=2), Word(2, "b", head=1), Word(3, "c", head=9), Word(4, "d", head=4)]
    found = fewtrees.search([Sentence(words)], "pattern { A ->> B }")
    assert [hit.nodes for hit in found.hits] == [{"A": 1, "B": 2}, {"A": 2, "B": 1}]


@pytest.mark.parametrize(
    ("request_text", "cause"),
    [
        ("pattern { A []; B []; C []; D []; E []; F []; G []; H []; I []; J [] }", "too many combinations"),
        ("pattern { A []; B []; C [] }", "over 10 matches for each word"),
        ("pattern { A [] } without { B []; C []; D []; E []; F []; G []; F.form = G.upos }", "too many combinations"),
    ],
)
def test_a_request_that_explodes_is_stopped(request_text, cause, monkeypatch):
    monkeypatch.setattr("fewtrees.patterns.matching.TRIES", 50_000)
    monkeypatch.setattr("fewtrees.patterns.matching.MATCHES", 1_000)
    with pytest.raises(InputError, match=f"{cause}.*Join its nodes"):
        fewtrees.search(sample(), request_text)


def test_the_limits_grow_with_the_treebank(monkeypatch):
    monkeypatch.setattr("fewtrees.patterns.matching.TRIES", 0)
    monkeypatch.setattr("fewtrees.patterns.matching.MATCHES", 0)
    assert len(fewtrees.search(sample(), "pattern { H -> D }").hits) == sum(len(s.words) for s in sample())


@pytest.mark.parametrize("expression", ["/(a|aa)+(a|aa)+\\1b/", 're"\\(a\\|aa\\)+\\1[bc]"'])
def test_a_slow_regular_expression_is_stopped(expression, monkeypatch):
    monkeypatch.setattr("fewtrees.patterns.expressions._SECONDS", 0.05)
    sentence = Sentence([Word(1, "a" * 60 + "b!", head=0)])
    with pytest.raises(InputError, match=re.escape(expression) + " is too slow"):
        fewtrees.search([sentence], f"pattern {{ N [form={expression}] }}")
