"""Results go to standard output; progress and remarks go to standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from wirecoder.support.iterables import batched
from wirecoder.support.progress import Progress, silent

_LINES_AT_ONCE = 256


def print_json_lines(values: Iterable[object]) -> None:
    encode = msgspec.json.Encoder().encode_lines
    sys.stdout.buffer.writelines(map(encode, batched(values, _LINES_AT_ONCE)))
    sys.stdout.buffer.flush()


def remark(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """One bar that shows the current stage and is erased afterwards. Nothing is drawn into a pipe or a log."""
    if not sys.stderr.isatty():
        yield silent
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        current = None

        def report(stage: str, done: int, total: int | None) -> None:
            nonlocal current
            if stage != current:
                for task in bars.task_ids:
                    bars.remove_task(task)
                bars.add_task(escape(stage), total=total)
                current = stage
            bars.update(bars.task_ids[0], completed=done, total=total)

        yield report
