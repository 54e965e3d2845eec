"""sentencepiece's exception types."""

from tokenloom.errors import TokenloomError


class StatusError(TokenloomError, RuntimeError):
    """What sentencepiece reports as a RuntimeError."""


class IdError(TokenloomError, IndexError):
    """An id is not in the vocabulary."""
