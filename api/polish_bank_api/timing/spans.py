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

    def leave_queue(self, now: float) -> None:
        self.spans += (("queue", self._since, now),)
        self.in_queue += now - self._since
        self._since = now

    def add_commit(self, began: float, ended: float) -> None:
        self.leave_queue(began)
        self.spans += (("commit", began, ended),)
        self.in_commit += ended - began
        self._since = ended
