"""The inputs that each harness starts from: `python -m fuzz.seeds FOLDER HARNESS...`."""

import base64
import bz2
import gzip
import json
import lzma
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from support import TRICKY, chats, samples
from support.samples import parts

from tokenloom.corpus import write_corpus
from tokenloom.definition.alphabet import BYTE_ALPHABET
from tokenloom.formats.loom.content import pack

FILE_BREAK = b"\n\f\n"
FOLDER_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "merges.txt",
    "vocab.txt",
    "chat_template.jinja",
)
CORPUS_FILES = ("manifest.json", "shard-00000-00000.bin", "shard-00000-00000.idx")
_JSON_MODELS = ("BPE", "Unigram", "WordPiece", "WordLevel")
_SENTENCEPIECE_MODELS = ("BPE", "UNIGRAM", "WORD", "CHAR")
_MERGES = ["a b", "ab c", "Ġ a", "T h", "Th e", "ab ab"]
_TOKENS = [*BYTE_ALPHABET, *(merge.replace(" ", "") for merge in _MERGES), "<s>"]
_WORDPIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "##b", "the", "中", "##e"]
_TEMPLATE_OPERATIONS = (
    "{{ 'a' * 9 ~ (2**9 % 7 - 1.5) }}{{ '%3s' % 1 }}{{ '{:>3}'.format(1.5) }}{{ 3 is odd }}",
    "{{ messages[1:] | map(attribute='role') | unique | sort | batch(2) | join(',') | indent }}",
    "{% for k, v in messages[0].items() if v %}{{ {k: (v, loop.length)} | tojson(indent=1) }}"
    "{{ v.split('a')[0].strip('b').center(9) }}{% endfor %}{{ dict.fromkeys(range(3)).keys() }}",
    "{% set n = namespace(x=[]) %}{% macro f(i) %}{% set n.x = [n.x, varargs] %}"
    "{{ f(i - 1, *'ab') if i }}{% endmacro %}{% set n.y %}{{ f(3) }}{% endset %}{{ n.x }}",
)
_LARGEST = 30_000
_KITOKEN_EDITS = [
    {"Strip": {"character": " ", "left": 1, "right": 2}},
    {"Collapse": {"character": " "}},
    {"Replace": {"pattern": {"String": " "}, "replacement": "▁"}},
    {"Replace": {"pattern": {"Regex": "a+"}, "replacement": "b"}},
]
_KITOKEN: dict[str, list[Any]] = {
    "normalization": [
        *_KITOKEN_EDITS,
        *("NMT", {"Unicode": {"scheme": "NFKC"}}, {"CaseFold": {"upper": False}}),
        {"Extend": {"character": "▁", "left": 1, "right": 0, "pad": True}},
    ],
    "split": [
        {"Pattern": {"pattern": pattern, "behavior": "MergeRight"}}
        for pattern in ({"Character": "▁"}, {"String": "ab"}, {"Regex": r"\s+"})
    ],
    "decoding": _KITOKEN_EDITS,
}


def random_sample(number: int) -> parts.Sample:
    random, kind = Random(number), number % 9
    if kind < 4:
        return samples.tokenizer_json(random, _JSON_MODELS[kind])
    if kind < 8:
        return samples.sentencepiece_model(random, _SENTENCEPIECE_MODELS[kind - 4])
    return samples.rank_file(random)


def _json(value: Any) -> bytes:
    return json.dumps(value).encode()


def _numbered(tokens: list[str]) -> dict[str, int]:
    return {token: number for number, token in enumerate(tokens)}


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def seed_json() -> Iterator[bytes]:
    return (samples.tokenizer_json(Random(n), _JSON_MODELS[n % 4]).content for n in range(48))


def seed_model() -> Iterator[bytes]:
    for n in range(32):
        yield samples.sentencepiece_model(Random(n), _SENTENCEPIECE_MODELS[n % 4]).content


def seed_tiktoken() -> Iterator[bytes]:
    return (samples.rank_file(Random(n)).content for n in range(4))


def seed_loom() -> Iterator[bytes]:
    return (pack(random_sample(n).load().definition) for n in range(54))


def seed_gguf() -> Iterator[bytes]:
    import gguf

    pieces = ["<unk>", "<s>", "</s>", "▁", "a", "b", "ab", "▁ab"]
    pieces += [f"<0x{byte:02X}>" for byte in range(256)]
    scored = {"token_scores": [-1.0] * len(pieces), "token_types": [2, 3, 3, *[1] * 5, *[6] * 256]}
    merged = {"token_merges": _MERGES, "token_types": [1] * (len(_TOKENS) - 1) + [3]}
    for model, tokens, values in (
        ("gpt2", _TOKENS, merged | {"tokenizer_pre": "gpt-2", "chat_template": "{{ a }}"}),
        ("llama", pieces, scored | {"bos_token_id": 1, "add_bos_token": True}),
        ("t5", pieces, scored | {"precompiled_charsmap": parts.charsmaps()[1]}),
        ("bert", _WORDPIECES, {"unk_token_id": 1, "bos_token_id": 2, "sep_token_id": 3}),
    ):
        with TemporaryDirectory() as folder:
            writer = gguf.GGUFWriter(path := Path(folder, "seed"), "llama")
            for name, value in {"tokenizer_model": model, "token_list": tokens, **values}.items():
                getattr(writer, f"add_{name}")(value)
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.close()
            yield path.read_bytes()


def seed_kitoken() -> Iterator[bytes]:
    """kitoken converts few random pipelines, so its own steps are put on plain models."""
    from kitoken import Kitoken
    from tokenizers import Tokenizer, models, pre_tokenizers

    letters = ["<unk>", "▁", "a", "b", "c", "ab", "abc"]
    byte_level = Tokenizer(models.BPE(_numbered(_TOKENS), [tuple(m.split()) for m in _MERGES]))
    byte_level.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    for tokenizer in (
        byte_level,
        Tokenizer(models.BPE(_numbered(letters), [("a", "b"), ("ab", "c")], unk_token="<unk>")),
        Tokenizer(models.Unigram([(letter, -1.0) for letter in letters], 0)),
        Tokenizer(models.WordPiece(_numbered(_WORDPIECES), unk_token="[UNK]")),
    ):
        tokenizer.add_special_tokens(
            ["<s>", "[UNK]" if "##b" in tokenizer.get_vocab() else "<unk>"]
        )
        for number in range(10):
            kit, random = Kitoken(tokenizer.to_str().encode()), Random(number)
            steps = {stage: random.sample(some, number % 3) for stage, some in _KITOKEN.items()}
            kit.set_config(kit.config() | steps)
            yield bytes(kit.to_bytes())


def seed_tekken() -> Iterator[bytes]:
    tokens = [*(bytes([byte]) for byte in range(256)), b"ab", b"abc", b" a"]
    vocab = [{"rank": n, "token_bytes": base64.b64encode(t).decode()} for n, t in enumerate(tokens)]
    sizes = {"default_num_special_tokens": 30, "default_vocab_size": 30 + len(tokens)}
    file = {"config": {"pattern": r" ?\p{L}+|\s+|.", "version": "v3", **sizes}, "vocab": vocab}
    yield _json(file)
    yield _json(file | {"special_tokens": [{"rank": 0, "token_str": "<s>", "is_control": True}]})


def seed_lists() -> Iterator[bytes]:
    yield _lines(*_WORDPIECES)
    yield (clip := _lines("#version: 0.2", "a b", "ab c</w>", "t h", "th e</w>"))
    yield gzip.compress(clip)
    yield _lines("<unk>\t0", "<s>\t0", "</s>\t0", "ab\t-0", "▁a\t-1", "▁\t-2", "a\t-3", "b\t-4")


def seed_folder() -> Iterator[bytes]:
    token = {"content": "<m>", "lstrip": True, "normalized": False, "special": True}
    gpt = [_json(_numbered(_TOKENS)), _lines("#version: 0.2", *_MERGES)]
    bert = [b"", b"", _lines(*_WORDPIECES)]
    for name, files in ("GPT2", gpt), ("Roberta", gpt), ("Bert", bert):
        config = {"tokenizer_class": f"{name}Tokenizer", "bos_token": "<s>", "mask_token": token}
        config |= {"add_bos_token": True, "add_prefix_space": True, "do_lower_case": True}
        config |= {"additional_special_tokens": ["<x>"], "chat_template": "{{ a }}"}
        old = [_json(config), _json({"pad_token": token}), _json({"<y>": 300})]
        new = [_json(config | {"added_tokens_decoder": {"300": token}}), b"", b""]
        yield from (FILE_BREAK.join(settings + files) for settings in (old, new))
    config = {"tokenizer_class": "BertTokenizer", "bos_token": "<s>", "eos_token": "</s>"}
    settings = [_json(config | {"additional_special_tokens": chats.SPECIAL}), b"", b""]
    tagged = "{% for m in messages %}{% generation %}{{ m.content }}{% endgeneration %}{% endfor %}"
    for template in (*chats.TEMPLATES.values(), tagged, *_TEMPLATE_OPERATIONS):
        yield FILE_BREAK.join([*settings, *bert, template.encode()])


def seed_corpus() -> Iterator[bytes]:
    for at in range(0, len(TRICKY), 3):
        rows = [{"a": [1.5e3, {"b": None}, True], "text": text} for text in TRICKY[at : at + 3]]
        yield _lines(*(json.dumps(row, ensure_ascii=at % 2 == 0) for row in rows))
    text = b'\xef\xbb\xbf{"text": "a"}\r\n\r\nplain'
    yield from (text, gzip.compress(text), bz2.compress(text), lzma.compress(text))
    yield from (_lines("1 22 333", "", "[4444, 55555]\r", "999999999,\t0"), _lines("7 " * 600))
    for layout in "megatron", "nanogpt", "llmc":
        with TemporaryDirectory() as folder:
            (rows := Path(folder, "rows.txt")).write_text("ab\nabc a\nb\n")
            out = Path(folder, "out")
            write_corpus(random_sample(8).load(), rows, out, format=layout, eos=0)
            manifest, *shard = ((out / name).read_bytes() for name in CORPUS_FILES)
            yield FILE_BREAK.join([_json(json.loads(manifest)), *shard])


def seed_pattern() -> Iterator[bytes]:
    rare = [r"(?i)[a-z&&[^b]]\x{1F9F5}\u00e9", r"(?<n>a|b)(?>c*)\z", r"(?x) [[:alpha:]]{,3} # a"]
    patterns = {*rare, *(parts.pattern(Random(n)) for n in range(40))}
    return (bytes([n]) + pattern.encode() for n, pattern in enumerate(sorted(patterns)))


def seed_text() -> Iterator[bytes]:
    return (bytes([n]) + text.encode() for n, text in enumerate(TRICKY))


if __name__ == "__main__":
    for harness in sys.argv[2:]:
        seeds = [seed for seed in globals()[f"seed_{harness}"]() if len(seed) < _LARGEST]
        (inputs := Path(sys.argv[1], harness)).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (inputs / f"seed-{number}").write_bytes(seed)
