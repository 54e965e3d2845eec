"""Random and n-best encodings. Nothing is cached, so a text goes whole through the pipeline."""

from tokenloom.kernels import prefer_wide_vectors

prefer_wide_vectors(__path__)
