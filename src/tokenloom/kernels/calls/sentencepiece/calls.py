"""The methods of `SentencePieceProcessor` that take texts or rows: they check their options."""

from collections.abc import Iterator
from typing import Any

import cython
from cython import address
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.math import INFINITY
from cython.cimports.tokenloom.kernels.calls.sentencepiece.lookups import Lookups
from cython.cimports.tokenloom.kernels.calls.sentencepiece.model import (
    IDS,
    MAPPING,
    PIECE_BYTES,
    PIECES,
    PROTO,
    Ask,
    AskRef,
    Form,
    Loaded,
    is_sequence,
)
from cython.cimports.tokenloom.kernels.calls.sentencepiece.normalizer import Normalizer

from tokenloom.errors import ArgumentError, ArgumentTypeError, InvalidTokenError
from tokenloom.kernels.calls.sentencepiece.errors import IdError, StatusError
from tokenloom.kernels.sampling import MAX_ALPHA

MAX_NBEST = 512
# In the order of `Form`.
_TYPES = cython.declare(
    tuple, (int, "numpy", str, bytes, "proto", "serialized_proto", "offset_mapping")
)
_FORMS = cython.declare(dict, {wanted: form for form, wanted in enumerate(_TYPES)})


@cython.final
@cython.cclass
class Usual:
    """The options that the constructor was given."""

    ask: Ask
    nbest_size: Any
    alpha: Any
    num_threads: Any

    def __init__(self, given: Any) -> None:
        self.ask = Ask(
            _form(given.return_type, None, IDS), given.add_bos, given.add_eos, given.reverse,
            given.emit_unk_piece, -1, given.enable_sampling, 0, 0,
        )  # fmt: skip
        self.nbest_size, self.alpha = given.nbest_size, given.alpha
        self.num_threads = given.num_threads


@cython.cclass
class Calls(Lookups):
    """An option that is None takes the default that the constructor was given."""

    _usual = cython.declare(Usual, visibility="public")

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
        """Encode a text, or a list of texts."""
        usual: Usual = self.defaults()
        ask: Ask = usual.ask
        _set_form(address(ask), return_type, out_type, return_bytes)
        threads = _threads(usual, num_threads, thread_pool)
        model: Loaded = self.model()
        _set_extras(address(ask), model, add_bos, add_eos, reverse, emit_unk_piece)
        ask.samples = ask.samples if enable_sampling is None else enable_sampling
        if ask.samples:
            nbest_size = usual.nbest_size if nbest_size is None else nbest_size
            _set_sampling(address(ask), model, nbest_size, usual.alpha if alpha is None else alpha)
        if ask.form == MAPPING and ask.return_bytes < 0:
            first = input[0] if isinstance(input, list) and input else input
            ask.return_bytes = isinstance(first, bytes)
        if not isinstance(input, list):
            return model.encode(input, address(ask))
        if ask.samples or ask.form >= PROTO:
            return [model.encode(text, address(ask)) for text in _heeding(input)]
        subclass: Any = model
        texts: list[Any] = list(input)
        rows: list[Any] = subclass.tokenizer.encode_batch(texts, threads=threads).tolist()
        return [model.best_row(text, ids, address(ask)) for text, ids in zip(texts, _heeding(rows))]  # noqa: B905

    def EncodeAsIds(self, input: Any, **options: Any) -> Any:
        """`Encode`, returning ids."""
        return self.Encode(input, return_type=int, **options)

    def EncodeAsPieces(self, input: Any, **options: Any) -> Any:
        """`Encode`, returning pieces."""
        return self.Encode(input, return_type=str, **options)

    def NBestEncode(
        self,
        input: Any,
        add_bos: Any = None,
        add_eos: Any = None,
        reverse: Any = None,
        emit_unk_piece: Any = None,
        nbest_size: Any = None,
        return_type: Any = None,
        out_type: Any = None,
    ) -> Any:
        """The best encodings of a text, or of each of a list of texts."""
        usual: Usual = self.defaults()
        ask: Ask = usual.ask
        _set_form(address(ask), return_type, out_type, None)
        if ask.form == MAPPING:
            raise ArgumentError("n-best has no offset_mapping: use return_type='proto'")
        model: Loaded = self.model()
        _set_extras(address(ask), model, add_bos, add_eos, reverse, emit_unk_piece)
        best = max(usual.nbest_size if nbest_size is None else nbest_size, 1)
        if not model.is_unigram or best > MAX_NBEST:
            raise StatusError(f"n-best needs a unigram model, and at most {MAX_NBEST} encodings")
        ask.samples, ask.best = False, best
        if isinstance(input, list):
            return [model.nbest(text, address(ask)) for text in _heeding(input)]
        return model.nbest(input, address(ask))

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
        ask: Ask = Ask(PIECES, False, False, False, False, -1, False, 0, 0)
        _set_form(address(ask), return_type, out_type, return_bytes)
        if ask.form < PIECES:
            raise ArgumentError(f"decoding cannot return {_TYPES[ask.form]!r}")
        if num_threads is not None:
            _threads(self.defaults(), num_threads, None)
        dimensions = 1 if type(input) is list or type(input) is int else getattr(input, "ndim", 1)
        if dimensions == 0:
            input = input.item()
        if not is_sequence(input):
            input = [] if input is None or input in ("", b"") else [input]
        model: Loaded = self.model()
        is_batch: cython.bint = dimensions > 1 or (len(input) > 0 and is_sequence(input[0]))
        if _starts_with_bytes(input, is_batch):
            ask.form, ask.return_bytes = max(ask.form, PIECE_BYTES), 1
        try:
            if is_batch:
                return [model.decode(row, address(ask)) for row in _heeding(input)]
            return model.decode(input, address(ask))
        except InvalidTokenError as error:
            raise IdError(str(error)) from None

    def DecodeIds(self, input: Any, return_type: Any = None, **options: Any) -> Any:
        """`Decode`, which takes pieces as well."""
        return self.Decode(input, return_type=return_type, **options)

    def Normalize(self, input: Any, with_offsets: Any = None) -> Any:
        """The text as the model sees it and, if asked, where each of its units came from."""
        subclass: Any = self.model()
        rules: Normalizer = subclass.rules
        return rules.normalize(input, with_offsets)

    @cython.cfunc
    def defaults(self) -> Usual:
        with cython.critical_section(self):
            usual: Usual = self._usual
        if usual is None:
            raise StatusError("no model is loaded")
        return usual


@cython.cfunc
def _starts_with_bytes(input: Any, is_batch: cython.bint) -> cython.bint:
    """Whether the first piece of all is `bytes`, which makes every result so."""
    if type(input) is not list and hasattr(input, "dtype"):
        return False
    for row in input if is_batch else (input,):
        if is_sequence(row) and len(row):
            return isinstance(row[0], bytes)
    return False


def _heeding(items: Any) -> Iterator[Any]:
    """The items, with a chance for Ctrl-C before each, which a compiled loop does not give."""
    for item in items:
        PyErr_CheckSignals()
        yield item


def resolve_type(return_type: Any, out_type: Any) -> Any:
    """The constructor's `return_type`."""
    return _TYPES[_form(return_type, out_type, IDS)]


@cython.cfunc
@cython.exceptval(check=True)
def _form(return_type: Any, out_type: Any, default: Form) -> Form:
    if return_type is not None and out_type is not None:
        raise ArgumentError("give return_type or its older name out_type, not both")
    wanted = out_type if return_type is None else return_type
    if wanted is None:
        return default
    form = _FORMS.get(wanted) if isinstance(wanted, (type, str)) else None
    if form is None:
        raise ArgumentError(f"return_type must be one of {_TYPES}, not {wanted!r}")
    return form


@cython.cfunc
def _set_form(ask: AskRef, return_type: Any, out_type: Any, return_bytes: Any) -> cython.int:
    ask.form = _form(return_type, out_type, ask.form)
    if return_bytes is not None:
        if ask.form != MAPPING:
            raise ArgumentError("return_bytes goes only with return_type='offset_mapping'")
        ask.return_bytes = 1 if return_bytes else 0
    return 0


@cython.cfunc
def _set_extras(
    ask: AskRef, model: Loaded, add_bos: Any, add_eos: Any, reverse: Any, emit_unk_piece: Any
) -> cython.int:
    ask.add_bos = ask.add_bos if add_bos is None else add_bos
    ask.add_eos = ask.add_eos if add_eos is None else add_eos
    ask.reverse = ask.reverse if reverse is None else reverse
    ask.emit_unk_piece = ask.emit_unk_piece if emit_unk_piece is None else emit_unk_piece
    if ask.form >= PROTO and (ask.add_bos or ask.add_eos or ask.reverse or ask.emit_unk_piece):
        wanted = _TYPES[ask.form]
        raise StatusError(f"{wanted} allows no add_bos, add_eos, reverse or emit_unk_piece")
    if (ask.add_bos and model.bos < 0) or (ask.add_eos and model.eos < 0):
        role = "bos" if ask.add_bos and model.bos < 0 else "eos"
        raise ArgumentError(f"add_{role} needs a {role} control piece: the model has none")
    return 0


@cython.cfunc
def _set_sampling(ask: AskRef, model: Loaded, nbest_size: Any, alpha: Any) -> cython.int:
    if nbest_size is None or alpha is None or 0 <= nbest_size <= 1:
        raise ArgumentError("sampling needs an alpha, and an nbest_size of -1 or over 1")
    ask.amount = alpha
    if not (0 <= ask.amount < INFINITY and nbest_size <= MAX_NBEST):
        raise StatusError(f"alpha must be 0 or more, and nbest_size at most {MAX_NBEST}")
    ask.amount = min(alpha, MAX_ALPHA)
    ask.best = max(nbest_size, 0) if model.is_unigram else 0
    return 0


@cython.cfunc
def _threads(usual: Usual, num_threads: Any, pool: Any) -> Any:
    count = usual.num_threads if num_threads is None else num_threads
    if not isinstance(count, int):
        raise ArgumentTypeError(f"num_threads must be an int, not {type(count).__name__}")
    count = count if pool is None else pool.num_threads()
    return None if count < 0 else count or 1
