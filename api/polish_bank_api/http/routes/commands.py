"""The commands at a table. Each one's body is the kernel's command, whose docstring describes the route."""

import msgspec
from litestar import post
from litestar.params import JSONBody
from msgspec.structs import replace

import polish_bank as pb
from polish_bank.commands import COMMAND_NAMES
from polish_bank.values import Reference
from polish_bank_api.access.callers import is_for_tokens, scope_for
from polish_bank_api.errors import ProblemCode
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import TABLE
from polish_bank_api.play.answers import Answer


def command(example: pb.Command, *refusals: ProblemCode) -> post:
    """The route of the example's command. `refusals` are those that its fields do not imply."""
    fields = msgspec.structs.asdict(example)
    key_scope = scope_for(example)
    problems: list[ProblemCode] = ["table_closed", *refusals]
    if "player" in fields and not isinstance(example, pb.Join):
        problems.append("not_seated")
    if "round" in fields:
        problems.append("wrong_round")
    opt: dict[str, object] = {
        "takes_if_match": True,
        "key_scope": key_scope,
        "idempotency_key_required": "reference" in fields,
        "example": {name: value for name, value in fields.items() if value is not None},
        "problems": problems,
    }
    if is_for_tokens(example):
        opt["tokens"] = "A player's token may send it for that player, where seated, with no `reference` or `reason`."
    if isinstance(example, pb.Leave):
        opt["other_scopes"] = ["manage"]  # to remove a player
    name = COMMAND_NAMES[type(example)].replace("_", "-")
    return post(f"{TABLE}/{name}", status_code=200, tags=[key_scope], opt=opt)


async def play(request: BankRequest, command: pb.Command) -> Answer:
    return (await request.service.play(request.table_id, command, request.caller)).answer


@command(
    pb.Join(player="ada", chips=500),
    "already_seated",
    "table_full",
    "seat_unavailable",
    "chip_limit",
    "buy_in_too_small",
    "paused",
    "table_draining",
)
async def join(request: BankRequest, data: JSONBody[pb.Join]) -> Answer:
    return await play(request, data)


class BuyChips(pb.BuyChips, frozen=True):
    """Add chips from a seated player's wallet.

    Name the `stay`: the `reference` with which the player joined. Then a late retry cannot land in a later stay, whose
    cash-out may go to another wallet.
    """

    stay: Reference | None = None


@command(pb.BuyChips(player="ada", chips=100, reference="tx-2"), "wrong_stay", "chip_limit", "leaving")
async def buy_chips(request: BankRequest, data: JSONBody[BuyChips]) -> Answer:
    top_up = pb.BuyChips(player=data.player, chips=data.chips, reference=data.reference)
    return (await request.service.play(request.table_id, top_up, replace(request.caller, in_stay=data.stay))).answer


@command(pb.OpenBank(player="ada"), "not_banker", "wrong_phase", "insufficient_chips", "paused")
async def open_bank(request: BankRequest, data: JSONBody[pb.OpenBank]) -> Answer:
    return await play(request, data)


@command(pb.StartRound(player="ada"), "not_banker", "wrong_phase", "no_punters", "paused")
async def start_round(request: BankRequest, data: JSONBody[pb.StartRound]) -> Answer:
    return await play(request, data)


@command(
    pb.PlaceBet(player="bo", round=1, amount=20),
    "wrong_phase",
    "banker_cannot_bet",
    "already_bet",
    "bet_too_small",
    "bet_too_large",
    "insufficient_chips",
    "not_in_round",
)
async def place_bet(request: BankRequest, data: JSONBody[pb.PlaceBet]) -> Answer:
    return await play(request, data)


@command(pb.CloseBetting(player="ada", round=1), "not_banker", "wrong_phase", "no_bets", "wrong_game")
async def close_betting(request: BankRequest, data: JSONBody[pb.CloseBetting]) -> Answer:
    return await play(request, data)


# The example has no `entropy`, because people copy examples, and a known one protects nobody.
@command(pb.Cut(player="bo", round=1, position=17), "wrong_phase", "not_cutter", "bad_cut", "wrong_game")
async def cut(request: BankRequest, data: JSONBody[pb.Cut]) -> Answer:
    return await play(request, data)


@command(pb.SurrenderBank(player="ada"), "not_banker", "bets_are_down")
async def surrender_bank(request: BankRequest, data: JSONBody[pb.SurrenderBank]) -> Answer:
    return await play(request, data)


@command(pb.Leave(player="bo"), "bets_are_down", "leaving")
async def leave(request: BankRequest, data: JSONBody[pb.Leave]) -> Answer:
    return await play(request, data)


@command(
    pb.PassRound(player="bo", round=1), "wrong_game", "wrong_phase", "banker_cannot_bet", "already_bet", "not_in_round"
)
async def pass_round(request: BankRequest, data: JSONBody[pb.PassRound]) -> Answer:
    return await play(request, data)


@command(pb.SitOut(player="bo"), "wrong_game", "sitting_out", "leaving", "bets_are_down")
async def sit_out(request: BankRequest, data: JSONBody[pb.SitOut]) -> Answer:
    return await play(request, data)


@command(pb.SitIn(player="bo"), "wrong_game", "not_sitting_out")
async def sit_in(request: BankRequest, data: JSONBody[pb.SitIn]) -> Answer:
    return await play(request, data)


@command(pb.CashOut(player="ada", chips=50, reference="tx-3"), "wrong_game", "insufficient_chips", "leaving")
async def cash_out(request: BankRequest, data: JSONBody[pb.CashOut]) -> Answer:
    return await play(request, data)


@command(pb.VoidRound(round=1, note="The gateway went down."), "bets_are_down")
async def void_round(request: BankRequest, data: JSONBody[pb.VoidRound]) -> Answer:
    return await play(request, data)


@command(pb.CloseTable(), "bets_are_down")
async def close_table(request: BankRequest, data: JSONBody[pb.CloseTable]) -> Answer:
    return await play(request, data)


_PLAYERS = [join, buy_chips, open_bank, start_round, place_bet, close_betting, cut, surrender_bank, leave]
_GAME_2 = [pass_round, sit_out, sit_in, cash_out]
HANDLERS = [*_PLAYERS, *_GAME_2, void_round, close_table]
