"""UD trees, rebuilt by rule so that function words are heads, with relations like SUD's. It only imitates SUD."""

from fewtrees.ud.inventory import universal

# The relation of the old head to the function word that takes its place, from the innermost kind outward.
PROMOTED = {"case": "comp:obj", "cop": "comp:pred", "aux": "comp:aux", "mark": "comp:obj"}
RENAMED = {
    "subj": "nsubj csubj",
    "comp:obj": "obj ccomp",
    "comp:obl": "iobj xcomp",
    "mod": "amod advmod advcl acl nummod",
    "udep": "obl nmod",
}
NAMES = {old: new for new, olds in RENAMED.items() for old in olds.split()}


def promote_function_words(sentence):
    words = sentence.words
    for word in words:
        word.deprel = NAMES.get(universal(word.deprel), universal(word.deprel))
    content_heads = {word.id: word.head for word in words}
    tops = {word.id: word for word in words}
    for kind, relation in PROMOTED.items():
        found = [word for word in words if word.deprel == kind]
        for word in sorted(found, key=lambda word: abs(word.id - content_heads[word.id])):
            if (top := tops[content_heads[word.id]]).deprel in PROMOTED:
                continue
            for subject in (w for w in words if w.head == top.id and w.deprel == "subj" and kind != "mark"):
                subject.head = word.id
            word.head, word.deprel, top.head, top.deprel = top.head, top.deprel, word.id, relation
            tops[content_heads[word.id]] = word
