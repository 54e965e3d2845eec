"""A user's program, which is only type-checked. Each `type: ignore` marks a mistake to be found."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import tokenloom
from tokenloom.compat import clip, sentencepiece, tiktoken

tok = assert_type(tokenloom.load(Path("tokenizer.json")), tokenloom.Tokenizer)

assert_type(tok.encode("text", parse_special_tokens={"<s>"}), list[int])
assert_type(tok.count(b"text", limit=3), int)
assert_type(tok.decode([1, 2]), str)
assert_type(tok.decode_bytes([1, 2], skip_special_tokens=True), bytes)
assert_type(tok.pieces("text"), list[str])
assert_type(tok.token_to_id("a"), int | None)
assert_type(tok.id_to_token(1), str)
assert_type(tok.vocab_size, int)
assert_type(tok.roles, Mapping[str, int])
assert_type(tok.truncate("text", 2), str)
assert_type(tok.chunk("text", 2)[0].text, str)
assert_type(tok.analyze("text").offsets, list[tuple[int, int]])
assert_type(tok.model_inputs(["text"])["input_ids"], NDArray[np.int64])
assert_type(tok.encode_chat([{"role": "user", "content": "Hi"}]).ids, list[int])
assert_type(tok.sample("text", seed=1), list[int])
assert_type(tok.stream_decoder().step(1), str)
assert_type(tok.stream_decoder().flush(), str)

batch = tok.encode_batch(["one", "two"])
assert_type(batch[0], NDArray[np.unsignedinteger[Any]])
assert_type(batch.tolist(), list[list[int]])
assert_type(tok.decode_batch(batch), list[str])
assert_type(tok.decode(batch[0]), str)

assert_type(tokenloom.train(["text"], vocab_size=300), tokenloom.Tokenizer)
assert_type(tokenloom.extend(tok, [Path("a.txt")], new_tokens=9).tokens_saved, int)
assert_type(tokenloom.write_corpus(tok, "*.jsonl", "out").tokens, int)
assert_type(tokenloom.open_corpus("out").manifest.documents, int)

assert_type(tiktoken.get_encoding("gpt2").encode("text", allowed_special="all"), list[int])
assert_type(tiktoken.get_encoding("gpt2").encode_ordinary("text"), list[int])
assert_type(clip.SimpleTokenizer().encode("text"), list[int])
processor = sentencepiece.SentencePieceProcessor(model_file="a.model")
assert_type(processor.GetPieceSize(), int)
processor.decode(processor.encode("text", out_type=str))

tokenloom.lode("gpt2")  # type: ignore[attr-defined]
tok.encod("text")  # type: ignore[attr-defined]
tok.encode(1)  # type: ignore[arg-type]
tok.encode("text", add_specials=False)  # type: ignore[call-arg]
tok.decode("text")  # type: ignore[arg-type]
tok.model_inputs(["text"], padding_side="up")  # type: ignore[arg-type]
