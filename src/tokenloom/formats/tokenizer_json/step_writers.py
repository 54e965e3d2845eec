"""The steps of a Definition as the components of a tokenizer.json, version 1.0."""

from binascii import b2a_base64
from typing import Any

from tokenloom import definition as d
from tokenloom.formats.conversion import Conversion
from tokenloom.formats.tokenizer_json.oniguruma import to_oniguruma
from tokenloom.formats.tokenizer_json.steps import BEHAVIORS

Json = dict[str, Any]

_BEHAVIOR_NAMES = {behavior: name for name, behavior in BEHAVIORS.items()}


def typed(name: str, **fields: object) -> Json:
    return {"type": name, **fields}


def sequence(list_name: str, steps: list[Json]) -> Json | None:
    return typed("Sequence", **{list_name: steps}) if len(steps) > 1 else next(iter(steps), None)


def byte_level(prefix_space: bool = False, regex: bool = False, trim: bool = False) -> Json:
    return typed("ByteLevel", add_prefix_space=prefix_space, trim_offsets=trim, use_regex=regex)


def _pattern(pattern: d.Pattern, conversion: Conversion) -> Json:
    if isinstance(pattern, str):
        return {"String": pattern}
    if (source := to_oniguruma(pattern)) is None:
        conversion.lose(f"Oniguruma may read the pattern {pattern.source[:60]!r} differently")
    return {"Regex": pattern.source if source is None else source}


def _replace(step: d.Replace, conversion: Conversion) -> Json:
    return typed("Replace", pattern=_pattern(step.pattern, conversion), content=step.content)


def _metaspace(replacement: str, prepend: str, split: bool = True) -> Json:
    flags = {"add_prefix_space": prepend != "never", "prepend_scheme": prepend, "split": split}
    return typed("Metaspace", replacement=replacement, **flags)


def write_normalizer(step: d.Normalizer, conversion: Conversion) -> list[Json]:
    match step:
        case d.UnicodeForm(form):
            return [typed(form)]
        case d.Lowercase(final_sigma):
            if final_sigma:
                conversion.lose("tokenizers does not lowercase a final Σ to ς")
            return [typed("Lowercase")]
        case d.StripAccents() | d.Nmt():
            return [typed(type(step).__name__)]
        case d.BertNormalizer(clean_text, chinese, strip_accents, lowercase):
            flags = {"clean_text": clean_text, "handle_chinese_chars": chinese}
            return [
                typed("BertNormalizer", **flags, strip_accents=strip_accents, lowercase=lowercase)
            ]
        case d.Strip(left, right):
            return [typed("Strip", strip_left=left, strip_right=right)]
        case d.Replace():
            return [_replace(step, conversion)]
        case d.Prepend(text, False):
            return [typed("Prepend", prepend=text)]
        case d.Precompiled(charsmap):
            quoted = b'"%s"' % b2a_base64(charsmap, newline=False)
            return [typed("Precompiled", precompiled_charsmap=quoted)]
        case d.ByteAlphabet():
            return [typed("ByteLevel")]
        case d.SentencePieceNormalizer():
            parts = _sentencepiece_parts(step, conversion)
            return [written for part in parts for written in write_normalizer(part, conversion)]
    conversion.lose(f"tokenizers has no step like {type(step).__name__}")
    return []


def _sentencepiece_parts(
    step: d.SentencePieceNormalizer, conversion: Conversion
) -> list[d.Normalizer]:
    space = "▁" if step.escape_whitespaces else " "
    parts: list[d.Normalizer] = []
    if step.charsmap:
        conversion.lose("tokenizers applies a character map by grapheme, and loses some marks")
        parts.append(d.Precompiled(step.charsmap))
    if step.remove_extra_whitespaces:
        parts += [d.Replace(d.Regex(" {2,}"), " "), d.Replace(d.Regex(r"\A "), "")]
    if step.add_dummy_prefix and step.whitespace_as_suffix:
        conversion.lose("tokenizers cannot put a space after the text")
    elif step.add_dummy_prefix:
        parts.append(d.Prepend(space))
    if step.escape_whitespaces:
        parts.append(d.Replace(" ", space))
    if step.remove_extra_whitespaces:
        parts.append(d.Replace(d.Regex(rf"(?<!{space}){space}+\z"), ""))
    return parts


def write_splitters(steps: list[d.Splitter], conversion: Conversion) -> list[Json]:
    written = []
    while steps:
        match steps:
            case [
                d.PrefixSpace(),
                d.Split(d.GPT2_PATTERN, "isolated", False),
                d.ByteAlphabet(),
                *steps,
            ]:
                written.append(byte_level(prefix_space=True, regex=True))
            case [d.PrefixSpace(), d.ByteAlphabet(), *steps]:
                written.append(byte_level(prefix_space=True))
            case [d.Split(d.GPT2_PATTERN, "isolated", False), d.ByteAlphabet(), *steps]:
                written.append(byte_level(regex=True))
            case [d.WhitespaceSplit(), d.Punctuation("isolated"), *steps]:
                written.append(typed("BertPreTokenizer"))
            case [step, *steps]:
                written += _splitter(step, conversion)
    return written


def _splitter(step: d.Splitter, conversion: Conversion) -> list[Json]:
    match step:
        case d.Split(pattern, behavior, invert):
            fields = {
                "pattern": _pattern(pattern, conversion),
                "behavior": _BEHAVIOR_NAMES[behavior],
            }
            return [typed("Split", **fields, invert=invert)]
        case d.Whitespace() | d.WhitespaceSplit() | d.UnicodeScripts():
            return [typed(type(step).__name__)]
        case d.Punctuation(behavior):
            return [typed("Punctuation", behavior=_BEHAVIOR_NAMES[behavior])]
        case d.Digits(individual):
            return [typed("Digits", individual_digits=individual)]
        case d.FixedLength(length):
            return [typed("FixedLength", length=length)]
        case d.Metaspace(replacement, prepend, split):
            return [_metaspace(replacement, prepend, split)]
        case d.ByteAlphabet():
            return [byte_level()]
    conversion.lose(f"tokenizers has no step like {type(step).__name__} in that place")
    return []


def write_decoder(step: d.Decoder, conversion: Conversion) -> list[Json]:
    match step:
        case d.ByteLevelDecoder():
            return [byte_level()]
        case d.ByteFallback() | d.Fuse():
            return [typed(type(step).__name__)]
        case d.StripDecoder(character, start, stop):
            return [typed("Strip", content=character, start=start, stop=stop)]
        case d.Replace():
            return [_replace(step, conversion)]
        case d.MetaspaceDecoder(replacement, prepend):
            return [_metaspace(replacement, prepend)]
        case d.WordPieceDecoder(prefix, cleanup):
            return [typed("WordPiece", prefix=prefix, cleanup=cleanup)]
        case d.SuffixDecoder(suffix):
            return [typed("BPEDecoder", suffix=suffix)]
        case d.CtcDecoder(pad, delimiter, cleanup):
            return [typed("CTC", pad_token=pad, word_delimiter_token=delimiter, cleanup=cleanup)]
        case d.SentencePieceDecoder(add_dummy_prefix):
            strip = d.StripDecoder(" ", int(add_dummy_prefix))
            parts = (d.Replace("▁", " "), d.ByteFallback(), d.Fuse(), strip)
            return [written for part in parts for written in write_decoder(part, conversion)]
    conversion.lose(f"tokenizers has no decoder like {type(step).__name__}")
    return []


def write_template(template: d.Template, pieces: dict[int, str]) -> list[Json]:
    def item(slot: d.Slot) -> Json:
        if isinstance(slot.content, str):
            return {"Sequence": {"id": slot.content, "type_id": slot.type_id}}
        return {"SpecialToken": {"id": pieces[slot.content], "type_id": slot.type_id}}

    trimming = [byte_level(template.keep_prefix_space, trim=True)] * template.trim_offsets
    if (template.single, template.pair) == (d.Template.single, d.Template.pair):
        return trimming
    ids = [
        slot.content for slot in template.single + template.pair if isinstance(slot.content, int)
    ]
    tokens = {pieces[i]: {"id": pieces[i], "ids": [i], "tokens": [pieces[i]]} for i in ids}
    single, pair = list(map(item, template.single)), list(map(item, template.pair))
    return [*trimming, typed("TemplateProcessing", single=single, pair=pair, special_tokens=tokens)]
