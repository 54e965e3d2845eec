"""`SentencePieceTrainer`: sentencepiece's flags, as a draft for tokenloom's training."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from tokenloom import definition as d
from tokenloom.batch import usable_cores
from tokenloom.compat.sentencepiece.conventions import with_snake_case
from tokenloom.compat.sentencepiece.flags import Flags, read_flags, split_flags
from tokenloom.compat.sentencepiece.model import SEEDS
from tokenloom.compat.sentencepiece.rules import charsmap_named
from tokenloom.definition import TokenKind
from tokenloom.engine.merges import derive_merges
from tokenloom.errors import ArgumentError, NotFoundError
from tokenloom.formats.conversion import Conversion
from tokenloom.formats.sentencepiece import ModelType, assemble, writer
from tokenloom.kernels.calls.sentencepiece.errors import StatusError
from tokenloom.saving import check_destination
from tokenloom.sources.cache import write_atomically
from tokenloom.training.drafts import BYTE_TOKENS
from tokenloom.training.fresh import fill
from tokenloom.training.options import Options, check_number
from tokenloom.training.progress import progress_bar

_ROLES = ("unk", "bos", "eos", "pad")
# Scripts that no piece mixes. The rarer ones count as one more.
_SCRIPTS = [
    r"\p{Han}\p{Hiragana}\p{Katakana}ー",
    *(
        rf"\p{{{name}}}"
        for name in ("Latin", "Cyrillic", "Greek", "Arabic", "Hebrew", "Hangul", "Thai")
    ),
    r"\p{Devanagari}",
]
Reserved = dict[int, tuple[bytes, TokenKind]]


@with_snake_case
class SentencePieceTrainer:
    """Trains a model from sentencepiece's flags."""

    @staticmethod
    def Train(arg: str | None = None, logstream: Any = None, **given: Any) -> None:
        """Write `model_prefix`.model and .vocab, or the model alone to `model_writer`."""
        sentences = given.pop("sentence_iterator", given.pop("sentence_reader", None))
        model_writer = given.pop("model_writer", None)
        flags = read_flags(split_flags(arg or "") | given)
        if (sentences is None) != bool(flags.input):
            raise StatusError("give exactly one of input and sentence_iterator")
        if model_writer is None and not flags.model_prefix:
            raise StatusError("give model_prefix or model_writer")
        if model_writer is None:
            target = check_destination(f"{flags.model_prefix}.model")
        lines = _read(flags.input) if sentences is None else sentences
        trained = _train(flags, _chosen(_usable(lines, flags), flags))
        data = writer.write(trained, Conversion(flags.model_prefix, derive_merges))
        if model_writer is not None:
            model_writer.write(data)
            return
        write_atomically(target, data)
        write_atomically(target.with_suffix(".vocab"), _listing(trained.model.vocabulary, flags))

    train = Train


def _read(paths: Iterable[str]) -> Iterator[bytes]:
    for path in paths:
        if not os.path.exists(path):
            raise NotFoundError(f"{path}: no such file")
    for path in paths:
        with Path(path).open("rb") as file:
            yield file.readline().removeprefix(b"\xef\xbb\xbf")
            yield from file


def _usable(lines: Iterable[str | bytes], flags: Flags) -> Iterator[str]:
    for line in lines:
        if not isinstance(line, str | bytes):
            raise StatusError(f"a sentence must be str or bytes, not {type(line).__name__}")
        data = line.encode(errors="surrogatepass") if isinstance(line, str) else line
        if 0 < len(data := data.rstrip(b"\r\n")) <= flags.max_sentence_length:
            yield data.decode(errors="replace")


def _chosen(sentences: Iterator[str], flags: Flags) -> Iterable[str]:
    if (size := flags.input_sentence_size) <= 0:
        return sentences
    kept = list(islice(sentences, size))
    for seen, sentence in enumerate(sentences if flags.shuffle_input_sentence else (), size + 1):
        if (place := SEEDS.randrange(seen)) < size:
            kept[place] = sentence
    return kept


def _train(flags: Flags, sentences: Iterable[str]) -> d.Definition:
    check_number("vocab_size", flags.vocab_size, 1)
    model_type = ModelType.__members__.get(flags.model_type.upper())
    if model_type is None:
        raise ArgumentError(f"model_type must be unigram, bpe, word or char: {flags.model_type!r}")
    step = d.SentencePieceNormalizer(
        charsmap_named(flags.normalization_rule_name),
        add_dummy_prefix=flags.add_dummy_prefix,
        remove_extra_whitespaces=flags.remove_extra_whitespaces,
        whitespace_as_suffix=flags.treat_whitespace_as_suffix,
    )
    reserved = _reserve(flags)
    is_char = model_type == ModelType.CHAR
    longest = {ModelType.CHAR: 1, ModelType.WORD: None}.get(
        model_type, flags.max_sentencepiece_length
    )
    draft = _draft(reserved, ModelType.BPE if is_char else model_type, step, flags)
    try:
        options = Options(0, longest, flags.character_coverage, None, _threads(flags))
        with progress_bar(False) as bar:
            learned = fill(draft, sentences, flags.vocab_size, flags.required_chars, options, bar)
    except ArgumentError as error:
        raise StatusError(str(error)) from None
    size = len(learned.model.vocabulary)
    if size <= max(reserved) or (
        size < flags.vocab_size and flags.hard_vocab_limit and not is_char
    ):
        raise StatusError(
            f"Vocabulary size too high ({flags.vocab_size}). Please set it to a value <= {size}."
        )
    vocabulary = _numbered(learned.model.vocabulary, reserved)
    roles = tuple(
        (role, token)
        for role in _ROLES
        if (token := getattr(flags, f"{role}_id")) >= 0
        and vocabulary.kinds[token] != TokenKind.USER_DEFINED
    )
    result = assemble(vocabulary, model_type, step, byte_fallback=flags.byte_fallback, roles=roles)
    return replace(result, decoders=(d.SentencePieceDecoder(unknown_surface=flags.unk_surface),))


def _threads(flags: Flags) -> int:
    return max(1, min(flags.num_threads, usable_cores()))


def _reserve(flags: Flags) -> Reserved:
    """The roles have the ids that the flags give them. Other symbols fill the lowest free ones."""
    reserved: Reserved = {}
    if flags.unk_id < 0:
        raise StatusError("unk_id must be 0 or more")
    for role in _ROLES:
        token, piece = getattr(flags, f"{role}_id"), getattr(flags, f"{role}_piece").encode()
        if token in reserved or token >= flags.vocab_size:
            raise StatusError(f"{role}_id is {token}, which is taken or past vocab_size")
        if token >= 0:
            reserved[token] = (piece, TokenKind.UNKNOWN if role == "unk" else TokenKind.CONTROL)
    role_ids = {piece: token for token, (piece, _) in reserved.items() if token != flags.unk_id}
    symbols = [
        *((s.encode(), TokenKind.CONTROL) for s in flags.control_symbols),
        *((s.encode(), TokenKind.USER_DEFINED) for s in flags.user_defined_symbols),
        *((token, TokenKind.BYTE) for token in BYTE_TOKENS * flags.byte_fallback),
    ]
    free = (token for token in range(len(_ROLES) + len(symbols)) if token not in reserved)
    for piece, kind in symbols:
        reserved[role_ids.pop(piece) if piece in role_ids else next(free)] = (piece, kind)
    pieces = [piece for piece, _ in reserved.values()]
    if len({*pieces} - {b""}) < len(pieces):
        raise StatusError("the reserved pieces and symbols must be distinct, and not empty")
    return reserved


def _draft(
    reserved: Reserved, model_type: ModelType, step: d.SentencePieceNormalizer, flags: Flags
) -> d.Definition:
    """The reserved tokens side by side, and a pipeline that splits wherever no piece may span."""
    tokens, kinds = zip(*reserved.values(), strict=True)
    vocabulary = d.Vocabulary.from_tokens(tokens, kinds=kinds, scores=[0.0] * len(tokens))
    draft = assemble(vocabulary, model_type, step, byte_fallback=flags.byte_fallback)
    if model_type == ModelType.WORD:
        return draft
    whole = tuple(
        d.AddedToken(vocabulary[i].decode(), i, normalized=True, verbatim=True)
        for i in vocabulary.ids_of_kind(TokenKind.USER_DEFINED)
    )
    return replace(draft, added_tokens=whole, splitters=(d.Split(d.Regex(_words(flags))),))


def _words(flags: Flags) -> str:
    digits = "0-9０-９"
    apart = "▁" + digits * flags.split_digits
    if flags.split_by_unicode_script:
        joining = r"\p{Inherited}" + digits * (not flags.split_by_number and not flags.split_digits)
        runs = [f"[{script}{joining}]+" for script in _SCRIPTS]
        runs += [rf"(?:[^{apart}\P{{Common}}]|[{joining}])+"]
        runs += [rf"[^{''.join(_SCRIPTS)}\p{{Common}}]+"]
    else:
        runs = [f"[^{apart}]+"]
    run, spaces = f"(?:{'|'.join(runs)})", flags.allow_whitespace_only_pieces
    if flags.treat_whitespace_as_suffix:
        return f"{run}▁?|{'▁+|' * spaces}[{apart}]"
    return f"▁?{run}|{'▁+(?![^▁])|' * spaces}[{apart}]"


def _numbered(learned: d.Vocabulary, reserved: Reserved) -> d.Vocabulary:
    """Move the reserved tokens, which come first, to their own ids."""
    places = {token: place for place, token in enumerate(reserved)}
    rest = iter(range(len(reserved), len(learned)))
    order = [places[token] if token in places else next(rest) for token in range(len(learned))]
    return d.Vocabulary.from_tokens(
        map(learned.__getitem__, order),
        kinds=map(learned.kinds.__getitem__, order),
        scores=map(learned.score, order),
    )


def _listing(vocabulary: d.Vocabulary, flags: Flags) -> bytes:
    if not flags.vocabulary_output_piece_score:
        return b"".join(token + b"\n" for token in vocabulary)
    return b"".join(b"%s\t%g\n" % (t, vocabulary.score(i)) for i, t in enumerate(vocabulary))
