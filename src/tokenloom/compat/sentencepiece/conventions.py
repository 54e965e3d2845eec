"""sentencepiece's exception types, and its two spellings of each method."""

import re
from typing import TypeVar

from tokenloom.errors import TokenloomError

Class = TypeVar("Class", bound=type)


class StatusError(TokenloomError, RuntimeError):
    """What sentencepiece reports as a RuntimeError."""


class IdError(TokenloomError, IndexError):
    """An id is not in the vocabulary."""


def with_snake_case(cls: Class) -> Class:
    """Give `NBestEncode` the twin `nbest_encode`, and so on."""
    for base in cls.__mro__[::-1]:
        for name, method in list(vars(base).items()):
            if name[0].isupper():
                words = re.findall("NBest|[A-Z][a-z]*", name)
                setattr(cls, "_".join(words).lower(), method)
    return cls
