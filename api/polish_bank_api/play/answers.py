"""An accepted command, and the answer that its caller gets."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from polish_bank_api.log.views import Receipt, RecordJson
from polish_bank_api.tables.state import State
from polish_bank_api.tables.views import TableView, table_view


class Accepted(Struct, frozen=True):
    records: list[bytes]
    state: State
    receipt: str


class Answer(Struct, frozen=True):
    """An accepted command, once it is durable. Give the player the receipt: it holds the operator to this history."""

    events: Annotated[list[RecordJson], Meta(description="The records that the command gave, in order.")]
    table: TableView
    receipt: Receipt


def answer(accepted: Accepted) -> Answer:
    events = [Raw(record) for record in accepted.records]
    return Answer(events=events, table=table_view(accepted.state), receipt=accepted.receipt)
