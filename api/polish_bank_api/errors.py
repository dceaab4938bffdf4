"""The two ways in which this package says no."""

from typing import Literal

from polish_bank.refusals import RefusalCode

ServiceCode = Literal[
    "invalid_request",
    "damaged_request",
    "invalid_rules",
    "invalid_cursor",
    "invalid_period",
    "invalid_size",
    "idempotency_key_required",
    "unauthorized",
    "forbidden",
    "not_found",
    "table_not_found",
    "round_not_found",
    "version_not_found",
    "method_not_allowed",
    "request_timeout",
    "history_changed",
    "cancelled",
    "wrong_stay",
    "version_mismatch",
    "body_too_large",
    "unsupported_media_type",
    "idempotency_key_reused",
    "too_many_requests",
    "table_unreadable",
    "internal_error",
    "unavailable",
    "overloaded",
    "paused",
    "table_draining",
]
ProblemCode = ServiceCode | RefusalCode


class ProblemError(Exception):
    """A request that cannot be served. HTTP answers it as a problem document; the command line prints `detail`."""

    is_outage = True  # if it is passing: whether it may have cost a player at any table a move

    def __init__(
        self, code: ProblemCode, detail: str, *, retry_after_seconds: int = 1, refusal: str | None = None
    ) -> None:
        super().__init__(detail)
        self.code: ProblemCode = code
        self.detail = detail
        self.retry_after_seconds = retry_after_seconds  # if it is a 429 or a 503
        self.refusal = refusal  # signed, if the log has it

    @property
    def is_passing(self) -> bool:
        """Whether it is about the moment, and not about the request."""
        return self.code in ("unavailable", "overloaded")


class UnusableError(Exception):
    """Input or set-up that a command cannot work with. The message is one line that says what to do."""


def not_at_table() -> ProblemError:
    return ProblemError("forbidden", "A player's token works at a table only within that player's latest stay.")


def cancelled() -> ProblemError:
    return ProblemError("cancelled", "That Idempotency-Key was cancelled, so no command with it takes effect here.")
