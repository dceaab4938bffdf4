"""Several processes on one socket: replacing one that dies, and ending them all if their supervisor dies."""

import logging
import multiprocessing
import os
import signal
import threading

from uvicorn.supervisors import Multiprocess

log = logging.getLogger(__name__)


class Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        before = list(self.processes)
        super().keep_subprocess_alive()
        for worker in before:
            if worker not in self.processes:
                log.error("Worker %s died (%s). Another has taken its place.", worker.pid, _ending(worker.exitcode))


def stop_with_supervisor() -> None:
    """In a worker: shut down in the ordinary way once the supervisor has gone, and so free the port."""
    supervisor = multiprocessing.parent_process()
    if supervisor is None:
        return

    def watch() -> None:
        supervisor.join()
        log.error("The supervisor died, so worker %s is stopping.", os.getpid())
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="supervisor", daemon=True).start()


def _ending(exit_code: int | None) -> str:
    if exit_code is not None and exit_code < 0:
        return f"signal {-exit_code}, {signal.strsignal(-exit_code)}"
    return f"exit status {exit_code}"
