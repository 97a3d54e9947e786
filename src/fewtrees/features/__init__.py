"""Sentences and text to tensors."""
