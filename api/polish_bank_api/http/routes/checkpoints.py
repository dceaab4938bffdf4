"""Checkpoints. They need no key, so that a witness can follow the feed and learn only how many records it has."""

import base64
from typing import Annotated

from litestar import Router
from litestar.di import NamedDependency
from msgspec import Meta, Struct

from polish_bank.values import MAX_EXACT
from polish_bank_api.http.access import open_to_all
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import get_or_head

_PROBLEMS = ["table_unreadable", "unavailable", "overloaded"]


class ConsistencyQuery(Struct, frozen=True, forbid_unknown_fields=True):
    old: Annotated[int, Meta(ge=0, le=MAX_EXACT, description="The size of the earlier checkpoint.")]
    size: Annotated[int, Meta(ge=0, le=MAX_EXACT, description="The size of the later checkpoint.")]


class ConsistencyProof(Struct, frozen=True):
    """As in RFC 9162, section 2.1.4. It is empty if `old` is 0 or equal to `size`."""

    hashes: Annotated[list[str], Meta(description="Each in base64.")]


@get_or_head(
    "/v1/checkpoint",
    media_type="text/plain",
    response_headers={"Cache-Control": "no-store"},
    opt={"problems": _PROBLEMS},
)
async def get_checkpoint(request: BankRequest) -> str:
    """The signed size and root of the feed's Merkle tree.

    It is a C2SP `tlog-checkpoint` in a `signed-note`, and the JWKS verifies it. Whoever keeps one can later prove that
    a record which it covers has been deleted or changed.
    """
    return (await request.service.checkpoints.latest()).decode()


@get_or_head("/v1/checkpoint/consistency", opt={"problems": ["invalid_size", *_PROBLEMS]})
async def get_consistency_proof(request: BankRequest, params: NamedDependency[ConsistencyQuery]) -> ConsistencyProof:
    """The proof that a later checkpoint extends an earlier one."""
    hashes = await request.service.checkpoints.consistency_proof(params.old, params.size)
    return ConsistencyProof([base64.b64encode(each).decode() for each in hashes])


router = Router(
    "/",
    route_handlers=[get_checkpoint, get_consistency_proof],
    tags=["audit"],
    opt={"key_scope": None},
    middleware=[open_to_all],
)
