"""What tests share: published vocabularies, their origin libraries, and awkward texts."""

from support.files import HUB_MODELS, PUBLISHED, hub_file, locate, vocab_file
from support.origins import origin
from support.texts import TRICKY, long_text, texts

__all__ = [
    "HUB_MODELS",
    "PUBLISHED",
    "TRICKY",
    "hub_file",
    "locate",
    "long_text",
    "origin",
    "texts",
    "vocab_file",
]
