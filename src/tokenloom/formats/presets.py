"""The choice among tokenizers that share one file."""

from tokenloom.errors import ArgumentError
from tokenloom.formats.file import File, Options


def choose_preset(file: File, options: Options, presets: tuple[str, ...]) -> str:
    """The first is the default."""
    if options.preset is None:
        return presets[0]
    if options.preset not in presets:
        raise ArgumentError(
            f"{file.name}: {options.preset!r} is not one of its presets: {', '.join(presets)}"
        )
    return options.preset
