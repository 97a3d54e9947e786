"""The files of a review: the treebank itself, and what is kept in the folder beside it."""
