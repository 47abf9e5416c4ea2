"""The newest records of a topic, kept in memory, so that a reader who keeps up need not go back to the file."""

from collections import deque

from wirecoder.brokers.interface import Page, Record
from wirecoder.brokers.policy import BATCH_BYTES, BATCH_RECORDS
from wirecoder.support.tasks import Signal


class Tail:
    """Only what this process has committed, with no gap, and never more than one page holds."""

    def __init__(self) -> None:
        self.end: int | None = None
        """Where the topic ends, unless another process has written since it was last looked for."""
        self.changed = Signal()
        self._commits: deque[tuple[list[Record], int]] = deque()
        self._records = self._bytes = 0

    def add(self, records: list[Record]) -> None:
        """Call it for each commit, in order, once that is durable."""
        if records[0].offset != self.end:
            self.forget()
        size = sum(len(record.value or b"") + len(record.key or b"") for record in records)
        self._commits.append((records, size))
        self.end, self._records, self._bytes = records[-1].offset + 1, self._records + len(records), self._bytes + size
        while self._records > BATCH_RECORDS or self._bytes > BATCH_BYTES:
            oldest, size = self._commits.popleft()
            self._records, self._bytes = self._records - len(oldest), self._bytes - size
        self.changed.fire()

    def forget(self) -> None:
        """Sends readers back to the file."""
        self._commits.clear()
        self.end, self._records, self._bytes = None, 0, 0
        self.changed.fire()

    def page(self, position: int) -> Page | None:
        """None unless the record at `position` is here."""
        if self.end is None or not self.end - self._records <= position < self.end:
            return None
        wanted = []
        for records, _ in reversed(self._commits):
            wanted.append(records[max(0, position - records[0].offset) :])
            if records[0].offset <= position:
                break
        return Page([record for records in reversed(wanted) for record in records], {0: self.end}, 0)
