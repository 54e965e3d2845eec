import gzip
import html
import json
import pickle
import random

import ftfy
import numpy as np
import pytest
import regex
import tokenizers

import tokenloom
from tokenloom.compat import clip
from tokenloom.definition.alphabet import BYTE_ALPHABET, spell_bytes
from tokenloom.errors import ArgumentError, FormatError

PUBLISHED = "bpe_simple_vocab_16e6.txt.gz"
MARKERS = ["<|startoftext|>", "<|endoftext|>"]
PARTS = [*MARKERS, "<|EndOfText|>", "<|ſtartoftext|>", "<start_of_text>", "<END_of_text>"]
PARTS += [*"!' \na1İΣ\u0345，’<|>\x1c", "'s", "'ſ", "&amp;", "&lt;|endoftext|&gt;", "cafÃ©"]


@pytest.fixture(scope="module")
def texts(settled):
    rng = random.Random(1)
    return settled + ["".join(rng.choices(PARTS, k=rng.randint(1, 5))) for _ in range(1500)]


@pytest.fixture(scope="module")
def merges(prose):
    library = tokenizers.Tokenizer(tokenizers.models.BPE())
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=900, end_of_word_suffix="</w>", show_progress=False
    )
    words = regex.findall(r"\w+|[^\w\s]+", " ".join(prose).lower())
    library.train_from_iterator([spell_bytes(word.encode()) for word in words], trainer)
    return [tuple(pair) for pair in json.loads(library.to_str())["model"]["merges"]]


@pytest.fixture(scope="module")
def small(merges, tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "small.txt.gz"
    path.write_bytes(gzip.compress("\n".join(["#version: 0.2", *map(" ".join, merges)]).encode()))
    return path


def test_openai_preset_follows_the_published_steps(small, merges, texts):
    alphabet = sorted(BYTE_ALPHABET)
    pieces = [*alphabet, *(c + "</w>" for c in alphabet), *map("".join, merges), *MARKERS]
    ids = {piece: i for i, piece in enumerate(pieces)}
    model = tokenizers.models.BPE(ids, merges, end_of_word_suffix="</w>")
    words = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
    pattern = regex.compile("|".join([*map(regex.escape, MARKERS), words]), regex.IGNORECASE)

    def encode(word):
        if word in MARKERS:
            return [ids[word]]
        return [token.id for token in model.tokenize(spell_bytes(word.encode()))]

    tok = clip.SimpleTokenizer(bpe_path=small)
    for text in texts:
        cleaned = html.unescape(html.unescape(ftfy.fix_text(text))).lower()
        expected = [i for word in pattern.findall(cleaned) for i in encode(word)]
        assert tok.encode(text) == expected, ascii(text)
    assert tok.encoder == ids


@pytest.mark.parametrize("preset", ["openai", "instant"])
def test_presets_give_their_origins_ids(preset, vocab_file, agrees, texts):
    agrees(vocab_file(PUBLISHED), texts, preset=preset)


def test_instant_preset_on_a_small_file(small, agrees, texts):
    agrees(small, texts, preset="instant")


def test_hf_preset_equals_the_tokenizer_json(vocab_file, texts):
    origin = tokenizers.Tokenizer.from_file(str(vocab_file("clip_base.json")))
    tok = tokenloom.load(vocab_file(PUBLISHED), preset="hf")
    for text in texts:
        assert tok.encode(text, parse_special_tokens=True) == origin.encode(text).ids, ascii(text)
    assert tok.decode([320, 1929]) == "a dog"


def test_published_examples(vocab_file):
    tok = tokenloom.load(vocab_file(PUBLISHED))
    assert tok.vocab_size == 49408
    assert tok.encode("it’s a &amp; b") == [49406, 585, 568, 320, 261, 321, 49407]
    assert tok.decode([320, 1929]) == "a dog "


@pytest.mark.parametrize("preset", ["openai", "instant", "hf"])
def test_markers_stay_text_by_default(small, preset):
    tok = tokenloom.load(small, preset=preset)
    ids = tok.encode(" ".join(PARTS), add_special_tokens=False)
    assert not set(ids) & set(tok.special_tokens.values())


def test_rows_equal_instant_clip_tokenizer(vocab_file, texts):
    origin = pytest.importorskip("instant_clip_tokenizer").Tokenizer()
    tok = clip.Tokenizer(vocab_file(PUBLISHED))
    for length in (3, 8, None):
        ours, theirs = tok.tokenize_batch(texts, length), origin.tokenize_batch(texts, length)
        assert ours.dtype == theirs.dtype
        assert np.array_equal(ours, theirs)
    for row in ours[:200]:
        assert tok.decode(row) == origin.decode(row.tolist())
    assert (tok.start_of_text(), tok.end_of_text()) == (49406, 49407)


def test_tokenize_pads_and_cuts(small):
    tok = clip.SimpleTokenizer(small)
    start, end = (tok.encoder[marker] for marker in MARKERS)
    a, b, c = tok.encode("a b c")
    rows = clip.tokenize(("", "a", "a b", "a b c" * 9000), 4, True, bpe_path=small)
    assert rows.dtype == np.int32
    assert rows.tolist() == [[start, end, 0, 0], [start, a, end, 0], *[[start, a, b, end]] * 2]
    assert tok.tokenize("a b c", 5).tolist() == [[start, a, b, c, end]]
    assert tok.tokenize([]).shape == (0, 77)
    with pytest.raises(RuntimeError, match="Input a b c is too long for context length 4"):
        tok.tokenize(["a", "a b c"], 4)
    with pytest.raises(ValueError, match="less than 3"):
        clip.Tokenizer.load(small, 600).tokenize_batch("a", 2)
    with pytest.raises(TypeError):
        tok.tokenize([None])


def test_simple_tokenizer_has_its_other_members(small):
    tok = pickle.loads(pickle.dumps(clip.SimpleTokenizer(small)))
    assert tok.decode(tok.encode("A cat!")) == "a cat ! "
    assert tok.bpe("foxes").split() == [tok.decoder[i] for i in tok.encode("foxes")]
    assert tok.byte_decoder[tok.byte_encoder[32]] == 32


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (b"a b\nab\n", "line 3: expected two tokens"),
        (b"a b\n\nb c\n", "line 3: the line is blank"),
        (b"a b\nzz c\n", "line 3: the merge needs 'zz'"),
        (b"ab c\na b\n", "line 2: a merge must make a new token, from earlier ones"),
        (b"a b\nb c\nab c\na bc\n", "line 4: a merge must make a new token"),
        (b"a b\n\xff c\n", "line 3: the text is not UTF-8"),
        (b"", "no merges"),
    ],
)
def test_a_bad_line_is_named(tmp_path, lines, message):
    (path := tmp_path / "merges.txt").write_bytes(b'"bpe_simple_vocab#version: 0.2\n' + lines)
    with pytest.raises(FormatError, match=message):
        tokenloom.load(path)


def test_a_short_file_as_people_save_it(small, tmp_path):
    untidy = gzip.decompress(small.read_bytes()).replace(b"\n", b" \r\n") + b"\r\n"
    (path := tmp_path / "A.TXT.GZ").write_bytes(gzip.compress(b"\xef\xbb\xbf" + untidy))
    *ids, end = tokenloom.load(small).encode("the foxes")[1:]
    assert tokenloom.load(path, preset="instant").encode("the foxes")[1:] == [*ids, end]
    # OpenAI's reader counts what follows the last line end as a token.
    assert tokenloom.load(path).encode("the foxes")[1:] == [*ids, end + 1]


def test_an_unknown_preset_lists_the_others(small):
    with pytest.raises(ArgumentError, match="openai, instant, hf"):
        tokenloom.load(small, preset="open")
