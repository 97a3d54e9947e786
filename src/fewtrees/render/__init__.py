"""Sentences and scores as people and other programs read them."""
