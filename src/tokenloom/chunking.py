"""Slices of a text that fit a budget of tokens, each counted as the model will see it."""

import re
import unicodedata
from collections.abc import Iterator
from operator import index
from typing import NamedTuple

from tokenloom.errors import ArgumentError, ArgumentTypeError
from tokenloom.kernels.budget import reach
from tokenloom.kernels.encoder import Encoder

# Each matches up to the last place of its kind, the best kind first.
_PARAGRAPH = re.compile(r"(?s).*\n[ \t\r]*\n")
_SENTENCE = re.compile(r"""(?s).*(?:[.!?…।؟]["'”’»)\]]*\s+|[。！？]["”’」』）]*\s*)""")
_LINE = re.compile(r"(?s).*\n")
_WORD = re.compile(r"(?s).*(?:[^\S\xa0\u202f](?<!\r)|[，、；：])")
_PLACES = (_PARAGRAPH, _SENTENCE, _LINE, _WORD)
_WORD_START = re.compile(r"(?<=\s)\S")
_JOINER = "\u200d"
_LONGEST_CLUSTER = 32


class Chunk(NamedTuple):
    """`text` is the original's `[start:end]`. `token_count` includes the template's tokens."""

    text: str
    start: int
    end: int
    token_count: int


class Budget:
    """So many tokens of one encoder, less those that its template takes."""

    def __init__(self, encoder: Encoder, max_tokens: int, with_template: bool) -> None:
        self.encoder, self.with_template = encoder, with_template
        self.max_tokens = min(index(max_tokens), 1 << 48)
        self.fixed = (encoder.opening_count + encoder.closing_count) * with_template
        self.room = self.max_tokens - self.fixed
        if self.room < 0:
            raise ArgumentError(
                f"max_tokens is {max_tokens}, but an empty text has {self.fixed} tokens. Raise it"
                + ", or pass add_special_tokens=False" * bool(self.fixed)
            )

    def count(self, text: str) -> int:
        return self.encoder.count(text, self.with_template, self.max_tokens)


def truncate(budget: Budget, text: str) -> str:
    _require_str(text)
    end = reach(budget.encoder, text, 0, budget.room, 1)
    step = 1
    while budget.count(kept := text[: _character_end(text, 0, end)]) > budget.max_tokens:
        end, step = max(len(kept) - step, 0), 2 * step
    return kept


def chunks(budget: Budget, text: str, overlap: int) -> Iterator[Chunk]:
    _require_str(text)
    if not 0 <= overlap < budget.room:
        raise ArgumentError(
            f"max_tokens leaves room for {budget.room} tokens of text in a chunk, so overlap must "
            f"be from 0 to {budget.room - 1}, not {overlap}"
            if budget.room
            else f"max_tokens must be over {budget.fixed}, to leave room for text"
        )
    start = done = 0
    while done < len(text):
        # A chunk must add something new, if need be at the cost of its overlap.
        chunk = _chunk_from(budget, text, start, done) or _chunk_from(budget, text, done, done)
        if chunk is None:
            raise ArgumentError(
                f"the character at {done} does not fit in {budget.max_tokens} tokens. Raise max_tokens"
            )
        yield chunk
        start = _overlap_start(budget, text, chunk, overlap) if overlap else chunk.end
        done = chunk.end


def _require_str(text: str) -> None:
    if not isinstance(text, str):
        raise ArgumentTypeError(f"the text must be a str, not {type(text).__name__}")


def _chunk_from(budget: Budget, text: str, start: int, done: int) -> Chunk | None:
    """The chunk from `start` to the best place after `done` that fits."""
    limit = max(reach(budget.encoder, text, start, budget.room, 1), done + 1)
    step = 1
    while limit > done:
        end = limit if limit == len(text) else _best_end(text, done, limit)
        count = budget.count(part := text[start:end])
        if count <= budget.max_tokens:
            return Chunk(part, start, end, count)
        limit, step = max(end - step, min(end - 1, done + 1)), 2 * step
    return None


def _best_end(text: str, start: int, limit: int) -> int:
    for place in _PLACES:
        found = place.match(text, start, limit)
        if found and not text[start : found.end()].isspace():
            return found.end()
    end = _character_end(text, start, limit)
    return end if end > start else limit


def _character_end(text: str, start: int, end: int) -> int:
    """Step back out of a letter with marks, an emoji sequence or CRLF, unless it is endless."""
    for at in range(end, max(start, end - _LONGEST_CLUSTER) - 1, -1):
        if at in (start, len(text)) or not _joined(text[at - 1], text[at]):
            return at
    return end


def _joined(before: str, after: str) -> bool:
    if after < "\u0300":
        return before == "\r" and after == "\n"
    return (
        unicodedata.category(after)[0] == "M"
        or _JOINER in (before, after)
        or "\U0001f3fb" <= after <= "\U0001f3ff"
        or "\udc00" <= after <= "\udfff"
    )


def _overlap_start(budget: Budget, text: str, chunk: Chunk, overlap: int) -> int:
    """The start of the chunk's last words, which have at most `overlap` tokens."""
    unshared = max(chunk.token_count - budget.fixed - overlap, 0)
    start = max(reach(budget.encoder, text, chunk.start, unshared, 1), chunk.start + 1)
    step = 1
    while start < chunk.end:
        word = _WORD_START.search(text, start, min(start + _LONGEST_CLUSTER, chunk.end))
        start = word.start() if word else start
        inside = _joined(text[start - 1], text[start])
        if not inside and budget.encoder.count(text[start : chunk.end], False, overlap) <= overlap:
            return start
        start, step = start + step, 2 * step
    return chunk.end
