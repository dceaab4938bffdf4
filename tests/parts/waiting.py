"""Waiting for a condition or for other threads, so that no test needs to sleep."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier


def eventually(check, seconds=30):
    """Wait for a true value. The limit is there to end a broken test, not to measure a working one."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause := min(pause * 1.3, 0.2))
    return value


def await_projections(bank, seconds=30):
    eventually(
        lambda: not bank.sql("SELECT 1 FROM projections WHERE position <> (SELECT max(position) FROM events)"), seconds
    )


def at_once(count, send):
    barrier = Barrier(count)

    def go(n):
        barrier.wait()
        return send(n)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(go, range(count)))
