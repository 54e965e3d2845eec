"""The trainer's flags, from keywords or from one string."""

import csv
import os
from dataclasses import dataclass, fields
from typing import Any

from tokenloom.errors import ArgumentError

_TRUTH = dict.fromkeys(("", "1", "t", "true", "y", "yes"), True) | dict.fromkeys(
    ("0", "f", "false", "n", "no"), False
)
# Flags that may be given only with sentencepiece's default.
_FIXED: dict[str, Any] = {
    "auto_character_coverage": False,
    "enable_differential_privacy": False,
    "escape_whitespaces": True,
    "input_format": "text",
    "num_sub_iterations": 2,
    "seed_sentencepiece_size": 1_000_000,
    "self_test_sample_size": 0,
    "shrinking_factor": 0.75,
    "split_by_whitespace": True,
    "use_all_vocab": False,
}


@dataclass(frozen=True)
class Flags:
    """With sentencepiece's names and defaults."""

    input: tuple[str, ...] = ()
    model_prefix: str = ""
    model_type: str = "unigram"
    vocab_size: int = 8000
    hard_vocab_limit: bool = True
    character_coverage: float = 0.9995
    required_chars: str = ""
    input_sentence_size: int = 0
    shuffle_input_sentence: bool = True
    max_sentence_length: int = 4192
    max_sentencepiece_length: int = 16
    split_by_unicode_script: bool = True
    split_by_number: bool = True
    split_digits: bool = False
    treat_whitespace_as_suffix: bool = False
    allow_whitespace_only_pieces: bool = False
    normalization_rule_name: str = "nmt_nfkc"
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    control_symbols: tuple[str, ...] = ()
    user_defined_symbols: tuple[str, ...] = ()
    byte_fallback: bool = False
    unk_id: int = 0
    bos_id: int = 1
    eos_id: int = 2
    pad_id: int = -1
    unk_piece: str = "<unk>"
    bos_piece: str = "<s>"
    eos_piece: str = "</s>"
    pad_piece: str = "<pad>"
    unk_surface: str = " ⁇ "
    vocabulary_output_piece_score: bool = True
    num_threads: int = 16
    # Both always hold: nothing is logged, and counts have 64 bits.
    minloglevel: int = 0
    train_extremely_large_corpus: bool = False


def split_flags(line: str) -> dict[str, str]:
    """`"--a=1 --b"` is `{"a": "1", "b": ""}`."""
    pairs = (word.removeprefix("--").partition("=") for word in line.split(" ") if word)
    return {name: value for name, _, value in pairs}


def read_flags(given: dict[str, Any]) -> Flags:
    defaults = {field.name: field.default for field in fields(Flags)}
    values = {}
    for name, value in given.items():
        if name in defaults:
            values[name] = _parsed(name, value, type(defaults[name]))
        elif name not in _FIXED:
            raise ArgumentError(f"tokenloom does not support the flag {name}")
        elif _parsed(name, value, type(_FIXED[name])) != _FIXED[name]:
            raise ArgumentError(f"tokenloom supports the flag {name} only as {_FIXED[name]!r}")
    return Flags(**values)


def _parsed(name: str, value: Any, kind: type) -> Any:
    if kind is tuple and isinstance(value, list | tuple):
        return tuple(map(str, value))
    if kind is tuple and isinstance(value, os.PathLike):
        return (os.fspath(value),)
    try:
        if kind is tuple:
            return tuple(filter(None, next(csv.reader([str(value)]))))
        return _TRUTH[str(value).lower()] if kind is bool else kind(str(value))
    except (KeyError, ValueError, csv.Error):
        raise ArgumentError(f"{name}: cannot read {value!r} as {kind.__name__}") from None
