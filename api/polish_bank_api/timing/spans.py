"""Where one request's time went, for its log line and its trace."""

from typing import Literal

from msgspec import Struct

Stage = Literal["queue", "commit"]


class Timing(Struct, eq=False):
    """A command that loses a race goes through the stages again. Times are the monotonic clock's."""

    spans: list[tuple[Stage, float, float]] = []
    _since: float | None = None

    def begin(self, now: float) -> None:
        self._since = self._since or now

    def end(self, stage: Stage, now: float) -> None:
        """The next stage begins at once."""
        self.spans.append((stage, self._since or now, now))
        self._since = now

    def milliseconds_in(self, stage: Stage) -> float | None:
        """None if the request never reached a table."""
        seconds = [ended - began for name, began, ended in self.spans if name == stage]
        return round(sum(seconds) * 1000, 2) if self.spans else None
