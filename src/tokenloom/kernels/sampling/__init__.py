"""Random and n-best encodings. Nothing is cached, so all of a text goes through the pipeline."""

from tokenloom.kernels import prefer_wide_vectors

prefer_wide_vectors(__path__)

# Far past where only the best path is ever drawn, and small enough for no product to overflow.
MAX_ALPHA = 1e6
