"""The changes that a reviewer can make to a sentence."""
