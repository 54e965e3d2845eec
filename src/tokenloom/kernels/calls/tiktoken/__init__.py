"""The compiled side of `compat.tiktoken`."""
