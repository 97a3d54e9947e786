"""Recipes: their type, their loading, and the named ones as TOML."""
