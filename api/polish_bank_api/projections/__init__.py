"""Look-ups that follow the feed. Each has a module here, and its own position, so that none can hold up another.

No command waits for them, and they see what an earlier release appends too. A query reads a follower's rows and then
the short tail of the feed beyond them, so its answer is never behind.
"""

from polish_bank_api.projections import movements, round_spans, seatings, tree
from polish_bank_api.projections.contract import Follower

FOLLOWERS: tuple[Follower, ...] = (tree, movements, round_spans, seatings)
