"""The tokenizer in a GGUF file's metadata, run as the model's own library runs it."""

from array import array
from dataclasses import replace
from math import isfinite

from tokenloom.definition import (
    BPE,
    AddedToken,
    BertNormalizer,
    ByteLevelDecoder,
    Definition,
    Regex,
    SentencePieceNormalizer,
    Split,
    TokenKind,
    UnicodeForm,
    Vocabulary,
)
from tokenloom.errors import ArgumentError
from tokenloom.formats import config, sentencepiece, tiktoken, tokenizer_json, vocab_txt
from tokenloom.formats.file import File, Options
from tokenloom.formats.gguf.families import FAMILIES, Family
from tokenloom.formats.gguf.metadata import Metadata
from tokenloom.formats.pieces import index_text
from tokenloom.formats.sentencepiece import ModelType
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.merges import read_merge_lines
from tokenloom.kernels.reading.vocabularies import to_raw_bytes
from tokenloom.kernels.tokens import Tokens

NAME = "GGUF"
OPTIONS = ("pattern",)

# The format's own spelling of "separator" is meant.
_ROLE_KEYS = {"bos": "bos", "eos": "eos", "unk": "unknown", "sep": "seperator"} | {
    "pad": "padding",
    "cls": "cls",
    "mask": "mask",
}
# By model, the ids that llama.cpp assumes where the file gives none.
_DEFAULT_ROLES = {
    "llama": {"unk": 0, "bos": 1, "eos": 2},
    "t5": {"pad": 0, "eos": 1, "unk": 2},
    "bert": {"pad": 0, "unk": 100, "bos": 101, "sep": 102, "mask": 103},
    "gpt2": {},
}


def recognises(file: File) -> bool:
    return True


def read(file: File, options: Options) -> Definition:
    metadata = Metadata(file)
    if whole := metadata.get("tokenizer.huggingface.json", str, ""):
        if options.pattern is not None:
            raise ArgumentError(f"{file.name}: `pattern` does not apply: it holds a tokenizer.json")
        inner = File(file.path, None, f"{file.name}: tokenizer.huggingface.json")
        inner.data = whole.encode()
        definition = tokenizer_json.read(inner, Options())
        roles = dict(definition.roles) | _roles(metadata, {})
        definition = replace(definition, roles=tuple(roles.items()))
    else:
        definition = _read_model(metadata, options)
    return replace(definition, chat_templates=_chat_templates(metadata))


def _read_model(metadata: Metadata, options: Options) -> Definition:
    model = metadata.get("model", str)
    if model not in _DEFAULT_ROLES:
        known = ", ".join(_DEFAULT_ROLES)
        raise metadata.unsupported("model", f"{model[:40]!r} is not one of {known}")
    if options.pattern is not None and model != "gpt2":
        raise ArgumentError(f"{metadata.file.name}: `pattern` does not apply to a {model!r} model")
    tokens = index_text(metadata.file, metadata.key("tokens"), _vocabulary(metadata))
    roles = _roles(metadata, _DEFAULT_ROLES[model])
    if model == "bert":
        return _wordpiece(metadata, tokens.vocabulary, roles)
    if model == "gpt2":
        family = _family(metadata, options)
        definition, adds_bos = _byte_level(metadata, tokens, family), family.adds_bos
    else:
        definition, adds_bos = _sentencepiece(metadata, tokens, model), model == "llama"
    template = config.wrapping(
        roles.get("bos") if metadata.get("add_bos_token", bool, adds_bos) else None,
        roles.get("eos") if metadata.get("add_eos_token", bool, model == "t5") else None,
    )
    return replace(definition, template=template, roles=tuple(roles.items()))


def _vocabulary(metadata: Metadata) -> Vocabulary:
    vocabulary = metadata.get("tokens", Vocabulary)
    kinds = metadata.get("token_type", array, None)
    scores = metadata.get("scores", array, None)
    if not len(vocabulary):
        raise metadata.malformed("tokens", "the list is empty")
    for name, values in (("token_type", kinds), ("scores", scores)):
        if values is not None and len(values) != len(vocabulary):
            raise metadata.malformed(name, f"{len(values):,} values for {len(vocabulary):,} tokens")
    if kinds is not None:
        if kinds.typecode in "fd" or not set(kinds) <= set(range(TokenKind.BYTE + 1)):
            raise metadata.malformed("token_type", "expected whole numbers from 0 to 6")
        # Type 0 is "undefined", and such a token is never produced.
        known = bytes(kinds)[:: kinds.itemsize].replace(b"\0", bytes([TokenKind.CONTROL]))
        vocabulary = replace(vocabulary, kinds=known)
    if scores is not None:
        if not isfinite(sum(scores)):
            raise metadata.malformed("scores", "a score is not a finite number")
        vocabulary = replace(vocabulary, scores=array("d", scores).tobytes())
    return vocabulary


def _roles(metadata: Metadata, defaults: dict[str, int]) -> dict[str, int]:
    """As in llama.cpp, an id outside the vocabulary counts as absent."""
    count = len(metadata.get("tokens", Vocabulary, ()))
    given = {role: metadata.get(f"{key}_token_id", int, -1) for role, key in _ROLE_KEYS.items()}
    listed = [*defaults.items(), *given.items()]
    return {role: token_id for role, token_id in listed if 0 <= token_id < count}


def _family(metadata: Metadata, options: Options) -> Family:
    name = metadata.get("pre", str, "")
    if options.pattern is not None:
        pattern = Regex(tiktoken.choose_pattern(options.pattern), "fancy")
        return FAMILIES.get(name, Family(()))._replace(splitters=(Split(pattern),))
    if name not in FAMILIES:
        fault = f"{name[:40]!r} is not a pre-tokenizer that tokenloom knows" if name else "missing"
        raise metadata.unsupported("pre", f"{fault}. Pass the model's split pattern as `pattern=`")
    return FAMILIES[name]


def _byte_level(metadata: Metadata, tokens: Tokens, family: Family) -> Definition:
    vocabulary = tokens.vocabulary
    added = [
        AddedToken(content, token_id, special=kind != TokenKind.USER_DEFINED)
        for kind in (TokenKind.UNKNOWN, TokenKind.CONTROL, TokenKind.USER_DEFINED)
        for token_id in vocabulary.ids_of_kind(kind)
        if (content := vocabulary[token_id].decode())
    ]
    # Unused tokens are padding. The others are in the model as a tokenizer.json has them.
    kinds = vocabulary.kinds.translate(bytes([0, 1, 1, 1, 1, TokenKind.CONTROL, 1]).ljust(256))
    tokens = Tokens(replace(vocabulary, kinds=kinds, scores=b""))
    merges = None
    # Kimi's own tokenizer goes by rank, and its merges are only a conversion.
    if family != FAMILIES["kimi-k2"]:
        try:
            merges = read_merge_lines(metadata.get("merges", Vocabulary).data, tokens)
        except EntryError as error:
            raise metadata.malformed(f"merges[{error.args[0] - 1}]", error.args[1]) from None
    return Definition(
        BPE(to_raw_bytes(tokens), merges, byte_level=True, whole_words=family.whole_words),
        normalizers=(UnicodeForm("NFC"),) * family.composes,
        splitters=family.splitters,
        added_tokens=tuple(added),
        decoders=(ByteLevelDecoder(),),
    )


def _sentencepiece(metadata: Metadata, tokens: Tokens, model: str) -> Definition:
    vocabulary = tokens.vocabulary
    # Without scores, all are equal.
    vocabulary = replace(vocabulary, scores=vocabulary.scores or bytes(8 * len(vocabulary)))
    normalizer = SentencePieceNormalizer(
        charsmap=bytes(metadata.get("precompiled_charsmap", array, b"")),
        add_dummy_prefix=metadata.get("add_space_prefix", bool, model == "llama"),
        remove_extra_whitespaces=metadata.get("remove_extra_whitespaces", bool, False),
    )
    model_type = ModelType.BPE if model == "llama" else ModelType.UNIGRAM
    has_bytes = tokens.find(b"<0x80>") is not None
    return sentencepiece.assemble(vocabulary, model_type, normalizer, byte_fallback=has_bytes)


def _wordpiece(metadata: Metadata, stored: Vocabulary, roles: dict[str, int]) -> Definition:
    """The file marks where words start with ▁, in place of where they go on with ##."""
    mark = "▁".encode()
    vocabulary = Vocabulary.from_tokens(
        token.removeprefix(mark)
        if (token.startswith(mark) and token != mark)
        or kind != TokenKind.NORMAL
        or token[:1] + token[-1:] == b"[]"
        else b"##" + token
        for token, kind in zip(stored, stored.kinds, strict=True)
    )
    if "bos" in roles:
        roles = {"cls": roles["bos"]} | roles
    lowercase = metadata.get("normalizer.lowercase", bool, vocab_txt.is_uncased(vocabulary))
    normalizer = BertNormalizer(
        strip_accents=metadata.get("normalizer.strip_accents", bool, lowercase), lowercase=lowercase
    )
    return vocab_txt.assemble(vocabulary, normalizer, roles)


def _chat_templates(metadata: Metadata) -> tuple[tuple[str, str], ...]:
    prefix = "tokenizer.chat_template"
    return tuple(
        (key[len(prefix) + 1 :] or "default", metadata.get(key, str))
        for key in metadata.values
        if key == prefix or key.startswith(f"{prefix}.")
    )
