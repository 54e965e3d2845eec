"""Normalizer steps, the same steps in their origin libraries, and text that tells them apart."""

import random
from functools import cache

import sentencepiece
import tokenizers
from sentencepiece import sentencepiece_model_pb2 as proto

from tokenloom import definition as d

# Letters, spaces, deleted characters, marks of several classes, what composes, what expands,
# Hangul, and the members of each class of grapheme clusters.
ALPHABET = (
    "aeAEx1.'`<=_      \n\r\t\0\x01\x7f\x85\xa0\xad\u3000\u2003\u200b\ufeff\ufffd▁▁"
    "\u0301\u0301\u0323\u0302\u0338\u0345\u0344\u0f73\u0f72\u302e\u1dfb\U0001d165\U0001d15e"
    "éệÅ\u212bİΣΣσΟǅßﬁ²½¨㎏ﷺｶ\uff9eか\u3099中豈\U00020000，"
    "가각\u1100\u1161\u11a8ㄱㅏ\u200d©™😀\ufe0f🇫\u0600क\u094d\u093c\u0958\u093e\u09c7\u09beำ"
)


def random_texts(count, seed=0, longest=9):
    """Each text draws on a few characters, so that rare pairs and triples do meet."""
    rng = random.Random(seed)
    for _ in range(count):
        few = rng.sample(ALPHABET, rng.randint(2, 7))
        yield "".join(rng.choices(few, k=rng.randint(1, longest)))


@cache
def built_in_charsmap(name="nmt_nfkc"):
    spec = sentencepiece.SentencePieceNormalizer(rule_name=name).serialized_normalizer_spec()
    return proto.NormalizerSpec.FromString(spec).precompiled_charsmap


def tokenizers_normalizer(step):
    n = tokenizers.normalizers
    match step:
        case d.UnicodeForm(form):
            return getattr(n, form)()
        case d.BertNormalizer() | d.Strip() | d.Precompiled():
            return getattr(n, type(step).__name__)(*vars(step).values())
        case d.Replace(d.Regex(source), content):
            return n.Replace(tokenizers.Regex(source), content)
        case d.Replace(pattern, content):
            return n.Replace(pattern, content)
        case d.Prepend(text):
            return n.Prepend(text)
        case d.ByteAlphabet():
            return n.ByteLevel()
    return getattr(n, type(step).__name__)()


def sentencepiece_processor(step):
    model = proto.ModelProto()
    model.pieces.add(piece="<unk>", type=2)
    model.pieces.add(piece="a")
    for symbol in step.protected:
        model.pieces.add(piece=symbol, type=4)
    model.trainer_spec.treat_whitespace_as_suffix = step.whitespace_as_suffix
    model.normalizer_spec.precompiled_charsmap = step.charsmap
    for name in ("add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces"):
        setattr(model.normalizer_spec, name, getattr(step, name))
    return sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())


def tokenizers_steps():
    return [
        *[d.UnicodeForm(form) for form in ("NFC", "NFD", "NFKC", "NFKD")],
        d.Lowercase(),
        d.StripAccents(),
        d.Nmt(),
        d.ByteAlphabet(),
        d.Precompiled(built_in_charsmap()),
        d.BertNormalizer(),
        d.BertNormalizer(strip_accents=False, lowercase=False),
        d.BertNormalizer(clean_text=False, lowercase=False),
        d.BertNormalizer(space_chinese=False, strip_accents=False),
        d.Strip(),
        d.Strip(left=False),
        d.Strip(right=False),
        d.Prepend("▁a"),
        d.Replace(" ", "▁"),
        d.Replace("a", ""),
        d.Replace("e", "x "),
        d.Replace("``", '"'),
        d.Replace("a ", ""),
        d.Replace(d.Regex(" {2,}"), "▁"),
        d.Replace(d.Regex(r"\s+"), " "),
        d.Replace(d.Regex(r"\s+$"), "a."),
        d.Replace(d.Regex(r"[ae](?!\S)"), " "),
        d.Replace(d.Regex(r"(?<=a)\s"), "_"),
    ]


def sentencepiece_steps():
    flags = [[bool(n >> bit & 1) for bit in range(4)] for n in range(16)]
    symbols = ("ﬁx", "ﬁ", "a a", "  ", "\u0301e", "▁▁", "²\t")
    return [
        d.SentencePieceNormalizer(charsmap, protected, *chosen)
        for charsmap, protected in (
            (b"", ()),
            (built_in_charsmap(), ()),
            (built_in_charsmap(), symbols),
        )
        for chosen in flags
    ]
