"""What several routes share."""

from functools import partial
from typing import Annotated

from litestar import route
from msgspec import Meta, Struct

from polish_bank.values import MAX_EXACT

TABLE = "/v1/tables/{table_id:str}"

get_or_head = partial(route, http_method=["GET", "HEAD"])  # the server leaves out the body for HEAD

Cursor = Annotated[str, Meta(max_length=512, description="Where to go on from: a `cursor` that this list gave.")]
After = Annotated[int, Meta(ge=0, le=MAX_EXACT, description="Begin after this version. A `cursor` wins over it.")]


class Paged(Struct, frozen=True, forbid_unknown_fields=True):
    cursor: Cursor | None = None
    limit: Annotated[int, Meta(ge=1, le=1000, description="The most items to give.")] = 100
