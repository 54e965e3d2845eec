"""The steps between a raw chunk and the model, and where they let text be cut."""

from dataclasses import replace

from tokenloom.definition import AddedToken, Definition
from tokenloom.engine.added import build_added_tokens
from tokenloom.engine.normalizers import build_rewriters
from tokenloom.engine.splitting.cuts import end_sensitive, keep_spaces_leading, split_rules
from tokenloom.engine.splitting.stages import Action, Divide, MarkSpaces, Stage, stages_of
from tokenloom.kernels.pipeline import Pipeline
from tokenloom.kernels.spacer import Spacer

__all__ = [
    "build_pipeline",
    "end_sensitive",
    "keep_spaces_leading",
    "normalized_tokens",
    "split_rules",
]


def build_pipeline(definition: Definition, specials: frozenset[int] = frozenset()) -> Pipeline:
    """`specials` are the ids of the special tokens that may match."""
    return Pipeline(
        build_rewriters(definition.normalizers),
        build_added_tokens(normalized_tokens(definition), specials),
        [_kernel(stage) for stage in stages_of(tuple(definition.splitters))],
        sees_end=bool(end_sensitive(definition)),
    )


def normalized_tokens(definition: Definition) -> list[AddedToken]:
    """The added tokens that are found after normalizing, each with its content normalized."""
    if not (tokens := [token for token in definition.added_tokens if token.normalized]):
        return []
    normalizer = Pipeline(build_rewriters(definition.normalizers), None, [], sees_end=False)
    return [
        replace(token, content=str(content))
        for token in tokens
        for content, _ in [(token.content, 0)] * token.verbatim or normalizer.split(token.content)
    ]


def _kernel(stage: Stage) -> tuple[int, object]:
    match stage:
        case Divide(search, action):
            return action, search.matcher
        case MarkSpaces(mark, prepend):
            action = Action.REWRITE_FIRST if prepend == "first" else Action.REWRITE
            return action, Spacer(mark, prepends=prepend != "never")
    return Action.REWRITE, build_rewriters((stage,))[0]
