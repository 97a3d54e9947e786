"""Bringing a new export into a treebank: match the sentences, merge their words, and then their comments."""
