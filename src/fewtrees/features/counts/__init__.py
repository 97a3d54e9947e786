"""What a network reads of a language by counting, with no training.

`examples.py` counts confirmed trees, `corpus.py` counts unparsed text, and `knowledge.py` joins the two into the
numbers for each word. Both keep their counts in a `Tally`, under the keys of `keys.py`.
"""
