"""A pretrained encoder, such as XLM-R, as a source of numbers for words and glosses."""
