"""Sentence types, and reading and writing them."""
