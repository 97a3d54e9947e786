"""UD's rules against the official validator, and decoding under them against enumeration."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from helpers import GRAPH, TINY, all_trees, analyses, conllu, sample, written
from udtools import Validator

import fewtrees
from fewtrees import Sentence, Word
from fewtrees.model.columns import Columns
from fewtrees.model.decoding.tagging import TagDecoder, Tagging
from fewtrees.model.decoding.trees import TreeDecoder
from fewtrees.training.recipes.catalogue import named_recipes
from fewtrees.training.recipes.recipe import load_recipe
from fewtrees.trees.votes import Votes
from fewtrees.ud.inventory import RELATIONS, UPOS_TAGS
from fewtrees.ud.rules import RULES, Constraints, learn_constraints, violations

ALL_RULES = Constraints(list(RULES), {})
LABELS = ["root", "nsubj", "obj", "conj", "det", "punct", "dep"]


def official_errors(sentences, folder):
    fewtrees.write(sentences, path := folder / "trees.conllu")
    state = Validator(lang="ud", level=3, output=None, max_store=0).validate_files([str(path)])
    return {(error.sentid, error.testid) for error in state.error_tracker if error.get_type().name == "ERROR"}


def trees(folder, *sentences):
    return list(fewtrees.read(written(folder / "given.conllu", conllu(*sentences))))


def random_tree(chance, number):
    order = chance.sample(range(1, (n := chance.randint(2, 7)) + 1), n)
    heads = {word: chance.choice(order[:place] or [0]) for place, word in enumerate(order)}
    relations = [*sorted(RELATIONS - {"root"}), "nsubj:outer", "obl:tmod", *["punct", "obj", "obl", "nsubj"] * 3]
    features = ["", "", "", "Polarity=Neg", "Poss=Yes", "ExtPos=ADV"]
    words = [Word(word, "w", head=heads[word]) for word in sorted(heads)]
    for word in words:
        word.upos, word.feats = chance.choice([*sorted(UPOS_TAGS), "NOUN", "NOUN"]), chance.choice(features)
        word.deprel = chance.choice(relations) if word.head else "root"
    return Sentence(words, [f"# sent_id = {number}", f"# text = {' '.join('w' * n)}"])


def test_the_rules_are_broken_where_the_official_validator_says_so(tmp_path):
    chance = random.Random(0)
    sentences = [random_tree(chance, number) for number in range(400)]
    found = {(sentence.sent_id, broken.rule) for sentence in sentences for broken in violations(sentence.words)}
    assert found == {error for error in official_errors(sentences, tmp_path) if error[1] in RULES}
    assert {rule for _, rule in found} == set(RULES)


def test_a_treebank_keeps_the_rules_that_it_does_not_often_break(tmp_path):
    sound = "she/PRON/2/nsubj gave/VERB/0/root it/PRON/2/obj"
    twice = f"{sound} this/PRON/2/obj"
    assert learn_constraints(trees(tmp_path, twice, sound, sound)).rules == list(RULES)
    assert learn_constraints(trees(tmp_path, *[twice] * 5, *[sound] * 95)).rules == list(RULES)
    assert set(RULES) - set(learn_constraints(trees(tmp_path, *[twice] * 5, *[sound] * 15)).rules) == {
        "too-many-objects"
    }


def test_a_treebank_that_breaks_rules_throughout_keeps_only_those_that_it_hardly_ever_breaks(tmp_path):
    sound = "she/PRON/2/nsubj gave/VERB/0/root it/PRON/2/obj"
    slips = [f"{sound} this/PRON/2/obj"] * 5 + [sound] * 95
    dropped = set(RULES) - set(
        learn_constraints(trees(tmp_path, *slips, *["go/VERB/0/root home/NOUN/1/advmod"] * 60)).rules
    )
    assert dropped == {"too-many-objects", "rel-upos-advmod"}


@pytest.mark.parametrize("tree", ["she/PRON/2/subj ran/VERB/0/root", "she/PRP/2/nsubj ran/VBD/0/root", "a/X/0/_"])
def test_a_treebank_of_another_scheme_has_no_rules(tmp_path, tree):
    assert learn_constraints(trees(tmp_path, tree)) is None


def test_only_the_papers_recipes_do_without_rules():
    assert load_recipe("default").decoding.rules and load_recipe(TINY).decoding.rules
    papers = [name for name in named_recipes() if name.startswith(("bnnp", "stackprop"))]
    assert papers and not any(load_recipe(name).decoding.rules for name in papers)


def votes_of(weights):
    """[n, n + 1, labels] weights."""
    weights = weights * (1 - np.eye(len(weights), len(weights) + 1, 1))[..., None]
    weights /= weights.sum((1, 2), keepdims=True)
    arcs = np.flatnonzero(weights.sum(2))
    return Votes(weights.sum(2), arcs, weights.reshape(-1, weights.shape[2])[arcs])


def decoded(votes, words, tag_shares=None, constraints=ALL_RULES):
    sentence = Sentence(words)
    tagging = Tagging(TagDecoder({"upos": ["NOUN", "DET"]}, None), Columns.of([sentence]))
    if tag_shares:
        tagging.fill("upos", [0], np.array([tag_shares]))
    [choice] = TreeDecoder("chu-liu-edmonds", LABELS, "root", constraints).choose([votes], [sentence], tagging)
    return tagging.columns.words(choice.heads.tolist(), choice.relations)


def with_arcs(words, heads, relations):
    return Columns.of([Sentence(words)]).words(heads, relations)


def test_decoding_finds_a_tree_that_keeps_to_the_rules_and_is_mostly_the_likeliest_such():
    is_likeliest = []
    for chance in map(np.random.default_rng, range(40)):
        weights = np.exp(2.5 * chance.normal(size=(3, 4, len(LABELS))))
        weights[:, 1:, 0] = weights[:, 0, 1:] = 0
        words = [Word(n, "w", upos=tag) for n, tag in enumerate(chance.choice(["NOUN", "DET", "PUNCT"], 3).tolist(), 1)]
        marginals, sound = np.zeros(weights.shape), []
        for heads in all_trees(3):
            for labels in product(*(range(1, len(LABELS)) if head else [0] for head in heads)):
                marginals[range(3), heads, labels] += (weight := weights[range(3), heads, labels].prod())
                if not any(violations(tree := with_arcs(words, heads, [LABELS[label] for label in labels]))):
                    sound.append((weight, tree))
        ranked = [tree for _, tree in sorted(sound, key=lambda pair: -pair[0])]
        found, free = (decoded(votes_of(marginals), words, constraints=rules) for rules in (ALL_RULES, None))
        assert found in ranked and (found == free or free not in ranked)
        is_likeliest += [found == ranked[0]] * (free not in ranked)
    assert len(is_likeliest) > 20 and np.mean(is_likeliest) > 0.5


def two_subjects(first, second):
    """The words' chances of being the subject of the third, and otherwise its object."""
    weights = np.full((3, 4, len(LABELS)), 1e-6)
    weights[0, 3, 1:3], weights[1, 3, 1:3], weights[2, 0, 0] = (first, 1 - first), (second, 1 - second), 1
    return votes_of(weights)


@pytest.mark.parametrize(
    ("chances", "given", "expected"),
    [
        ((0.9, 0.6), (None, None), ["nsubj", "obj"]),
        ((0.6, 0.9), (None, None), ["obj", "nsubj"]),
        ((0.9, 0.6), (None, "nsubj"), ["obj", "nsubj"]),
        ((0.9, 0.6), (None, "nsubj:new"), ["obj", "nsubj:new"]),
        ((0.9, 0.6), ("nsubj", "nsubj"), ["nsubj", "nsubj"]),
    ],
)
def test_the_less_likely_arc_gives_way_and_a_persons_never_does(chances, given, expected):
    words = [Word(n, "w", upos="NOUN", head=name and 3, deprel=name) for n, name in enumerate((*given, None), 1)]
    assert [(word.head, word.deprel) for word in decoded(two_subjects(*chances), words)[:2]] == [
        (3, r) for r in expected
    ]


@pytest.mark.parametrize(
    ("given", "tag_shares", "expected"),
    [(None, (0.6, 0.4), ("DET", "det")), (None, (0.9, 0.1), ("NOUN", "dep")), ("NOUN", None, ("NOUN", "dep"))],
)
def test_a_guessed_tag_gives_way_to_a_likelier_relation(given, tag_shares, expected):
    weights = np.full((2, 3, len(LABELS)), 1e-6)
    weights[0, 2, [LABELS.index("det"), LABELS.index("dep")]], weights[1, 0, 0] = (0.8, 0.2), 1
    first = decoded(votes_of(weights), [Word(1, "w", upos=given), Word(2, "w", upos="NOUN")], tag_shares)[0]
    assert (first.upos, first.deprel) == expected


@pytest.fixture(scope="module")
def scrambled():
    """Words in an order that makes a model err."""
    chance = random.Random(1)
    forms = [word.form for sentence in sample() for word in sentence.words]
    return "\n".join(" ".join(chance.sample(forms, chance.randint(3, 25))) for _ in range(30))


@pytest.fixture(scope="module", params=["graph", "transition"])
def ruled(request):
    """A stored model, given the rules of its treebank."""
    model = fewtrees.load(GRAPH.with_name(request.param))
    parser = model.parser
    decoder = replace(parser.decoder, constraints=learn_constraints(sample()))
    model.parser = replace(parser, decoder=decoder)
    return model


def test_parses_and_their_rivals_pass_the_official_validator(ruled, scrambled, tmp_path):
    parsed = ruled.parse(scrambled, input_format="horizontal")
    listed = ruled.parse(parsed[:6], trees=3)
    assert len(listed) > 12 and official_errors(parsed + listed, tmp_path) == set()
    seen = {(w.upos, item) for s in sample() for w in s.words for item in w.feats.split("|")}
    for word in (word for sentence in parsed for word in sentence.words):
        assert not word.feats or {(word.upos, item) for item in word.feats.split("|")} <= seen
        rival, chance, _ = word.alt_arc or (None, 0, None)
        assert word.arc_prob <= word.head_prob <= 1.01 - chance and rival != word.head


def test_a_trained_model_has_the_rules_unless_it_is_told_not_to(cli, model_folder, scrambled, tmp_path):
    def errors(*flags):
        result = cli("parse", model_folder, "--input-format", "horizontal", *flags, stdin=scrambled.encode())
        return len(official_errors(fewtrees.read(written(tmp_path / "parsed.conllu", result.out)), tmp_path))

    assert errors() == 0 and errors("--unconstrained") > 10


def test_what_a_person_confirmed_stays_though_it_breaks_a_rule(ruled, tmp_path):
    given = trees(tmp_path, "the/NOUN/2/det dog/NOUN/3/conj saw/VERB/0/root it/PRON/3/obj me/PRON/3/obj")
    for parsed in (ruled.parse(given, keep=["upos", "arc"]), ruled.parse(given, keep=["upos", "arc"], trees=2)):
        assert [(row[2], *row[5:]) for row in analyses(parsed)[0]] == [(r[2], *r[5:]) for r in analyses(given)[0]]
