"""A trained model at work.

A `Model` reads text into sentences and hands them to its `Parser`. The parser has its `Ensemble` number and score
them, decodes the scores (`decoding/`), and writes the results into drafts (`drafting.py`).
"""
