"""The server's log: JSON lines on stderr. A reader that is slow or gone loses lines, and never holds up play."""

import atexit
import logging
import os
import select
import sys
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from logging.handlers import QueueHandler, QueueListener
from queue import Full, Queue

import msgspec
from prometheus_client import Counter

from polish_bank_api.json_lines import escape_separators

log = logging.getLogger(__name__)

MAX_WAITING = 500  # messages, each of which may have the lines of a batch of requests
FLUSH_SECONDS = 1

_DROPPED = Counter("polish_bank_log_lines_dropped", "Log lines that stderr did not take in time")
_encode_lines = msgspec.json.Encoder().encode_lines


def log_as_json() -> None:
    waiting: Queue[logging.LogRecord] = Queue(MAX_WAITING)
    handler = _DroppingHandler(waiting)
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("psycopg").setLevel(logging.ERROR)  # we log each outage ourselves, without details
    log.setLevel(logging.INFO)
    QueueListener(waiting, _Stderr()).start()
    atexit.register(_flush, waiting)


def log_requests(lines: Sequence[object]) -> None:
    log.info("requests", extra={"lines": lines})


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return escape_separators(_encode_lines(getattr(record, "lines", None) or [self._fields(record)])).decode()

    def _fields(self, record: logging.LogRecord) -> dict[str, object]:
        fields = {
            "time": datetime.now(UTC),
            "level": record.levelname.lower(),
            "message": _printable(record.getMessage()),
            "logger": record.name,
            "request_id": getattr(record, "request_id", None),
        }
        return fields | {"traceback": _printable(self.formatException(record.exc_info))} if record.exc_info else fields


class _DroppingHandler(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        try:
            super().enqueue(record)
        except Full:
            _DROPPED.inc(record.message.count("\n"))


class _Stderr(logging.Handler):
    def handle(self, record: logging.LogRecord) -> bool:
        """With no lock, and to the descriptor: if the write blocks, Python must still be able to exit."""
        try:
            for part in _atomic_parts(record.message.encode()):
                while part:
                    part = part[os.write(sys.stderr.fileno(), part) :]
        except OSError:  # a full disk, or a closed pipe
            _DROPPED.inc(record.message.count("\n"))
        return True


def _atomic_parts(lines: bytes) -> Iterator[bytes]:
    """Whole lines, in parts that a pipe does not mix with another worker's."""
    start = 0
    while start < len(lines):
        end = lines.rfind(b"\n", start, start + select.PIPE_BUF) + 1 or lines.index(b"\n", start) + 1
        yield lines[start:end]
        start = end


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _flush(waiting: Queue[logging.LogRecord]) -> None:
    give_up = time.monotonic() + FLUSH_SECONDS
    while waiting.unfinished_tasks and time.monotonic() < give_up:
        time.sleep(0.01)
