"""The half of `SentencePieceProcessor` that loads a model and looks its pieces up."""

from collections.abc import Callable
from operator import index
from typing import Any, NamedTuple, Self

from tokenloom.compat.sentencepiece.conventions import IdError, StatusError
from tokenloom.compat.sentencepiece.model import Model
from tokenloom.compat.sentencepiece.results import resolve_type
from tokenloom.compat.sentencepiece.rules import as_text
from tokenloom.definition import TokenKind
from tokenloom.errors import ArgumentError
from tokenloom.kernels.calls.sentencepiece import ShortCalls


class Defaults(NamedTuple):
    """The first seven are in the order that `Encode` takes them."""

    add_bos: bool
    add_eos: bool
    reverse: bool
    emit_unk_piece: bool
    enable_sampling: bool
    nbest_size: int
    alpha: float
    num_threads: int
    return_type: Any


class Pieces(ShortCalls):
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
        wanted = resolve_type(return_type, out_type, int)
        self._defaults = Defaults(*flags, nbest_size, alpha, num_threads, wanted)
        self._loaded: Model | None = None
        if model_file or model_proto:
            self.Load(model_file, model_proto)

    @classmethod
    def from_file(cls, model_file: Any, **options: Any) -> Self:
        processor = cls(**_without_model(options))
        processor.LoadFromFile(model_file)
        return processor

    @classmethod
    def from_proto(cls, model_proto: Any, **options: Any) -> Self:
        processor = cls(**_without_model(options))
        processor.LoadFromSerializedProto(model_proto)
        return processor

    def Load(self, model_file: Any = None, model_proto: Any = None) -> bool:
        if bool(model_file) == bool(model_proto):
            raise ArgumentError("give exactly one of model_file and model_proto")
        if model_proto:
            return self.LoadFromSerializedProto(model_proto)
        return self.LoadFromFile(model_file)

    def LoadFromFile(self, filename: Any) -> bool:
        return self._use(Model.from_file(filename))

    def LoadFromSerializedProto(self, serialized: Any) -> bool:
        return self._use(Model.from_proto(serialized))

    def serialized_model_proto(self) -> bytes:
        return self._loaded.data if self._loaded else b""

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type(self),), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": None, "model_proto": self.serialized_model_proto()}

    def __setstate__(self, state: dict[str, Any] | bytes) -> None:
        state = dict(state) if isinstance(state, dict) else {"model_proto": state}
        proto = state.pop("model_proto")
        Pieces.__init__(self)
        vars(self).update(state)
        if proto:
            self.LoadFromSerializedProto(proto)

    def GetPieceSize(self) -> int:
        return len(self._loaded.vocabulary) if self._loaded else 0

    piece_size = vocab_size = __len__ = GetPieceSize

    def PieceToId(self, piece: Any) -> Any:
        """The unknown id for a piece that is not in the vocabulary."""
        model = self._model
        if isinstance(piece, list | tuple):
            return [model.ids.get(as_text(each), model.unknown_id) for each in piece]
        return model.ids.get(piece if type(piece) is str else as_text(piece), model.unknown_id)

    __getitem__ = PieceToId

    def IdToPiece(self, id: Any) -> Any:
        if type(id) is int and self._loaded and 0 <= id < len(pieces := self._loaded.pieces):
            return pieces[id]
        return self._by_id(id, self._model.pieces.__getitem__)

    def GetScore(self, id: Any) -> Any:
        return self._by_id(id, self._model.vocabulary.score)

    def IsUnknown(self, id: Any) -> Any:
        return self._is(id, TokenKind.UNKNOWN)

    def IsControl(self, id: Any) -> Any:
        return self._is(id, TokenKind.CONTROL)

    def IsUnused(self, id: Any) -> Any:
        return self._is(id, TokenKind.UNUSED)

    def IsByte(self, id: Any) -> Any:
        return self._is(id, TokenKind.BYTE)

    def unk_id(self) -> int:
        return self._role("unk")

    def bos_id(self) -> int:
        return self._role("bos")

    def eos_id(self) -> int:
        return self._role("eos")

    def pad_id(self) -> int:
        return self._role("pad")

    def Normalize(self, input: Any, with_offsets: bool | None = None) -> Any:
        return self._model.rules.normalize(input, with_offsets)

    @property
    def _model(self) -> Model:
        if self._loaded is None:
            raise StatusError("no model is loaded")
        return self._loaded

    def _use(self, model: Model) -> bool:
        self._loaded = model
        self._shorten(model, self._defaults)
        return True

    def _role(self, name: str) -> int:
        return self._loaded.roles.get(name, -1) if self._loaded else -1

    def _is(self, ids: Any, kind: TokenKind) -> Any:
        kinds = self._model.vocabulary.kinds
        return self._by_id(ids, lambda token: kinds[token] == kind)

    def _by_id(self, ids: Any, look_up: Callable[[int], Any]) -> Any:
        """For one id, or for each of a sequence."""
        if type(ids) is not int:
            ids = ids.tolist() if hasattr(ids, "tolist") else ids
            if isinstance(ids, list | tuple):
                return [self._by_id(index(token), look_up) for token in ids]
            ids = index(ids)
        if not 0 <= ids < len(self._model.vocabulary.kinds):
            raise IdError(f"id {ids} is not in the vocabulary")
        return look_up(ids)


def _blank(cls: type[Pieces]) -> Pieces:
    return cls.__new__(cls)


def _without_model(options: dict[str, Any]) -> dict[str, Any]:
    if options.keys() & {"model_file", "model_proto"}:
        raise ArgumentError("the model is the first argument: leave out model_file and model_proto")
    return options
