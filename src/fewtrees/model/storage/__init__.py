"""A model's folder: its manifest, its files and its card."""
