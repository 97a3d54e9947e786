"""Growing a treebank: what to annotate next, what is probably wrong, and edits to it."""
