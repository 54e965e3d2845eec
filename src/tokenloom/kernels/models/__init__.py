"""From a piece to its ids."""

from tokenloom.kernels import prefer_wide_vectors

prefer_wide_vectors(__path__)
