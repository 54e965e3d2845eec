"""Normalizer steps as kernels, and the cuts that each one leaves safe."""

from collections.abc import Sequence

from tokenloom.definition import Normalizer
from tokenloom.engine.rules import Rule
from tokenloom.errors import UnsupportedError
from tokenloom.kernels.step import Rewriter, normalize

__all__ = ["build_rewriters", "normalize", "pull_back"]


def build_rewriters(steps: Sequence[Normalizer]) -> list[Rewriter]:
    if steps:
        raise UnsupportedError(f"the normalizer {type(steps[0]).__name__} is not supported")
    return []


def pull_back(step: Normalizer, rules: list[Rule]) -> list[Rule]:
    """Given rules that are safe on the step's output, those that are safe on its input."""
    return []
