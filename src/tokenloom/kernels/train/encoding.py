"""Runs a finished model over counted words."""

import cython
from cython import address
from cython.cimports.tokenloom.kernels.base import Status, u64
from cython.cimports.tokenloom.kernels.encoding.encoder import Encoder, raise_for
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.models.model import Model
from cython.cimports.tokenloom.kernels.train.words import (
    Sighting,
    WordCounts,
    WordRef,
    first_word,
    step,
    word_text,
)


def encode_words(words: WordCounts, encoder: Encoder, out: WordCounts | None = None) -> int:
    """How many tokens the encoder's model makes of the words. `out` gets their ids, as uint32."""
    model: Model = encoder.program.model
    work: Workspace = encoder.program.acquire()
    total: u64 = 0
    word: WordRef = first_word(address(words.arena))
    while word:
        work.model.ids.size, work.model.score = 0, 0
        status: Status = model.encode(word_text(word), 0, word.size, address(work.model))
        if status and word.count:
            raise_for(status, work, cython.NULL, "")
        total += word.count * (work.model.ids.size // 4)
        if out is not None and work.model.ids.size:
            ids: Sighting = Sighting(work.model.ids.data, word.count, work.model.ids.size, 0)
            out.add_all(address(ids), 1)
        word = step(address(words.arena), word)
    encoder.program.release(work)
    return total
