"""Decoder steps, in any order, against the origin libraries."""

import codecs

import pytest
import sentencepiece
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import decoders
from support.decoders import decoder_of, small_decoder, small_origin

import tokenloom
from tokenloom.definition import (
    BPE,
    AddedToken,
    ByteFallback,
    ByteLevelDecoder,
    Definition,
    Fuse,
    MetaspaceDecoder,
    Prepend,
    Replace,
    SentencePieceDecoder,
    StripDecoder,
    TokenKind,
    Vocabulary,
    WordLevel,
)
from tokenloom.errors import DefinitionError, LimitError
from tokenloom.kernels.decoding.text import repair

codecs.register_error("each_byte", lambda error: ("\ufffd", error.start + 1))


@settings(max_examples=settings().max_examples * 4)
@given(
    decoders.chains,
    st.sampled_from([decoders.ASCII_BYTES, decoders.BAD_BYTES]),
    st.randoms(use_true_random=True),
)
def test_any_steps_equal_tokenizers(chain, byte_pieces, random):
    pieces = decoders.WORDS + byte_pieces
    decoder, origin = small_decoder(chain, pieces), small_origin(chain, pieces)
    compared = 0
    for _ in range(30):
        ids = random.choices(range(len(pieces) + len(decoders.ADDED)), k=random.randrange(6))
        skip = random.random() < 0.5
        (text,) = decoder.decode_batch([ids], skip)
        try:
            expected = origin.decode(ids, skip_special_tokens=skip)
        except BaseException as error:  # Its Strip panics on a piece that it would empty.
            assert type(error).__name__ == "PanicException"
            continue
        assert text == expected, ids
        compared += 1
    assume(compared)


@settings(max_examples=settings().max_examples * 2)
@given(decoders.sp_steps, st.lists(decoders.sp_ids, max_size=6))
def test_sentencepiece_rules(step, rows):
    decoder, origin = decoders.small_sentencepiece(step)
    assert decoder.decode_batch(rows, True) == [origin.decode(ids) for ids in rows]


def test_sentencepiece_shows_control_tokens_unless_skipped():
    decoder, _ = decoders.small_sentencepiece(SentencePieceDecoder())
    assert decoder.decode_batch([[1, 5, 0]], False) == ["<s> a ⁇ "]


@pytest.mark.parametrize("later", [(), (Fuse(),), (MetaspaceDecoder(),)])
def test_a_bad_byte_spares_the_characters_around_it(later):
    decoder = small_decoder((ByteFallback(), *later), ["<0x41>", "<0xE2>", "<0x82>", "<0xAC>", ""])
    rows = [[0, 1, 2], [1, 2, 3, 3, 0], [1, 2, 4, 3], [1, 2, 5, 3]]
    assert decoder.decode_batch(rows, True) == ["A��", "€�A", "���", "€"]


def test_strip_may_empty_the_text():
    decoder = small_decoder((Fuse(), StripDecoder(" ", 1, 2)), [" "])
    assert decoder.decode_batch([[], [0], [0, 0], [0] * 4], False) == ["", "", "", " "]


def test_byte_level_tokens_are_spelled_in_the_alphabet():
    kinds = [TokenKind.NORMAL] * 3 + [TokenKind.LITERAL]
    vocabulary = Vocabulary.from_tokens([b" a", b"\xc3", b"\xff", "é 語"], kinds=kinds)
    model = BPE(vocabulary, byte_level=True)
    added = (AddedToken("Ġé", 4), AddedToken("over", 0))
    assert decoder_of(Definition(model)).decode_batch([[0, 1, 3]], False) == ["Ġa Ã é 語"]
    decoder = decoder_of(Definition(model, added_tokens=added, decoders=(ByteLevelDecoder(),)))
    assert decoder.decode_batch([range(5)], False, raw=True) == [
        b"over\xc3\xff" + "é 語".encode() + b" \xe9"
    ]


def test_a_normalized_token_decodes_as_normalized_and_is_then_not_skipped():
    added = (AddedToken("<m>", 1, special=True, normalized=True),)
    model = WordLevel(Vocabulary.from_tokens(["a"]))
    decoder = decoder_of(Definition(model, (Prepend("▁"),), added_tokens=added))
    assert decoder.decode_batch([[0, 1]], True) == ["a ▁<m>"]
    assert decoder.decode_batch([[0, 1]], {"control"}) == ["a"]


@pytest.mark.parametrize(
    "chain", [(StripDecoder("ab"),), (StripDecoder(start=-1),), (Fuse(), SentencePieceDecoder())]
)
def test_impossible_steps_are_refused(chain):
    with pytest.raises(DefinitionError):
        small_decoder(chain, ["a"]).decode_batch([[0]], False)


EDGE_BYTES = b"\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff"


@given(st.randoms(use_true_random=True))
def test_repair_equals_python_wherever_the_damage_is(random):
    for _ in range(100):
        alphabet = random.choice(["a", "aé", "aя", "a語\u0800\ud7ff\uffff\x80", "語", "a🧶"])
        data = bytearray("".join(random.choices(alphabet, k=random.randrange(140))).encode())
        at = random.randrange(len(data) + 1)
        data[at : at + random.randrange(3)] = random.choices(EDGE_BYTES, k=random.randrange(4))
        assert repair(bytes(data), False) == data.decode(errors="replace")
        assert repair(bytes(data), True) == data.decode(errors="each_byte")


def test_a_denormalizer_runs_on_the_whole_text(tmp_path):
    (rules := tmp_path / "rules.tsv").write_text("61 62\t58\n")  # "ab" becomes "X"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["ab ba a b"]),
        model_prefix=str(tmp_path / "m"),
        model_type="char",
        denormalization_rule_tsv=str(rules),
        minloglevel=2,
    )
    origin = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "m.model"))
    tok, ids = tokenloom.load(tmp_path / "m.model"), origin.encode("ab bab a")
    stream = tok.stream_decoder()
    streamed = "".join(map(stream.step, ids)) + stream.flush()
    assert tok.decode(ids) == streamed == origin.decode(ids) == "X bX a"


@pytest.mark.parametrize("steps", [[Replace("a", "aa")] * 40, [Replace("a", "a" * 50_000)]])
def test_steps_that_multiply_a_text_are_refused(steps):
    with pytest.raises(LimitError, match="256 times"):
        small_decoder(tuple(steps), ["a"]).decode_batch([[0]], False)
