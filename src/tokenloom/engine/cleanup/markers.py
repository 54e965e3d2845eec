"""CLIP finds its markers with its split pattern, so the punctuation before one can swallow it."""

import re
from typing import NamedTuple


class Markers(NamedTuple):
    pattern: re.Pattern[str]
    """A marker in any case. Its one group is the punctuation that opens it."""
    punctuation: str
    """The class of characters that run together, for the `regex` library."""


OPENAI_MARKERS = Markers(re.compile(r"(<\|)(?i:start|end)(?i:oftext)\|>"), r"(?i)[^\s\p{L}\p{N}]")
INSTANT_MARKERS = Markers(re.compile(r"(<)(?ai:start|end)(?ai:_of_text)>"), r"[^\s\p{L}\p{N}]")


def break_swallowed_markers(text: str, markers: Markers) -> str:
    """Put a space where the pattern splits such a marker, so that it is no longer one.

    `!<|endoftext|>` becomes `!<| endoftext|>`, which is the same three words.
    """
    free_at = 0

    def break_if_swallowed(marker: re.Match[str]) -> str:
        import regex

        nonlocal free_at
        start = marker.start()
        if start > free_at and regex.match(markers.punctuation, text[start - 1].lower()[-1]):
            return f"{marker[1]} {text[marker.end(1) : marker.end()]}"
        free_at = marker.end()
        return marker[0]

    return markers.pattern.sub(break_if_swallowed, text)
