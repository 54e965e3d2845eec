"""The steps between a raw chunk and the model, and where they let text be cut."""

from dataclasses import replace

from tokenloom.definition import AddedToken, Definition
from tokenloom.engine.added import build_added_tokens
from tokenloom.engine.normalizers import build_rewriters
from tokenloom.engine.splitting.cuts import end_sensitive, keep_spaces_leading, split_rules
from tokenloom.engine.splitting.stages import Action, Divide, MarkSpaces, Stage, stages_of
from tokenloom.errors import DefinitionError
from tokenloom.kernels.splitting.pipeline import Pipeline
from tokenloom.kernels.splitting.spacer import Spacer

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
    return [token if token.verbatim else _normalize(token, normalizer) for token in tokens]


def _normalize(token: AddedToken, normalizer: Pipeline) -> AddedToken:
    content = "".join(str(piece) for piece, _ in normalizer.split(token.content))
    if token.content and not content:
        # tokenizers would match it between every two characters, or never finish.
        raise DefinitionError(f"the normalizer leaves nothing of the added token {token.content!r}")
    return replace(token, content=content)


def _kernel(stage: Stage) -> tuple[int, object]:
    match stage:
        case Divide(search, action):
            return action, search.matcher
        case MarkSpaces(mark, prepend):
            action = Action.REWRITE_FIRST if prepend == "first" else Action.REWRITE
            return action, Spacer(mark, prepends=prepend != "never")
    return Action.REWRITE, build_rewriters((stage,))[0]
