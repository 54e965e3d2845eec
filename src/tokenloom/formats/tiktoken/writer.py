"""Write a rank file. Its reader must be given the split pattern and the special tokens."""

from collections.abc import Iterable
from dataclasses import replace

from tokenloom.definition import BPE, Definition, Regex, Split, TokenKind
from tokenloom.formats.conversion import Conversion
from tokenloom.kernels.reading.vocabularies import repeats, revise
from tokenloom.kernels.tokens import Tokens
from tokenloom.kernels.writing.output import Output
from tokenloom.kernels.writing.records import write_ranks

_NORMAL_ONLY = bytes(kind == TokenKind.NORMAL for kind in range(256))
_UTF8_BYTES = [*range(0xC0), *range(0xC2, 0xF5)]


def write(definition: Definition, conversion: Conversion) -> memoryview:
    model = definition.model
    if not isinstance(model, BPE) or not model.byte_level:
        raise conversion.impossible("a .tiktoken file holds only byte-level BPE")
    _check_pipeline(definition, conversion)
    out = Output(2 * len(model.vocabulary.data) + 8 * len(model.vocabulary))
    write_ranks(_ranks(definition, model, conversion), out)
    return out.finish()


def _check_pipeline(definition: Definition, conversion: Conversion) -> None:
    conversion.lose_template(definition)
    for step in definition.normalizers:
        conversion.lose(f"tiktoken has no normalizer, so {type(step).__name__} would go")
    match definition.splitters:
        case [Split(Regex(), "isolated") | Split(Regex(), "removed", True)]:
            pass
        case _:
            conversion.lose("tiktoken splits by one regex and does nothing else")
    for token in definition.added_tokens:
        if not token.special or token.lstrip or token.rstrip or token.single_word:
            conversion.lose(
                f"tiktoken has only plain special tokens, and {token.content!r} is not one"
            )
            break


def _ranks(definition: Definition, model: BPE, conversion: Conversion) -> Tokens:
    """The tokens to write. The others are ABSENT."""
    vocabulary = model.vocabulary
    ranks = Tokens(replace(vocabulary, kinds=vocabulary.kinds.translate(_NORMAL_ONLY), scores=b""))
    empty = ranks.find(b"")
    ranks = _without(ranks, repeats(ranks) + ([] if empty is None else [empty]))
    if model.prefix or model.suffix:
        conversion.lose("tiktoken has no subword prefix or word suffix")
    if model.merges is None and model.whole_words and not vocabulary.scores:
        return ranks
    if any(ranks.find(bytes([byte])) is None for byte in _UTF8_BYTES):
        conversion.lose("some bytes have no token, and tiktoken fails on those")
    merges = conversion.merges(model, ranks)
    stranded = {i for i in merges.unformed() if len(vocabulary[i]) > 1}
    special = stranded & {token.id for token in definition.added_tokens if token.special}
    if not model.whole_words and stranded - special:
        example = vocabulary[min(stranded - special)]
        conversion.lose(f"no merge forms {example!r}, yet tiktoken would find it as a whole word")
    ranks = _without(ranks, special if model.whole_words else stranded)
    implied = replace(model, vocabulary=ranks.vocabulary, merges=None)
    if not merges.acts_as(conversion.merges(implied, ranks)):
        conversion.lose("the merges are not those that the order of the ids implies")
    return ranks


def _without(tokens: Tokens, ids: Iterable[int]) -> Tokens:
    kinds = bytearray(tokens.vocabulary.kinds)
    for i in ids:
        kinds[i] = TokenKind.ABSENT
    kept: Tokens = revise(tokens, kinds, {})
    return kept
