"""Small random tokenizers as files, each beside its origin. All come from one `random.Random`.

A sample has a handful of characters, so that its texts meet every neighbour, tie and merge.
"""

from support.samples.ranks import rank_file
from support.samples.sentencepiece import sentencepiece_model
from support.samples.tokenizer_json import tokenizer_json

__all__ = ["rank_file", "sentencepiece_model", "tokenizer_json"]
