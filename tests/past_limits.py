"""Input past each limit. `python past_limits.py CASE` tries one, under caps on memory and time."""

import gzip
import json
import os
import struct
import sys
import zlib
from array import array
from pathlib import Path

import tokenloom
from tokenloom import Tokenizer, limits
from tokenloom import definition as d

LETTERS = d.Vocabulary.from_tokens(["<unk>", "a", "aa"], scores=[0, -1, -1])
WORDS = d.WordLevel(LETTERS, 0)
MB = 1 << 20
CAP_BYTES, CAP_SECONDS = 3 << 30, 20


def write(name, content, size):
    """The file is filled up to `size` with zeros, which take no room on most disks."""
    Path(name).write_bytes(content)
    os.truncate(name, size or len(content))


def load(content, size=None, **options):
    write("file", content, size)
    return tokenloom.load("file", **options)


def load_json(vocab=None, **stages):
    model = {"type": "WordLevel", "vocab": vocab or {"u": 0, "a": 1}, "unk_token": "u"}
    return load(json.dumps({"model": model, **stages}).encode())


def packed(start, repeated, megabytes, end=b""):
    middle = gzip.compress(repeated * (MB // len(repeated)))
    return gzip.compress(start) + middle * megabytes + gzip.compress(end)


def loom_header(content_size):
    header = b"\x89LOOM\r\n\x1a" + struct.pack("<III", 1, content_size, 0)
    return header + struct.pack("<I", zlib.crc32(header))


def gguf_start(value):
    return b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 1) + b"k" + value


def build(model=WORDS, **parts):
    return Tokenizer(d.Definition(model, **parts))


def split_by(source):
    return build(splitters=(d.Split(d.Regex(source)),))


def nested_sequences(depth):
    inner = [nested_sequences(depth - 1)] if depth else []
    return {"type": "Sequence", "normalizers": inner}


def template_of(count):
    """Two lists of `count` items, which stand for its square."""
    item, tokens = {"SpecialToken": {"id": "x"}}, {"x": {"ids": [1] * count}}
    return {"single": [item] * count, "pair": [], "special_tokens": tokens}


def read_rows(content, field=None, size=None):
    from tokenloom import texts

    write("rows", content, size)
    return [block.texts() for block in texts.read_file("rows", texts.Layout(field))]


def endless_line():
    limits.MAX_UNCUT_BYTES = 16 * MB  # reading up to the real limit would add nothing
    return read_rows(b"a\nb", size=1 << 40)


def chat(template, replies=0):
    roles = ["user", *["assistant", "user"] * replies]
    messages = [{"role": role, "content": "a"} for role in roles]
    return build().encode_chat(messages, template=template)


def hurried(call, argument):
    """Waiting out the real limits would add nothing."""
    limits.CHAT_SECONDS = limits.PATTERN_SECONDS = 0.1
    return call(argument)


def charsmap(levels, replacement):
    """Every way to take one byte from each level is a key. The keys share all that they can."""
    units = array("I", bytes(4 * 256 * (len(levels) + 2)))
    units[0], units[-256] = 256 << 10, 1 << 31
    for depth, labels in enumerate(levels, 1):
        for label in labels:
            at, has_value = 256 * depth + label, depth == len(levels)
            units[at] = (at ^ 256 * (depth + 1)) << 10 | has_value << 8 | label
    trie = (4 * len(units)).to_bytes(4, "little") + units.tobytes()
    return build(normalizers=(d.Precompiled(trie + replacement + b"\0"),))


FOUR_BYTES = [range(0xF1, 0xF4), *[range(0x80, 0xC0)] * 3]
IDS, LONG = limits.MAX_IDS + 1, "a" * (limits.MAX_TOKEN_BYTES + 1)
WIDEN = (d.Replace("a", "a" * 50_000),) * 3
VALUE = "{% set s = 'a' * 30000000 %}"
NUMBERED = "{% for m in messages %}{{ m.content }} {{ loop.index }} {% endfor %}"

# By name: what to try, and a pattern for the error's class and message.
CASES = {
    "file": (lambda: load(b'{"model":', 1 << 40), "LimitError: file: .* 536,870,912 bytes"),
    "gzip": (lambda: load(packed(b"{", b" ", 9999)), "LimitError: file: .* 536,870,912 bytes"),
    "loom": (lambda: load(loom_header(1 << 31)), "LimitError: file: .* 536,870,912 bytes"),
    "gguf": (
        lambda: load(gguf_start(struct.pack("<IQ", 8, 600 * MB)), 700 * MB),
        "LimitError: file: metadata past 536,870,912 bytes",
    ),
    "ids": (
        lambda: build(d.WordLevel(d.Vocabulary(b"", bytes(4 * IDS + 4), bytes(IDS)))),
        "LimitError: .* 4,194,305 ids",
    ),
    "ids in a file": (lambda: load(packed(b"[UNK]", b"\na", 9)), "FormatError: .* of 4,194,303"),
    "id": (lambda: load_json({"u": 0, "a": 1 << 31}), "FormatError: .* of 4,194,303"),
    "rank": (lambda: load(b"YQ== 4194304", pattern="gpt2"), "FormatError: .* of 4,194,303"),
    "added id": (
        lambda: build(added_tokens=(d.AddedToken("b", IDS - 1),)),
        "LimitError: .* must be below 4,194,304",
    ),
    "merges": (
        lambda: build(d.BPE(LETTERS, array("I", [1, 1, 2]).tobytes() * IDS)),
        "LimitError: .* 4,194,305 merges",
    ),
    "merges in a file": (
        lambda: load(packed(b'{"model":{"vocab":{"a":0,"aa":1},"merges":[', b'"a a",', 30, b"]}}")),
        "FormatError: .* 4,194,304 merges",
    ),
    "settings of a .model": (
        lambda: load(packed(b"\n\x05\n\x01a\x18\x02", b"\x30\0", 99)),
        "FormatError: .* 4,194,304 settings",
    ),
    "token": (lambda: load_json({"u": 0, LONG: 1}), "LimitError: .* a token has 65,537 bytes"),
    "added token": (lambda: build().with_tokens([LONG]), "LimitError: .* has 65,537 bytes"),
    "nested steps": (lambda: load_json(normalizer=nested_sequences(64)), "LimitError: .* past 64"),
    "nested JSON": (
        lambda: load(b'{"model":{},"a":' + b"[" * MB + b"]" * MB + b"}"),
        "FormatError: .* nested too deeply",
    ),
    "nested arrays": (
        lambda: load(gguf_start(struct.pack("<I", 9) + struct.pack("<IQ", 9, 1) * 9999)),
        "FormatError: .* arrays within arrays",
    ),
    "nested groups": (lambda: split_by("(" * 9999 + ")" * 9999), "LimitError: .* than 64 deep"),
    "nested row": (lambda: read_rows(b'{"a":' + b"[" * MB, "text"), "FormatError: .* 64 deep"),
    "split steps": (lambda: build(splitters=(d.Digits(),) * 257), "LimitError: .* 257 split"),
    "normalizers": (lambda: build(normalizers=(d.Nmt(),) * 1025), "LimitError: .* 1,025 norm"),
    "decoders": (lambda: build(decoders=(d.Fuse(),) * 1025), "LimitError: .* 1,025 decoders"),
    "slots": (lambda: load_json(post_processor=template_of(30_000)), "LimitError: .* 4,096 slots"),
    "pattern": (lambda: split_by(LONG), "LimitError: .* 65,537 characters"),
    "pattern parts": (lambda: split_by("((a{999}){999}){999}"), "LimitError: .* 100,000 parts"),
    "caseless classes": (
        lambda: split_by("(?i)" + "".join(f"[a{chr(0x4E00 + n)}]" for n in range(9999))),
        "LimitError: .* over 256 classes",
    ),
    "pattern time": (
        lambda: hurried(split_by(r"(a|aa)+\1b").encode, "a" * 99 + "-b"),
        "LimitError: a pattern backtracked",
    ),
    "uncut text": (
        lambda: build().encode(bytes(limits.MAX_UNCUT_BYTES + 1)),
        "LimitError: .* no safe cut",
    ),
    "normalized text": (lambda: build(normalizers=WIDEN).encode("a"), "LimitError: .* 1,073,"),
    "decoded text": (lambda: build(decoders=WIDEN).decode([1]), "LimitError: .* 256 times"),
    "chat source": (lambda: chat("{{ 1 }}".ljust(MB + 1)), "LimitError: .* 1,048,576 char"),
    "chat output": (
        lambda: chat("{% for _ in range(9999) %}{{ 'a' * 9999 }}{% endfor %}"),
        "LimitError: .* makes over 33,554,432",
    ),
    "chat values": (
        lambda: chat(VALUE + "".join(f"{{% set v{n} = s + 'b' %}}" for n in range(999))),
        "LimitError: .* holds over 134,217,728",
    ),
    "chat time": (
        lambda: hurried(chat, VALUE + "{{ 'ab' in s }}" * 999),
        "LimitError: the chat template ran for",
    ),
    "mask": (
        lambda: chat(NUMBERED, 10_000).assistant_mask,
        "LimitError: there is no assistant mask, .* over 4,194,304",
    ),
    "corpus line": (
        endless_line,
        "LimitError: rows:2: a line is over 16,777,216 bytes",
    ),
    "nbest": (lambda: build(d.Unigram(LETTERS, 0)).nbest("a", 1025), "ArgumentError: .* 1,024"),
    "map key": (lambda: charsmap([b"a"] * 101, b"b"), "DefinitionError: .* over 100 characters"),
    "map value": (lambda: charsmap([b"a"], b"b" * 1025), "DefinitionError: .* over 1,024 bytes"),
    "map trie": (lambda: charsmap(FOUR_BYTES * 11, b"b"), "DefinitionError: .* 8,388,608 branches"),
    "map values": (lambda: charsmap(FOUR_BYTES, b"b" * 1024), "DefinitionError: .* 8,388,608 b"),
}


def cap(size=CAP_BYTES):
    import resource
    import sysconfig

    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        size = max(size, 3 << 29)  # its allocator reserves a gigabyte of addresses at the start
    # AddressSanitizer reserves terabytes of addresses, and takes its time.
    if "asan" not in os.getenv("LD_PRELOAD", ""):
        resource.setrlimit(resource.RLIMIT_AS, (size, size))
        resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))


if __name__ == "__main__":
    cap()
    try:
        CASES[sys.argv[1]][0]()
    except tokenloom.TokenloomError as error:
        print(f"{type(error).__name__}: {error}")
