"""Text to token ids and back for any language model: exact, and fast."""

__version__ = "0.1.0"
