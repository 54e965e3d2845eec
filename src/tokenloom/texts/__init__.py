"""Reads corpus files: plain text and JSON Lines, compressed or not, as blocks of packed texts.

The `read_` functions only cut the input into blocks of whole lines. `Block.texts` does
the parsing, without the GIL, so that any thread may do it.
"""

from tokenloom.texts.blocks import BadRow, Block, Layout, OnBadRow
from tokenloom.texts.files import is_compressed, layout_of, read_file, read_range, read_stream

__all__ = [
    "BadRow",
    "Block",
    "Layout",
    "OnBadRow",
    "is_compressed",
    "layout_of",
    "read_file",
    "read_range",
    "read_stream",
]
