"""`Encoding`, with tiktoken's defaults and its kinds of error."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, compress
from typing import TYPE_CHECKING, Any

from tokenloom import limits
from tokenloom.batch import Batch, usable_cores
from tokenloom.compat.tiktoken.specials import Allowed, Disallowed, Specials
from tokenloom.compat.tiktoken.unstable import Endings
from tokenloom.definition import Definition, Vocabulary
from tokenloom.engine.patterns import refuse_doubtful_patterns
from tokenloom.errors import ArgumentError, ArgumentTypeError, InvalidTokenError, TokenloomError
from tokenloom.formats.tiktoken import assemble
from tokenloom.kernels.calls.tiktoken.screen import Screen
from tokenloom.tokenizer import Tokenizer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_NONE: frozenset[str] = frozenset()
_CONTINUATIONS = bytes(range(0x80, 0xC0))


class UnknownKeyError(TokenloomError, KeyError):
    """No such token, id or model."""


class IdOverflowError(TokenloomError, OverflowError):
    """An id does not fit in 32 unsigned bits."""


class VocabularySizeError(TokenloomError, AssertionError):
    """`explicit_n_vocab` is not the number of tokens."""


class Encoding(Screen):
    """`tokenizer` is the `tokenloom.Tokenizer` that does the work."""

    def __init__(
        self,
        name: str,
        *,
        pat_str: str,
        mergeable_ranks: dict[bytes, int],
        special_tokens: dict[str, int],
        explicit_n_vocab: int | None = None,
    ) -> None:
        definition = assemble(_vocabulary(mergeable_ranks), pat_str, special_tokens)
        refuse_doubtful_patterns(definition)
        self._adopt(name, definition)
        count = len(mergeable_ranks) + len(special_tokens)
        if explicit_n_vocab and not explicit_n_vocab == count == self.n_vocab:
            raise VocabularySizeError(
                f"explicit_n_vocab is {explicit_n_vocab}, but there are {count} tokens "
                f"with ids up to {self.max_token_value}"
            )

    @classmethod
    def _of(cls, name: str, definition: Definition) -> Encoding:
        encoding = cls.__new__(cls)
        encoding._adopt(name, definition)
        return encoding

    def _adopt(self, name: str, definition: Definition) -> None:
        self.name, self.tokenizer = name, Tokenizer(definition)
        self.n_vocab = self.tokenizer.vocab_size
        self.max_token_value = self.n_vocab - 1
        self._pat_str: str = definition.splitters[0].pattern.source  # type: ignore[union-attr]
        self._special_tokens = dict(self.tokenizer.special_tokens)
        self._special_token_values = set(self._special_tokens.values())
        self._specials = Specials(self._special_tokens)
        engine = self.tokenizer.engine
        self._plain, self._ranked = engine.encoder(False), engine.tokens
        self._telltale = self._specials.telltale

    def __repr__(self) -> str:
        return f"<Encoding {self.name!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from tokenloom.compat.tiktoken.registry import ENCODINGS, get_encoding

        if ENCODINGS.get(self.name) is self:
            return get_encoding, (self.name,)
        return self._of, (self.name, self.tokenizer.definition)

    def _encode_checked(self, text: str, allowed: Allowed, disallowed: Disallowed) -> list[int]:
        specials = self._specials.parsed([text], allowed, disallowed)
        return self.tokenizer.encode(text, parse_special_tokens=specials)

    def encode_to_numpy(
        self, text: str, *, allowed_special: Allowed = _NONE, disallowed_special: Disallowed = "all"
    ) -> NDArray[np.uint32]:
        """As `encode`, but a uint32 array."""
        import numpy as np

        if isinstance(text, str) and len(text) < 1_000:  # too short to repay setting up a batch
            ids = self.encode(
                text, allowed_special=allowed_special, disallowed_special=disallowed_special
            )
            return np.array(ids, np.uint32)
        batch = self._batch([text], 1, allowed_special, disallowed_special)
        return batch.ids.astype(np.uint32, copy=False)

    def encode_ordinary_batch(
        self, text: list[str], *, num_threads: int | None = 8
    ) -> list[list[int]]:
        """`encode_ordinary` of each text, on up to `num_threads` threads."""
        if type(self).encode_ordinary is not Screen.encode_ordinary:
            return list(map(self.encode_ordinary, text))
        rows = self._encode_few(text, num_threads)
        return rows or self._batch(text, num_threads, _NONE, _NONE).tolist()

    def encode_batch(
        self,
        text: list[str],
        *,
        num_threads: int | None = 8,
        allowed_special: Allowed = _NONE,
        disallowed_special: Disallowed = "all",
    ) -> list[list[int]]:
        """`encode` of each text, on up to `num_threads` threads."""
        if type(self).encode is not Screen.encode:
            return [
                self.encode(
                    t, allowed_special=allowed_special, disallowed_special=disallowed_special
                )
                for t in text
            ]
        usual = disallowed_special == "all" or not disallowed_special
        rows = self._encode_few(text, num_threads) if usual else None
        return rows or self._batch(text, num_threads, allowed_special, disallowed_special).tolist()

    def encode_with_unstable(
        self, text: str, *, allowed_special: Allowed = _NONE, disallowed_special: Disallowed = "all"
    ) -> tuple[list[int], list[list[int]]]:
        """The ids that no further text can change, and the ways in which the rest may go on."""
        specials = self._specials.parsed([text], allowed_special, disallowed_special)
        ids = self.tokenizer.encode(text, parse_special_tokens=specials)
        stable, rest = self._endings.split(ids, self._special_token_values)
        return stable, self._endings.completions(rest)

    def _find_other(self, token: bytes) -> int:
        if not isinstance(token, bytes):
            raise ArgumentTypeError(f"a token must be str or bytes, not {type(token).__name__}")
        found = self.tokenizer.token_to_id(token)
        if found is None:
            found = self._special_tokens.get(token.decode(errors="surrogateescape"))
        if found is None:
            raise UnknownKeyError(token)
        return found

    def decode(self, tokens: Sequence[int], errors: str = "replace") -> str:
        """The text of the ids. `errors` is as for `bytes.decode`."""
        if errors != "replace":
            return self.decode_bytes(tokens).decode(errors=errors)
        try:
            return self.tokenizer.decode(tokens)
        except InvalidTokenError as error:
            raise _translated(error) from None

    def decode_bytes(self, tokens: Sequence[int]) -> bytes:
        """The raw bytes of the ids."""
        try:
            return self.tokenizer.decode_bytes(tokens)
        except InvalidTokenError as error:
            raise _translated(error) from None

    def decode_with_offsets(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """The text, and for each token the index of the character that it starts in."""
        pieces = self.decode_tokens_bytes(tokens)
        text = b"".join(pieces).decode()
        begun = accumulate((len(p.translate(None, _CONTINUATIONS)) for p in pieces), initial=0)
        return text, [at - (p[0] in _CONTINUATIONS) for p, at in zip(pieces, begun, strict=False)]

    def decode_batch(
        self, batch: Sequence[Sequence[int]], *, errors: str = "replace", num_threads: int = 8
    ) -> list[str]:
        """`decode` of each row."""
        return [self.decode(tokens, errors) for tokens in batch]

    def decode_bytes_batch(
        self, batch: Sequence[Sequence[int]], *, num_threads: int = 8
    ) -> list[bytes]:
        """`decode_bytes` of each row."""
        return [self.decode_bytes(tokens) for tokens in batch]

    def token_byte_values(self) -> list[bytes]:
        """The bytes of every ordinary token, sorted."""
        return self._endings.sorted_tokens.tolist()

    @cached_property
    def eot_token(self) -> int:
        """The id of `<|endoftext|>`."""
        return self._special_tokens["<|endoftext|>"]

    @cached_property
    def special_tokens_set(self) -> set[str]:
        """The special tokens' texts."""
        return set(self._special_tokens)

    @cached_property
    def _mergeable_ranks(self) -> dict[bytes, int]:
        return ranks_of(self.tokenizer.definition.model.vocabulary)

    def _encode_single_piece(self, text_or_bytes: str | bytes) -> list[int]:
        return self._endings.merge(_as_bytes(text_or_bytes))

    def _encode_bytes(self, text: bytes) -> list[int]:
        return self._endings.encode_bytes(text)

    @cached_property
    def _endings(self) -> Endings:
        return Endings(self.tokenizer)

    def _batch(
        self, texts: Iterable[str], threads: int | None, allowed: Allowed, disallowed: Disallowed
    ) -> Batch:
        texts = list(texts)
        return self.tokenizer.encode_batch(
            texts,
            parse_special_tokens=self._specials.parsed(texts, allowed, disallowed),
            threads=threads and min(threads, usable_cores()),
        )


def _as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def _translated(error: InvalidTokenError) -> TokenloomError:
    return (UnknownKeyError if 0 <= error.token_id < 1 << 32 else IdOverflowError)(str(error))


def ranks_of(vocabulary: Vocabulary) -> dict[bytes, int]:
    numbered = zip(vocabulary, range(len(vocabulary)), strict=True)
    return dict(compress(numbered, vocabulary.kinds))


def _vocabulary(ranks: Mapping[bytes, int]) -> Vocabulary:
    by_rank = dict(zip(ranks.values(), ranks, strict=True))
    if not set(map(type, ranks)) <= {bytes}:
        raise ArgumentTypeError("the keys of mergeable_ranks must be bytes")
    if not by_rank or len(by_rank) < len(ranks):
        raise ArgumentError("mergeable_ranks must have tokens, each with a rank of its own")
    if min(by_rank) < 0 or max(by_rank) >= limits.MAX_IDS:
        raise ArgumentError(f"ranks must be from 0 to {limits.MAX_IDS - 1:,}")
    return Vocabulary.from_tokens(map(by_rank.get, range(max(by_rank) + 1)))
