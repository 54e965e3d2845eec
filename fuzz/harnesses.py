"""Each `try_` function takes any bytes. It may refuse them, but only with a TokenloomError."""

import io
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, get_args

import tokenloom
from fuzz.seeds import FILE_BREAK, FOLDER_FILES, random_sample
from tokenloom import TextError, Tokenizer, TokenloomError, texts
from tokenloom.definition import Definition, Regex, Replace, Split, Vocabulary, WordLevel
from tokenloom.definition.patterns import Dialect
from tokenloom.definition.splits import Behavior
from tokenloom.formats.loom.content import unpack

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


def _load(files: dict[str, bytes], name: str, **options: Any) -> None:
    with TemporaryDirectory() as folder, suppress(TokenloomError):
        for each, content in files.items():
            if content or each == name:
                Path(folder, each).write_bytes(content)
        use_on_own_tokens(tokenloom.load(Path(folder, name), **options))


def _try_file(data: bytes) -> None:
    _load({"vocabulary": data}, "vocabulary")


# The format is told from the content, so these differ only in their seeds.
try_json = try_model = try_gguf = try_kitoken = try_tekken = _try_file


def try_tiktoken(data: bytes) -> None:
    _load({"ranks": data}, "ranks", pattern="llama3", special_tokens={"<s>": 999})


def try_lists(data: bytes) -> None:
    """The formats that are a token or a merge a line: vocab.txt, CLIP's and BPEmb's."""
    _load({"vocab.txt": data}, "vocab.txt")
    _load({"vocab.txt": data}, "vocab.txt", preset="bpe-tokenizer")


def try_folder(data: bytes) -> None:
    _load(dict(zip(FOLDER_FILES, data.split(FILE_BREAK), strict=False)), "")


def try_loom(data: bytes) -> None:
    """The content, since no change to a whole file would pass its checksum."""
    with suppress(TokenloomError):
        use_on_own_tokens(Tokenizer(unpack(data)))


def try_corpus(data: bytes) -> None:
    for layout in texts.Layout(), texts.Layout(None, keep_ends=True), texts.Layout("text"):
        with suppress(TokenloomError):
            for block in texts.read_stream(io.BytesIO(data), "input", layout):
                packed = block.texts(on_bad_row=str)
                for start, end in zip(packed.starts, packed.ends, strict=True):
                    bytes(memoryview(packed.data)[start:end]).decode()


def try_pattern(data: bytes) -> None:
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


@cache
def _sample(number: int) -> tuple[Tokenizer, list[str]]:
    sample = random_sample(number)
    return sample.load(), sample.atoms


def try_text(data: bytes) -> None:
    """A byte that picks a random tokenizer, then bytes that serve as text, atoms and ids."""
    (tokenizer, atoms), rest = _sample(sum(data[:1])), data[1:4096]
    with suppress(TextError):
        tokenizer.encode(rest)
    with suppress(TextError):
        tokenizer.encode_batch(rest.split(b" "))
    with suppress(TokenloomError):
        tokenizer.decode(list(rest))
    use(tokenizer, rest.decode(errors="surrogateescape"))
    use(tokenizer, "".join(atoms[byte % len(atoms)] for byte in rest))
