"""The service's log, on standard error: plain lines, or one JSON object a line."""

import logging
import threading
import traceback
from collections import Counter
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from wirecoder.support import clock

LogFormat = Literal["text", "json"]

_WINDOW_SECONDS = 60
_MOST_IDENTICAL = 5
_MOST_FROM_ONE_LINE = 30


class RateLimit(logging.Filter):
    """Limits the warnings and errors that each line of code logs in a minute. A later one counts those left out."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._window_ends = 0.0
        self._logged: dict[tuple[str, int], Counter[str]] = {}
        self._left_out: Counter[tuple[str, int]] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        line, message = (record.pathname, record.lineno), record.getMessage()
        with self._lock:
            if (now := clock.monotonic()) >= self._window_ends:
                self._window_ends, self._logged = now + _WINDOW_SECONDS, {}
            logged = self._logged.setdefault(line, Counter())
            if logged[message] >= _MOST_IDENTICAL or logged.total() >= _MOST_FROM_ONE_LINE:
                self._left_out[line] += 1
                return False
            logged[message] += 1
            if logged.total() == 1 and (left_out := self._left_out.pop(line, 0)):
                record.msg, record.args = f"{message} ({left_out:,} more like this were not logged)", None
        return True


class _Text(logging.Formatter):
    def formatException(self, exc_info: Any) -> str:
        """The traceback and type of each error in the chain. No messages: they may quote a story or a secret."""
        chain: list[BaseException] = []
        error = exc_info[1]
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or error.__context__
        return "\n".join(
            "".join(["Traceback:\n", *traceback.format_tb(each.__traceback__), type(each).__name__])
            for each in reversed(chain)
        )


class _Json(_Text):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().encode(errors="replace").decode(),
        }
        if record.exc_info:
            entry["error"] = self.formatException(record.exc_info)
        return msgspec.json.encode(entry).decode()


def start_logging(log_format: LogFormat) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if log_format == "json" else _Text("%(asctime)s %(levelname)s %(message)s"))
    handler.addFilter(RateLimit())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("wirecoder").setLevel(logging.INFO)
