"""The arguments and options that several commands take."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from tokenloom import formats, sources
from tokenloom.cli.output import harmless
from tokenloom.errors import ArgumentError, TextError
from tokenloom.loading import load
from tokenloom.tokenizer import Tokenizer

VOCAB_HELP = (
    "VOCAB is a file, a folder, a hub id such as openai-community/gpt2, or a name such as "
    "o200k_base."
)
FILES_HELP = (
    f"{VOCAB_HELP} A FILE is UTF-8, maybe compressed. With none, or -, standard input is read."
)


def _as_utf8(_: click.Context, option: click.Parameter, given: Any) -> Any:
    """For text that is no path. A locale that is not UTF-8 may have left its bytes undecoded."""
    if isinstance(given, tuple):
        return [_as_utf8(_, option, each) for each in given]
    try:
        return given and given.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise TextError(f"the value of {option.opts[0]} is not UTF-8") from None


flag = partial(click.option, is_flag=True)
number = partial(click.option, type=int, metavar="N")
string = partial(click.option, callback=_as_utf8)

vocab = click.argument("vocab")
files = click.argument("files", nargs=-1, metavar="[FILE]...")
text = string("--text", "-t", metavar="TEXT", help="The input itself, in place of files.")
field = string("--field", metavar="NAME", help="Of JSON Lines or Parquet. By default, text.")
threads = number("--threads", type=click.IntRange(1), help="By default, one for each core.")
add_special_tokens = click.option(
    "--add-special-tokens/--no-add-special-tokens",
    default=True,
    help="Put the model's own tokens, such as BOS, around each text. On by default.",
)
parse_special_tokens = flag(
    "--parse-special-tokens", help="Read text like <|endoftext|> as that token."
)


def text_command(function: Callable[..., None]) -> click.Command:
    """A command of the form `VOCAB [FILE]...`, which also takes `--text`."""
    return click.command(epilog=FILES_HELP)(vocab(files(text(function))))


class Loading(NamedTuple):
    """How the user asked for VOCAB to be loaded: the keywords of `tokenloom.load`."""

    revision: str | None = None
    pattern: str | None = None
    special_tokens: dict[str, int] | None = None
    preset: str | None = None

    def load(self, vocab: str) -> Tokenizer:
        return load(vocab, **self._asdict())

    def load_labelled(self, vocabs: Sequence[str]) -> list[tuple[str, Tokenizer]]:
        """With headings: a file goes by its name alone, if that tells them apart."""
        names = [os.path.basename(vocab) if os.path.isfile(vocab) else vocab for vocab in vocabs]
        labels = names if len(set(names)) == len(set(vocabs)) else vocabs
        return list(zip(map(harmless, labels), map(self.load, vocabs), strict=True))

    def file(self, vocab: str) -> formats.File:
        """The one that holds the vocabulary."""
        name, path, folder, _ = sources.locate(vocab, self.revision)
        if path is not None:
            return formats.File(path, folder, name)
        assert folder is not None
        return formats.choose_file(folder)

    def refuse_to_replace(self, vocab: str, target: Path) -> None:
        if target.exists() and target.samefile(self.file(vocab).path):
            raise ArgumentError(f"{target} is the vocabulary that is read: choose another output")


def with_loading(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that make a command's first parameter, a `Loading`."""

    @click.option("--revision", metavar="REF", help="A hub branch, tag or commit.")
    @string("--pattern", metavar="REGEX", help="For a file that has none: a regex, or e.g. llama3.")
    @string(
        "--special-token",
        metavar="TOKEN=ID",
        multiple=True,
        help="For a rank file. May be repeated.",
    )
    @click.option("--preset", metavar="NAME", help="Which of the tokenizers that share one file.")
    @wraps(command)
    def run(
        revision: str | None,
        pattern: str | None,
        special_token: Sequence[str],
        preset: str | None,
        **own: Any,
    ) -> None:
        special_tokens = dict(map(_special_token, special_token)) or None
        command(Loading(revision, pattern, special_tokens, preset), **own)

    return run


@contextmanager
def named_as_options(prefix: str = "", *words: str) -> Iterator[None]:
    """An error from the library names its keywords: give those as this command's options.

    Only names with an underscore, and `words`, are sure not to be plain English.
    """
    spellings = {}
    for option in click.get_current_context().command.params:
        if "_" in (name := str(option.name)) or name in words:
            spellings[name] = option.opts[0]
            spellings |= {f"{name}=False": negative for negative in option.secondary_opts}
    try:
        yield
    except ArgumentError as error:
        whole_word = r"(?<!\S)\w+(?:=False)?(?=[ ,;]|\.?$)"
        message = re.sub(whole_word, lambda word: spellings.get(word[0], word[0]), str(error))
        raise ArgumentError(prefix + message) from None


def _special_token(pair: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(.+)=([0-9]{1,18})", pair, re.DOTALL)):
        raise ArgumentError(f"--special-token takes TOKEN=ID, as in '<|end|>=100257', not {pair!r}")
    return match[1], int(match[2])
