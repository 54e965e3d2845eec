"""What the published rank files leave out: their split patterns and special tokens."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

from tokenloom.definition import Vocabulary

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"


def _cased_words(excluding: str = "") -> str:
    upper = rf"[\p{{Lu}}\p{{Lt}}\p{{Lm}}\p{{Lo}}\p{{M}}{excluding}]"
    lower = rf"[\p{{Ll}}\p{{Lm}}\p{{Lo}}\p{{M}}{excluding}]"
    return f"{_LEAD}{upper}*{lower}+{_CONTRACTION}?|{_LEAD}{upper}+{lower}*{_CONTRACTION}?"


_O200K = _cased_words() + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + _SPACES
_LLAMA3_REST = r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + _SPACES

PATTERNS = {
    "r50k": r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    "cl100k": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "o200k": _O200K,
    "llama3": _CONTRACTION + "|" + _LEAD + r"\p{L}+" + _LLAMA3_REST,
    "llama4": _O200K,
    "kimi_k2": r"[\p{Han}]+|" + _cased_words(r"&&[^\p{Han}]") + _LLAMA3_REST,
}


def fingerprint(vocabulary: Vocabulary) -> tuple[int, int]:
    """Taken from the ranks and not the file, so that line ends and order do not matter."""
    return len(vocabulary), zlib.crc32(vocabulary.data, zlib.crc32(vocabulary.starts))


def _marked(**ids: int) -> dict[str, int]:
    return {f"<|{name}|>": token_id for name, token_id in ids.items()}


def _p50k_edit() -> dict[str, int]:
    return _marked(endoftext=50256, fim_prefix=50281, fim_middle=50282, fim_suffix=50283)


def _cl100k() -> dict[str, int]:
    infill = _marked(fim_prefix=100258, fim_middle=100259, fim_suffix=100260)
    return _marked(endoftext=100257) | infill | _marked(endofprompt=100276)


def _o200k() -> dict[str, int]:
    return _marked(endoftext=199999, endofprompt=200018)


def _harmony() -> dict[str, int]:
    named = _marked(startoftext=199998, constrain=200003, channel=200005, start=200006)
    named |= _marked(end=200007, message=200008, call=200012) | {"<|return|>": 200002}
    reserved = sorted(set(range(200000, 201088)) - set(named.values()))
    return {f"<|reserved_{i}|>": i for i in reserved} | named | _o200k()


def _llama4() -> dict[str, int]:
    def reserved(group: str, start: int, stop: int) -> list[str]:
        return [f"{group}reserved_special_token_{i}" for i in range(start, stop)]

    names = [
        *("begin_of_text", "end_of_text", "fim_prefix", "fim_middle", "fim_suffix"),
        *("header_start", "header_end", "eom", "eot", "step"),
        *reserved("text_post_train_", 0, 6),
        *("python_start", "python_end", "finetune_right_pad"),
        *reserved("text_post_train_", 8, 69),
        *("image_start", "image_end", *reserved("vision_", 0, 2)),
        *("tile_x_separator", "tile_y_separator", *reserved("vision_", 2, 6)),
        *("image", *reserved("vision_", 6, 7), "patch", *reserved("vision_", 7, 1048)),
        *(*reserved("reasoning_", 0, 8), "reasoning_thinking_start", "reasoning_thinking_end"),
    ]
    names += reserved("", 0, 2048 - len(names))
    return {f"<|{name}|>": token_id for token_id, name in enumerate(names, 200000)}


def _kimi_k2() -> dict[str, int]:
    named = {"[BOS]": 163584, "[EOS]": 163585, "[EOT]": 163593, "[UNK]": 163838, "[PAD]": 163839}
    named |= _marked(im_end=163586, im_user=163587, im_assistant=163588, im_system=163594)
    named |= _marked(start_header_id=163590, end_header_id=163591, im_middle=163601)
    named |= _marked(tool_calls_section_begin=163595, tool_calls_section_end=163596)
    named |= _marked(tool_call_begin=163597, tool_call_argument_begin=163598, tool_call_end=163599)
    reserved = sorted(set(range(163584, 163840)) - set(named.values()))
    return named | {f"<|reserved_token_{i}|>": i for i in reserved}


class Encoding(NamedTuple):
    fingerprint: tuple[int, int]
    pattern: str
    """A key of `PATTERNS`."""
    special_tokens: Callable[[], dict[str, int]]
    roles: tuple[tuple[str, str], ...] = (("eos", "<|endoftext|>"),)


_R50K = Encoding((50256, 0xC9A97AFE), "r50k", lambda: _marked(endoftext=50256))
_P50K = _R50K._replace(fingerprint=(50281, 0xB857C96E))
_O200K_BASE = Encoding((199998, 0x48AE60AD), "o200k", _o200k)
_LLAMA4_ROLES = {
    "bos": "<|begin_of_text|>",
    "eos": "<|end_of_text|>",
    "pad": "<|finetune_right_pad|>",
}
_KIMI_ROLES = tuple((role, f"[{role.upper()}]") for role in ("bos", "eos", "unk", "pad"))

# Of encodings with the same ranks, a file is the first unless `preset` names another.
ENCODINGS = {
    "r50k_base": _R50K,
    "gpt2": _R50K,
    "p50k_base": _P50K,
    "p50k_edit": _P50K._replace(special_tokens=_p50k_edit),
    "cl100k_base": Encoding((100256, 0xACEC77DA), "cl100k", _cl100k),
    "o200k_base": _O200K_BASE,
    "o200k_harmony": _O200K_BASE._replace(special_tokens=_harmony),
    "llama4": Encoding((200000, 0x6CBE57C3), "llama4", _llama4, tuple(_LLAMA4_ROLES.items())),
    "kimi_k2": Encoding((163584, 0xCC1EC8A1), "kimi_k2", _kimi_k2, _KIMI_ROLES),
}
