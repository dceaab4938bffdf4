"""The routes that change a table."""

import inspect
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

import polish_bank as pb
from polish_bank.cards import Pack
from polish_bank.commands import COMMAND_NAMES
from polish_bank.rules import Deposit, Game, SeatCount, TurnSeconds
from polish_bank.values import Amount, Labels, Unit
from polish_bank_api.errors import ProblemCode, ProblemError
from polish_bank_api.http.operation import Call, Operation
from polish_bank_api.service import views
from polish_bank_api.service.dealer import Accepted


class NewRules(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A new table's rules. What is absent or null takes its default.

    The defaults are `unit` chips, `pack` 52, `seats` 8, `min_bet` 1, no `max_bet` and no clock.
    `deposit` must be at least twice `min_bet`, and `max_bet` at least `min_bet`.
    """

    deposit: Deposit
    game: Game | None = None
    unit: Unit | None = None
    pack: Pack | None = None
    seats: SeatCount | None = None
    min_bet: Amount | None = None
    max_bet: Amount | None = None
    turn_seconds: TurnSeconds | None = None


class CreateTable(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Create an empty table. Its rules and labels are fixed for its life."""

    rules: NewRules
    labels: Labels | None = None


class Answer(Struct, frozen=True):
    """An accepted command, once it is durable. Give the player the receipt: it holds the operator to this history."""

    events: Annotated[list[pb.Record], Meta(description="The records that the command gave, in order.")]
    table: views.Table
    receipt: views.Receipt


async def create_table(call: Call[CreateTable]) -> object:
    request = msgspec.to_builtins(call.input)
    try:
        rules = pb.Rules(**request["rules"])
    except ValueError as error:
        raise ProblemError("invalid_rules", f"In `rules`, {error}.") from None
    return _answer(await call.service.dealer.create(rules, call.input.labels or {}, request, call.caller))


async def play(call: Call[pb.Command]) -> object:
    return _answer(await call.service.dealer.play(call.table_id, call.input, call.caller))


def _answer(accepted: Accepted) -> object:
    """An `Answer`, with its records as they were stored."""
    records = [Raw(record) for record in accepted.records]
    return {"events": records, "table": views.table_view(accepted.state), "receipt": accepted.receipt}


def _command(example: pb.Command, *refusals: ProblemCode) -> Operation:
    command = type(example)
    name, fields = COMMAND_NAMES[command], command.__struct_fields__
    by_operator = "player" not in fields
    implied: dict[ProblemCode, bool] = {
        "table_closed": True,
        "not_seated": not by_operator and command is not pb.Join,
        "wrong_round": "round" in fields,
    }
    return Operation(
        id=name,
        method="POST",
        path=f"/v1/tables/{{table_id}}/{name.replace('_', '-')}",
        tag="manage" if by_operator else "play",
        description=inspect.cleandoc(command.__doc__ or ""),
        scope="manage" if by_operator else "play",
        input=command,
        example={field: value for field, value in msgspec.structs.asdict(example).items() if value is not None},
        idempotency_key_required="reference" in fields,
        handler=play,
        output=Answer,
        problems=(*(code for code, applies in implied.items() if applies), *refusals),
    )


OPERATIONS = [
    Operation(
        id="create_table",
        method="POST",
        path="/v1/tables",
        tag="play",
        description=CreateTable.__doc__ or "",
        scope="play",
        input=CreateTable,
        example={"rules": {"deposit": 100}, "labels": {"room": "main"}},
        handler=create_table,
        status=201,
        output=Answer,
        problems=("invalid_rules",),
    ),
    _command(pb.Join("ada", 500), "already_seated", "table_full", "seat_unavailable", "chip_limit"),
    _command(pb.BuyChips("ada", 100, "tx-2"), "chip_limit"),
    _command(pb.OpenBank("ada"), "not_banker", "wrong_phase", "insufficient_chips"),
    _command(pb.StartRound("ada"), "not_banker", "wrong_phase"),
    _command(
        pb.PlaceBet("bo", 1, 20),
        "wrong_phase",
        "banker_cannot_bet",
        "already_bet",
        "bet_too_small",
        "bet_too_large",
        "insufficient_chips",
    ),
    _command(pb.CloseBetting("ada", 1), "not_banker", "wrong_phase", "no_bets"),
    _command(pb.Cut("bo", 1, 17, "9b2f6c1e-4d7a-4c3b-8e55-0a1d2f3b4c5d"), "wrong_phase", "not_cutter", "bad_cut"),
    _command(pb.SurrenderBank("ada"), "not_banker", "bets_are_down"),
    _command(pb.Leave("bo"), "bets_are_down"),
    _command(pb.VoidRound(1, "The gateway went down.")),
    _command(pb.CloseTable()),
]
