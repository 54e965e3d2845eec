"""Reads corpus files: text and JSON Lines, compressed or not, and Parquet, as packed texts.

The `read_` functions only cut the input into blocks of whole lines. `Block.texts` does
the parsing, without the GIL, so that any thread may do it.
"""

from tokenloom.texts.blocks import BadRow, Block, Layout, OnBadRow
from tokenloom.texts.files import layout_of, read_file, read_range, read_stream

__all__ = [
    "BadRow",
    "Block",
    "Layout",
    "OnBadRow",
    "layout_of",
    "read_file",
    "read_range",
    "read_stream",
]
