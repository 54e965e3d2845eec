"""From text to ids: parts, cuts, the cache, and the misses that go on to a model."""

from tokenloom.kernels import prefer_wide_vectors

prefer_wide_vectors(__path__)
