"""`SentencePieceProcessor`: loading, and the methods that only fix another's options."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tokenloom.compat.sentencepiece.conventions import with_snake_case
from tokenloom.compat.sentencepiece.model import Model
from tokenloom.errors import ArgumentError
from tokenloom.kernels.calls.sentencepiece import calls, lookups


class Defaults(NamedTuple):
    add_bos: bool
    add_eos: bool
    reverse: bool
    emit_unk_piece: bool
    enable_sampling: bool
    nbest_size: int
    alpha: float
    num_threads: int
    return_type: Any


class ThreadPool:
    """Only a number: threads are started for each batch."""

    def __init__(self, num_threads: int) -> None:
        self._count = num_threads

    def num_threads(self) -> int:
        """The number that the pool was made with."""
        return self._count


def _fixing(method: str, return_type: Any) -> Callable[..., Any]:
    def call(self: Any, input: Any, **options: Any) -> Any:
        """The method that this name starts with, returning the type that it ends with."""
        return getattr(self, method)(input, return_type=return_type, **options)

    return call


def _sampling(return_type: Any) -> Callable[..., Any]:
    def call(self: Any, input: Any, nbest_size: Any = None, alpha: Any = None, **more: Any) -> Any:
        """`Encode` with sampling, returning the type that this name ends with."""
        more.update(enable_sampling=True, nbest_size=nbest_size, alpha=alpha)
        return self.Encode(input, return_type=return_type, **more)

    return call


def _listing(return_type: Any) -> Callable[..., Any]:
    def call(self: Any, input: Any, nbest_size: Any = None, **options: Any) -> Any:
        """`NBestEncode`, returning the type that this name ends with."""
        return self.NBestEncode(input, nbest_size=nbest_size, return_type=return_type, **options)

    return call


@with_snake_case
class SentencePieceProcessor(calls.Calls, lookups.Lookups):  # the second is for type checkers
    """Encodes and decodes with a SentencePiece model. Each method has a snake_case twin."""

    piece_size = vocab_size = calls.Calls.GetPieceSize
    encode = Tokenize = calls.Calls.Encode
    decode = Detokenize = calls.Calls.Decode
    DecodePieces = calls.Calls.DecodeIds
    DecodeIdsAsProto = DecodePiecesAsProto = _fixing("Decode", "proto")
    EncodeAsNumpy = _fixing("Encode", "numpy")
    EncodeAsProto = _fixing("Encode", "proto")
    EncodeAsOffsetMapping = _fixing("Encode", "offset_mapping")
    SampleEncodeAsIds, SampleEncodeAsPieces = _sampling(int), _sampling(str)
    SampleEncodeAsNumpy, SampleEncodeAsProto = _sampling("numpy"), _sampling("proto")
    NBestEncodeAsIds, NBestEncodeAsPieces = _listing(int), _listing(str)
    NBestEncodeAsNumpy, NBestEncodeAsProto = _listing("numpy"), _listing("proto")
    ParallelEncodeAsIds = _fixing("ParallelEncode", int)
    ParallelEncodeAsPieces = _fixing("ParallelEncode", str)
    ParallelEncodeAsNumpy = _fixing("ParallelEncode", "numpy")
    ParallelEncodeAsProto = _fixing("ParallelEncode", "proto")

    if TYPE_CHECKING:  # the snake_case twins

        def __getattr__(self, name: str) -> Any: ...

    def __init__(
        self,
        model_file: Any = None,
        model_proto: Any = None,
        out_type: Any = None,
        add_bos: bool = False,
        add_eos: bool = False,
        reverse: bool = False,
        emit_unk_piece: bool = False,
        enable_sampling: bool = False,
        nbest_size: int = -1,
        alpha: float = 0.1,
        num_threads: int = -1,
        return_type: Any = None,
    ) -> None:
        flags = (add_bos, add_eos, reverse, emit_unk_piece, enable_sampling)
        wanted = calls.resolve_type(return_type, out_type)
        self._defaults = Defaults(*flags, nbest_size, alpha, num_threads, wanted)
        self._usual = calls.Usual(self._defaults)
        self._loaded: Model | None = None
        if model_file or model_proto:
            self.Load(model_file, model_proto)

    @classmethod
    def from_file(cls, model_file: Any, **options: Any) -> Self:
        """A processor for a .model file."""
        processor = cls(**_without_model(options))
        processor.LoadFromFile(model_file)
        return processor

    @classmethod
    def from_proto(cls, model_proto: Any, **options: Any) -> Self:
        """A processor for the content of a .model file."""
        processor = cls(**_without_model(options))
        processor.LoadFromSerializedProto(model_proto)
        return processor

    def Load(self, model_file: Any = None, model_proto: Any = None) -> bool:
        """Load a file, or its content."""
        if bool(model_file) == bool(model_proto):
            raise ArgumentError("give exactly one of model_file and model_proto")
        if model_proto:
            return self.LoadFromSerializedProto(model_proto)
        return self.LoadFromFile(model_file)

    def LoadFromFile(self, filename: Any) -> bool:
        """Load a .model file."""
        self._loaded = Model.from_file(filename)
        return True

    def LoadFromSerializedProto(self, serialized: Any) -> bool:
        """Load the content of a .model file, or a `ModelProto`."""
        self._loaded = Model.from_proto(serialized)
        return True

    def serialized_model_proto(self) -> bytes:
        """The content of the .model file."""
        return b"" if self._loaded is None else self._loaded.data

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type(self),), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"model_proto": self.serialized_model_proto()}

    def __setstate__(self, state: dict[str, Any] | bytes) -> None:
        state = dict(state) if isinstance(state, dict) else {"model_proto": state}
        proto = state.pop("model_proto")
        SentencePieceProcessor.__init__(self)
        self.__dict__.update(state)
        self._usual = calls.Usual(self._defaults)
        if proto:
            self.LoadFromSerializedProto(proto)

    def ParallelEncode(
        self,
        input: Any,
        add_bos: bool | None = None,
        add_eos: bool | None = None,
        reverse: bool | None = None,
        emit_unk_piece: bool | None = None,
        chunk_len: int | None = None,
        num_threads: int | None = None,
        thread_pool: ThreadPool | None = None,
        return_type: Any = None,
        out_type: Any = None,
    ) -> Any:
        """The result of `Encode`. Long texts are cut where that is safe, whatever `chunk_len`."""
        if not isinstance(chunk_len, int) or chunk_len <= 0:
            raise ArgumentError("chunk_len must be a positive integer")
        rows = self.Encode(
            input if isinstance(input, list) else [input],
            *(add_bos, add_eos, reverse, emit_unk_piece, False, None, None),
            *(num_threads, thread_pool, return_type, out_type),
        )
        return rows if isinstance(input, list) else rows[0]


def _blank(cls: type[SentencePieceProcessor]) -> SentencePieceProcessor:
    return cls.__new__(cls)


def _without_model(options: dict[str, Any]) -> dict[str, Any]:
    if options.keys() & {"model_file", "model_proto"}:
        raise ArgumentError("the model is the first argument: leave out model_file and model_proto")
    return options
