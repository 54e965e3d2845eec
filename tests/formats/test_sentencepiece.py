import pytest
from support.origins import SentencePieceOrigin
from support.texts import TRICKY

from tokenloom.errors import FormatError
from tokenloom.loading import load, load_definition


@pytest.mark.parametrize("model_type", ["unigram", "bpe", "word", "char"])
@pytest.mark.parametrize(
    "options",
    [
        {"byte_fallback": True, "user_defined_symbols": ["ing", "ﬁne"], "pad_id": 3},
        {"add_dummy_prefix": False, "remove_extra_whitespaces": False, "unk_surface": "?"},
        {"treat_whitespace_as_suffix": True, "control_symbols": ["<c>"], "bos_id": -1},
    ],
)
def test_trained_models_match_sentencepiece(train_sentencepiece, write, model_type, options):
    model = train_sentencepiece(
        model_type=model_type, normalization_rule_name="identity", **options
    )
    tokenizer, origin = load(write(model)), SentencePieceOrigin(model)
    for text in TRICKY:
        assert (ids := tokenizer.encode(text)) == origin.encode(text)
        assert tokenizer.decode(ids, skip_special_tokens=True) == origin.decode(ids)
    roles = {role: getattr(origin.library, f"{role}_id")() for role in ("unk", "bos", "eos", "pad")}
    assert dict(tokenizer.definition.roles) == {role: i for role, i in roles.items() if i >= 0}


def test_pieces_and_scores(hub_file):
    path = hub_file("google-t5/t5-small", "spiece.model")
    origin = SentencePieceOrigin(path.read_bytes()).library
    vocabulary = load_definition(path).model.vocabulary
    assert [(token.decode(), vocabulary.score(i)) for i, token in enumerate(vocabulary)] == [
        (origin.id_to_piece(i), origin.get_score(i)) for i in range(len(origin))
    ]


def piece(text, kind):
    return b"\n%c\n%c%s\x18%c" % (len(text) + 4, len(text), text, kind)


UNKNOWN, SETTINGS = piece(b"<unk>", 2), b"\x12\x00"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (UNKNOWN + piece(b"a", 1), "truncated"),
        (UNKNOWN + piece(b"abc", 1)[:-3], "truncated"),
        (piece(b"a", 1) + SETTINGS, "one unknown piece, found 0"),
        (UNKNOWN + piece(b"a", 1) * 2 + SETTINGS, "'a' is listed twice"),
        (UNKNOWN + piece(b"", 1) + SETTINGS, "piece 1 is empty"),
        (UNKNOWN + piece(b"\xff", 1) + SETTINGS, "id 1 is not UTF-8"),
        (UNKNOWN + piece(b"<0x41>", 6) + SETTINGS, "byte pieces"),
        (UNKNOWN + b"\x12\x02\x18\x09", "model_type: 9"),
    ],
)
def test_faults(write, content, message):
    with pytest.raises(FormatError, match=message):
        load_definition(write(content))
