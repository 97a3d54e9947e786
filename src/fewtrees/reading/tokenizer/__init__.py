"""Running text to words: the features, the rules, the classifier, its fitting, and its use."""
