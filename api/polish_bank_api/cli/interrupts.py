"""Ctrl-C and SIGTERM: clean up, say nothing, and exit as the shell expects."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def quiet_interrupts() -> Iterator[None]:
    """Exit with 130 or 143 after a signal, whatever the code that it interrupted raises on the way out.

    A library that is stopped in mid-step often fails in its own clean-up, and that error replaces the interrupt.
    """
    received: list[int] = []

    def interrupt(number: int, _: FrameType | None) -> None:
        received.append(number)
        logging.disable()
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt  # for SIGTERM too, so that a local database is stopped

    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as a shell leaves it for a background job
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        if received:
            sys.exit(128 + received[0])
