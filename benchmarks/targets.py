"""Printing figures beside their targets."""

import sys
from math import inf

missed = []


def row(measure: str, ours: float, against: float, least: float = 0, most: float = inf) -> None:
    """The target is for the ratio of `ours` to `against`."""
    ratio, digits = ours / against, 0 if ours > 100 else 2
    verdict = ""
    if least or most < inf:
        verdict = f"at least {least}" if least else f"at most {most}"
        verdict += ": holds" if least <= ratio <= most else ": MISSED"
    if not least <= ratio <= most:
        missed.append(measure)
    figures = "".join(f"{each:10,.{digits}f}" for each in (ours, against))
    print(f"{measure:72}{figures}{ratio:7.2f} x  {verdict}", flush=True)


def finish() -> None:
    """Exit 1 if a target was missed."""
    sys.exit(bool(missed))
