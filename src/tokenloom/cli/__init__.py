"""The `tokenloom` command.

Each command has the name of its module, which is imported only when it is run.
"""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from tokenloom import __version__
from tokenloom.cli.output import tell
from tokenloom.errors import TokenloomError

COMMANDS = {
    "encode": "Turn each line of text into ids.",
    "decode": "Turn each line of ids into text.",
    "count": "Count the tokens of each file.",
    "show": "Show the tokens of a text in colour, or as a web page.",
    "inspect": "Describe a vocabulary.",
    "compare": "Compare how many tokens vocabularies spend on your files.",
    "chunk": "Cut text into chunks that fit a token budget.",
    "convert": "Write a vocabulary in another format.",
    "verify": "Check the ids against the vocabulary's own library.",
    "train": "Train a vocabulary.",
    "corpus": "Tokenize a corpus for pre-training.",
}

# What a shell reports for a program that SIGINT or SIGPIPE ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


class _Commands(click.Group):
    """Holds only each command's summary, until one is chosen."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, getattr(import_module(f"{__name__}.{name}"), str(name)), rest


@click.group(
    cls=_Commands,
    commands=[click.Command(name, short_help=summary) for name, summary in COMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="tokenloom %(version)s")
def _tokenloom() -> None:
    """Text to token ids and back for any language model.

    Try: tokenloom show openai-community/gpt2 --text "Hello, world!"
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run one command, and exit. A failure is one line on standard error."""
    # Python's last search for cycles would take a tenth of a short command's time.
    atexit.register(gc.freeze)
    given = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    # click's own `main` would give Ctrl-C and a closed pipe the status of bad input.
    try:
        with _tokenloom.make_context("tokenloom", given) as context:
            _tokenloom.invoke(context)
    except click.exceptions.Exit as end:
        sys.exit(end.exit_code)
    except click.UsageError as error:
        advice = f" Try '{error.ctx.command_path} --help'." if error.ctx else ""
        _stop(2, error.format_message() + advice)
    except TokenloomError as error:
        _stop(1, "; ".join([str(error), *getattr(error, "__notes__", ())]))
    except BrokenPipeError:
        _stop(PIPE_CLOSED)
    except OSError as error:
        _stop(1, f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _stop(1, "out of memory")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    sys.exit(0)


def _stop(status: int, message: str = "") -> NoReturn:
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        # Python flushes standard output as it exits, and would report the same failure again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if message:
        tell(message)
    sys.exit(status)
