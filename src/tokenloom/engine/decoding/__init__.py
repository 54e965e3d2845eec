"""Compiles the decoder steps of a Definition."""

from functools import partial

from tokenloom.definition import Definition
from tokenloom.engine.decoding.plans import make_plan
from tokenloom.kernels.decoding.decoder import Decoder
from tokenloom.kernels.tokens import Tokens


def build_decoder(definition: Definition, tokens: Tokens) -> Decoder:
    """Costs nothing until the first id is decoded."""
    return Decoder(partial(make_plan, definition, tokens))
