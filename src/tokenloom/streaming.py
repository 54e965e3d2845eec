"""The decoder that `Tokenizer.stream_decoder` returns, under its public name."""

from tokenloom.kernels.decoding.stream import StreamDecoder

__all__ = ["StreamDecoder"]
