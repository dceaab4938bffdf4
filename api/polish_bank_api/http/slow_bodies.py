"""One timer for all the request bodies that are being read. A timer for each would take a twentieth of a command."""

import asyncio

from litestar.types import Receive, ReceiveMessage

from polish_bank_api.timing.clock import Clock


class SlowBodies:
    def __init__(self, clock: Clock, seconds: float) -> None:
        self.seconds, self._clock = seconds, clock
        self._waiting: dict[asyncio.Task[object], float] = {}  # since when each has been reading
        self._is_watching = False

    async def receive(self, receive: Receive, began: float) -> ReceiveMessage:
        """Raises `TimeoutError` once the time is up for a body that began then."""
        task = asyncio.current_task()
        assert task  # noqa: S101 (a coroutine always has one)
        self._waiting[task] = began
        if not self._is_watching:
            self._look()
        try:
            return await receive()
        except asyncio.CancelledError:
            if task not in self._waiting and not task.uncancel():
                raise TimeoutError from None
            raise
        finally:
            self._waiting.pop(task, None)

    def _look(self) -> None:
        too_early = self._clock.monotonic() - self.seconds
        self._is_watching = bool(self._waiting)
        for task in [task for task, began in self._waiting.items() if began <= too_early]:
            del self._waiting[task]
            task.cancel()
        if self._is_watching:
            asyncio.get_running_loop().call_later(self.seconds / 20, self._look)
