"""The arguments and options that several commands take."""

import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tokenloom.cli.output import harmless
from tokenloom.errors import ArgumentError
from tokenloom.loading import load

if TYPE_CHECKING:
    from tokenloom.tokenizer import Tokenizer

VOCAB_HELP = "A file, a folder, a hub id such as openai-community/gpt2, or a name: o200k_base."

Vocab = Annotated[str, Argument(metavar="VOCAB", help=VOCAB_HELP, show_default=False)]
Files = Annotated[
    list[Path] | None,
    Argument(metavar="FILE", help="UTF-8, maybe compressed. None, or -, is standard input."),
]
Text = Annotated[str | None, Option("--text", "-t", help="The input itself, in place of files.")]
AddSpecialTokens = Annotated[
    bool, Option(help="Put the model's own tokens, such as BOS, around each text.")
]
ParseSpecialTokens = Annotated[
    bool, Option("--parse-special-tokens", help="Read text like <|endoftext|> as that token.")
]
Threads = Annotated[int | None, Option(min=1, help="How many. By default, one for each core.")]


@dataclass(frozen=True)
class Loading:
    """How the user asked for VOCAB to be loaded."""

    keywords: dict[str, Any] = field(default_factory=dict)
    """For `tokenloom.load`."""

    def load(self, vocab: str) -> "Tokenizer":
        return load(vocab, **self.keywords)


def _option(name: str, kind: Any, metavar: str, text: str) -> inspect.Parameter:
    option = Option(metavar=metavar, help=text)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


_LOADING_OPTIONS = [
    _option("revision", str | None, "REF", "A hub branch, tag or commit."),
    _option("pattern", str | None, "REGEX", "For a file that has none: a regex, or e.g. llama3."),
    _option("special_token", list[str] | None, "TOKEN=ID", "For a rank file. May be repeated."),
    _option("preset", str | None, "NAME", "Which of the tokenizers that share one file."),
]


def with_loading(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's parameter `loading: Loading` into the options that make one."""

    @wraps(command)
    def run(**options: Any) -> None:
        keywords = {option.name: options.pop(option.name) for option in _LOADING_OPTIONS}
        listed = keywords.pop("special_token")
        keywords["special_tokens"] = dict(map(_special_token, listed)) if listed else None
        command(loading=Loading(keywords), **options)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [
        *(parameter for parameter in own if parameter.name != "loading"),
        *_LOADING_OPTIONS,
    ]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def labels(vocabs: list[str]) -> list[str]:
    """Headings for vocabularies: a file goes by its name alone, if that tells them apart."""
    names = [os.path.basename(vocab) if os.path.isfile(vocab) else vocab for vocab in vocabs]
    return list(map(harmless, names if len(set(names)) == len(set(vocabs)) else vocabs))


def _special_token(pair: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(.+)=([0-9]{1,18})", pair, re.DOTALL)):
        raise ArgumentError(f"--special-token takes TOKEN=ID, as in '<|end|>=100257', not {pair!r}")
    return match[1], int(match[2])
