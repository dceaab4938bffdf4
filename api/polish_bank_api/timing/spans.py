"""Where one request's time went, for its log line and its trace."""

from typing import Literal

from msgspec import Struct

Stage = Literal["queue", "commit"]


class Timing(Struct, eq=False, gc=False):
    """A command that loses a race goes through the stages again. Times are the monotonic clock's, in seconds."""

    spans: tuple[tuple[Stage, float, float], ...] = ()
    in_queue: float = 0
    in_commit: float = 0
    _since: float = 0  # when the current stage began

    def begin(self, now: float) -> None:
        self._since = self._since or now

    def add_commit(self, began: float, ended: float) -> None:
        """The request was in the queue until then."""
        self.spans += ("queue", self._since, began), ("commit", began, ended)
        self.in_queue += began - self._since
        self.in_commit += ended - began
        self._since = ended

    def give_up(self, now: float) -> None:
        self.spans += (("queue", self._since, now),)
        self.in_queue += now - self._since
        self._since = now
