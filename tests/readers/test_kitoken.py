import random

import pytest
import sentencepiece
import tokenizers

import tokenloom
from tokenloom.engine.cleanup import build_cleanup
from tokenloom.errors import FormatError, TextError, TokenloomError, UnsupportedError

kitoken = pytest.importorskip("kitoken")
refuse_newer = build_cleanup("unicode-9")


def convert(source, folder, **settings):
    library = kitoken.Kitoken.from_file(str(source))
    if settings:
        library.set_config(library.config() | settings)
    library.to_file(str(path := folder / "converted.kit"))
    return path


def is_older(text):
    try:
        return refuse_newer(text) is text
    except TextError:
        return False


@pytest.fixture(scope="module")
def texts(samples):
    return [text for text in samples if is_older(text) and "<unk>" not in text]


@pytest.fixture(scope="module")
def sources(prose, byte_level, wordpiece, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    byte_level.save(str(folder / "byte_level"))
    wordpiece.save(str(folder / "wordpiece"))
    for kind in ("bpe", "unigram"):
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(" ".join(prose).split("\n")),
            model_prefix=folder / kind,
            model_type=kind,
            vocab_size=700,
            hard_vocab_limit=False,
            byte_fallback=kind == "bpe",
            user_defined_symbols=["ab", "abe", "..."],
            minloglevel=2,
        )
    return folder


@pytest.mark.parametrize("name", ["byte_level", "wordpiece", "bpe.model", "unigram.model"])
def test_trained_vocabularies(name, sources, tmp_path, agrees, texts):
    agrees(convert(sources / name, tmp_path), texts)


@pytest.mark.parametrize(
    "name", ["nerdstash.model", "xlnet_base_cased.json", "mistral01.json", "gpt_neox.json"]
)
def test_conversions_of_published_vocabularies(name, vocab_file, tmp_path, agrees, texts):
    agrees(convert(vocab_file(name), tmp_path), texts)


def test_the_published_file(vocab_file, agrees, samples):
    tok = agrees(vocab_file("llama2.kit"))
    origin = kitoken.Kitoken.from_file(str(vocab_file("llama2.kit")))
    assert tok.pieces("a<s>b", parse_special_tokens=True) == ["▁a", "<s>", "b"]
    for text in samples[:300]:
        ids = tok.encode(text)
        assert ids == origin.encode(text)
        assert tok.decode(ids) == origin.decode(ids).decode()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"normalization": [{"CaseFold": {"upper": True}}]}, "normalization: CaseFold"),
        ({"split": ["UnicodeScript"]}, "split: UnicodeScript"),
        ({"processing": [{"Collapse": {"id": 7}}]}, "processing: this Collapse"),
        ({"templates": [{"content": "</w>", "position": "WordEnd"}]}, "WordEnd"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(settings, message, sources, tmp_path):
    with pytest.raises(UnsupportedError, match=message):
        tokenloom.load(convert(sources / "byte_level", tmp_path, **settings))


def test_characters_that_kitoken_normalizes_otherwise_are_refused(sources, tmp_path):
    path = convert(
        sources / "byte_level", tmp_path, normalization=[{"Unicode": {"scheme": "NFKD"}}]
    )
    with pytest.raises(TextError, match=r"U\+32FF at offset 1"):
        tokenloom.load(path).encode("a㋿")
    origin = kitoken.Kitoken.from_file(str(path))
    older = filter(is_older, map(chr, [*range(0x80, 0x3400), *range(0xA000, 0xAC00)]))
    text = "".join(f"\u0345{character}\u0334 " for character in older)
    assert origin.decode(
        origin.encode(text)
    ).decode() == tokenizers.normalizers.NFKD().normalize_str(text)


def test_damage_is_an_ordinary_error(sources, tmp_path):
    whole = convert(sources / "bpe.model", tmp_path).read_bytes()
    path, rng = tmp_path / "damaged.kit", random.Random(0)
    for size in [*range(7, 60), *range(len(whole) - 150, len(whole))]:
        path.write_bytes(whole[:size])
        with pytest.raises(FormatError, match=r"damaged\.kit"):
            tokenloom.load(path)
    refused = 0
    for _ in range(100):
        at = rng.randrange(-250, 60)
        path.write_bytes(whole[:at] + bytes([rng.randrange(256)]) + whole[at:][1:])
        try:
            tokenloom.load(path).encode("some text")
        except TokenloomError:
            refused += 1
    assert refused > 30
