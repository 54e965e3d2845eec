"""The models of a tokenizer.json, with the checks that tokenizers would run them alike."""

from array import array
from functools import partial
from itertools import count

from tokenloom.definition import BPE, Definition, TokenKind, Unigram, WordLevel, WordPiece
from tokenloom.definition.alphabet import BYTE_ALPHABET, spell_bytes
from tokenloom.formats.conversion import Conversion
from tokenloom.formats.tokenizer_json.step_writers import Json, typed
from tokenloom.kernels.tokens import Tokens
from tokenloom.kernels.writing.json import write_ids, write_merges, write_scores
from tokenloom.kernels.writing.merges import MergeList
from tokenloom.kernels.writing.output import Output
from tokenloom.kernels.writing.pieces import spells_alone, sums_exactly

_RESERVED = (TokenKind.UNKNOWN, TokenKind.CONTROL, TokenKind.BYTE, TokenKind.UNUSED)
_NEVER_CHOSEN = -1e9


def write_model(definition: Definition, pieces: Tokens, conversion: Conversion) -> Json:
    """`pieces` is the vocabulary to write, as the file spells it."""
    model = definition.model
    vocabulary = model.vocabulary
    # tokenizers knows no kinds: whatever is not an added token is there for the model to match.
    added = {token.id for token in definition.added_tokens}
    exposed = [i for kind in _RESERVED for i in vocabulary.ids_of_kind(kind) if i not in added]
    if isinstance(model, Unigram):
        return _unigram(model, pieces, exposed, conversion)
    unknown = _piece(pieces, model.unknown_id)
    # A name that is not listed makes tokenizers fail where it needs an unknown token.
    names = (f"<unk{n or ''}>" for n in count())
    unlisted = next(name for name in names if pieces.find(name.encode()) is None)
    fields = {
        "unk_token": unlisted if unknown is None else unknown,
        "vocab": partial(write_ids, pieces),
    }
    if isinstance(model, BPE):
        if unknown is None and not _may_fail(model, pieces):
            fields["unk_token"] = None
        if TokenKind.UNUSED in vocabulary.kinds or any(
            model.whole_words or len(_piece(pieces, i) or "") == 1 for i in exposed
        ):
            conversion.lose("tokenizers would match text to unused or control pieces")
        return _bpe(model, pieces, conversion) | fields
    if exposed:
        conversion.lose("tokenizers would match text to unused or control pieces")
    if isinstance(model, WordPiece):
        limit = {"max_input_chars_per_word": model.max_word_chars}
        return typed("WordPiece", continuing_subword_prefix=model.prefix, **limit, **fields)
    if not isinstance(model, WordLevel):
        raise conversion.impossible(f"tokenizers has no model like {type(model).__name__}")
    if model.word_start or model.byte_fallback:
        conversion.lose("tokenizers neither finds words, fuses them nor spells them in bytes")
    return typed("WordLevel", **fields)


def _piece(pieces: Tokens, token_id: int | None) -> str | None:
    vocabulary = pieces.vocabulary
    if token_id is None or token_id >= len(vocabulary) or not vocabulary.kinds[token_id]:
        return None
    return str(vocabulary[token_id], "utf-8")


def _may_fail(model: BPE, pieces: Tokens) -> bool:
    """Whether, with no unknown token, some text is an error."""
    if model.must_spell or model.merges is not None:
        return model.must_spell
    return not model.byte_level or None in map(pieces.find, map(str.encode, BYTE_ALPHABET))


def _bpe(model: BPE, pieces: Tokens, conversion: Conversion) -> Json:
    merges = conversion.merges(model, pieces)
    if model.merges is None:
        _order_ties(merges, pieces, conversion)
    if model.late_fallback and not model.byte_level and not spells_alone(pieces):
        conversion.lose("tokenizers cannot merge characters that are not tokens themselves")
    if model.byte_level and model.byte_fallback:
        conversion.lose("tokenizers' byte fallback would spell the byte alphabet's characters")
    prefix, suffix = model.prefix, model.suffix
    if model.byte_level:
        prefix, suffix = spell_bytes(prefix.encode()), spell_bytes(suffix.encode())
    if merges.drop_misspelled(len(prefix.encode())):
        conversion.lose("some merges use a repeated token, or do not spell their result")
    return typed(
        "BPE",
        dropout=model.dropout or None,
        continuing_subword_prefix=prefix or None,
        end_of_word_suffix=suffix or None,
        fuse_unk=model.fuse_unknown,
        byte_fallback=model.byte_fallback,
        ignore_merges=model.whole_words,
        merges=partial(write_merges, merges),
    )


def _order_ties(merges: MergeList, pieces: Tokens, conversion: Conversion) -> None:
    """Between equal scores position decides, which a list cannot say.

    The exception is all the runs of one character, as Llama has for ▁. By position they grow from
    the left, where the pair furthest left is always the longest, so longest first is the same.
    """
    ties = merges.ties()
    if ties and not set(map(tuple, ties)) <= set(map(tuple, merges.runs().values())):
        conversion.lose("some pieces have equal scores, which a list of merges cannot say")

    def length(place: int) -> int:
        return len(pieces.vocabulary[merges.result(place)].decode())

    for tied in ties:
        merges.rearrange(tied.start, sorted(tied, key=length, reverse=True))


def _unigram(model: Unigram, pieces: Tokens, exposed: list[int], conversion: Conversion) -> Json:
    vocabulary = model.vocabulary
    if TokenKind.ABSENT in vocabulary.kinds:
        raise conversion.impossible("tokenizers' Unigram cannot have gaps in its ids")
    if model.dialect != "tokenizers" or exposed:
        if not sums_exactly(pieces):
            conversion.lose("tokenizers sums scores in float64, which breaks near ties differently")
        if not spells_alone(pieces, *_RESERVED):
            conversion.lose("tokenizers scores unknown characters differently")
    scores = array("d", vocabulary.scores or bytes(8 * len(vocabulary)))
    for i in exposed:
        scores[i] = _NEVER_CHOSEN
    vocab = partial(_write_scores, pieces, scores.tobytes(), conversion)
    return typed("Unigram", unk_id=model.unknown_id, byte_fallback=model.byte_fallback, vocab=vocab)


def _write_scores(pieces: Tokens, scores: bytes, conversion: Conversion, out: Output) -> None:
    try:
        exact = write_scores(pieces, scores, out)
    except OverflowError:
        raise conversion.impossible("JSON cannot hold a score that is not finite") from None
    if not exact:
        conversion.lose(
            "tokenizers would read some scores wrong in the last bit, whatever the digits"
        )
