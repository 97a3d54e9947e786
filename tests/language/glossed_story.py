"""A few glossed sentences of a made-up language with clitics, as a table."""

from helpers import written

ROWS = [
    ("s1", "mira-k dolu=ta se kesh-in", "woman-ERG big fish=OBJ iam cook-PST", "n n part v"),
    ("s2", "pelu-ri-k lum=ta=ma sor-a", "child-NSG-ERG water=OBJ=FOC drink-IMP", "n n v"),
    ("s3", "ne-lo razi tam-in", "DEM.OBL-ERG agree become-PST", "pro comp v"),
]


def export(folder, *changes):
    """Write the story, with some strings replaced in it."""
    rows = [("ID", "Analyzed_Word", "Gloss", "Part_of_Speech")]
    rows += [(name, *(line.replace(" ", "\t").replace("big\t", "big ") for line in lines)) for name, *lines in ROWS]
    text = "".join(f"{name},{words},{glosses},{tags}\n" for name, words, glosses, tags in rows)
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return written(folder / "story.csv", text)


def stated(folder, text):
    return written(folder / "stated.toml", text)
