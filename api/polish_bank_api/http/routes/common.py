"""What several routes share."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from litestar import Request, route
from msgspec import Meta, Struct

from polish_bank.events import EVENT_TYPES
from polish_bank.records import Time
from polish_bank.values import MAX_EXACT
from polish_bank_api.feed.pages import FEED, Mark, mark_of
from polish_bank_api.feed.streams import Hub
from polish_bank_api.log.cursors import in_utc

TABLE = "/v1/tables/{table_id:str}"

get_or_head = partial(route, http_method=["GET", "HEAD"])  # the server leaves out the body for HEAD
OWN_ONLY: dict[str, object] = {"tokens": "A player's token must set `player` to that player."}
OWN_STAY: dict[str, object] = {
    "tokens": "A player's token may read their latest stay: from its `player_joined`, through the command that ends it."
}

Cursor = Annotated[str, Meta(max_length=512, description="Where to go on from: a `cursor` that this list gave.")]
After = Annotated[int, Meta(ge=0, le=MAX_EXACT, description="Begin after this version. A `cursor` wins over it.")]
Start = Annotated[Literal["beginning", "now"], Meta(description="Where to begin if no cursor says.")]
Wait = Annotated[
    int, Meta(ge=0, le=30, description="Hold the answer for up to this many seconds, until it has an item.")
]
Since = Annotated[Time, Meta(description="At or after this RFC 3339 time.")]
Until = Annotated[Time, Meta(description="Before this RFC 3339 time.")]
PERIOD_NAMES = {"since": "from", "until": "to"}

if TYPE_CHECKING:
    EventType = str
else:
    EventType = Literal[EVENT_TYPES]
Types = Annotated[list[EventType], Meta(description="Only records of this type of event. Repeat it for several.")]


class Paged(Struct, frozen=True, forbid_unknown_fields=True):
    cursor: Cursor | None = None
    limit: Annotated[int, Meta(ge=1, le=1000, description="The most items to give.")] = 100


class Following(Paged, frozen=True):
    """How to read the feed."""

    start: Start = "beginning"
    wait: Wait = 0

    async def mark(self, hub: Hub) -> Mark:
        return mark_of(FEED, self.cursor) or (await hub.reads.latest(FEED) if self.start == "now" else Mark())


class Ordered(Paged, frozen=True):
    order: Annotated[Literal["oldest", "newest"], Meta(description="Which come first.")] = "oldest"


def period(since: datetime | None, until: datetime | None) -> tuple[datetime | None, datetime | None]:
    return since and in_utc(since), until and in_utc(until)


def has_trailing_slash(request: Request[Any, Any, Any]) -> bool:
    """Litestar routes a path with one as it does a path without, but a relative address resolves differently."""
    return request.scope["raw_path"].endswith(b"/")


def address_of(path: str, *, seen_from: str, request: Request[Any, Any, Any]) -> str:
    """One of our paths, relative to the route `seen_from`, so that it holds under a prefix that only a proxy knows."""
    depth = seen_from.count("/") - 1 + has_trailing_slash(request)
    return "../" * depth + path.removeprefix("/")
