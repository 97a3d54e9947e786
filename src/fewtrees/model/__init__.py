"""A trained model: load, save, combine samples, annotate."""
