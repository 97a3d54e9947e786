"""The language file, and what it does to tags, features, lemmas and clitics."""
