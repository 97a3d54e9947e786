"""Any input to sentences: running text through `tokenizer`, and files through the readers in `corpus.formats`."""
