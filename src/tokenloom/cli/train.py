"""`tokenloom train`."""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click

from tokenloom import saving, texts, trainer
from tokenloom.cli import options
from tokenloom.cli.output import telling, write
from tokenloom.cli.reading import STANDARD_INPUT, Input, named_inputs
from tokenloom.errors import ArgumentError, UnsupportedError, WriteError
from tokenloom.loading import load
from tokenloom.tokenizer import Tokenizer
from tokenloom.training.counting import Corpus

_EPILOG = (
    "A FILE is text or JSON Lines, maybe compressed, or Parquet. With none, or -, standard input "
    f"is read. {options.VOCAB_HELP}"
)
# The options that --extend takes as well.
_SHARED = ("min_frequency", "longest_token", "character_coverage", "field", "threads")


@click.command(epilog=_EPILOG)
@options.files
@click.option(
    "--out", "-o", required=True, metavar="FILE", help="A .loom, .json, .model or .tiktoken."
)
@options.number("--vocab-size", help="All ids, special tokens included.")
@click.option(
    "--algorithm", metavar="NAME", help="bpe (the default), unigram, wordpiece or wordlevel."
)
@click.option("--like", metavar="VOCAB", help="Keep this one's pipeline and special tokens.")
@click.option("--extend", metavar="VOCAB", help="Add --new-tokens to this one.")
@options.number("--new-tokens", help="How many --extend adds.")
@options.string(
    "--special-token", "special_tokens", metavar="TOKEN", multiple=True, help="May be repeated."
)
@options.number("--min-frequency", default=0, help="Learn no token that occurs less often.")
@options.number("--longest-token", help="In characters, or in bytes for byte-level BPE.")
@options.string("--initial-alphabet", metavar="TEXT", help="Characters to include.")
@options.string("--pattern", metavar="REGEX", help="What a word is: a regex, or e.g. gpt2, llama3.")
@options.string(
    "--normalization",
    metavar="NAME",
    multiple=True,
    help="NFC, NFKC, lowercase... May be repeated.",
)
@click.option("--byte-level/--no-byte-level", default=None, help="BPE from bytes, as by default.")
@click.option(
    "--byte-fallback/--no-byte-fallback", default=None, help="Spell rare characters as bytes."
)
@click.option(
    "--character-coverage",
    type=float,
    metavar="SHARE",
    help="Of the text, that the alphabet must cover.",
)
@options.field
@options.threads
def train(
    files: Sequence[str], out: str, extend: str | None, new_tokens: int | None, **given: Any
) -> None:
    """Train a vocabulary, or extend one.

    Try: tokenloom train corpus.txt --vocab-size 32000 --out tokenizer.json
    """
    target, sources = saving.check_destination(out), named_inputs(files)
    if target.exists() and any(each.path and each.path.samefile(target) for each in sources):
        raise ArgumentError(f"{out} is part of the corpus: choose another --out")
    for vocab in filter(None, (given["like"], extend)):
        options.Loading().refuse_to_replace(vocab, target)
    shared = {name: given.pop(name) for name in _SHARED}
    design = {name: value for name, value in given.items() if value not in (None, [])}
    if "like" in design:
        design["like"] = load(design["like"])
    with options.named_as_options(), telling(trainer.SmallCorpusWarning):
        learn = partial(_learner(design, extend, new_tokens), **shared)
        _rehearse(learn, target)
        tokenizer = learn(_corpus(sources, shared["field"]))
    tokenizer.save(target)
    write(f"{out}: {_summary(tokenizer)}\n")


def _learner(
    design: dict[str, Any], extend: str | None, new_tokens: int | None
) -> Callable[..., Tokenizer]:
    if extend is None and new_tokens is None and "vocab_size" in design:
        return partial(trainer.train, **design)
    if extend is None or new_tokens is None:
        raise ArgumentError("give either --vocab-size, or both --extend and --new-tokens")
    if design:
        kept = ", ".join(design).replace("_", " ")
        raise ArgumentError(f"--extend keeps the vocabulary's own {kept}")
    return partial(trainer.extend, load(extend), new_tokens=new_tokens)


def _rehearse(learn: Callable[..., Tokenizer], target: Path) -> None:
    """Find out now, on a few words, whether such a tokenizer can be saved there."""
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise WriteError(f"{target}: cannot be written: {error.strerror}") from None
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        try:
            learn(["a a"], progress=False).save(Path(folder, target.name))
        except UnsupportedError as error:
            reason = str(error).replace(f"{folder}{os.sep}", "").partition(", or accept that")[0]
            raise UnsupportedError(reason) from None
        except ArgumentError:
            pass  # The real corpus decides whether it has words, and what size would do.


def _corpus(sources: list[Input], field: str | None) -> Corpus:
    paths = [source.path for source in sources if source.path]
    if len(paths) == len(sources):
        return paths
    layout = texts.layout_of(STANDARD_INPUT, field, keep_ends=True)
    return chain(paths, texts.read_stream(sys.stdin.buffer, STANDARD_INPUT, layout))


def _summary(tokenizer: Tokenizer) -> str:
    summary = f"{type(tokenizer.definition.model).__name__}, {tokenizer.vocab_size:,} ids"
    if isinstance(tokenizer, trainer.ExtendedTokenizer):
        before, after = tokenizer.tokens_before, tokenizer.tokens_after
        summary += f"; the corpus takes {after:,} tokens, not {before:,}: {before - after:,} saved"
    return summary
