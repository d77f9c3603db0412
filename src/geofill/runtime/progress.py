"""Notices and progress bars. Both go to standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

notices = logging.getLogger("geofill")

_QUIET_S = 0.5  # work shorter than this shows no bar, and does not pay for importing Rich
_LINE_EVERY_S = 15


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the amount newly done. A terminal gets a bar, a log an occasional line."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    done, due = 0, time.monotonic() + (_QUIET_S if on_terminal else _LINE_EVERY_S)
    show: Callable[[int], None] | None = None

    def advance(amount: int) -> None:
        nonlocal done, due, show
        done += amount
        if time.monotonic() < due:
            return
        if on_terminal:
            show = show or _open_bar(bars, label, total)
            show(done)
        else:
            notices.info("%s: %s%s", label, f"{done:,}", f" of {total:,}" if total else "")
            due = time.monotonic() + _LINE_EVERY_S

    with ExitStack() as bars:
        yield advance


def _open_bar(bars: ExitStack, label: str, total: int | None) -> Callable[[int], None]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = bars.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
    task = bar.add_task(escape(label), total=total)
    return lambda done: bar.update(task, completed=done)
