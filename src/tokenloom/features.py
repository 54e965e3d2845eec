"""The parts of a tokenizer that are imported and built on first use."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from tokenloom.batch import Batch, encode_rows
from tokenloom.engine.assembly import Engine

if TYPE_CHECKING:
    from tokenloom.analysis import Analyzer
    from tokenloom.chat import ChatEncoder
    from tokenloom.inputs import InputBuilder
    from tokenloom.sampling import Sampling


class Features:
    """They are not kept in the tokenizer's own `__dict__`, which would slow each of its calls."""

    # The compiled calls may not import these.
    batch_type = Batch
    encode_rows = staticmethod(encode_rows)

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @cached_property
    def analyzer(self) -> Analyzer:
        from tokenloom.analysis import build_analyzer

        return build_analyzer(self.engine)

    @cached_property
    def inputs(self) -> InputBuilder:
        from tokenloom.inputs import build_inputs

        return build_inputs(self.engine, self.analyzer)

    @cached_property
    def chat(self) -> ChatEncoder:
        from tokenloom.chat import ChatEncoder

        return ChatEncoder(self.engine)

    @cached_property
    def sampling(self) -> Sampling:
        from tokenloom.sampling import Sampling

        return Sampling(self.engine)
