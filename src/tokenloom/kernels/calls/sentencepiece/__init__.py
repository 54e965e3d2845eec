"""The compiled half of `compat.sentencepiece`: every call that takes a text, an id or a piece."""
