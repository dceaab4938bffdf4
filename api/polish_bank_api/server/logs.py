"""The server's log: JSON lines on stderr. A reader that is slow or gone loses lines, and never holds up play."""

import atexit
import logging
import os
import select
import stat
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache

import msgspec
from prometheus_client import Counter

from polish_bank_api.json_lines import escape_separators

MAX_WAITING_BYTES = 4 * 2**20
FLUSH_SECONDS = 1
PAUSE_SECONDS = 0.05  # between writes: each time the thread wakes, it takes the interpreter from the requests

_DROPPED = Counter("polish_bank_log_lines_dropped", "Log lines that stderr did not take in time")
_encode_lines = msgspec.json.Encoder().encode_lines


def log_as_json() -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[_JsonLines()], force=True)
    logging.captureWarnings(True)
    logging.getLogger("psycopg").setLevel(logging.ERROR)  # the store logs each outage itself, without details


def write_lines(lines: Sequence[object]) -> None:
    """Log these values as they are. For a line about each request, `logging` would cost as much as the command."""
    _writer().put(escape_separators(_encode_lines(lines)))


class _JsonLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        write_lines([_fields(record)])


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields = {
        "time": datetime.now(UTC),
        "level": record.levelname.lower(),
        "message": _printable(record.getMessage()),
        "logger": record.name,
        "request_id": getattr(record, "request_id", None),
    }
    if record.exc_info:
        fields["traceback"] = _printable("".join(traceback.format_exception(record.exc_info[1])))
    return fields


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


class _Writer:
    """A thread does the writing, since a write to a full pipe or a hung disk blocks."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting = bytearray()
        self._unreported_drops = 0
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, name="log", daemon=True)
        self._thread.start()
        atexit.register(self._close)

    def put(self, lines: bytes) -> None:
        with self._changed:
            if len(self._waiting) + len(lines) > MAX_WAITING_BYTES:
                self._drop(lines)
                return
            self._waiting += lines
            self._changed.notify()

    def _drop(self, lines: bytes) -> None:
        count = lines.count(b"\n")
        _DROPPED.inc(count)
        with self._changed:
            self._unreported_drops += count

    def _run(self) -> None:
        while lines := self._take():
            try:
                _write(lines)
                self._report_drops()
            except OSError:  # a full disk, or a closed pipe
                self._drop(lines)
            time.sleep(PAUSE_SECONDS)

    def _take(self) -> bytes:
        """Nothing only when the process is ending."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closing)
            lines, self._waiting = bytes(self._waiting), bytearray()
            return lines

    def _report_drops(self) -> None:
        if count := self._unreported_drops:
            message = f"{count} log lines were dropped, because stderr did not take them."
            report = logging.makeLogRecord({"name": __name__, "levelname": "WARNING", "msg": message})
            _write(_encode_lines([_fields(report)]))
            with self._changed:
                self._unreported_drops -= count

    def _close(self) -> None:
        with self._changed:
            self._is_closing = True
            self._changed.notify()
        self._thread.join(FLUSH_SECONDS)


@cache
def _writer() -> _Writer:
    return _Writer()


def _write(lines: bytes) -> None:
    """To the descriptor: a thread that is blocked inside `sys.stderr` holds its lock, which Python needs to exit."""
    descriptor = sys.stderr.fileno()
    for part in [lines] if stat.S_ISREG(os.fstat(descriptor).st_mode) else _atomic_parts(lines):
        while part:
            part = part[os.write(descriptor, part) :]


def _atomic_parts(lines: bytes) -> Iterator[bytes]:
    """Whole lines, in parts that a pipe does not mix with another worker's."""
    start = 0
    while start < len(lines):
        end = lines.rfind(b"\n", start, start + select.PIPE_BUF) + 1 or lines.index(b"\n", start) + 1
        yield lines[start:end]
        start = end
