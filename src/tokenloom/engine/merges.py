"""Explicit merges for a BPE model that lists none."""

from array import array

from tokenloom.definition import BPE
from tokenloom.engine.models import build_bpe
from tokenloom.kernels.tokens import Tokens


def derive_merges(model: BPE) -> bytes:
    """The model's merges as `BPE.merges` lists them: one for each token that merging can reach.

    Tokens of equal score come in the order of their ids, and a merge that starts from a
    character with no token is left out, since a list can say neither.
    """
    if model.merges is not None:
        return model.merges
    tokens = Tokens(model.vocabulary)
    if not model.byte_level:
        tokens.require_text()
    found = memoryview(build_bpe(model, tokens, ())[1]).cast("I")
    size = len(model.vocabulary)
    merges = sorted(zip(found[2::3], range(size), found[0::3], found[1::3], strict=True))
    listed = array("I")
    for _, result, left, right in merges:
        if left < size and right < size:
            listed.extend((left, right, result))
    return listed.tobytes()
