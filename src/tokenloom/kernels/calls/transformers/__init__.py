"""The compiled side of `compat.transformers`."""
