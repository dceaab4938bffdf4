"""What every list, time and record looks like to a caller. These are contracts on the wire."""

from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Raw, Struct

Timestamp = Annotated[str, Meta(description="UTC, with three decimals.", extra_json_schema={"format": "date-time"})]
Receipt = Annotated[
    str, Meta(description="A compact JWS (EdDSA) over the `table_id`, `version` and `hash` of a command's last record.")
]
SignedRefusal = Annotated[
    str,
    Meta(
        description="A compact JWS like a receipt, over the record that the command was decided on, the request and "
        "the `code`. Give it to the player. It is null if no refusal was logged, or if an earlier release logged it."
    ),
]


def stored_json(schema_name: str) -> Meta:
    """Marks JSON that is sent exactly as it was stored, and tells the spec what is in it."""
    return Meta(extra_json_schema={"$ref": f"#/components/schemas/{schema_name}"})


RecordJson = Annotated[Raw, stored_json("Record")]
Cursor = Annotated[str, Meta(description="Send this back for what follows. It is given even when `items` is empty.")]
HasMore = Annotated[bool, Meta(description="Whether to ask again at once, because more may be there already.")]
T = TypeVar("T")


class Page(Struct, Generic[T], frozen=True):
    """Part of a list, oldest first unless `order` says otherwise."""

    items: list[T]
    cursor: Cursor
    has_more: HasMore
