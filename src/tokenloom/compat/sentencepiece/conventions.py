"""sentencepiece's two spellings of each method."""

import re
from typing import TypeVar

Class = TypeVar("Class", bound=type)


def with_snake_case(cls: Class) -> Class:
    """Give `NBestEncode` the twin `nbest_encode`, and so on."""
    for base in cls.__mro__[::-1]:
        for name, method in list(vars(base).items()):
            if name[0].isupper():
                words = re.findall("NBest|[A-Z][a-z]*", name)
                setattr(cls, "_".join(words).lower(), method)
    return cls
