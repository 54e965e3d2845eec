"""`import tokenloom.compat.sentencepiece as spm`. docs/sentencepiece.md lists what differs."""

from tokenloom.compat.sentencepiece.model import SEEDS
from tokenloom.compat.sentencepiece.normalizer import SentencePieceNormalizer
from tokenloom.compat.sentencepiece.processor import SentencePieceProcessor, ThreadPool
from tokenloom.compat.sentencepiece.trainer import SentencePieceTrainer

__all__ = [
    "SentencePieceNormalizer",
    "SentencePieceProcessor",
    "SentencePieceTrainer",
    "SetMinLogLevel",
    "SetRandomGeneratorSeed",
    "ThreadPool",
    "set_min_log_level",
    "set_random_generator_seed",
]

__version__ = "0.2.3"
"""The release of sentencepiece that this stands in for."""


def set_random_generator_seed(seed: int) -> None:
    """Make the samples that follow repeatable."""
    SEEDS.seed(seed)


def set_min_log_level(level: int) -> None:
    """Nothing is logged, at any level."""


SetRandomGeneratorSeed, SetMinLogLevel = set_random_generator_seed, set_min_log_level
