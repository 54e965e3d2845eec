"""Write a rank file. Its reader must be given the split pattern and the special tokens."""

from base64 import b64encode
from dataclasses import replace

from tokenloom.definition import BPE, Definition, Regex, Split, TokenKind, Vocabulary
from tokenloom.formats.conversion import Conversion

_UTF8_BYTES = [*range(0xC0), *range(0xC2, 0xF5)]


def write(definition: Definition, conversion: Conversion) -> bytes:
    model = definition.model
    if not isinstance(model, BPE) or not model.byte_level:
        raise conversion.impossible("a .tiktoken file holds only byte-level BPE")
    _check_pipeline(definition, conversion)
    ranks = _ranks(definition, model, conversion)
    return b"".join(b"%s %d\n" % (b64encode(token), rank) for token, rank in ranks.items())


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


def _ranks(definition: Definition, model: BPE, conversion: Conversion) -> dict[bytes, int]:
    vocabulary = model.vocabulary
    kinds = zip(vocabulary, vocabulary.kinds, strict=True)
    ranks = {
        token: i for i, (token, kind) in enumerate(kinds) if token and kind == TokenKind.NORMAL
    }
    if model.prefix or model.suffix:
        conversion.lose("tiktoken has no subword prefix or word suffix")
    if model.merges is None and model.whole_words and not vocabulary.scores:
        return ranks
    if any(bytes([byte]) not in ranks for byte in _UTF8_BYTES):
        conversion.lose("some bytes have no token, and tiktoken fails on those")
    formed = {result for _, _, result in conversion.merges(model)}
    stranded = {i for token, i in ranks.items() if len(token) > 1 and i not in formed}
    special = stranded & {token.id for token in definition.added_tokens if token.special}
    if not model.whole_words and stranded - special:
        example = vocabulary[min(stranded - special)]
        conversion.lose(f"no merge forms {example!r}, yet tiktoken would find it as a whole word")
    dropped = special if model.whole_words else stranded
    ranks = {token: i for token, i in ranks.items() if i not in dropped}
    kept = set(ranks.values())
    ranked = Vocabulary.from_tokens(t if i in kept else None for i, t in enumerate(vocabulary))
    if not conversion.merge_alike(model, replace(model, vocabulary=ranked, merges=None)):
        conversion.lose("the merges are not those that the order of the ids implies")
    return ranks
