"""`tokenloom convert`."""

import click

from tokenloom.cli import options
from tokenloom.cli.output import tell
from tokenloom.saving import SUFFIXES, check_destination, save


@click.command(epilog=f"{options.VOCAB_HELP} OUT ends in one of {', '.join(SUFFIXES)}.")
@options.vocab
@click.argument("out")
@options.flag("--lossy", help="Write it even if ids may differ.")
@options.with_loading
def convert(loading: options.Loading, vocab: str, out: str, lossy: bool) -> None:
    """Write a vocabulary in another format, unless that would change its ids."""
    target = check_destination(out)
    loading.refuse_to_replace(vocab, target)
    for loss in save(loading.load(vocab).definition, target, lossy=lossy):
        tell(f"ids may differ: {loss}")
    if target.suffix.lower() == ".tiktoken":
        tell("a rank file holds no pattern or special tokens; `inspect VOCAB` shows them")
