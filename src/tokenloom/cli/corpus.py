"""`tokenloom corpus`."""

import os
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, cast

import click

from tokenloom.cli import options
from tokenloom.cli.output import telling, write
from tokenloom.corpus import LeftOutWarning, Manifest, write_corpus
from tokenloom.corpus.manifest import SKIPPED, Format
from tokenloom.errors import ArgumentError

_EPILOG = (
    f"{options.VOCAB_HELP} An INPUT is a file, a folder, a glob or a URL: text or JSON Lines, "
    "maybe compressed, or Parquet."
)
_RAY_ADDRESS = re.compile(r"auto|local|ray://.+|[^/]+:[0-9]+")
_POWERS = {"": 0, "k": 3, "m": 6, "b": 9, "g": 9, "t": 12}


@click.command(epilog=_EPILOG)
@options.vocab
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--out", "-o", required=True, metavar="DIR", help="The folder for the shards.")
@click.option(
    "--format", default="megatron", metavar="NAME", help="megatron (the default), nanogpt or llmc."
)
@click.option(
    "--shard-tokens", default="100M", metavar="N", help="The most in a shard. By default, 100M."
)
@options.field
@options.flag("--whole-files", help="A text file, and not each line, is a document.")
@click.option(
    "--eos/--no-eos", default=True, help="End each document with the end-of-text id. On by default."
)
@options.string("--eos-token", metavar="TOKEN", help="Another token for that, or its id.")
@click.option(
    "--add-special-tokens/--no-add-special-tokens",
    help="Also add the model's own tokens, such as BOS. Off by default.",
)
@options.flag("--skip-bad-rows", help=f"List them in {SKIPPED}, and go on.")
@options.flag("--restart", help="Delete an earlier job's shards first.")
@options.threads
@options.flag("--ray", help="Run on Ray. The cluster's ADDRESS may follow.")
@click.option("--progress/--no-progress", default=None, help="By default, on a terminal.")
@options.with_loading
def corpus(
    loading: options.Loading,
    vocab: str,
    inputs: Sequence[str],
    out: str,
    format: str,
    shard_tokens: str,
    eos: bool,
    eos_token: str | None,
    ray: bool,
    **settings: Any,
) -> None:
    """Tokenize a corpus for pre-training. After an interruption, the same command resumes.

    Try: tokenloom corpus openai-community/gpt2 data/ --out shards/
    """
    if eos_token is not None and not eos:
        raise ArgumentError("give --eos-token or --no-eos, not both")
    if "-" in inputs:
        raise ArgumentError("standard input cannot be read again to resume: save it to a file")
    # What follows --ray may as well be an input, so the address is taken from among those.
    address = next(filter(_is_ray_address, inputs), None) if ray else None
    with telling(LeftOutWarning):
        manifest = write_corpus(
            loading.load(vocab),
            [name for name in inputs if name != address],
            out,
            format=cast(Format, format.lower().replace(".", "")),
            shard_tokens=_count(shard_tokens),
            eos=eos if eos_token is None else _token(eos_token),
            ray=address or ray,
            **settings,
        )
    write(_summary(out, manifest))


def _is_ray_address(text: str) -> bool:
    return bool(_RAY_ADDRESS.fullmatch(text)) and not os.path.exists(text)


def _count(text: str) -> int:
    match = re.fullmatch(r"([0-9][0-9_]{0,30}(?:\.[0-9]+)?)([kmbgt]?)", text.lower())
    if not match:
        raise ArgumentError(f"--shard-tokens takes a count such as 5000 or 100M, not {text!r}")
    return int(Decimal(match[1]).scaleb(_POWERS[match[2]]))


def _token(text: str) -> int | str:
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else text


def _summary(out: str, manifest: Manifest) -> str:
    counts = {
        "document": manifest.documents,
        "token": manifest.tokens,
        "shard": len(manifest.shards),
        "skipped row": manifest.skipped_rows,
    }
    listed = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    where = f" (see {os.path.join(out, SKIPPED)})" if manifest.skipped_rows else ""
    return f"{out}: {listed}{where}\n"
