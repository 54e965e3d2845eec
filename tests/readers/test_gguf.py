import json
import struct

import pytest
import sentencepiece
import tokenizers
from sentencepiece.sentencepiece_model_pb2 import ModelProto

import tokenloom
from tokenloom.errors import FormatError, UnsupportedError
from tokenloom.formats.gguf.families import FAMILIES

gguf = pytest.importorskip("gguf")

# Text on which llama.cpp agrees with the models' own libraries.
PLAIN = """The quick brown fox's 1234567 foxes, DON'T they?  Jumped (twice)... $5+$6=`x`
\n\n\tdéjà vu; Привет, мир! 中文のカ한국어。 camelCase a/b\r\n   end 12"""


def write(path, model, tokens, **values):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model(model)
    writer.add_token_list(tokens)
    for name, value in values.items():
        getattr(writer, f"add_{name}")(value)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@pytest.fixture(scope="module")
def write_byte_level(byte_level, tmp_path_factory):
    model = json.loads(byte_level.to_str())["model"]
    tokens = sorted(model["vocab"], key=model["vocab"].get)

    def write_it(**values):
        return write(
            tmp_path_factory.mktemp("gguf") / "model.gguf",
            "gpt2",
            [*tokens, "<tool>", "[PAD9]"],
            token_types=[3, *[1] * (len(tokens) - 1), 4, 5],
            token_merges=[" ".join(pair) for pair in model["merges"]],
            bos_token_id=0,
            eos_token_id=0,
            **values,
        )

    return write_it


def test_byte_level_gives_the_models_own_ids(write_byte_level, byte_level, samples):
    templates = [{"name": "default", "template": "{{ a }}"}, {"name": "rag", "template": "b"}]
    tok = tokenloom.load(write_byte_level(tokenizer_pre="gpt-2", chat_template=templates))
    for text in samples:
        ids = tok.encode(text, parse_special_tokens=True)
        assert ids == byte_level.encode(text).ids, ascii(text)
        assert tok.decode(ids) == text
    assert tok.pieces("a<tool>") == ["a", "<tool>"]
    assert dict(tok.definition.chat_templates) == {"default": "{{ a }}", "rag": "b"}
    assert dict(tok.special_tokens) == {"<|endoftext|>": 0}


@pytest.mark.parametrize(
    "pre", {family: name for name, family in reversed(FAMILIES.items())}.values()
)
def test_each_family_agrees_with_llama_cpp(pre, write_byte_level, agrees):
    agrees(write_byte_level(tokenizer_pre=pre), [PLAIN + "<tool>"])


@pytest.fixture(scope="module", params=["llama", "t5"])
def from_sentencepiece(request, prose, tmp_path_factory):
    prefix, is_llama = tmp_path_factory.mktemp("gguf") / "model", request.param == "llama"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(" ".join(prose).split("\n")),
        model_prefix=prefix,
        model_type="bpe" if is_llama else "unigram",
        vocab_size=700,
        hard_vocab_limit=False,
        byte_fallback=is_llama,
        normalization_rule_name="identity" if is_llama else "nmt_nfkc",
        remove_extra_whitespaces=not is_llama,
        minloglevel=2,
    )
    proto = ModelProto.FromString(prefix.with_suffix(".model").read_bytes())
    t5 = {"precompiled_charsmap": proto.normalizer_spec.precompiled_charsmap, "unk_token_id": 0}
    t5 |= {"add_space_prefix": True, "remove_extra_whitespaces": True, "add_eos_token": False}
    return write(
        prefix.with_suffix(".gguf"),
        request.param,
        [piece.piece for piece in proto.pieces],
        token_scores=[piece.score for piece in proto.pieces],
        token_types=[piece.type for piece in proto.pieces],
        **({} if is_llama else t5),
    )


def test_sentencepiece_models_give_their_own_ids(from_sentencepiece, samples):
    origin = sentencepiece.SentencePieceProcessor(str(from_sentencepiece.with_suffix(".model")))
    tok = tokenloom.load(from_sentencepiece)
    for text in samples:
        assert tok.encode(text, add_special_tokens=False) == origin.encode(text), ascii(text)
    assert tok.encode("") == [1] * isinstance(tok.definition.model, tokenloom.definition.BPE)


def test_sentencepiece_models_agree_with_llama_cpp(from_sentencepiece, agrees):
    agrees(from_sentencepiece, [PLAIN])


def test_wordpiece(wordpiece, samples, tmp_path, agrees):
    ids = wordpiece.get_vocab()
    special = [token for token in ids if ids[token] < 5]
    tokens = [
        token if token in special else token[2:] if token.startswith("##") else "▁" + token
        for token in sorted(ids, key=ids.get)
    ]
    roles = {"bos": "[CLS]", "sep": "[SEP]", "unk": "[UNK]", "pad": "[PAD]", "mask": "[MASK]"}
    path = write(
        tmp_path / "bert.gguf",
        "bert",
        tokens,
        token_types=[3 if token in special else 1 for token in tokens],
        **{f"{role}_token_id": ids[token] for role, token in roles.items()},
    )
    tok = tokenloom.load(path)
    # The format cannot tell a word that starts from a ▁ that goes on.
    for text in (text for text in samples if "▁" not in text):
        expected = [ids["[CLS]"], *wordpiece.encode(text).ids, ids["[SEP]"]]
        assert tok.encode(text, parse_special_tokens=True) == expected, ascii(text)
    agrees(path, [PLAIN.replace("한국어", "")])


def test_a_whole_tokenizer_json_comes_first(byte_level, tmp_path):
    library = tokenizers.Tokenizer.from_str(byte_level.to_str())
    library.normalizer = tokenizers.normalizers.Lowercase()
    key, value = b"tokenizer.huggingface.json", library.to_str().encode()
    header = b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, len(key))
    (path := tmp_path / "a.gguf").write_bytes(
        header + key + struct.pack("<IQ", 8, len(value)) + value
    )
    assert tokenloom.load(path).encode(PLAIN) == library.encode(PLAIN).ids
    with pytest.raises(tokenloom.ArgumentError, match="`pattern` does not apply"):
        tokenloom.load(path, pattern="cl100k")


def test_weights_are_not_read(write_byte_level):
    path = write_byte_level(tokenizer_pre="llama-bpe")
    expected = tokenloom.load(path).encode(PLAIN)
    with path.open("ab") as stream:
        stream.truncate(1 << 30)
    assert tokenloom.load(path).encode(PLAIN) == expected
    assert expected[0] == 0


def test_unknown_names_are_refused(write_byte_level, byte_level, tmp_path):
    path = write_byte_level(tokenizer_pre="brand-new")
    with pytest.raises(UnsupportedError, match=r"tokenizer\.ggml\.pre: 'brand-new'"):
        tokenloom.load(path)
    assert tokenloom.load(path, pattern="r50k").encode(PLAIN) == byte_level.encode(PLAIN).ids
    with pytest.raises(UnsupportedError, match=r"tokenizer\.ggml\.pre: missing"):
        tokenloom.load(write_byte_level())
    with pytest.raises(UnsupportedError, match=r"tokenizer\.ggml\.model: 'rwkv'"):
        tokenloom.load(write(tmp_path / "a.gguf", "rwkv", ["a"]))


def test_no_size_is_trusted(tmp_path):
    path = write(tmp_path / "a.gguf", "llama", ["<unk>", "a"], token_types=[2, 1])
    whole = path.read_bytes().rstrip(b"\0")
    count_at = whole.index(b"tokenizer.ggml.tokens") + 29
    damaged = [whole[:size] for size in range(4, len(whole))]
    damaged += [
        whole[:at] + b"\xff" * 8 + whole[at + 8 :] for at in (16, 24, count_at, count_at + 8)
    ]
    for data in damaged:
        path.write_bytes(data)
        with pytest.raises(FormatError, match=r"a\.gguf"):
            tokenloom.load(path)
    with pytest.raises(FormatError, match="scores: 1 values for 2 tokens"):
        tokenloom.load(write(path, "llama", ["<unk>", "a"], token_scores=[0.0]))
