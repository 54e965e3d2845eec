"""The record of what writing a file in another library's format changes.

Each writer has `write(definition, conversion)`, which returns the file's bytes and comes as near
as its format allows.
"""

from collections.abc import Callable

from tokenloom.definition import BPE, Definition
from tokenloom.errors import UnsupportedError
from tokenloom.kernels.tokens import Tokens
from tokenloom.kernels.writing.merges import MergeList


class Conversion:
    def __init__(self, target: str, derive_merges: Callable[[BPE], bytes]) -> None:
        """`target` names the file in messages. `derive_merges` lists any model's merges."""
        self._target, self._derive_merges = target, derive_merges
        self.losses: list[str] = []

    def lose(self, reason: str) -> None:
        """Note why the target's library would give other ids for some text."""
        if reason not in self.losses:
            self.losses.append(reason)

    def impossible(self, reason: str) -> UnsupportedError:
        """The error to raise where there is not even a near miss."""
        return UnsupportedError(f"{self._target}: {reason}. A .loom file holds any tokenizer")

    def lose_template(self, definition: Definition) -> None:
        if [slot.content for slot in definition.template.single] != ["A"]:
            self.lose("the format has no template, so the tokens put around each text would go")

    def merges(self, model: BPE, pieces: Tokens) -> MergeList:
        """The model's merges, over the vocabulary as it will be written."""
        return MergeList(pieces, self._derive_merges(model))
