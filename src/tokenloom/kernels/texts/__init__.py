"""The hot loops of reading corpus files, and of the commands' input and output."""

from tokenloom.kernels import prefer_wide_vectors

prefer_wide_vectors(__path__)
