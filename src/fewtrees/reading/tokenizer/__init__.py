"""Running text to words: the features, the rules, the classifier, its fitting, and its use.

Text is cut into pre-tokens: web addresses, runs of letters, runs of digits, and single graphemes for all else,
including scripts without spaces. One pass over each paragraph (`context.py`) reads quotes as opening or closing,
apostrophes as letters or not, and stand-ins as stops. Each gap between pre-tokens is then inside a token, between
tokens or between sentences. The rules (`rules.py`) give a prior for each gap, and a log-linear model adds what the
treebank teaches.

A gap that falls under one of the rules' special cases has features of its own. So what the treebank teaches about
ordinary points never reaches the point of an abbreviation, and only examples of the same case can change it. A case
that the treebank contradicts more often than not, and at least twice, is switched off. Stored weights depend on the
kinds, the features and the cases' numbers. A change to their meaning needs a new field in `Conventions`, whose
default keeps the old one.

The model sees a window of pre-tokens, and a list of the treebank's tokens. In training, each tenth of the data sees
only the other tenths' tokens, or the list would look better than it is on new text. No rule or feature looks further
than eight pre-tokens, and the first pass looks 80 ahead, so text streams in bounded memory and the size of a chunk
changes nothing. An encoder, where one is used, adds its states at both sides of a gap.

A treebank with no `SpaceAfter=No` gets conventional spacing around its punctuation first. Where half of its sentences
or more have `# newpar` or `# newdoc`, those marks are ignored, both in training and in the held-out score, because
they would give away the ends of the sentences.

A second classifier splits tokens into words by rules that rewrite a prefix and a suffix. A rule seen with three
different forms is tried on new ones. Both problems are convex, and train in seconds.
"""
