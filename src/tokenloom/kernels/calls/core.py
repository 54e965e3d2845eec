"""The calls of `Tokenizer` that are so short that a Python frame would show in their time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import cython
from cython.cimports.tokenloom.kernels.calls.batch import batch_of
from cython.cimports.tokenloom.kernels.calls.small import is_small, is_thread_count
from cython.cimports.tokenloom.kernels.decoding.decoder import Decoder
from cython.cimports.tokenloom.kernels.decoding.names import Names
from cython.cimports.tokenloom.kernels.decoding.stream import StreamDecoder
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT, PART, Encoder
from cython.cimports.tokenloom.kernels.encoding.rows import Rows

from tokenloom.errors import ArgumentError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tokenloom import streaming
    from tokenloom.analysis import Encoding
    from tokenloom.batch import Batch, Texts

Side = Literal["left", "right"]


@cython.cclass
@cython.annotation_typing(False)
class Core:
    def __init__(self, features: Any) -> None:
        if self.engine is not None:
            raise TypeError("a Tokenizer never changes once built")
        engine = features.engine
        self.plain = engine.encoder(False)
        self.id_count, self.role_ids = engine.id_count, dict(engine.definition.roles)
        self._features, self.batch_type, self.engine = features, features.batch_type, engine

    @property
    def vocab_size(self) -> int:
        """One more than the highest id, added tokens included."""
        return self.id_count

    @property
    def roles(self) -> Mapping[str, int]:
        """The ids that the vocabulary names as bos, eos, unk, pad, sep, cls or mask."""
        return self.role_ids.copy()

    def token_to_id(self, piece: str | bytes) -> int | None:
        """The id of a piece as `pieces` spells it, or of a token's raw bytes; else None."""
        return self.names().find(piece)

    def id_to_token(self, token_id: int) -> str:
        """The piece of an id. A byte-level token is spelled in GPT-2's alphabet, as in "Ġthe"."""
        return self.names().name_checked(token_id)

    def pieces(
        self,
        text: str | bytes,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: bool | Collection[str] = False,
    ) -> list[str]:
        """The piece of each id that `encode` gives."""
        ids = self.encoder_for(parse_special_tokens).to_list(text, add_special_tokens)
        return self.names().rename(ids)

    def encode(
        self,
        text: str | bytes,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: bool | Collection[str] = False,
    ) -> list[int]:
        """The ids of `text`.

        `add_special_tokens` adds the template's tokens, such as `[CLS]`. A special token that is
        spelled out in the text stays text, unless `parse_special_tokens` is True or lists it.
        """
        return self.encoder_for(parse_special_tokens).to_list(text, add_special_tokens)

    def encode_batch(
        self,
        texts: Texts,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: bool | Collection[str] = False,
        threads: int | None = None,
    ) -> Batch:
        """Encode an iterable of texts, or an Arrow string array, without the GIL.

        By default it uses every core that the process may run on. The ids never depend on that.
        """
        encoder = self.encoder_for(parse_special_tokens)
        if is_thread_count(threads) and is_small(texts):
            rows = cython.declare(Rows, Rows.__new__(Rows))
            rows.open(encoder, add_special_tokens, NO_LIMIT, False)
            rows.add_texts(texts)
            return batch_of(self.batch_type, rows, rows.encode_all(), self.id_count)
        return self._features.encode_rows(
            encoder, self.id_count, texts, add_special_tokens, threads
        )

    def count(
        self,
        text: str | bytes,
        *,
        limit: int | None = None,
        add_special_tokens: bool = True,
        parse_special_tokens: bool | Collection[str] = False,
    ) -> int:
        """The number of ids that `encode` gives. Past `limit` it stops, and returns `limit + 1`."""
        encoder = cython.declare(Encoder, self.encoder_for(parse_special_tokens))
        if limit is None:
            return encoder.count(text, add_special_tokens)
        if limit < 0:
            raise ArgumentError(f"limit must be 0 or more, not {limit}")
        is_long = type(text) is str and len(cython.cast(str, text)) > PART
        if is_long and self.engine.is_surely_over(text, limit):
            return limit + 1
        return min(encoder.count(text, add_special_tokens, min(limit, 1 << 62)), limit + 1)

    def decode(
        self, ids: Iterable[int], *, skip_special_tokens: bool | Collection[str] = False
    ) -> str:
        """The text of `ids`. Bytes that are not UTF-8 become U+FFFD.

        `skip_special_tokens=True` drops what the vocabulary's own library drops. It may also be a
        set of the kinds "control", "unknown" and "priority".
        """
        return self.decoder().decode(ids, skip_special_tokens)

    def decode_bytes(
        self, ids: Iterable[int], *, skip_special_tokens: bool | Collection[str] = False
    ) -> bytes:
        """As `decode`, but the raw bytes, which may end inside a character."""
        return self.decoder().decode_bytes(ids, skip_special_tokens)

    def analyze(
        self,
        text: str | Sequence[str],
        pair: str | Sequence[str] | None = None,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: bool | Collection[str] = False,
        offsets: Literal["characters", "bytes"] = "characters",
    ) -> Encoding:
        """Ids with their pieces, offsets into the text, word ids and type ids.

        A list of strings is a text that is already split into words.
        """
        return self._features.analyzer.analyze(
            text, pair, add_special_tokens, parse_special_tokens, offsets
        )

    def model_inputs(
        self,
        texts: Texts,
        pairs: Texts | None = None,
        *,
        max_length: int | None = None,
        truncation: Literal["longest_first", "only_first", "only_second"] = "longest_first",
        truncation_side: Side = "right",
        padding: Literal["longest", "max_length"] = "longest",
        padding_side: Side = "right",
        pad_to_multiple_of: int | None = None,
        pad_id: int | None = None,
        overflow: bool = False,
        stride: int = 0,
        offsets: bool = False,
        special_tokens_mask: bool = False,
        add_special_tokens: bool = True,
        parse_special_tokens: bool | Collection[str] = False,
        threads: int | None = None,
    ) -> dict[str, NDArray[np.int64]]:
        """Padded int64 arrays for a model, under the names that transformers gives them.

        Rows are cut only if `max_length` is given. With `overflow`, what is cut off becomes
        further rows, each repeating `stride` tokens.
        """
        options = (
            pairs is not None, max_length, truncation, truncation_side, padding, padding_side,
            pad_to_multiple_of, pad_id, overflow, stride, offsets, special_tokens_mask,
            add_special_tokens,
        )  # fmt: skip
        return self._features.inputs.build(texts, pairs, parse_special_tokens, threads, options)

    def stream_decoder(
        self,
        prompt_ids: Iterable[int] = (),
        *,
        skip_special_tokens: bool | Collection[str] = False,
        stop: Collection[str] = (),
    ) -> streaming.StreamDecoder:
        """A decoder for ids that come one at a time, after `prompt_ids`."""
        stream = cython.declare(StreamDecoder, StreamDecoder.__new__(StreamDecoder))
        stream.open(self.decoder(), prompt_ids, skip_special_tokens, stop)
        return stream

    @cython.cfunc
    @cython.annotation_typing(True)
    def encoder_for(self, parse_special_tokens: object) -> Encoder:
        if parse_special_tokens is False and self.plain is not None:
            return self.plain
        if parse_special_tokens is not True:
            return self.engine.encoder(parse_special_tokens)
        if self.parsing is None:
            encoder = self.engine.encoder(True)
            with cython.critical_section(self):  # set once, as it is read without the lock
                if self.parsing is None:
                    self.parsing = encoder
        return self.parsing

    @cython.cfunc
    @cython.annotation_typing(True)
    def decoder(self) -> Decoder:
        if self.built_decoder is None:
            decoder = self.engine.decoder
            with cython.critical_section(self):
                if self.built_decoder is None:
                    self.built_decoder = decoder
        return self.built_decoder

    @cython.cfunc
    @cython.annotation_typing(True)
    def names(self) -> Names:
        if self.built_names is None:
            names = self.engine.names
            with cython.critical_section(self):  # set once, as it is read without the lock
                if self.built_names is None:
                    self.built_names = names
        return self.built_names
