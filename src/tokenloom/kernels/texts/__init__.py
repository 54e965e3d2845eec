"""The hot loops of reading corpus files."""

from tokenloom.kernels import prefer_wide_vectors

prefer_wide_vectors(__path__)
