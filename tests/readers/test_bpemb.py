import random

import pytest
import sentencepiece
from unicode_segmentation_rs import unicode_sentences, unicode_words

import tokenloom
from tokenloom.compat.bpe_tokenizer import BytePairEncoder
from tokenloom.errors import FormatError
from tokenloom.loading import load_definition

PUBLISHED = "multi.wiki.bpe.vs100000.vocab"


@pytest.fixture(scope="module")
def small(prose, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("bpemb") / "small"
    lines = iter(" ".join(prose).lower().split("\n"))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines,
        model_prefix=prefix,
        model_type="bpe",
        vocab_size=600,
        minloglevel=2,
    )
    return prefix.with_suffix(".vocab")


def by_the_crate(path, text):
    """The crate's algorithm, as plainly as it can be put."""
    entries = (line.split("\t") for line in path.read_bytes().decode().split("\n") if line)
    scores = {piece: int(score) for piece, score in entries}

    def split(word):
        spans = [(i, j) for j in range(len(word) + 1) for i in range(j) if word[i:j] in scores]
        if not spans:
            return ["<unk>"] if word else []
        i, j = max(spans, key=lambda s: (s[1] - s[0], scores[word[s[0] : s[1]]], s[0]))
        return [*split(word[:i]), word[i:j], *split(word[j:])]

    return [
        [
            "<s>",
            *(piece for word in unicode_words(s) for piece in split("▁" + word.lower())),
            "</s>",
        ]
        for s in unicode_sentences(text)
    ]


def test_default_is_the_trained_model(small, agrees, settled):
    tok = agrees(small, settled)
    trained = sentencepiece.SentencePieceProcessor(str(small.with_suffix(".model")))
    assert tok.encode("The ﬁrst FOX, 2024") == trained.encode("the ﬁrst fox, 0000")


def test_published_vocabulary(vocab_file, agrees, settled):
    tok = agrees(vocab_file(PUBLISHED), settled)
    assert tok.pieces("Hello, world! 2024") == ["▁h", "ello", ",", "▁world", "!", "▁0000"]
    crate = BytePairEncoder(vocab_file(PUBLISHED))
    assert crate.tokenize("Hello, world!") == ["<s>", "▁hell", "o", "▁world", "</s>"]
    assert crate.tokenize("unbelievably")[1:-1] == ["▁un", "beli", "eva", "bly"]
    assert crate.tokenize("1987x")[1:-1] == ["▁", "1", "<unk>", "x"]


def test_every_form_of_the_crate(small, settled):
    text = " ".join(sample for sample in settled[:600] if len(sample) < 80)
    expected = by_the_crate(small, text)
    flat = [piece for sentence in expected for piece in sentence]
    crate = BytePairEncoder.new_from_file(small)
    assert tokenloom.load(small, preset="bpe-tokenizer").pieces(text) == flat
    assert crate.tokenize(text) == list(crate.tokenize_iter(text)) == flat
    assert crate.tokenize_sentences(text) == expected
    assert list(map(list, crate.tokenize_sentences_iter(text))) == expected
    assert crate.tokenize("...") == []
    assert crate.tokenize("a \ud800 b") == crate.tokenize("a \ufffd b")


def test_ties_go_to_the_higher_score_then_rightmost(tmp_path):
    rng = random.Random(0)
    path = tmp_path / "ties.vocab"
    for _ in range(20):
        pieces = ("".join(rng.choices("abé", k=rng.randint(1, 4))) for _ in range(12))
        path.write_text("".join(f"{piece}\t{rng.randint(-1, 1)}\n" for piece in pieces), "utf-8")
        text = " ".join("".join(rng.choices("abéx", k=rng.randint(1, 12))) for _ in range(20))
        assert BytePairEncoder(path).tokenize_sentences(text) == by_the_crate(path, text)


def test_saved_as_people_save_it(small, tmp_path):
    (path := tmp_path / "A.VOCAB").write_bytes(
        b"\xef\xbb\xbf" + small.read_bytes().replace(b"\n", b"\r\n") + b"\r\n\t\r\n"
    )
    assert load_definition(path) == load_definition(small)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (b"a -1\n", "line 2: expected a token, a tab and a score"),
        (b"a\t-1\nb\tnan\n", "line 3: the score 'nan'"),
        (b"a\t-\n", "line 2: the score '-'"),
        (b"a\t-1\na\t-2\n", "line 2: 'a' is listed again"),
        (b"a\t-1\n\xff\t-2\n", "line 3: the text is not UTF-8"),
        (b"a\t-3.25\n", "Unigram"),
    ],
)
def test_a_bad_line_is_named(tmp_path, lines, message):
    (path := tmp_path / "bad.vocab").write_bytes(b"<unk>\t0\n" + lines)
    with pytest.raises(FormatError, match=message):
        tokenloom.load(path)


@pytest.mark.parametrize("lines", [b"<0x00>\t0\n<unk>\t0\n", b"<unk>\t0\n<0x00>\t0\n"])
def test_byte_pieces_are_refused_at_any_id(tmp_path, lines):
    (path := tmp_path / "bytes.vocab").write_bytes(lines)
    with pytest.raises(FormatError, match="byte pieces are not BPEmb's"):
        tokenloom.load(path)
