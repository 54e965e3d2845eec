"""`unicodedata` sorts combining marks in quadratic time, so long runs are sorted beforehand."""

import re
from itertools import groupby
from unicodedata import combining, normalize

_LONG_RUN = r"[^\w\s]{64,}"  # of marks, among other things
_SHORT_TEXT = 400
# These three are not combining themselves, but all their parts are.
_PARTS = {ord(vowel): normalize("NFD", vowel) for vowel in "\u0f73\u0f75\u0f81"}


def sort_long_runs(text: str) -> str:
    """The result has the same normal forms."""
    return text if len(text) < _SHORT_TEXT or text.isascii() else re.sub(_LONG_RUN, _sorted, text)


def compose(text: str) -> str:
    """NFC, by this Python's tables, as in ftfy."""
    return normalize("NFC", sort_long_runs(text))


def _sorted(found: re.Match[str]) -> str:
    runs = groupby(found[0].translate(_PARTS), key=lambda character: combining(character) > 0)
    return "".join([character for _, run in runs for character in sorted(run, key=combining)])
