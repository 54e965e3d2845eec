"""A progress bar on standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import rich.progress

_Step = TypeVar("_Step")


class Progress:
    """One stage at a time. Without a display it shows nothing."""

    def __init__(self, display: "rich.progress.Progress | None" = None) -> None:
        self._display = display

    def start(self, stage: str, total: int | None, *, in_bytes: bool = False) -> None:
        if not self._display:
            return
        from rich.progress import DownloadColumn, TransferSpeedColumn

        for task in self._display.task_ids:
            self._display.remove_task(task)
        *usual, time_left = self._display.get_default_columns()
        amounts = [DownloadColumn(), TransferSpeedColumn()] * in_bytes
        self._display.columns = (*usual, *amounts, time_left)
        self._task = self._display.add_task(stage, total=total)

    def advance(self, amount: int) -> None:
        if self._display:
            self._display.advance(self._task, amount)

    def track(self, steps: Iterable[_Step]) -> Iterable[_Step]:
        """Advance by one for each step."""
        return self._display.track(steps, task_id=self._task) if self._display else steps


@contextmanager
def progress_bar(shown: bool | None) -> Iterator[Progress]:
    """With None, the bar is shown if standard error is a terminal."""
    if not (sys.stderr and sys.stderr.isatty() if shown is None else shown):
        yield Progress()
        return
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    with rich.progress.Progress(console=console, redirect_stdout=False) as display:
        yield Progress(display)
