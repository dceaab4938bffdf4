"""Jobs on several cores, in processes that end when this one does."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TypeVar

import loky

from polish_bank_api.errors import UnusableError

Result = TypeVar("Result")

JOBS_AHEAD = 4  # for each worker, so that one long job leaves the others something to do


class Workers:
    def __init__(self, executor: Executor, count: int) -> None:
        self.start, self._count = executor.submit, count

    def prepare_for(self, work: Callable[..., object]) -> None:
        """Have each worker import that function's module now, while the caller is still making its jobs."""
        for _ in range(self._count):
            self.start(partial(callable, work))

    def results(self, jobs: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """In order, and only a little ahead of the reader, so that memory stays flat."""
        waiting = iter(jobs)
        running = deque(map(self.start, islice(waiting, JOBS_AHEAD * self._count)))
        while running:
            done = running.popleft().result()
            running.extend(map(self.start, islice(waiting, 1)))
            yield done


@contextmanager
def worker_processes(count: int | None = None) -> Iterator[Workers]:
    """By default, one for each core that this process may use, also under a container's quota."""
    count = count or loky.cpu_count()
    executor = loky.ProcessPoolExecutor(count, context=multiprocessing.get_context("spawn"), initializer=_set_up_worker)
    try:
        _start_undisturbed(executor)
        yield Workers(executor, count)
    except BrokenExecutor:
        raise UnusableError("A worker process was killed, perhaps for lack of memory. Try again.") from None
    finally:
        executor.shutdown(kill_workers=True)  # nobody is waiting for their jobs any more


@contextmanager
def worker_thread() -> Iterator[Workers]:
    """For work that takes less time than starting a process would."""
    with ThreadPoolExecutor(1) as executor:
        yield Workers(executor, 1)


def read_ahead(pages: Iterator[Result]) -> Iterator[Result]:
    """The same pages. A thread fetches the next while the caller works on one, so that Postgres uses another core."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, pages, None)
        while (page := coming.result()) is not None:
            coming = thread.submit(next, pages, None)
            yield page


def _start_undisturbed(executor: Executor) -> None:
    """The first job starts every worker. An interrupt would leave one half made, to fail noisily.

    Python interrupts only the main thread, so another submits that job. The workers inherit its block on Ctrl-C.
    """
    with ThreadPoolExecutor(
        1, initializer=signal.pthread_sigmask, initargs=(signal.SIG_BLOCK, [signal.SIGINT])
    ) as thread:
        thread.submit(executor.submit, int).result()


def _set_up_worker() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.set_threshold(100_000)  # records are many, short-lived and free of cycles
