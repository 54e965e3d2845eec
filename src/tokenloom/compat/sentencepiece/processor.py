"""`SentencePieceProcessor`. `Encode` and `Decode` are inherited, and come here unless plain."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from tokenloom.compat.sentencepiece import results
from tokenloom.compat.sentencepiece.conventions import IdError, StatusError, with_snake_case
from tokenloom.compat.sentencepiece.model import SEEDS
from tokenloom.compat.sentencepiece.pieces import Pieces
from tokenloom.compat.sentencepiece.results import PROTOS, SPELLED, resolve_type
from tokenloom.compat.sentencepiece.rules import as_text
from tokenloom.errors import ArgumentError, ArgumentTypeError, InvalidTokenError

# add_bos, add_eos, reverse and emit_unk_piece.
Extras = list[Any]


class ThreadPool:
    """Only a number: threads are started for each batch."""

    def __init__(self, num_threads: int) -> None:
        self._count = num_threads

    def num_threads(self) -> int:
        return self._count


def _fixing(method: str, return_type: Any) -> Callable[..., Any]:
    def call(self: Any, input: Any, **options: Any) -> Any:
        return getattr(self, method)(input, return_type=return_type, **options)

    return call


def _sampling(return_type: Any) -> Callable[..., Any]:
    def call(self: Any, input: Any, nbest_size: Any = None, alpha: Any = None, **more: Any) -> Any:
        more.update(enable_sampling=True, nbest_size=nbest_size, alpha=alpha)
        return self.Encode(input, return_type=return_type, **more)

    return call


def _listing(return_type: Any) -> Callable[..., Any]:
    def call(self: Any, input: Any, nbest_size: Any = None, **options: Any) -> Any:
        return self.NBestEncode(input, nbest_size=nbest_size, return_type=return_type, **options)

    return call


@with_snake_case
class SentencePieceProcessor(Pieces):
    Tokenize = Pieces.Encode
    Detokenize = DecodeIds = DecodePieces = Pieces.Decode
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

    def NBestEncode(
        self,
        input: Any,
        add_bos: bool | None = None,
        add_eos: bool | None = None,
        reverse: bool | None = None,
        emit_unk_piece: bool | None = None,
        nbest_size: int | None = None,
        return_type: Any = None,
        out_type: Any = None,
    ) -> Any:
        wanted = resolve_type(return_type, out_type, self._defaults.return_type)
        if wanted == "offset_mapping":
            raise ArgumentError("n-best has no offset_mapping: use return_type='proto'")
        extras = self._filled((add_bos, add_eos, reverse, emit_unk_piece))
        self._check_extras(extras, wanted)
        best = max(self._defaults.nbest_size if nbest_size is None else nbest_size, 1)
        self._model.check_nbest(best)
        if isinstance(input, list):
            return [self._nbest(as_text(text), best, wanted, extras) for text in input]
        return self._nbest(as_text(input), best, wanted, extras)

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
        given = (add_bos, add_eos, reverse, emit_unk_piece, False, None, None)
        texts = input if isinstance(input, list) else [input]
        rows = self._encode(texts, given, num_threads, thread_pool, return_type, out_type, None)
        return rows if texts is input else rows[0]

    def _filled(self, given: tuple[Any, ...]) -> list[Any]:
        return [b if a is None else a for a, b in zip(given, self._defaults)]  # noqa: B905

    def _threads(self, num_threads: Any, pool: ThreadPool | None) -> int | None:
        count = self._defaults.num_threads if num_threads is None else num_threads
        if not isinstance(count, int):
            raise ArgumentTypeError(f"num_threads must be an int, not {type(count).__name__}")
        count = count if pool is None else pool.num_threads()
        return None if count < 0 else max(count, 1)

    def _check_extras(self, extras: Extras, wanted: Any) -> None:
        if not any(extras):
            return
        if wanted in SPELLED:
            raise StatusError(f"{wanted} allows no add_bos, add_eos, reverse or emit_unk_piece")
        for role, asked in ("bos", extras[0]), ("eos", extras[1]):
            if asked and role not in self._model.roles:
                raise ArgumentError(f"add_{role} needs a {role} control piece: the model has none")

    def _encode(
        self,
        input: Any,
        given: tuple[Any, ...],
        num_threads: int | None,
        pool: ThreadPool | None,
        return_type: Any,
        out_type: Any,
        return_bytes: bool | None,
    ) -> Any:
        wanted = resolve_type(return_type, out_type, self._defaults.return_type, return_bytes)
        *extras, samples, nbest_size, alpha = self._filled(given)
        threads, model = self._threads(num_threads, pool), self._model
        self._check_extras(extras, wanted)
        texts = input if isinstance(input, list) else [input]
        if wanted in SPELLED:
            how = model.sampling(nbest_size, alpha) if samples else None
            rows = [self._encode_spelled(text, how, wanted, return_bytes) for text in texts]
        elif samples:
            amount, best = model.sampling(nbest_size, alpha)
            if texts is not input:
                return self._sample(input, amount, best, wanted, extras)
            rows = [self._sample(text, amount, best, wanted, extras) for text in texts]
        elif texts is input:
            rows = self._encode_batch(texts, threads, wanted, extras)
        else:
            return self._row(input, model.tokenizer.encode(input), wanted, extras)
        return rows if texts is input else rows[0]

    def _encode_batch(self, texts: Any, threads: int | None, wanted: Any, extras: Extras) -> Any:
        batch = self._model.tokenizer.encode_batch(texts, threads=threads)
        if wanted == "numpy" and not any(extras):
            ids = results.as_array(batch.ids)
            return [ids[start:end] for start, end in pairwise(batch.starts.tolist())]
        rows = batch.tolist()
        if wanted is int and not any(extras):
            return rows
        if wanted is str and not any(extras):
            return list(map(self._pieces, map(as_text, texts), rows))
        return [self._row(text, ids, wanted, extras) for text, ids in zip(texts, rows, strict=True)]

    def _encode_spelled(self, text: Any, how: Any, wanted: str, in_bytes: bool | None) -> Any:
        model, decoded = self._model, as_text(text)
        if how is None:
            spelled = model.spell(decoded)
        else:
            spelled = model.spell_paths(decoded, *how, seed=SEEDS.getrandbits(64))[0]  # type: ignore[misc]
        if wanted in PROTOS:
            return results.as_proto(spelled, wanted, model)
        return results.as_mapping(spelled, decoded is not text if in_bytes is None else in_bytes)

    def _sample(self, text: Any, amount: float, best: int, wanted: Any, extras: Extras) -> Any:
        seed = SEEDS.getrandbits(64)
        ids = self._model.sampler.sample(text, amount, best, seed, False)
        pieces = None
        if wanted in (str, bytes) and (pieces := self._known_pieces(ids)) is None:
            pieces = self._model.spell_paths(as_text(text), amount, best, seed)[0].pieces
        return self._arranged(ids, pieces, wanted, extras)

    def _nbest(self, text: str, best: int, wanted: Any, extras: Extras) -> Any:
        model = self._model
        if wanted in (int, "numpy") or (wanted not in PROTOS and best == 1):
            rows = model.tokenizer.nbest(text, best)
            if wanted is int and not any(extras):
                return rows
            return [self._row(text, ids, wanted, extras) for ids in rows]
        if best == 1:
            return results.as_nbest_proto([model.spell(text)._replace(score=0.0)], wanted, model)
        if wanted in PROTOS:
            return results.as_nbest_proto(model.spell_paths(text, 0, best, None), wanted, model)
        rows = model.tokenizer.nbest(text, best)
        named = list(map(self._known_pieces, rows))
        if None in named:
            named = [row.pieces for row in model.spell_paths(text, 0, best, None)]
        return [self._arranged(*row, wanted, extras) for row in zip(rows, named, strict=True)]

    def _row(self, text: Any, ids: list[int], wanted: Any, extras: Extras) -> Any:
        """The result for a text's best encoding."""
        pieces = self._pieces(as_text(text), ids) if wanted in (str, bytes) else None
        return self._arranged(ids, pieces, wanted, extras)

    def _arranged(self, ids: list[int], pieces: Any, wanted: Any, extras: Extras) -> Any:
        add_bos, add_eos, reverse, emit_unk_piece = extras
        model = self._model
        items: list[Any] = ids if pieces is None else pieces
        if emit_unk_piece and pieces is not None:
            unknown = model.pieces[model.unknown_id]
            items = [piece if piece in model.ids else unknown for piece in pieces]
        if reverse:
            items.reverse()
        if add_bos or add_eos:
            name = int if pieces is None else model.pieces.__getitem__
            items[:0] = [name(model.roles["bos"])] if add_bos else []
            items += [name(model.roles["eos"])] if add_eos else []
        if wanted == "numpy":
            return results.as_array(items)
        return list(map(str.encode, items)) if wanted is bytes else items

    def _decode(
        self, input: Any, return_type: Any, out_type: Any, num_threads: Any, return_bytes: Any
    ) -> Any:
        wanted = resolve_type(return_type, out_type, str, return_bytes)
        if wanted in (int, "numpy"):
            raise ArgumentError(f"decoding cannot return {wanted!r}")
        self._threads(num_threads, None)
        if getattr(input, "ndim", None) == 0:
            input = input.item()
        if not _is_sequence(input):
            input = [] if input is None or input in ("", b"") else [input]
        try:
            if getattr(input, "ndim", 1) > 1 or (len(input) and _is_sequence(input[0])):
                if wanted is str and not any(map(_holds_pieces, input)):
                    return self._model.tokenizer.decode_batch(input, skip_special_tokens=True)
                return [self._decode_row(row, wanted, return_bytes) for row in input]
            return self._decode_row(input, wanted, return_bytes)
        except InvalidTokenError as error:
            raise IdError(str(error)) from None

    def _decode_row(self, row: Any, wanted: Any, in_bytes: bool | None) -> Any:
        model, named = self._model, _holds_pieces(row)
        if wanted in (str, bytes):
            ids: Any = list(map(model.ids.get, row)) if named else row
            if not named or None not in ids:
                text = model.tokenizer.decode(ids, skip_special_tokens=True)
                return text if wanted is str else text.encode()
        spelled = model.spell_decoded(list(map(as_text, row)) if named else self.IdToPiece(row))
        if wanted in PROTOS:
            return results.as_proto(spelled, wanted, model, decoded=True)
        data = model.denormalize(spelled.text)
        if wanted != "offset_mapping":
            return data if wanted is bytes else data.decode()
        in_bytes = bool(in_bytes or (named and isinstance(row[0], bytes)))
        return {"text": data if in_bytes else data.decode()} | results.as_mapping(spelled, in_bytes)


def _is_sequence(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def _holds_pieces(row: Any) -> bool:
    return bool(len(row)) and isinstance(row[0], (str, bytes))
