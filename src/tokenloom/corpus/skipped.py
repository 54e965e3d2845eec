"""The job's list of skipped rows."""

import msgspec

from tokenloom.corpus.folder import Folder
from tokenloom.corpus.manifest import SKIPPED, Stored
from tokenloom.corpus.plan import Unit
from tokenloom.corpus.units import Outcome, skipped_name
from tokenloom.texts import BadRow


def list_skipped(folder: Folder, units: list[Unit], outcomes: list[Outcome]) -> Stored:
    """Join the units' lists, counting each line from its file's start."""
    draft, lines_before = folder.draft(), 0
    with draft.open("wb") as joined:
        for unit, outcome in zip(units, outcomes, strict=True):
            if outcome.skipped_rows:
                with (folder.work / skipped_name(unit)).open("rb") as listed:
                    for row in map(msgspec.json.Decoder(BadRow).decode, listed):
                        line = row.line + lines_before * (row.file == unit.segments[0].file.name)
                        joined.write(msgspec.json.encode(row._asdict() | {"line": line}) + b"\n")
            lines_before = outcome.lines + (lines_before if unit.segments[-1].start else 0)
            lines_before *= unit.segments[-1].end < unit.segments[-1].file.size
    stored = Stored.of(draft)
    folder.record("skipped", stored)
    folder.publish(draft, SKIPPED, stored)
    return stored
