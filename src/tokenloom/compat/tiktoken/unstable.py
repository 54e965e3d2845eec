"""Texts that stop short: the last ids may change when more follows, even inside a character."""

from bisect import insort
from collections.abc import Container
from functools import cached_property

from tokenloom.kernels.calls.tiktoken.completions import completions
from tokenloom.kernels.calls.tiktoken.order import SortedTokens
from tokenloom.kernels.models.raw_piece import encode_piece
from tokenloom.tokenizer import Tokenizer


class Endings:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._vocabulary = tokenizer.definition.model.vocabulary
        self._encoder = tokenizer.engine.encoder(False)
        self._program = self._encoder.program

    @cached_property
    def sorted_tokens(self) -> SortedTokens:
        return SortedTokens(self._tokenizer.engine.tokens)

    def merge(self, piece: bytes) -> list[int]:
        return encode_piece(self._program, piece)

    def encode_bytes(self, data: bytes) -> list[int]:
        """From the first byte that is not UTF-8, the rest joins the piece before it."""
        try:
            return self._tokenizer.encode(data.decode())
        except UnicodeDecodeError as error:
            stable, rest = self.split(self._tokenizer.encode(data[: error.start]), ())
            return stable + self.merge(rest + data[error.start :])

    def split(self, ids: list[int], specials: Container[int]) -> tuple[list[int], bytes]:
        """The stable ids, and the bytes of the last piece. Blank pieces count as one."""
        first = next((at for at in range(len(ids), 0, -1) if ids[at - 1] in specials), 0)
        pieces = self._program.pipeline.split(self._tokenizer.decode(ids[first:]))
        if not pieces:
            return ids, b""
        at = len(ids) - len(self.merge(pieces[-1][0].encode()))
        while at > first and self._is_blank(ids[at]) and self._is_blank(ids[at - 1]):
            at -= 1
        return ids[:at], self._tokenizer.decode_bytes(ids[at:])

    def completions(self, rest: bytes) -> list[list[int]]:
        """Runs of ids that cover `rest`, the last of which may reach past it."""
        if not rest:
            return []
        found = completions(self._encoder, self.sorted_tokens, rest)
        # A word that follows can take the last of several spaces for itself.
        last = rest.decode()[-1]
        cut = len(rest) - len(last.encode())
        if cut and last.isspace() and last not in "\x1c\x1d\x1e\x1f":
            apart = self.merge(rest[:cut]) + self.merge(rest[cut:])
            if apart not in found:
                insort(found, apart)
        return found

    def _is_blank(self, token: int) -> bool:
        return not self._vocabulary[token].strip(b" \n\t")
