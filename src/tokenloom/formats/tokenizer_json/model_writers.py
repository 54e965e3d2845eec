"""The models of a tokenizer.json, with the checks that tokenizers would run them alike."""

import json
import math
from array import array
from functools import cache
from itertools import count, groupby, repeat
from json.encoder import encode_basestring

from tokenloom.definition import BPE, Definition, TokenKind, Unigram, WordLevel, WordPiece
from tokenloom.formats.conversion import Conversion, Merge, spells_alone, sums_exactly, texts_of
from tokenloom.formats.tokenizer_json.step_writers import Json, typed

_RESERVED = (TokenKind.UNKNOWN, TokenKind.CONTROL, TokenKind.BYTE, TokenKind.UNUSED)
_NEVER_CHOSEN = -1e9
_TIES = "some pieces have equal scores, which a list of merges cannot say"


class Verbatim(str):
    """JSON text, to be written as it is."""


def dump(value: object) -> str:
    return value if isinstance(value, Verbatim) else json.dumps(value, ensure_ascii=False)


def write_model(definition: Definition, pieces: dict[int, str], conversion: Conversion) -> Json:
    """`pieces` is the vocabulary to write, as the file spells it."""
    model = definition.model
    vocabulary = model.vocabulary
    unknown = None if model.unknown_id is None else pieces.get(model.unknown_id)
    # tokenizers knows no kinds: whatever is not an added token is there for the model to match.
    added = {token.id for token in definition.added_tokens}
    exposed = [i for kind in _RESERVED for i in vocabulary.ids_of_kind(kind) if i not in added]
    if isinstance(model, Unigram):
        return _unigram(model, pieces, exposed, conversion)
    vocab = {piece: i for i, piece in pieces.items()}
    # A name that is not listed makes tokenizers fail where it needs an unknown token.
    unlisted = next(name for n in count() if (name := f"<unk{n or ''}>") not in vocab)
    if isinstance(model, BPE):
        if unknown is None and (
            model.must_spell or (model.merges is None and not _has_every_byte(model))
        ):
            unknown = unlisted
        if TokenKind.UNUSED in vocabulary.kinds or any(
            model.whole_words or len(pieces.get(i, "")) == 1 for i in exposed
        ):
            conversion.lose("tokenizers would match text to unused or control pieces")
        return _bpe(model, pieces, conversion) | {"unk_token": unknown, "vocab": vocab}
    if exposed:
        conversion.lose("tokenizers would match text to unused or control pieces")
    fields = {"unk_token": unlisted if unknown is None else unknown, "vocab": vocab}
    if isinstance(model, WordPiece):
        limit = {"max_input_chars_per_word": model.max_word_chars}
        return typed("WordPiece", continuing_subword_prefix=model.prefix, **limit, **fields)
    if not isinstance(model, WordLevel):
        raise conversion.impossible(f"tokenizers has no model like {type(model).__name__}")
    if model.word_start or model.byte_fallback:
        conversion.lose("tokenizers neither finds words, fuses them nor spells them in bytes")
    return typed("WordLevel", **fields)


def _has_every_byte(model: BPE) -> bool:
    return model.byte_level and len({token for token in model.vocabulary if len(token) == 1}) == 256


def _bpe(model: BPE, pieces: dict[int, str], conversion: Conversion) -> Json:
    merges = conversion.merges(model)
    if model.merges is None and model.vocabulary.scores:
        merges = _order_ties(model, merges, pieces, conversion)
    if model.late_fallback and not model.byte_level and not spells_alone(model.vocabulary):
        conversion.lose("tokenizers cannot merge characters that are not tokens themselves")
    if model.byte_level and model.byte_fallback:
        conversion.lose("tokenizers' byte fallback would spell the byte alphabet's characters")
    skipped = len(model.prefix)
    pairs = [
        (pieces[a], pieces[b])
        for a, b, joined in merges
        if a in pieces and b in pieces and pieces[a] + pieces[b][skipped:] == pieces.get(joined)
    ]
    if len(pairs) < len(merges):
        conversion.lose("some merges use a repeated token, or do not spell their result")
    # Releases before 0.20 read only "left right", which cannot hold a space or start "#version".
    lines = list(map(" ".join, pairs))
    as_lines = "".join(lines).count(" ") == len(lines)
    as_lines &= not any(map(str.startswith, lines, repeat("#version")))
    return typed(
        "BPE",
        dropout=model.dropout or None,
        continuing_subword_prefix=model.prefix or None,
        end_of_word_suffix=model.suffix or None,
        fuse_unk=model.fuse_unknown,
        byte_fallback=model.byte_fallback,
        ignore_merges=model.whole_words,
        merges=lines if as_lines else pairs,
    )


def _order_ties(
    model: BPE, merges: list[Merge], pieces: dict[int, str], conversion: Conversion
) -> list[Merge]:
    """Between equal scores position decides, which a list cannot say.

    The exception is all the runs of one character, as Llama has for ▁. By position they grow from
    the left, where the pair furthest left is always the longest, so longest first is the same.
    """
    ordered: list[Merge] = []
    score_bits = memoryview(model.vocabulary.scores).cast("Q")
    for _, group in groupby(merges, lambda merge: score_bits[merge[2]]):
        tied = list(group)
        if len(tied) > 1:
            tied.sort(key=lambda merge: -len(pieces[merge[2]]))
        ordered += tied
        if len(tied) > 1 and _TIES not in conversion.losses:
            character = pieces[tied[0][2]][0]
            if set(tied) != {merge for merge in merges if not pieces[merge[2]].strip(character)}:
                conversion.lose(_TIES)
    return ordered


def _unigram(
    model: Unigram, pieces: dict[int, str], exposed: list[int], conversion: Conversion
) -> Json:
    vocabulary = model.vocabulary
    if model.dialect != "tokenizers" or exposed:
        if not sums_exactly(map(vocabulary.score, vocabulary.ids_of_kind(TokenKind.NORMAL))):
            conversion.lose("tokenizers sums scores in float64, which breaks near ties differently")
        if not spells_alone(vocabulary, texts_of(vocabulary, *_RESERVED)):
            conversion.lose("tokenizers scores unknown characters differently")
    scores: list[float] = array("d", vocabulary.scores or bytes(8 * len(vocabulary))).tolist()
    for i in exposed:
        scores[i] = _NEVER_CHOSEN
    if TokenKind.ABSENT in vocabulary.kinds:
        raise conversion.impossible("tokenizers' Unigram cannot have gaps in its ids")
    entries = (
        f"[{encode_basestring(token.decode())}, {_spell_score(score, conversion)}]"
        for token, score in zip(vocabulary, scores, strict=True)
    )
    vocab = Verbatim(f"[{', '.join(entries)}]")
    return typed("Unigram", unk_id=model.unknown_id, byte_fallback=model.byte_fallback, vocab=vocab)


def _spell_score(score: float, conversion: Conversion) -> str:
    """Digits from which tokenizers, which rounds twice, gets exactly this score."""
    if not math.isfinite(score):
        raise conversion.impossible("JSON cannot hold a score that is not finite")
    shortest = repr(score)
    mantissa, _, power = shortest.partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits, exponent = abs(int(whole + fraction)), int(power or 0) - len(fraction)
    if _as_read(digits, exponent) == abs(score):
        return shortest
    top, bottom = abs(score).as_integer_ratio()
    magnitude = len(str(digits)) - 1 + exponent
    # Up to 15 digits and an exact power of ten are rounded once, so fewer than `repr`'s fail.
    most = magnitude - (15 if abs(magnitude) < 8 else 14)
    for exponent in range(most, magnitude - 20, -1):
        near = top * 10**-exponent / bottom if exponent < 0 else top / (bottom * 10**exponent)
        for digits in map(round, (near, math.nextafter(near, 0), math.nextafter(near, math.inf))):
            if digits < 1 << 64 and _as_read(digits, exponent) == abs(score):
                return f"{'-' * (score < 0)}{digits}e{exponent}"
    conversion.lose("tokenizers would read some scores wrong in the last bit, whatever the digits")
    return repr(score)


def _as_read(digits: int, exponent: int) -> float:
    return digits / _power(-exponent) if exponent < 0 else digits * _power(exponent)


@cache
def _power(exponent: int) -> float:
    return float(f"1e{exponent}")
