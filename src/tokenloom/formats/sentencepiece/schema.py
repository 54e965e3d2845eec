"""The numbers of the fields that bear on encoding and decoding, in sentencepiece_model.proto."""

from enum import IntEnum


class ModelField(IntEnum):
    PIECES = 1
    TRAINER_SPEC = 2
    NORMALIZER_SPEC = 3
    DENORMALIZER_SPEC = 5


class TrainerField(IntEnum):
    MODEL_TYPE = 3
    VOCAB_SIZE = 4
    TREAT_WHITESPACE_AS_SUFFIX = 24
    BYTE_FALLBACK = 35
    UNK_ID = 40
    BOS_ID = 41
    EOS_ID = 42
    PAD_ID = 43
    UNK_SURFACE = 44
    UNK_PIECE = 45
    BOS_PIECE = 46
    EOS_PIECE = 47
    PAD_PIECE = 48


class NormalizerField(IntEnum):
    PRECOMPILED_CHARSMAP = 2
    ADD_DUMMY_PREFIX = 3
    REMOVE_EXTRA_WHITESPACES = 4
    ESCAPE_WHITESPACES = 5
