"""An accepted command, and the answer that its caller gets."""

from functools import cached_property
from typing import Annotated

from msgspec import Meta, Raw, Struct

from polish_bank_api.log.views import Receipt, RecordJson
from polish_bank_api.tables.state import State
from polish_bank_api.tables.views import TableView, table_view


class Answer(Struct, frozen=True):
    """An accepted command, once it is durable. Give the player the receipt: it holds the operator to this history."""

    events: Annotated[list[RecordJson], Meta(description="The records that the command gave, in order.")]
    table: TableView
    receipt: Receipt


class Accepted(Struct, frozen=True, dict=True):
    records: list[bytes]
    state: State
    receipt: str

    @cached_property
    def answer(self) -> Answer:
        return Answer(events=list(map(Raw, self.records)), table=table_view(self.state), receipt=self.receipt)
