"""Normalizers, pre-tokenizers and decoders: one reader a component."""

from binascii import a2b_base64
from collections.abc import Callable

from tokenloom import definition as d
from tokenloom.formats.node import Node

BEHAVIORS: dict[str, d.Behavior] = {
    "Removed": "removed",
    "Isolated": "isolated",
    "MergedWithPrevious": "merged_with_previous",
    "MergedWithNext": "merged_with_next",
    "Contiguous": "contiguous",
}
_SCHEMES: dict[str, d.PrependScheme] = {"always": "always", "first": "first", "never": "never"}
_SYNTAXES: dict[str, d.Dialect] = {"oniguruma": "oniguruma", "fancy_regex": "fancy"}


def _pattern(step: Node) -> d.Pattern:
    pattern = step.child("pattern")
    if "String" in pattern:
        return pattern.get("String", str)
    if not isinstance(pattern.members.get("Regex"), dict):
        return d.Regex(pattern.get("Regex", str))
    regex = pattern.child("Regex")
    return d.Regex(regex.get("pattern", str), regex.choice("syntax", _SYNTAXES))


def _replace(step: Node) -> d.Replace:
    return d.Replace(_pattern(step), step.get("content", str))


def _bert_normalizer(step: Node) -> d.BertNormalizer:
    lowercase = step.get("lowercase", bool)
    return d.BertNormalizer(
        clean_text=step.get("clean_text", bool),
        space_chinese=step.get("handle_chinese_chars", bool),
        strip_accents=step.get("strip_accents", bool, lowercase),
        lowercase=lowercase,
    )


def _precompiled(step: Node) -> d.Precompiled:
    encoded = step.get("precompiled_charsmap", str)
    try:
        return d.Precompiled(a2b_base64(encoded, strict_mode=True))
    except ValueError:
        raise step.malformed("precompiled_charsmap", "not base64") from None


_NORMALIZERS: dict[str, Callable[[Node], d.Normalizer]] = {
    "BertNormalizer": _bert_normalizer,
    "Bert": _bert_normalizer,
    "ByteLevel": lambda _: d.ByteAlphabet(),
    "Lowercase": lambda _: d.Lowercase(),
    "NFC": lambda _: d.UnicodeForm("NFC"),
    "NFD": lambda _: d.UnicodeForm("NFD"),
    "NFKC": lambda _: d.UnicodeForm("NFKC"),
    "NFKD": lambda _: d.UnicodeForm("NFKD"),
    "Nmt": lambda _: d.Nmt(),
    "Precompiled": _precompiled,
    "Prepend": lambda step: d.Prepend(step.get("prepend", str)),
    "Replace": _replace,
    "Strip": lambda step: d.Strip(step.get("strip_left", bool), step.get("strip_right", bool)),
    "StripAccents": lambda _: d.StripAccents(),
}
_UNTYPED_NORMALIZERS = {
    "clean_text": "BertNormalizer",
    "strip_left": "Strip",
    "precompiled_charsmap": "Precompiled",
    "pattern": "Replace",
    "prepend": "Prepend",
}


def read_normalizers(root: Node) -> tuple[d.Normalizer, ...]:
    steps = root.steps("normalizer", "normalizers")
    return tuple(step.read(_NORMALIZERS, _UNTYPED_NORMALIZERS) for step in steps)


def _metaspace(step: Node) -> d.Metaspace:
    prepend = step.choice("prepend_scheme", _SCHEMES, "always")
    if not step.get("add_prefix_space", bool, True):
        # Files older than `prepend_scheme` have only this flag.
        if "prepend_scheme" in step and prepend != "never":
            raise step.malformed("add_prefix_space", f"false contradicts the scheme {prepend!r}")
        prepend = "never"
    return d.Metaspace(step.character("replacement"), prepend, step.get("split", bool, True))


def _byte_level(step: Node) -> list[d.Splitter]:
    return [
        *[d.PrefixSpace()] * step.get("add_prefix_space", bool),
        *[d.Split(d.GPT2_PATTERN)] * step.get("use_regex", bool, True),
        d.ByteAlphabet(),
    ]


def _split(step: Node) -> list[d.Splitter]:
    behavior = step.choice("behavior", BEHAVIORS, "Isolated")
    return [d.Split(_pattern(step), behavior, step.get("invert", bool, False))]


def _fixed_length(step: Node) -> list[d.Splitter]:
    if not (length := step.get("length", int, 5)):
        raise step.malformed("length", "must be at least 1")
    return [d.FixedLength(length)]


_SPLITTERS: dict[str, Callable[[Node], list[d.Splitter]]] = {
    "BertPreTokenizer": lambda _: [d.WhitespaceSplit(), d.Punctuation()],
    "ByteLevel": _byte_level,
    "CharDelimiterSplit": lambda step: [d.Split(step.character("delimiter"), "removed")],
    "Digits": lambda step: [d.Digits(step.get("individual_digits", bool))],
    "FixedLength": _fixed_length,
    "Metaspace": lambda step: [_metaspace(step)],
    "Punctuation": lambda step: [d.Punctuation(step.choice("behavior", BEHAVIORS, "Isolated"))],
    "Split": _split,
    "UnicodeScripts": lambda _: [d.UnicodeScripts()],
    "Whitespace": lambda _: [d.Whitespace()],
    "WhitespaceSplit": lambda _: [d.WhitespaceSplit()],
}


def read_splitters(root: Node, normalizers: tuple[d.Normalizer, ...]) -> list[d.Splitter]:
    steps = root.steps("pre_tokenizer", "pretokenizers")
    splitters = [splitter for step in steps for splitter in step.read(_SPLITTERS, {})]
    if root.members.get("piece_normalizer") is None:
        return splitters
    # Version 2.0 has this stage between the normalizer and the pre-tokenizer.
    step = root.child("piece_normalizer")
    if step.choice("type", {"PrefixSpace": True, "Metaspace": False}):
        return [d.PrefixSpace(), *splitters]
    return _piece_metaspace(step, normalizers, splitters)


def _piece_metaspace(
    step: Node, normalizers: tuple[d.Normalizer, ...], splitters: list[d.Splitter]
) -> list[d.Splitter]:
    mark, prepend = step.character("replacement"), step.choice("prepend", _SCHEMES)
    split = splitters[:1] == [d.Split(mark, "merged_with_next")]
    steps = [d.Metaspace(mark, prepend, split), *splitters[split:]]
    if step.choice("whitespace_match", {"only_space": False, "any_unicode": True}, "only_space"):
        if prepend != "always" or not split:
            why = '"any_unicode" needs `prepend` to be "always", and a split before each mark'
            raise step.unsupported("whitespace_match", why)
        return [d.WhitespaceSplit(), *steps]
    # Version 2.0 marks the first piece even if a normalizer deleted the text's first character.
    harmless = (d.UnicodeForm, d.Lowercase, d.Prepend)
    if prepend == "first" and not all(isinstance(n, harmless) for n in normalizers):
        raise step.unsupported("prepend", '"first" after a normalizer that may delete text')
    return steps


def _metaspace_decoder(step: Node) -> d.Decoder:
    metaspace = _metaspace(step)
    return d.MetaspaceDecoder(metaspace.replacement, metaspace.prepend)


def _strip_decoder(step: Node) -> d.Decoder:
    return d.StripDecoder(step.character("content"), step.get("start", int), step.get("stop", int))


def _ctc(step: Node) -> d.Decoder:
    delimiter = step.get("word_delimiter_token", str)
    return d.CtcDecoder(step.get("pad_token", str), delimiter, step.get("cleanup", bool))


_DECODERS: dict[str, Callable[[Node], d.Decoder]] = {
    "BPEDecoder": lambda step: d.SuffixDecoder(step.get("suffix", str)),
    "ByteFallback": lambda _: d.ByteFallback(),
    "ByteLevel": lambda _: d.ByteLevelDecoder(),
    "CTC": _ctc,
    "Fuse": lambda _: d.Fuse(),
    "Metaspace": _metaspace_decoder,
    "Replace": _replace,
    "Strip": _strip_decoder,
    "WordPiece": lambda step: d.WordPieceDecoder(
        step.get("prefix", str), step.get("cleanup", bool)
    ),
}
_UNTYPED_DECODERS = {
    "suffix": "BPEDecoder",
    "prefix": "WordPiece",
    "pad_token": "CTC",
    "pattern": "Replace",
    "start": "Strip",
}


def read_decoders(root: Node, model: d.Model, byte_level: bool) -> tuple[d.Decoder, ...] | None:
    if root.members.get("decoder") is None:
        return None
    steps = root.steps("decoder", "decoders")
    decoders = tuple(step.read(_DECODERS, _UNTYPED_DECODERS) for step in steps)
    if isinstance(model, d.BPE) and model.suffix and decoders == (d.ByteLevelDecoder(),):
        # As CLIP's file stands, it would leave "</w>" in the text.
        if byte_level:
            return (d.Replace(model.suffix, "Ġ"), *decoders)
        return (*decoders, d.Replace(model.suffix, " "))
    return decoders
