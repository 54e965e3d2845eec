"""Each `try_` function takes any bytes, and says whether they were accepted.

They may be refused, but only with a TokenloomError.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, get_args

from support import chats

import tokenloom
from fuzz.seeds import CORPUS_FILES, FILE_BREAK, FOLDER_FILES, random_sample
from tokenloom import TextError, Tokenizer, TokenloomError, texts
from tokenloom.corpus import open_corpus
from tokenloom.definition import Definition, Regex, Replace, Split, Vocabulary, WordLevel
from tokenloom.definition.patterns import Dialect
from tokenloom.definition.splits import Behavior
from tokenloom.formats.loom.content import unpack
from tokenloom.kernels.texts.id_lines import find_lines, parse_id_lines
from tokenloom.saving import SUFFIXES

TEXT = " The a ab  abc's 12.\r\n\0é e\u0301 ﬁ 中文の▁🧵<s><unk>[SEP] " + "ab" * 40 + " "


def use(tokenizer: Tokenizer, text: str) -> None:
    """Make every kind of call. One that refuses the text does not stop the others."""
    ids = list(range(min(tokenizer.vocab_size, 40)))

    def round_trip() -> None:
        first = tokenizer.encode(text, parse_special_tokens=True)
        assert tokenizer.encode(text, parse_special_tokens=True) == first, "the cache changed ids"
        ids.extend(first)

    def batch() -> None:
        rows = [text, *text.split(" ")[:20]]
        assert tokenizer.encode_batch(rows).tolist() == list(map(tokenizer.encode, rows))

    def stream() -> None:
        decoder = tokenizer.stream_decoder()
        for token_id in ids[::-1][:80]:
            decoder.step(token_id)
        decoder.flush()

    for call in (
        round_trip,
        batch,
        stream,
        lambda: tokenizer.decode(ids),
        lambda: tokenizer.decode_bytes(ids[40:], skip_special_tokens=True),
        lambda: list(map(tokenizer.token_to_id, [text, *tokenizer.pieces(text)])),
        lambda: tokenizer.count(text, limit=5),
        lambda: tokenizer.analyze(text, text[:9], parse_special_tokens=True),
        lambda: tokenizer.model_inputs([text], max_length=12, pad_id=0, offsets=True),
        lambda: tokenizer.chunk(text[:300], 16, overlap=2),
        lambda: tokenizer.sample(text, dropout=0.3, seed=0),
        lambda: tokenizer.sample(text, alpha=0.3, seed=0),
        lambda: tokenizer.nbest(text[:40], 3),
    ):
        with suppress(TokenloomError):
            call()


def use_on_own_tokens(tokenizer: Tokenizer) -> None:
    text = TEXT
    for token_id in Random(0).choices(range(max(tokenizer.vocab_size, 1)), k=30):
        with suppress(TokenloomError):
            text += tokenizer.decode([token_id])[:100]
    use(tokenizer, text)
    with _folder({}) as folder:
        for suffix in SUFFIXES:
            with suppress(TokenloomError):
                tokenizer.save(folder / f"saved{suffix}", lossy=True)
    if tokenizer.definition.chat_templates:
        chat(tokenizer, text[:90])


def chat(tokenizer: Tokenizer, text: str, template: str | None = None) -> None:
    messages = chats.conversation(text[::4], "a", "b", text, system="c")
    with suppress(TokenloomError):
        encoded = tokenizer.encode_chat(messages, template=template)
        assert len(encoded.assistant_mask) == len(encoded.ids)


@contextmanager
def _folder(files: dict[str, bytes]) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        yield Path(folder)


def _files(names: tuple[str, ...], data: bytes) -> dict[str, bytes]:
    return {name: part for name, part in zip(names, data.split(FILE_BREAK), strict=False) if part}


def _load(files: dict[str, bytes], name: str, **options: Any) -> bool:
    with _folder(files) as folder, suppress(TokenloomError):
        use_on_own_tokens(tokenloom.load(folder / name, **options))
        return True
    return False


def _try_file(data: bytes) -> bool:
    return _load({"vocabulary": data}, "vocabulary")


# The format is told from the content, so these differ only in their seeds.
try_json = try_model = try_gguf = try_kitoken = try_tekken = _try_file


def try_tiktoken(data: bytes) -> bool:
    return _load({"ranks": data}, "ranks", pattern="llama3", special_tokens={"<s>": 999})


def try_lists(data: bytes) -> bool:
    """The formats that are a token or a merge a line: vocab.txt, CLIP's and BPEmb's."""
    files = {"vocab.txt": data}
    return _load(files, "vocab.txt") | _load(files, "vocab.txt", preset="bpe-tokenizer")


def try_folder(data: bytes) -> bool:
    """Settings, the files of older tokenizers, and a chat template."""
    return _load(_files(FOLDER_FILES, data), "")


def try_loom(data: bytes) -> bool:
    """The content, since no change to a whole file would pass its checksum."""
    with suppress(TokenloomError):
        use_on_own_tokens(Tokenizer(unpack(data)))
        return True
    return False


def try_corpus(data: bytes) -> bool:
    """The bytes as rows of text, as JSON Lines, as lines of ids and as a folder of shards."""
    _read_rows(data, texts.Layout())
    _read_rows(data, texts.Layout(None, keep_ends=True))
    return _read_json_rows(data) | _read_id_lines(data) | _read_shards(data)


def _read_rows(data: bytes, layout: texts.Layout) -> list[str]:
    rows = []
    with suppress(TokenloomError):
        for block in texts.read_stream(io.BytesIO(data), "input", layout):
            packed = block.texts(on_bad_row=str)
            for start, end in zip(packed.starts, packed.ends, strict=True):
                rows.append(bytes(memoryview(packed.data)[start:end]).decode())
    return rows


def _read_json_rows(data: bytes) -> bool:
    rows = _read_rows(data, texts.Layout("text"))
    if rows and data.startswith(b"{") and b"\n" not in data.rstrip():
        expected = json.loads(data.decode(errors="replace"))["text"]
        assert rows == [re.sub("[\ud800-\udfff]", "\ufffd", expected)]
    return bool(rows)


def _read_id_lines(data: bytes) -> bool:
    find_lines(data)
    if (rows := parse_id_lines(data)) is None:
        return False
    lines = data.removesuffix(b"\n").split(b"\n")
    for line, (start, end) in zip(lines, pairwise(rows.starts), strict=True):
        assert rows.ids[start:end].tolist() == list(map(int, re.findall(rb"\d+", line)))
    return True


def _read_shards(data: bytes) -> bool:
    if FILE_BREAK in data:
        with _folder(_files(CORPUS_FILES, data)) as folder, suppress(TokenloomError):
            for document in open_corpus(folder, verify=False):
                document.tolist()
            return True
    return False


def try_pattern(data: bytes) -> bool:
    """A byte that picks the dialect and the step, then the pattern."""
    random = Random(data[:1])
    pattern = Regex(data[1:].decode(errors="ignore"), random.choice(get_args(Dialect)))
    split = Split(pattern, random.choice(get_args(Behavior)), random.random() < 0.5)
    model = WordLevel(Vocabulary.from_tokens([b"<unk>", b"a", b" "]), 0)
    normalizers = (Replace(pattern, "é"),) if random.random() < 0.3 else ()
    with suppress(TokenloomError):
        tokenizer = Tokenizer(Definition(model=model, normalizers=normalizers, splitters=(split,)))
        tokenizer.encode(TEXT + pattern.source)
        tokenizer.analyze(TEXT + pattern.source)
        return True
    return False


@cache
def _sample(number: int) -> tuple[Tokenizer, list[str]]:
    sample = random_sample(number)
    return sample.load(), sample.atoms


def try_text(data: bytes) -> bool:
    """A byte that picks a random tokenizer, then bytes that serve as text, atoms and ids."""
    number, rest = sum(data[:1]), data[1:4096]
    tokenizer, atoms = _sample(number)
    with suppress(TextError):
        tokenizer.encode(rest)
    with suppress(TextError):
        tokenizer.encode_batch(rest.split(b" "))
    with suppress(TokenloomError):
        tokenizer.decode(list(rest))
    use(tokenizer, rest.decode(errors="surrogateescape"))
    use(tokenizer, spelled := "".join(atoms[byte % len(atoms)] for byte in rest))
    chat(tokenizer, spelled[:200], Random(number).choice([*chats.TEMPLATES.values()]))
    return True
