"""What a receiver is sent. A delivery follows from the log and the webhook's progress alone, so a retry is the same."""

import base64
import hmac
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Raw, Struct
from standardwebhooks import Webhook as Signer

from polish_bank_api.access.secrets_file import Generation
from polish_bank_api.feed.pages import FEED, Mark, mark_of
from polish_bank_api.log.cursors import write_cursor
from polish_bank_api.log.views import RecordJson, Timestamp, stored_json
from polish_bank_api.webhooks.storage import Webhook

MAX_BODY_BYTES = 20_000  # as Standard Webhooks advises
_ENVELOPE_BYTES = 500  # more than a body has besides its items

PreviousCursor = Annotated[str | None, Meta(description="The last delivery's `cursor`, or null for the first.")]
NextCursor = Annotated[str, Meta(description="The feed's cursor after these items.")]


class DeliveryData(Struct, frozen=True, kw_only=True):
    """Act only if `previous_cursor` is the cursor that you saved last, and save `cursor` in the same transaction."""

    items: Annotated[list[RecordJson], Meta(min_length=1, description="Records, in the feed's order.")]
    previous_cursor: PreviousCursor
    cursor: NextCursor


class Delivery(Struct, frozen=True, kw_only=True):
    """The next records of the feed. `timestamp` is when the last of them occurred."""

    type: Literal["feed.records"] = "feed.records"
    timestamp: Timestamp
    data: DeliveryData


class TransferDeliveryData(Struct, frozen=True, kw_only=True):
    """As `DeliveryData`, with the items of `/v1/transfers`."""

    items: Annotated[list[Annotated[Raw, stored_json("Transfer")]], Meta(min_length=1)]
    previous_cursor: PreviousCursor
    cursor: NextCursor


class TransferDelivery(Struct, frozen=True, kw_only=True):
    """The next transfers. `timestamp` is when the last of them occurred."""

    type: Literal["feed.transfers"] = "feed.transfers"
    timestamp: Timestamp
    data: TransferDeliveryData


class Item(Struct, frozen=True, gc=False):
    """A record or a transfer, as it is sent."""

    mark: Mark
    json: bytes


class Message(Struct, frozen=True, kw_only=True):
    id: str
    body: bytes
    cursor: str


class _Timed(Struct, frozen=True):
    occurred_at: str


def secret_of(generation: Generation, id: str, url: str) -> str:
    """It is never stored, so the database alone signs nothing, and an edited URL gets another secret."""
    key = hmac.digest(generation.seed_key, msgspec.json.encode(["polish-bank/webhook/1", id, url]), "sha256")
    return f"whsec_{base64.b64encode(key).decode()}"


def first_batch(items: Sequence[Item]) -> Sequence[Item]:
    """As many of the items as fit into one body, and at least one."""
    size = _ENVELOPE_BYTES
    for count, item in enumerate(items):
        size += len(item.json) + 1
        if size > MAX_BODY_BYTES:
            return items[: max(count, 1)]
    return items


def message(webhook: Webhook, previous_cursor: str | None, batch: Sequence[Item]) -> Message:
    """The id names both ends of the batch. With the hash, it cannot come to mean other records after a restore."""
    last, previous = batch[-1], mark_of(FEED, previous_cursor)
    cursor = write_cursor(FEED, last.mark)
    items, at = [Raw(item.json) for item in batch], msgspec.json.decode(last.json, type=_Timed).occurred_at
    delivery: Delivery | TransferDelivery
    if webhook.transfers:
        data = TransferDeliveryData(items=items, previous_cursor=previous_cursor, cursor=cursor)
        delivery = TransferDelivery(timestamp=at, data=data)
    else:
        delivery = Delivery(
            timestamp=at, data=DeliveryData(items=items, previous_cursor=previous_cursor, cursor=cursor)
        )
    id = f"msg_{webhook.id}_{'start' if previous is None else previous.number}_{last.mark.hash}"
    return Message(id=id, body=msgspec.json.encode(delivery), cursor=cursor)


def headers(message: Message, secret: str) -> dict[str, str]:
    now = datetime.now(UTC)
    return {
        "content-type": "application/json",
        "user-agent": "polish-bank",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(secret).sign(message.id, now, message.body.decode()),
    }
