"""Small random decoders, each beside the origin library's twin."""

from functools import cache

import sentencepiece
import tokenizers
from hypothesis import strategies as st
from sentencepiece import sentencepiece_model_pb2
from tokenizers import decoders as theirs

from tokenloom import definition as ours
from tokenloom.engine.decoding import build_decoder
from tokenloom.kernels.tokens import Tokens

WORDS = ["a", "b", "▁", "▁a", "▁▁b▁", " ", " a ", "##a", "##", ".", "n't", "do not", "' b", "|"]
WORDS += ["a</w>", "</w>b", "</w>", "<pad>", "Ġa", "Ã", "©", "âĤ", "¬", "é語", "🧶", "", "a" * 20]
# Any run of these is all valid or all broken, so tokenizers loses no character to a bad byte.
ASCII_BYTES = ["<0x20>", "<0x61>", "<0x+a>"]
BAD_BYTES = ["<0xE2>", "<0xff>"]
ADDED = [("<s>", True), ("▁<é>", True), ("  ", False)]

STEPS = {
    ours.ByteLevelDecoder(): theirs.ByteLevel(),
    ours.ByteFallback(): theirs.ByteFallback(),
    ours.Fuse(): theirs.Fuse(),
    ours.StripDecoder(" ", 1, 0): theirs.Strip(" ", 1, 0),
    ours.StripDecoder("▁", 2, 0): theirs.Strip("▁", 2, 0),
    ours.StripDecoder("a", 0, 2): theirs.Strip("a", 0, 2),
    ours.StripDecoder(" ", 0, 1): theirs.Strip(" ", 0, 1),
    ours.Replace("▁", " "): theirs.Replace("▁", " "),
    ours.Replace("</w>", "Ġ"): theirs.Replace("</w>", "Ġ"),
    ours.Replace("aa", ""): theirs.Replace("aa", ""),
    ours.Replace(ours.Regex("^a|b+"), "$0"): theirs.Replace(tokenizers.Regex("^a|b+"), "$0"),
    ours.MetaspaceDecoder(): theirs.Metaspace(),
    ours.MetaspaceDecoder(prepend="never"): theirs.Metaspace(prepend_scheme="never"),
    ours.WordPieceDecoder(): theirs.WordPiece(),
    ours.WordPieceDecoder("", False): theirs.WordPiece("", False),
    ours.SuffixDecoder(): theirs.BPEDecoder(),
    ours.SuffixDecoder(""): theirs.BPEDecoder(""),
    ours.CtcDecoder(): theirs.CTC(),
    ours.CtcDecoder(cleanup=False): theirs.CTC(cleanup=False),
}

COMMON_CHAINS = [
    None,
    (ours.ByteLevelDecoder(),),
    (ours.WordPieceDecoder(),),
    (ours.MetaspaceDecoder(),),
    (ours.SuffixDecoder(),),
    (ours.Replace("▁", " "), ours.ByteFallback(), ours.Fuse(), ours.StripDecoder(" ", 1, 0)),
    (ours.ByteFallback(), ours.Replace("▁", " "), ours.Fuse(), ours.StripDecoder(" ", 1, 0)),
    (ours.Replace("</w>", "Ġ"), ours.ByteLevelDecoder(), ours.StripDecoder(" ", 0, 1)),
]
chains = st.sampled_from(COMMON_CHAINS) | st.lists(st.sampled_from(list(STEPS)), max_size=4).map(
    tuple
)


def decoder_of(definition):
    return build_decoder(definition, Tokens(definition.model.vocabulary))


def small_decoder(chain, pieces):
    """Its ids are `pieces`, and then `ADDED`."""
    added = [
        ours.AddedToken(text, i, special) for i, (text, special) in enumerate(ADDED, len(pieces))
    ]
    model = ours.WordLevel(ours.Vocabulary.from_tokens(pieces))
    return decoder_of(ours.Definition(model, added_tokens=tuple(added), decoders=chain))


def small_origin(chain, pieces):
    origin = tokenizers.Tokenizer(tokenizers.models.WordLevel({p: i for i, p in enumerate(pieces)}))
    origin.add_tokens([tokenizers.AddedToken(text, special=special) for text, special in ADDED])
    if chain is not None:
        origin.decoder = theirs.Sequence([STEPS[step] for step in chain])
    return origin


KIND = ours.TokenKind
SP_PIECES = [("<unk>", KIND.UNKNOWN), ("<s>", KIND.CONTROL), ("▁u", KIND.USER_DEFINED)]
SP_PIECES += [(text, KIND.NORMAL) for text in ["▁", "▁▁", "▁a", "a", "b▁", " c", "語", "<0x4a>"]]
SP_PIECES += [("▁x", KIND.UNUSED)]
FIRST_BYTE = len(SP_PIECES)
SP_PIECES += [(f"<0x{byte:02X}>", KIND.BYTE) for byte in range(256)]
sp_ids = st.lists(
    st.integers(0, FIRST_BYTE - 1)
    | st.sampled_from([FIRST_BYTE + byte for byte in b" \xc3\xa9\xe2\x96\x81\xf0\x9f\xed\xa0"]),
    max_size=8,
)
sp_steps = st.builds(
    ours.SentencePieceDecoder,
    st.booleans(),
    st.booleans(),
    st.sampled_from([" ⁇ ", "", "▁?"]),
)


@cache
def small_sentencepiece(step):
    """A decoder of `SP_PIECES`, and its origin."""
    proto = sentencepiece_model_pb2.ModelProto()
    for text, kind in SP_PIECES:
        proto.pieces.add(piece=text, type=int(kind))
    proto.trainer_spec.byte_fallback = True
    proto.trainer_spec.unk_surface = step.unknown_surface
    proto.normalizer_spec.add_dummy_prefix = step.add_dummy_prefix
    proto.normalizer_spec.remove_extra_whitespaces = step.remove_extra_whitespaces
    texts, kinds = zip(*SP_PIECES, strict=True)
    model = ours.WordLevel(ours.Vocabulary.from_tokens(texts, kinds=kinds), unknown_id=0)
    origin = sentencepiece.SentencePieceProcessor(model_proto=proto.SerializeToString())
    return decoder_of(ours.Definition(model, decoders=(step,))), origin
