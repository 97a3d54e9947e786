"""What requests, short queries and keys mean. The requests go through Grew's manual, point by point."""

import unicodedata

import pytest
from trees_to_search import DRAFT, TEXT, parsed

import fewtrees
from fewtrees import InputError, InputWarning, Sentence, Word
from fewtrees.patterns.graph import Graph
from fewtrees.patterns.request import RequestError
from fewtrees.review.search import search as search_on_page

TREES = parsed(TEXT)


def found(request):
    """Each hit as the forms of its nodes, or as its sentence's ID if it has none."""
    hits = fewtrees.search(TREES, request).hits
    forms = ("+".join(hit.graph.value(word, "form") for word in hit.nodes.values()) for hit in hits)
    return " ".join(form or hit.sentence.sent_id for form, hit in zip(forms, hits, strict=True))


@pytest.mark.parametrize(
    ("request_text", "hits"),
    [
        # Nodes. A value that must differ must still be there.
        ("pattern { N [upos=NOUN, Case=Nom|Acc, Number] }", "dogs cats"),
        ("pattern { N [Number<>Plur] }", "today"),
        ("pattern { N [upos=NOUN, !Number] }", "Bá ma:ta"),
        ("pattern { N [Tense=*] | [upos=ADP] }", "chased mà"),
        ('pattern { N [form="sóla"] }', "sóla"),
        (unicodedata.normalize("NFD", "pattern { N [form=sóla] }"), "sóla"),
        ("pattern { N [form=sola|her] }", ""),
        ("pattern { N [Number__psor=Sing]; N [Number[psor]] }", "Her"),
        ("pattern { N [__MISC__Case] }", "Bá"),
        ('pattern { N [Gloss="this day"|3SG.POSS] }', "Her today"),
        ("pattern { N [deprel=obl:tmod, head=3, id=5] }", "today"),
        ('pattern { N [textform="Bámà"|"_"] }', "Bá mà"),
        # An expression must fit the whole value, and re"..." is in OCaml's syntax.
        ('pattern { N [lemma=re"c.*"] }', "chased cats"),
        ('pattern { N [lemma=re"c"] }', ""),
        ('pattern { N [lemma=re"\\(cat\\|dog\\)s?"] }', "dogs cats"),
        ('pattern { N [lemma=re"(cat)"] }', ""),
        ("pattern { N [Gloss=/.*(poss|loc)/i] }", "Her mà"),
        # The anchor is a node, with a form and nothing else.
        ("pattern { N [!upos] }", "__0__ __0__"),
        ("pattern { A -[root]-> V }", "__0__+chased __0__+sóla"),
        # Edges bring in their nodes. A whole label is not its first part.
        ("pattern { V -[obl]-> N }", "sóla+Bá"),
        ("pattern { V -[1=obl]-> N }", "chased+today sóla+Bá"),
        ("pattern { V -[1=obl|nmod, 2=*]-> N }", "dogs+Her chased+today"),
        ("pattern { V -[2<>poss]-> N }", "chased+today"),
        ("pattern { V [Tense]; V -[^nsubj|punct|obl:tmod]-> N }", "chased+cats"),
        ('pattern { V-[re".*subj"]->N }', "chased+dogs sóla+ma:ta"),
        ("pattern { * -[obj]-> N }", "cats"),
        ("pattern { V -[nsubj]-> S } without { V -[nsubj]-> * }", ""),
        ("pattern { e: A -> B; f: C -> D; e.label = f.label; B [Tense] }", ""),
        ("pattern { e: V -> A; f: V -> B; e.label <> f.label; A [Case=Nom]; B [Case=Acc] }", "chased+dogs+cats"),
        # Order, dominance and distance.
        ("pattern { A [upos=NOUN]; B [upos=NOUN]; A < B }", "cats+today"),
        ("pattern { V [upos=VERB]; P [upos=PRON|ADP]; V ->> P }", "chased+Her sóla+mà"),
        ("pattern { V -> N; N [upos=NOUN]; delta(V,N) = -3 }", "sóla+Bá"),
        # Different nodes are different words, also in a filter, unless a name ends in $.
        ("pattern { A [Number=Plur]; B [Number=Plur] }", "dogs+cats cats+dogs"),
        ("pattern { A [Number=Plur]; B [Number=Plur]; A.__id__ < B.__id__ }", "dogs+cats"),
        ("pattern { A [Tense]; B$ [Tense] }", "chased+chased"),
        ("pattern { V -[nsubj]-> S } without { V -[nsubj]-> X }", "chased+dogs sóla+ma:ta"),
        # Patterns are joined, filters are each on their own, and the order of the blocks means nothing.
        ("pattern { V [upos=VERB] } pattern { V [Tense] }", "chased"),
        ("pattern { V [upos=VERB] } without { V -[obj]-> O; V -[obl]-> X }", "chased sóla"),
        ("without { V -[obj]-> O } without { V -[obl]-> X } pattern { V [upos=VERB] }", ""),
        ("pattern { V [upos=VERB] } with { V -> N; N [upos=NOUN] }", "chased sóla"),
        # With no pattern, a sentence is one match.
        ("without { N [upos=ADP] }", "s1"),
        ('global { sent_id = "s2"|"s9" }', "s2"),
        ('global { text_en = re".*\\bhouse\\b.*50%.*"; speaker_id <> Ana }', "s2"),
        ("pattern { V [upos=VERB]; meta.speaker_id = Ana }", "chased"),
        ("% Verbs\npattern {\n  V [upos=VERB]  % of any tense\n  V -[obj]-> O;\n}", "chased+cats"),
    ],
)
def test_a_request(request_text, hits):
    assert found(request_text) == hits


def test_the_roots_edge_counts_for_projectivity():
    trees = [Sentence([Word(i, "a", head=h) for i, h in enumerate(heads, 1)]) for heads in ([2, 0, 2], [3, 0, 2])]
    assert [hit.index for hit in fewtrees.search(trees, "global { is_not_projective }").hits] == [1]
    assert [hit.index for hit in fewtrees.search(trees, "global { is_projective }").hits] == [0]


@pytest.mark.parametrize(
    ("query", "hits"),
    [
        ("rel:obj|obl", "cats today Bá"),
        ("rel:obj|rel:case", "cats mà"),
        ("tag:noun -rel:nsubj|obl", "cats"),
        ("-tag:NOUN -head.tag:VERB|NOUN", "chased sóla"),
        ("feat:Case=Nom|Acc -id:s2", "dogs cats"),
        ("feat:Tense", "chased"),
        ("form:sola", "sóla"),
        ("form:SÓL*", "sóla"),
        ('form:"sola"|"bá"', "Bá"),
        ("form:bama", "Bá mà"),
        ("form:bama tag:ADP", "mà"),
        ("gloss:pl -morph:cat", "dogs"),
        ("gloss:_", "."),
        ("head:*  id:s2", "Bá mà ma:ta"),
        ("women|cats", "s1 s2"),
        ("-text:women", "s1"),
        ('"the women"', "s2"),
        # These look like terms, but are text of the treebank.
        ("ma:ta", "s2"),
        ("woman=TOP", "s2"),
        ("-PST", "s1"),
    ],
)
def test_a_short_query(query, hits):
    assert found(query) == hits


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("tag:NOUN ▸deprl:obj", "Did you mean 'deprel'"),
        ("-▸deprl:obj", "Did you mean 'deprel'"),
        ("▸Case=Nom", "write feat:Case=Nom"),
        ("rel:▸ obj", "value is missing"),
        ("rel:obj|▸", "value is missing"),
        ("rel:obj|▸tag:NOUN", "values of one field"),
        ("feat:Case=Nom|▸Number=Sing", "For both features"),
        ('text:▸"the river', "never closed"),
        ("is:▸done", "no status 'done'"),
        ("V ▸-[obj]-> O", "Put the clauses in a block"),
        ("pattern { V [upos=VERB ▸}", "Write ']'"),
        ("pattern { V -[obj]-> O▸", "ends too soon. Write '}'"),
        ("pattern { V [Gloss=go▸=PST] }", "needs quotation marks"),
        ("pattern { V [form=▸“a”] }", "straight one"),
        ('pattern { V [form=▸"a] }', "never closed"),
        ("pattern {\n V -> N;\n V << ▸O }", "line 3: there is no node 'O'"),
        ("pattern { N [] } with { V -> N } without { ▸V.upos = X }", "no node 'V'"),
        ("pattern { N []; M [Case=▸N.Case] }", "a clause of its own"),
        ("pattern { N [form=▸/(a/] }", "no regular expression"),
        ("pattern { N [form=▸/((a{999}){999}){999}/] }", "repeats too much"),
        ('pattern { N [form=▸re"a|b"] }', 'for "or"'),
        ('pattern { N [form=▸re"\\w+"] }', "between slashes"),
        ("pattern { e: A -> B; f: C -> D; e ▸>< f }", "'><' on edges is not supported"),
        ("pattern { e: A -> B; C []; C ▸<< e }", "'<<' on edges is not supported"),
        ("pattern { A -[▸enhanced=yes]-> B }", "'enhanced' is not supported"),
        ("pattern { A []; A.Start ▸> 3 }", "numbers is not supported"),
        ("global { ▸is_cyclic }", "'is_cyclic' is not supported"),
        ("pattern { A [] } ▸commands { A.upos = X }", "only 'fewtrees rewrite'"),
    ],
)
def test_what_cannot_be_understood_is_pointed_at(marked, cause):
    with pytest.raises(RequestError) as caught:
        found(marked.replace("▸", ""))
    assert cause in str(caught.value) and caught.value.position == marked.index("▸")
    *_, line, caret = str(caught.value).split("\n")
    assert line[len(caret) - 1 :] == marked.partition("▸")[2].partition("\n")[0]


@pytest.mark.parametrize(
    ("request_text", "key", "warning"),
    [
        ("pattern { N [] } without { N [gloss=dog] }", "N.form", "no word has 'gloss'. Did you mean 'Gloss'"),
        ("pattern { N [] }", "N.lema", "Did you mean 'lemma'"),
        ("pattern { N [] }", "meta.speaker", "Did you mean 'speaker_id'"),
    ],
)
def test_a_name_that_the_treebank_lacks_is_reported(request_text, key, warning):
    with pytest.warns(InputWarning, match=warning):
        fewtrees.search(TREES, request_text, by=key)


@pytest.mark.parametrize(
    ("keys", "counts"),
    [
        (["V#N"], {("N << V",): 3, ("V << N",): 2}),
        (["e.1", "N#V"], {("nsubj", "N << V"): 2, ("obj", "V << N"): 1, ("obl", "V << N"): 1, ("obl", "N << V"): 1}),
        (["e.2"], {(None,): 4, ("tmod",): 1}),
        (["N.Number/upos"], {("Plur",): 2, ("NOUN",): 2, ("Sing",): 1}),
        (["e.delta"], {("-1",): 2, ("1",): 1, ("2",): 1, ("-3",): 1}),
        (["length(V,N)"], {("1",): 3, ("2",): 1, ("3",): 1}),
        (["meta.speaker_id"], {("Ana",): 3, ("Ben",): 2}),
    ],
)
def test_counting_by_keys(keys, counts):
    assert fewtrees.search(TREES, "pattern { e: V -> N; N [upos=NOUN] }", by=keys).counts == counts


@pytest.mark.parametrize(("key", "cause"), [("V#X", "no node 'X'"), ("lemma", "such as V.lemma"), ("V -> N", "'->'")])
def test_a_key_that_cannot_be_used(key, cause):
    with pytest.raises(RequestError, match=cause):
        fewtrees.search(TREES, "pattern { V -> N } with { N -> X }", by=key)


def test_drafts_and_unfinished_trees_are_counted_only_when_asked_and_apart():
    sentences = [*parsed(DRAFT), *TREES, Sentence([Word(1, "ran", upos="VERB")])]
    assert fewtrees.search(sentences, "pattern { V -[obj]-> O }", by="V#O").counts == {("V << O",): 1}
    assert len(fewtrees.search(sentences, "pattern { V [upos=VERB] } without { V -[obj]-> O }").all_hits) == 1
    frame = fewtrees.search(sentences, "pattern { V -[obj]-> O }", by="V#O", drafts=True).to_dataframe()
    assert frame.to_dict("list") == {"V#O": ["V << O", "O << V"], "count": [1, 0], "drafts": [0, 1]}


def test_the_pages_box_takes_requests_and_says_in_one_line_where_an_error_is():
    graphs = [Graph(sentence) for sentence in parsed(TEXT + DRAFT)]
    assert search_on_page("pattern { V -[obj]-> O }", graphs) == [(0, [3, 4]), (2, [1, 3])]
    assert search_on_page("bama", graphs) == [(1, [1])]
    with pytest.raises(InputError, match=r"^at “deprl:obj” \(character 10\): there is no field[^\n]*$"):
        search_on_page("tag:NOUN deprl:obj", graphs)
