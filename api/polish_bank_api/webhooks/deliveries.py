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
from polish_bank_api.feed.pages import FEED, Item, mark_of
from polish_bank_api.log.cursors import write_cursor
from polish_bank_api.log.views import RecordJson, Timestamp
from polish_bank_api.webhooks.storage import Webhook

MAX_BODY_BYTES = 20_000  # as Standard Webhooks advises
_ENVELOPE_BYTES = 500  # more than a body has besides its records


class DeliveryData(Struct, frozen=True, kw_only=True):
    """Act only if `previous_cursor` is the cursor that you saved last, and save `cursor` in the same transaction."""

    items: Annotated[list[RecordJson], Meta(min_length=1, description="Records, in the feed's order.")]
    previous_cursor: Annotated[str | None, Meta(description="The last delivery's `cursor`, or null for the first.")]
    cursor: Annotated[str, Meta(description="The feed's cursor after these records.")]


class Delivery(Struct, frozen=True, kw_only=True):
    """The next records of the feed. `timestamp` is when the last of them occurred."""

    type: Literal["feed.records"] = "feed.records"
    timestamp: Timestamp
    data: DeliveryData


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
        size += len(item.stored.record) + 1
        if size > MAX_BODY_BYTES:
            return items[: max(count, 1)]
    return items


def message(webhook: Webhook, previous_cursor: str | None, batch: Sequence[Item]) -> Message:
    """The id names both ends of the batch. With the hash, it cannot come to mean other records after a restore."""
    last, previous = batch[-1], mark_of(FEED, previous_cursor)
    cursor = write_cursor(FEED, last.mark)
    data = DeliveryData(
        items=[Raw(item.stored.record) for item in batch], previous_cursor=previous_cursor, cursor=cursor
    )
    delivery = Delivery(timestamp=msgspec.json.decode(last.stored.record, type=_Timed).occurred_at, data=data)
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
