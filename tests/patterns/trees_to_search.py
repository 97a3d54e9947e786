"""Small treebanks for the tests of requests and rules."""

from fewtrees.corpus.formats.conllu import parse_block, split_blocks


def rows(text):
    """CoNLL-U from rows whose cells are divided by spaces. A ~ stands for a space within a cell."""
    lines = [line.strip() for line in text.strip().splitlines()]
    return "\n".join(line if line[:1] == "#" else "\t".join(line.split()).replace("~", " ") for line in lines) + "\n\n"


def parsed(text):
    return [parse_block(block) for block in split_blocks(text.split("\n"), None)]


TEXT = rows("""
    # sent_id = s1
    # speaker_id = Ana
    # text = Her dogs chased cats today.
    1 Her her PRON _ Number[psor]=Sing 2 nmod:poss _ Gloss=3SG.POSS
    2 dogs dog NOUN _ Case=Nom|Number=Plur 3 nsubj _ Gloss=dog-PL|MSeg=dog-s
    3 chased chase VERB _ Tense=Past 0 root _ Gloss=chase-PST|MSeg=chase-d
    4 cats cat NOUN _ Case=Acc|Number=Plur 3 obj _ Gloss=cat-PL|MSeg=cat-s
    5 today today NOUN _ Number=Sing 3 obl:tmod _ Gloss=this~day|SpaceAfter=No
    6 . . PUNCT _ _ 3 punct _ _

    # sent_id = s2
    # speaker_id = Ben
    # text = Bámà ma:ta sóla
    # text_en = In the house, 50% of the women sing.
    1-2 Bámà _ _ _ _ _ _ _ _
    1 Bá bá NOUN _ _ 4 obl _ Gloss=house|Case=Odd
    2 mà mà ADP _ _ 1 case _ Gloss=LOC
    3 ma:ta ma:ta NOUN _ Case=Nom 4 nsubj _ Gloss=woman=TOP
    4 sóla sol VERB _ _ 0 root _ Gloss=sing
""")
DRAFT = rows("""
    # sent_id = d1
    # text = cats dogs chased
    # draft = upos feats arc
    1 cats cat NOUN _ Number=Plur 3 obj _ ArcProb=0.40
    2 dogs dog NOUN _ _ 3 nsubj _ ArcProb=0.50
    3 chased chase VERB _ _ 0 root _ Checked=arc
""")
