"""The calls of `compat.sentencepiece` that are so short that a Python frame would show.

Each answers its plainest case, and passes any other to the subclass's `_encode` or `_decode`.
"""

from typing import Any

import cython
from cython.cimports.tokenloom.kernels.decoding.decoder import Decoder
from cython.cimports.tokenloom.kernels.encoding.encoder import Encoder

from tokenloom.errors import InvalidTokenError


@cython.cclass
class ShortCalls:
    model: Any
    encoder: Encoder  # None while the defaults reverse or rename pieces
    decoder: Decoder
    default_type: object
    default_bos: Any
    default_eos: Any
    default_samples: Any
    defaults: Any
    bos: list[int]
    eos: list[int]
    unknown: Any
    names: list[str]

    def _shorten(self, model: Any, defaults: Any) -> None:
        """`model` is a `compat.sentencepiece.model.Model`."""
        is_plain = not (defaults.reverse or defaults.emit_unk_piece)
        self.model, self.names, self.decoder = model, None, None  # type: ignore[assignment]
        self.encoder = model.tokenizer.engine.encoder(False) if is_plain else None
        self.defaults, self.default_type = defaults, defaults.return_type
        self.default_samples = defaults.enable_sampling
        self.default_bos, self.default_eos = defaults.add_bos, defaults.add_eos
        self.bos, self.eos, self.unknown = model.role("bos"), model.role("eos"), model.unknown_id

    def Encode(
        self,
        input: Any,
        add_bos: Any = None,
        add_eos: Any = None,
        reverse: Any = None,
        emit_unk_piece: Any = None,
        enable_sampling: Any = None,
        nbest_size: Any = None,
        alpha: Any = None,
        num_threads: Any = None,
        thread_pool: Any = None,
        return_type: Any = None,
        out_type: Any = None,
        return_bytes: Any = None,
    ) -> Any:
        """Encode a text, or a list of texts. An option that is None takes its default."""
        if (
            not (reverse or emit_unk_piece)
            and num_threads is return_bytes is None
            and (return_type is None or out_type is None)
        ):
            wanted = return_type if out_type is None else out_type
            found = self.shortly(
                input, wanted, add_bos, add_eos, enable_sampling, nbest_size, alpha
            )
            if found is not None:
                return found
        given = (add_bos, add_eos, reverse, emit_unk_piece, enable_sampling, nbest_size, alpha)
        return self._encode(
            input, given, num_threads, thread_pool, return_type, out_type, return_bytes
        )

    def EncodeAsIds(self, input: Any, **options: Any) -> Any:
        found = None if options else self.shortly(input, int)
        return self.Encode(input, return_type=int, **options) if found is None else found

    def EncodeAsPieces(self, input: Any, **options: Any) -> Any:
        found = None if options else self.shortly(input, str)
        return self.Encode(input, return_type=str, **options) if found is None else found

    def Decode(
        self,
        input: Any,
        return_type: Any = None,
        out_type: Any = None,
        num_threads: Any = None,
        thread_pool: Any = None,
        return_bytes: Any = None,
    ) -> Any:
        """Decode ids or pieces, or a list of rows of either."""
        if (
            self.model is not None
            and type(input) is list
            and input
            and type(input[0]) is int
            and return_type is out_type is num_threads is return_bytes is None
        ):
            if self.decoder is None:
                decoder = self.model.tokenizer.engine.decoder
                with cython.critical_section(self):  # set once, as it is read without the lock
                    if self.decoder is None:
                        self.decoder = decoder
            try:
                return self.decoder.decode(input, True)
            except InvalidTokenError:
                pass  # `_decode` raises what sentencepiece does
        return self._decode(input, return_type, out_type, num_threads, return_bytes)

    @cython.cfunc
    def shortly(
        self,
        text: object,
        wanted: object,
        add_bos: Any = None,
        add_eos: Any = None,
        samples: Any = None,
        nbest_size: Any = None,
        alpha: Any = None,
    ) -> object:
        """The ids or the pieces, or None."""
        wanted = self.default_type if wanted is None else wanted
        opens: cython.bint = self.default_bos if add_bos is None else add_bos
        closes: cython.bint = self.default_eos if add_eos is None else add_eos
        if self.encoder is None or type(text) is not str or not (wanted is int or wanted is str):
            return None
        if (opens and not self.bos) or (closes and not self.eos):
            return None
        ids: list[int]
        if not (self.default_samples if samples is None else samples):
            ids = self.encoder.to_list(text, False)
        elif wanted is int:
            nbest_size = self.defaults.nbest_size if nbest_size is None else nbest_size
            ids = self.model.sample(
                text, nbest_size, self.defaults.alpha if alpha is None else alpha
            )
        else:
            return None
        items: list[Any] = ids if wanted is int else self._pieces(text, ids)
        if opens:
            items.insert(0, self.bos[0] if wanted is int else self.names[self.bos[0]])
        if closes:
            items.append(self.eos[0] if wanted is int else self.names[self.eos[0]])
        return items

    @cython.ccall
    def _pieces(self, text: object, ids: list) -> Any:  # type: ignore[type-arg]
        """Those of a text's best encoding."""
        pieces = self._known_pieces(ids)
        if pieces is None:
            pieces = self.read_unknowns(text, ids)
        return self.model.tokenizer.analyze(text).pieces if pieces is None else pieces

    @cython.cfunc
    def read_unknowns(self, text: object, ids: list) -> object:  # type: ignore[type-arg]
        """Pieces spell the normalized text, and an unknown one ends at the next letter.

        None if the piece after it starts with no letter, and so may start sooner.
        """
        letters: bytearray = self.model.letters
        if not letters:
            return None
        try:
            normalized: str = self.model.rules.normalize_text(text)
        except UnicodeEncodeError:  # a lone surrogate
            return None
        unknown: cython.Py_ssize_t = self.unknown
        pieces: list[Any] = ids.copy()
        at: cython.Py_ssize_t = 0
        start: cython.Py_ssize_t = -1
        i: cython.Py_ssize_t
        with cython.boundscheck(True):
            for i in range(len(pieces)):
                token: cython.Py_ssize_t = pieces[i]
                name: str = self.names[token]
                if token == unknown:
                    start = at
                    while at < len(normalized) and not letters[ord(normalized[at])]:
                        at += 1
                    pieces[i] = normalized[start:at]
                elif start >= 0 and not letters[ord(name[0])]:
                    return None
                else:
                    pieces[i], start = name, -1
                    at += len(name)
        return pieces

    @cython.ccall
    def _known_pieces(self, ids: list) -> object:  # type: ignore[type-arg]
        """The pieces of ids from the encoder, or None if one is unknown: its piece is its text."""
        if self.names is None:
            names = self.model.pieces
            with cython.critical_section(self):
                if self.names is None:
                    self.names = names
        unknown: cython.Py_ssize_t = self.unknown
        pieces: list[Any] = ids.copy()
        i: cython.Py_ssize_t
        for i in range(len(pieces)):
            token: cython.Py_ssize_t = pieces[i]
            if token == unknown:
                return None
            with cython.boundscheck(True):
                pieces[i] = self.names[token]
        return pieces
