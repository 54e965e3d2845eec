"""Normalizer steps as kernels, and the cuts that each one leaves safe."""

from tokenloom.engine.normalizers.rewriters import build_rewriters
from tokenloom.engine.normalizers.safe_cuts import pull_back, pull_back_steps
from tokenloom.kernels.normalizers.step import normalize

__all__ = ["build_rewriters", "normalize", "pull_back", "pull_back_steps"]
