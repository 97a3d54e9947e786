"""What Universal Dependencies asks of a treebank: well-formed files, its rules, and the layout of a release."""
