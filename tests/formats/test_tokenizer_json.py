import json
import random
import struct

import pytest
import tokenizers
from support.origins import TokenizersOrigin
from support.texts import TRICKY

from tokenloom import definition as d
from tokenloom.definition.alphabet import spell_bytes
from tokenloom.errors import FormatError, LimitError, TextError, UnsupportedError
from tokenloom.loading import load, load_definition


def added(content, written_id=0, **flags):
    plain = dict.fromkeys(["special", "normalized", "lstrip", "rstrip", "single_word"], False)
    return {"id": written_id, "content": content, **plain, **flags}


def word_level(vocab=None, **root):
    model = {"type": "WordLevel", "vocab": vocab or {"a": 0, "?": 1}, "unk_token": "?"}
    return {"version": "1.0", "model": model, **root}


def test_byte_level_vocabulary_and_merges_are_raw_bytes(byte_level_json, write):
    byte_level_json["model"]["vocab"]["two words"] = 500
    definition = load_definition(write(byte_level_json))
    vocabulary = definition.model.vocabulary
    assert definition.model.byte_level and definition.splitters == (d.Split(d.GPT2_PATTERN),)
    assert (vocabulary[500], vocabulary.kinds[500]) == (b"two words", d.TokenKind.LITERAL)
    pieces = list(map(spell_bytes, vocabulary))
    assert {p: i for i, p in enumerate(pieces[:500])}.items() < byte_level_json["model"][
        "vocab"
    ].items()
    merges = list(struct.iter_unpack("<III", definition.model.merges))
    assert [[pieces[a], pieces[b]] for a, b, _ in merges] == byte_level_json["model"]["merges"]
    assert all(pieces[a] + pieces[b] == pieces[c] for a, b, c in merges)


def test_spellings_of_one_file_read_alike(byte_level_json, write):
    expected = load_definition(write(byte_level_json))
    model = byte_level_json["model"]
    model["merges"] = ["#version: 0.2", *map(" ".join, model["merges"])]
    model["vocab"] = dict(sorted(model["vocab"].items()))
    del model["type"], byte_level_json["pre_tokenizer"]["use_regex"], byte_level_json["version"]
    text = json.dumps(byte_level_json, ensure_ascii=False, indent="\t").replace("\n", "\r\n")
    assert load_definition(write("\ufeff\r\n" + text)) == expected


def test_escapes(write):
    tokens = ['"\\/\b\f\n\r\t', "\0", "é中🧵", "}],{[", ""]
    text = json.dumps(word_level({token: i for i, token in enumerate(tokens)}))
    vocabulary = load_definition(write(text.replace("/", "\\/"))).model.vocabulary
    assert [token.decode() for token in vocabulary] == tokens


def test_scores_round_as_in_tokenizers(write):
    chooser = random.Random(1)
    numbers = [repr(-chooser.random() * 10 ** chooser.randint(-30, 30)) for _ in range(500)]
    numbers += ["0", "-0", "-7", "1E+2", "1e-320", "0e999", "123456789012345678901234.5678"]
    numbers += ["-3.9131507873535156", "0.12345678901234567890123456789", "18446744073709551616"]
    vocab = ",".join(f'["t{i}", {number}]' for i, number in enumerate(numbers))
    text = f'{{"model": {{"unk_id": 0, "vocab": [{vocab}]}}}}'
    expected = json.loads(tokenizers.Tokenizer.from_str(text).to_str())["model"]["vocab"]
    vocabulary = load_definition(write(text)).model.vocabulary
    assert [vocabulary.score(i) for i in range(len(numbers))] == [score for _, score in expected]


def test_added_tokens_are_numbered_as_in_tokenizers(write):
    tokens = [added("<x>", 9), added("b", 7), added(""), added("<y>", 1), added("<x>", lstrip=True)]
    root = word_level({"?": 0, "b": 1, "c": 9}, added_tokens=tokens)
    origin = tokenizers.Tokenizer.from_str(json.dumps(root)).get_added_tokens_decoder()
    found = load_definition(write(root)).added_tokens
    assert {t.id: (t.content, t.lstrip) for t in found} == {
        i: (t.content, t.lstrip) for i, t in origin.items()
    }


def test_components_without_a_type(write):
    root = word_level(
        normalizer={"normalizers": [{"strip_left": True, "strip_right": False}, {"prepend": "x"}]},
        post_processor={"type": "RobertaProcessing", "sep": ["a", 0], "cls": ["?", 1]},
        decoder={"prefix": "@@", "cleanup": False},
    )
    del root["model"]["type"]
    definition = load_definition(write(root))
    assert isinstance(definition.model, d.WordLevel)
    assert definition.normalizers == (d.Strip(True, False), d.Prepend("x"))
    assert definition.decoders == (d.WordPieceDecoder("@@", False),)
    origin = tokenizers.Tokenizer.from_str(json.dumps(root)).encode("?", "?")
    assert [slot.type_id for slot in definition.template.pair] == origin.type_ids


def test_version_2(write):
    regex = {"Regex": {"pattern": r"\d{1,3}+", "syntax": "fancy_regex"}}
    root = {
        "version": "2.0",
        "added_tokens": [added("<e>", 20, special=True, control=False)],
        "piece_normalizer": {"type": "PrefixSpace"},
        "pre_tokenizer": {"type": "Split", "pattern": regex},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [{"seq": "A"}, {"ids": [1, 0]}],
            "pair": [{"seq": "A"}, {"seq": "B", "type_id": 1}],
        },
        "role_to_token": {"eos_token": "<e>"},
        "model": {"type": "BPE", "byte_level": True, "vocab": {"Ġ": 0}, "merges": []},
    }
    assert load_definition(write(root)) == d.Definition(
        d.BPE(d.Vocabulary.from_tokens([" "]), b"", byte_level=True),
        splitters=(d.PrefixSpace(), d.Split(d.Regex(r"\d{1,3}+", "fancy"))),
        added_tokens=(d.AddedToken("<e>", 1, special=True),),
        template=d.Template((d.Slot("A"), d.Slot(1), d.Slot(0))),
        roles=(("eos", 1),),
    )


def test_version_2_metaspace(write):
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend": "always"}
    root = word_level(
        version="2.0",
        piece_normalizer=metaspace | {"whitespace_match": "any_unicode"},
        pre_tokenizer={"type": "Split", "pattern": {"String": "▁"}, "behavior": "MergedWithNext"},
    )
    assert load_definition(write(root)).splitters == (d.WhitespaceSplit(), d.Metaspace())


def test_byte_alphabet_before_another_step_stays_explicit(byte_level_json, write):
    steps = [byte_level_json["pre_tokenizer"], {"type": "FixedLength", "length": 3}]
    byte_level_json["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
    tokenizer, origin = load(write(byte_level_json)), TokenizersOrigin(json.dumps(byte_level_json))
    assert not tokenizer.definition.model.byte_level
    assert list(map(tokenizer.encode, TRICKY)) == list(map(origin.encode, TRICKY))


def test_a_missing_unknown_token_fails_only_where_it_is_needed(write):
    model = {"type": "BPE", "vocab": {"a": 0}, "merges": [], "unk_token": "?"}
    tokenizer = load(write({"model": model}))
    assert tokenizer.encode("aa") == [0, 0]
    with pytest.raises(TextError):
        tokenizer.encode("ab")


def test_clip_word_ends_decode_as_spaces(vocab_file):
    tokenizer = load(vocab_file("clip_base.json"))
    assert tokenizer.decode(tokenizer.encode("a café", add_special_tokens=False)) == "a café "


def nested(depth):
    return {"type": "Sequence", "normalizers": [nested(depth - 1)] if depth else []}


BPE = {"type": "BPE", "vocab": {"a": 0, "b": 1}}


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"version": "3.0"}, UnsupportedError, "version: '3.0'"),
        ({"normalizer": {"type": "Stem"}}, UnsupportedError, "normalizer.type: 'Stem'"),
        ({"decoder": {"decoders": [{"type": "X"}]}}, UnsupportedError, r"decoders\[0\].type"),
        ({"normalizer": {"type": "Prepend"}}, FormatError, "normalizer.prepend: .* missing"),
        ({"normalizer": {"prepend": "\ud800"}}, FormatError, "lone surrogate"),
        ({"normalizer": 3}, FormatError, "normalizer: expected an object"),
        ({"normalizer": nested(70)}, LimitError, "nested"),
        ({"added_tokens": [added("x", special=1)]}, FormatError, r"tokens\[0\].special: expected"),
        ({"model": BPE | {"merges": ["a b"]}}, FormatError, r"merges\[0\]: .* needs 'ab'"),
        ({"model": BPE | {"merges": ["a  b"]}}, FormatError, "one space"),
        ({"model": BPE}, FormatError, "model.merges: .* missing"),
        ({"model": {"vocab": [["a", 0]], "unk_id": 1}}, FormatError, "model.unk_id"),
        ({"model": {"vocab": [["a", None]]}}, FormatError, r"model.vocab\[0\]"),
        (word_level({"a": 4_000_000_000}), FormatError, "past the limit"),
        (word_level({"a": 0, "b": -1}), FormatError, r"model.vocab\[1\]"),
        (word_level({"\udc00": 0}), FormatError, "lone surrogate"),
        (word_level({"a": 0, "b": 0}), UnsupportedError, "two tokens have the id 0"),
    ],
)
def test_faults_name_the_file_and_field(write, change, error, message):
    with pytest.raises(error, match=f"broken: .*{message}") as caught:
        load_definition(write(word_level() | change, "broken"))
    assert type(caught.value) is error


@pytest.mark.parametrize("vocab", [b'"\xc3":0,"\xa9":1', b'"a":0,"\xff":1'])
def test_tokens_must_be_utf8(write, vocab):
    with pytest.raises(FormatError, match="not UTF-8"):
        load_definition(write(b'{"model":{"unk_token":"a","vocab":{%s}}}' % vocab))
