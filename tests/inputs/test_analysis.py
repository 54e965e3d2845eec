"""`analyze` gives the origin library's pieces, offsets, word ids and type ids."""

import pickle
import random
from functools import lru_cache

import pytest
import tokenizers
from support import samples
from support.comparing import origin_answer
from support.files import HUB_MODELS, JSON_FILES, MODEL_FILES, locate
from support.origins import origin
from support.samples import parts
from support.texts import TRICKY, long_text

import tokenloom
from tokenloom.definition import BPE
from tokenloom.errors import ArgumentError, ArgumentTypeError, TextError

BERT, GPT2 = "google-bert/bert-base-uncased", "openai-community/gpt2"
TEXTS = [*TRICKY, long_text(15_000), "\x01\x02" + "word after word " * 600]
# Of those that differ only in their vocabulary, one is enough.
ALIKE = (
    "mistral03",
    "mpt",
    "hw_doc",
    "modernbert",
    "multilingual",
    "MiniLM",
    "xlm",
    "base-cased",
    "whisper",
)


@lru_cache(2)
def load(name):
    return tokenloom.load(locate(name))


def distinct(names):
    return [name for name in names if not any(word in name for word in ALIKE)]


def fields_of(encoding):
    return {
        "ids": encoding.ids,
        "pieces": encoding.tokens,
        "offsets": encoding.offsets,
        "word_ids": encoding.word_ids,
        "type_ids": encoding.type_ids,
        "sequence_ids": encoding.sequence_ids,
        "special_tokens_mask": encoding.special_tokens_mask,
    }


def assert_same(tok, library, *texts, **options):
    pretokenized = isinstance(texts[0], list)
    expected = fields_of(library.encode(*texts, is_pretokenized=pretokenized, **options))
    found = tok.analyze(*texts, parse_special_tokens=True, **options).as_dict()
    for name in expected:
        assert found[name] == expected[name], (name, ascii(texts)[:200])


@pytest.mark.parametrize("name", distinct(JSON_FILES + HUB_MODELS))
def test_equal_to_tokenizers(name):
    tok, library = load(name), origin(name).library
    library.encode_special_tokens = False
    for text in TEXTS:
        assert_same(tok, library, text)
    for text, pair in zip(TRICKY, TRICKY[3:], strict=False):
        assert_same(tok, library, text, pair, add_special_tokens=len(text) % 2 == 0)
        assert_same(tok, library, text.split(" "), [pair, " x"])


@pytest.mark.parametrize("name", distinct(MODEL_FILES))
def test_equal_to_sentencepiece(name):
    tok, library = load(name), origin(name).library
    for text in TEXTS:
        expected = library.encode(text, return_type="offset_mapping")
        found = tok.analyze(text)
        assert found.ids == expected["ids"]
        assert found.pieces == expected["pieces"], ascii(text[:100])
        assert found.offsets == expected["offsets"], ascii(text[:100])
        pieces = library.encode(text, return_type="proto").pieces
        assert tok.analyze(text, offsets="bytes").offsets == [(p.begin, p.end) for p in pieces]


@pytest.mark.parametrize(("clean", "unknown"), [(True, "?"), (True, "ab"), (False, "?")])
def test_berts_pipeline_on_a_small_vocabulary(clean, unknown, tmp_path):
    pieces = ["?", "a", "b", "ab", "##a", "##b", "#", "##", "###", "####", "##a#", "中", "<0x61>"]
    model = tokenizers.models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token=unknown)
    library = tokenizers.Tokenizer(model)
    library.normalizer = tokenizers.normalizers.BertNormalizer(clean_text=clean)
    library.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    library.add_special_tokens([tokenizers.AddedToken("[S]", lstrip=True), "bb"])
    library.save(str(tmp_path / "tokenizer.json"))
    tok, chooser = tokenloom.load(tmp_path / "tokenizer.json"), random.Random(0)
    atoms = [*"aAbÁ# 中\t\u00a0", "  ", "##", "[S]", "\u0301"]
    for length in [*range(12)] * 20 + [60, 6000]:
        text = "".join(chooser.choices(atoms + [*"xあ!。?\x01"] * (length % 2), k=length))
        assert_same(tok, library, text)


def test_sentencepiece_words_start_at_spaces():
    found = load("google-t5/t5-small/spiece.model").analyze("Unweaving it, twice " * 400)
    starts = [piece.startswith("▁") for piece in found.pieces]
    assert found.word_ids == [sum(starts[: i + 1]) - 1 for i in range(len(starts))]


@pytest.mark.parametrize(
    "model",
    [
        tokenizers.models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")]),
        tokenizers.models.BPE(
            {"a": 0, "?": 1, "<0x58>": 2}, [], unk_token="?", byte_fallback=True, fuse_unk=True
        ),
        tokenizers.models.BPE(
            {"a": 0, "#b$": 1, "ab$": 2, "a$": 3, "?": 4},
            [("a", "#b$")],
            unk_token="?",
            continuing_subword_prefix="#",
            end_of_word_suffix="$",
        ),
        tokenizers.models.BPE({"b": 0, "a": 1, "b$": 2}, [], end_of_word_suffix="$"),
        tokenizers.models.BPE(
            {piece: i for i, piece in enumerate([*"ab0x3C>", "<0x3C>"])}, [], byte_fallback=True
        ),
        tokenizers.models.Unigram([("?", 0), ("a", -1), ("<0xC3>", 0), ("<0xA9>", 0)], 0, True),
        tokenizers.models.WordLevel({"?": 0, "ab": 1}, "?"),
    ],
    ids=["dropping", "fusing", "affixes", "dropping a word", "a byte's name", "unigram", "words"],
)
def test_text_that_the_tokens_do_not_spell(model, tmp_path):
    library = tokenizers.Tokenizer(model)
    library.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    library.save(str(tmp_path / "tokenizer.json"))
    tok = tokenloom.load(tmp_path / "tokenizer.json")
    for text in ["aXb ab", "X a", "ééa YYa aX ab ?", "b ab aab a é", "a ab", "<0x3C> a"]:
        assert_same(tok, library, text)


def test_offsets_slide_where_bytes_are_dropped(tmp_path):
    pieces = ["»", "¿", ".", "Ġ", "..", "Ã", "©"]
    model = tokenizers.models.BPE({piece: i for i, piece in enumerate(pieces)}, [(".", ".")])
    library, chooser = tokenizers.Tokenizer(model), random.Random(0)
    library.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    library.save(str(tmp_path / "tokenizer.json"))
    tok = tokenloom.load(tmp_path / "tokenizer.json")
    for length in [*range(9)] * 20:
        assert_same(tok, library, "".join(chooser.choices("\ufeff..!x é\x04", k=length)))


def test_byte_offsets_and_bytes_as_text():
    tok, text = load(BERT), "Ünï 中文 🧵 ok " * 900
    spans = tok.analyze(text).offsets
    assert tok.analyze(text.encode()).offsets == spans
    in_bytes = tok.analyze(text, offsets="bytes").offsets
    assert [text.encode()[a:b].decode() for a, b in in_bytes] == [text[a:b] for a, b in spans]


@pytest.mark.parametrize("text", ["\ud83e\uddf5 a \ud800 b", "🧵\ud83e\uddf5 a \udfff b"])
def test_offsets_index_a_string_with_surrogates(text):
    found = load(GPT2).analyze(text)
    spans = dict(zip(found.pieces, found.offsets, strict=True))
    assert [text[slice(*spans[piece])] for piece in ("Ġa", "Ġb")] == [" a", " b"]


def test_a_rank_file_has_offsets():
    tok, text = load("cl100k_base.tiktoken"), long_text(6000)
    found = tok.analyze(text)
    _, starts = origin("cl100k_base.tiktoken").library.decode_with_offsets(found.ids)
    assert found.ids == tok.encode(text)
    assert [start for start, _ in found.offsets] == starts


@pytest.mark.parametrize("name", ["bpe_simple_vocab_16e6.txt.gz", "multi.wiki.bpe.vs100000.vocab"])
def test_offsets_through_a_cleanup(name):
    tok, text = load(name), "Fish &amp; chips, “quoted”. The cafÃ© near London is closed. " * 30
    for unit, source in (("characters", text), ("bytes", text.encode())):
        found = tok.analyze(text, offsets=unit)
        assert found.ids == tok.encode(text)
        spans = [
            span
            for piece, span in zip(found.pieces, found.offsets, strict=True)
            if "london" in piece
        ]
        assert [str(source[a:b]).count("London") for a, b in spans] == [1] * 30
        assert all(b - a <= len(" London") for a, b in spans)


def test_an_encoding_can_be_pickled_and_compared():
    found = load(GPT2).analyze("one two", "three")
    copy = pickle.loads(pickle.dumps(found))
    assert (copy, len(copy)) == (found, 3)
    assert found != load(GPT2).analyze("one two three")


def test_bad_arguments():
    tok = load(GPT2)
    with pytest.raises(ArgumentError, match="offsets must be"):
        tok.analyze("a", offsets="words")
    with pytest.raises(ArgumentTypeError, match="word 1"):
        tok.analyze(["a", None])
    with pytest.raises(TextError, match="offset 9000"):
        tok.analyze(b"ab " * 3000 + b"\xff")


@pytest.mark.parametrize("seed", [*range(60), 126, 1055, 3877])
def test_random_tokenizers(seed):
    rng, from_model = random.Random(seed), seed % 3 == 0
    kinds = (
        ["BPE", "UNIGRAM", "WORD", "CHAR"]
        if from_model
        else ["BPE", "BPE", "Unigram", "WordPiece", "WordLevel"]
    )
    make = samples.sentencepiece_model if from_model else samples.tokenizer_json
    sample = make(rng, model_type=rng.choice(kinds))
    tok, library = sample.load(), sample.origin.library
    model = tok.definition.model
    if isinstance(model, BPE) and model.byte_fallback and model.prefix + model.suffix:
        pytest.skip("tokenizers gives the bytes of an affix offsets past the end of the text")

    def expected_for(text):
        if from_model:
            return library.encode(text, return_type="offset_mapping")
        return fields_of(library.encode(text))

    for text in [
        *parts.texts(rng, sample.atoms)[:25],
        "".join(rng.choices(list(sample.atoms), k=6000)),
    ]:
        if expected := origin_answer(expected_for, text):
            found = tok.analyze(text, parse_special_tokens=not from_model).as_dict()
            assert {name: found[name] for name in expected} == expected, ascii(text[:200])
