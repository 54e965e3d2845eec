"""Explicit merges for a BPE model that lists none."""

from tokenloom.definition import BPE
from tokenloom.engine.models import build_bpe
from tokenloom.kernels.tokens import Tokens
from tokenloom.kernels.writing.merges import list_derived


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
    return list_derived(build_bpe(model, tokens, ())[1])
