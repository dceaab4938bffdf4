"""Everything that can happen to a command, in the order in which it happens. No I/O.

`plan` takes a table's waiting requests in their order of arrival. For each move:

1. It waits for a later plan, if this one already has its idempotency key or a move by the same token.
2. It is turned away, if the room is paused and it would begin something new.
3. It is dated. If its turn has run out since it arrived, it gets the time of its arrival, and so still counts.
4. It waits for a later plan, if the turn has run out and it is not yet known whether an outage took part of that.
5. What is owed comes first: the end of the turn, the void of a round that a restore has exposed, the deal, the void
   that a removal needs, and the closing of a draining table at which no bet is down.
6. It is turned away, if a token's player is not at the table, the table has no room for `/v1/seats`, or a drain or a
   removal forbids it.
7. It is refused, if it is a cancellation, if `If-Match` or `stay` fails, or if the rules refuse it. That is stored.
8. It is turned away, if the beacon makes it unsafe.
9. It is accepted. If it ends a draining table's round, the table closes. The next move meets the table as it is then.

The table may be out of date, and other processes write too. So a plan is only a proposal. The SQL function append()
gives each entry an outcome, and `answers` says what each means for its move.

Before any of this, a move gets a 503 if its queue is full, if it has waited too long, or if the system clock is wrong.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import assert_never

from msgspec import Struct
from msgspec.structs import replace

from polish_bank import (
    CloseTable,
    Command,
    Deal,
    Event,
    Join,
    PlaceBet,
    Refusal,
    RestartTurn,
    RoundVoided,
    Seeds,
    StartRound,
    Table,
    TableCreated,
    TimeOut,
    VoidRound,
    decide,
)
from polish_bank.receipts import Signer
from polish_bank.shuffle import seed_key_id
from polish_bank_api.access.callers import CLOCK, SERVER, Caller
from polish_bank_api.access.keys import unauthorized
from polish_bank_api.access.rate_limits import ration_used_up
from polish_bank_api.access.secrets import outdated_secrets
from polish_bank_api.beacon.news import BeaconNews
from polish_bank_api.errors import ProblemError, cancelled, not_at_table
from polish_bank_api.log.controls import Pause
from polish_bank_api.log.entries import Outcome
from polish_bank_api.log.table_rows import has_room
from polish_bank_api.play import orders, steps
from polish_bank_api.play.answers import Accepted
from polish_bank_api.play.requests import Cancel, Move, NeedsBeaconError, NotStored, Recovery, Request, Skip, Upkeep
from polish_bank_api.play.steps import Step
from polish_bank_api.tables.state import State
from polish_bank_api.timing.clock import to_milliseconds
from polish_bank_api.timing.limits import Limits
from polish_bank_api.timing.uptime import Uptime


class Exposure(Struct, frozen=True, kw_only=True):
    """A restore may have lost the records that published this round's seed."""

    round: int
    why: str


class Known(Struct, frozen=True, kw_only=True):
    """All that a plan depends on, besides the table and the requests."""

    now: datetime  # at this table
    uptime: Uptime
    pause: Pause
    exposure: Exposure | None
    beacon: BeaconNews | None  # at a table that deals from one
    stays: Mapping[str, str | None]  # the reference that began the stay of each player for whom a move names one
    system_lead: float  # the seconds by which the system clock is ahead
    database_time: float  # in seconds since 1970
    seeds: Seeds
    signer: Signer
    limits: Limits


class Plan(Struct, frozen=True):
    steps: list[tuple[Step, Request | None]]  # each with the request that it answers, if it answers one
    turned_away: list[tuple[Request, NotStored]]


Answer = Accepted | ProblemError | NotStored


def plan(state: State, known: Known, waiting: Sequence[Request]) -> Plan:
    """A request that the plan does not name goes on waiting."""
    planned: list[tuple[Step, Request | None]] = []
    turned_away: list[tuple[Request, NotStored]] = []
    for request in _independent(waiting) if len(waiting) > 1 else waiting:
        if isinstance(request, Move) and (paused := orders.stopped_by(known.pause, request.command)):
            turned_away.append((request, NotStored(paused)))
            continue
        at = _time_for(request, state, known)
        if (owed := _owed(request, state, at, known, len(planned))) is None:
            continue
        for step in owed:
            state = step.after
            planned.append((step, None))
        if not isinstance(request, Move):  # its answer is the last thing that the clock did
            if owed:
                planned[-1] = owed[-1], request
            else:
                turned_away.append((request, NotStored()))
        elif isinstance(own := _decide_move(request, state, at, known, len(planned)), Step):
            state = own.after
            planned.append((own, request))
            if known.stays and isinstance(join := request.command, Join) and own.entry.records:
                known = replace(known, stays={**known.stays, join.player: join.reference})
            if orders.must_close(state):
                planned.append((closing := _close(state, at, known, len(planned)), None))
                state = closing.after
        else:
            turned_away.append((request, own))
    return Plan(planned, turned_away)


def answers(
    plan: Plan, outcomes: Sequence[Outcome], *, was_loaded: bool, lacks_secrets: bool
) -> Iterator[tuple[Request, Answer]]:
    """The answers that hold, now that append() has spoken. Every other request is planned again."""
    is_blocked = False  # whether what the clock owes, which comes first, needs secrets that this process lacks
    for (step, request), outcome in zip(plan.steps, outcomes, strict=True):
        answer = _answer(step, outcome, lacks_secrets)
        if request is None:
            is_blocked |= outcome == "outdated" and lacks_secrets
        elif answer or is_blocked:
            yield request, answer or outdated_secrets()
    if is_blocked:
        yield from ((request, outdated_secrets()) for request, _ in plan.turned_away)
    # A request that is turned away has no entry whose hash is checked. So the table must be known to be up to date:
    # either it has just been loaded, or the plan's other entries were stored.
    elif plan.turned_away and (was_loaded or outcomes) and all(outcome == "stored" for outcome in outcomes):
        yield from plan.turned_away


def _answer(step: Step, outcome: Outcome, lacks_secrets: bool) -> Answer | None:
    match outcome:
        case "stored":
            return step.answer
        case "revoked":  # its API key or its token is no longer good
            return unauthorized()
        case "repeated":  # the caller gets the first answer to that idempotency key
            return NotStored(is_repeat=True)
        case "needless":  # it opens a table for a player who has found a seat, or for whom another table has room
            return NotStored()
        case "rationed":  # the player has had their minute's share of the commands that could fill the log
            return ration_used_up()
        case "outdated":  # it needs secrets from a rotation that this process had not seen
            return outdated_secrets() if lacks_secrets else None
        case "stale":  # the table or the operator's orders have changed, or an entry before this one was not stored
            return None
        case "expired":  # the process stood still after deciding, or the bet's cards have become due
            return None
        case "exposed":  # the next plan knows of the restore, and voids the round first
            return None
        case _:
            assert_never(outcome)


def _independent(waiting: Sequence[Request]) -> Iterator[Request]:
    """append() checks idempotency keys and rations against earlier commits alone."""
    taken: set[object] = set()
    for request in waiting:
        if isinstance(request, Move) and (request.caller.player or request.caller.idempotency_key):
            claim = request.caller.player or (request.caller.name, request.caller.idempotency_key)
            if claim in taken:
                continue
            taken.add(claim)
        yield request


def _time_for(request: Request, state: State, known: Known) -> datetime:
    """A table's time never runs backwards."""
    now, table = max(known.now, state.occurred_at), state.table
    if isinstance(request, Skip):
        return max(table.due_at or now, state.occurred_at)
    if not isinstance(request, Move):
        return now
    if request.skips_to:
        return max(request.skips_to, state.occurred_at)
    if table.is_overdue(now) and not (table.deals_at and now >= table.deals_at):
        arrived_at = max(to_milliseconds(request.arrived_at), state.occurred_at)
        return now if table.is_overdue(arrived_at) else arrived_at
    return now


# What is owed


def _owed(request: Request, state: State, at: datetime, known: Known, place: int) -> list[Step] | None:
    """None if a move must wait to learn what that is."""
    owed: list[Step] = []
    if not state.head.version or not _sets_clock_off(request, state, known):
        return owed
    if state.table.is_overdue(at):
        if (end := _end_of_turn(request, state, known)) is None:
            return None if isinstance(request, Move) else owed
        owed.append(_decide_owed(state, end, CLOCK, at, known, place))
        state = owed[-1].after
    if known.exposure and (exposure := _exposure_of(state.table, known)):
        void = VoidRound(round=exposure.round, note=exposure.why)
        caller = request.caller if isinstance(request, Recovery) else SERVER
        owed.append(_decide_owed(state, void, caller, at, known, place + len(owed)))
    elif known.beacon and (deal := _due_deal(state.table, at, known.beacon)):
        owed.append(_decide_owed(state, deal, CLOCK, at, known, place + len(owed)))
    state = owed[-1].after if owed else state
    if isinstance(request, Move) and (called_off := orders.void_for(request, state)):
        owed.append(_decide_owed(state, called_off, request.caller, at, known, place + len(owed)))
        state = owed[-1].after
    if orders.must_close(state):
        owed.append(_close(state, at, known, place + len(owed)))
    return owed


def _sets_clock_off(request: Request, state: State, known: Known) -> bool:
    """Whether what the clock owes is to be done for this request."""
    match request:
        case Move() | Upkeep():
            return True
        case Recovery():
            return _exposure_of(state.table, known) is not None
        case Skip():
            return state.head.version == request.version
        case _:
            assert_never(request)


def _end_of_turn(request: Request, state: State, known: Known) -> TimeOut | RestartTurn | None:
    """For a table that is overdue. None until every process has said whether it still holds a move from the turn.

    In a pause it is also None for the clock, which would otherwise begin every turn again and again.
    """
    table = state.table
    if table.deadline is None:  # an idle table closes, outage or not
        return TimeOut()
    if _exposure_of(table, known):  # a time-out could deal the cards
        return RestartTurn()
    if orders.must_close(state) or orders.bets_are_barred(state):
        return RestartTurn()
    if isinstance(request, Skip):
        return TimeOut()
    if known.pause.since:
        return RestartTurn() if isinstance(request, Move) or table.beacon_round else None
    if (isinstance(request, Move) and request.skips_to) or _was_spoiled(table, table.deadline, known):
        return RestartTurn()
    return TimeOut() if known.uptime.through >= table.deadline else None


def _was_spoiled(table: Table, deadline: datetime, known: Known) -> bool:
    """Whether a move in this turn may have been lost through no fault of its player's."""
    uptime, beacon = known.uptime, known.beacon
    had_outage = uptime.since > table.turn_began
    had_no_time_to_retry = uptime.last_departure_at > deadline - timedelta(seconds=known.limits.retry_window)
    lost_the_beacon = beacon and (beacon.why_out_of_touch or (beacon.lost_at and beacon.lost_at >= table.turn_began))
    was_paused = known.pause.resumed_at is not None and known.pause.resumed_at > table.turn_began
    return had_outage or was_paused or had_no_time_to_retry or bool(lost_the_beacon)


def _exposure_of(table: Table, known: Known) -> Exposure | None:
    return known.exposure if known.exposure and table.commitment and table.round == known.exposure.round else None


def _due_deal(table: Table, at: datetime, beacon: BeaconNews) -> Deal | None:
    is_due = table.phase == "dealing" and table.deals_at and table.deals_at <= at
    signature = beacon.signatures.get(table.beacon_round or 0) if is_due else None
    return Deal(table.round, signature) if signature else None


def _close(state: State, at: datetime, known: Known, place: int) -> Step:
    return _decide_owed(state, CloseTable(), Caller(state.controls.drained_by), at, known, place, orders.DRAINED)


def _decide_owed(
    state: State, command: Command, caller: Caller, at: datetime, known: Known, place: int, note: str | None = None
) -> Step:
    move = Move(command=command, caller=caller, asked=steps.asked_for(state.table.id, command), arrived_at=0, note=note)
    return _step(move, decide(state.table, command, at, known.seeds), state, at, known, place)


# The move itself


def _decide_move(move: Move, state: State, at: datetime, known: Known, place: int) -> Step | NotStored:
    table, command, caller = state.table, move.command, move.caller
    if caller.player and not table.seat_of(caller.player):
        return NotStored(not_at_table())
    if not_stored := orders.turn_away(move, state):
        return not_stored
    decided: Sequence[Event] | Refusal | ProblemError
    if isinstance(command, TableCreated):
        decided = [command]
    elif isinstance(command, Cancel):
        decided = cancelled()
    elif move.seats and (table.seat_of(move.seats) or not has_room(table)):
        return NotStored()
    elif caller.at_versions is not None and state.head.version not in caller.at_versions:
        decided = ProblemError("version_mismatch", f"The table has moved: it is at version {state.head.version}.")
    elif (player := move.player_in_stay) and table.seat_of(player) and known.stays[player] != caller.in_stay:
        decided = ProblemError("wrong_stay", f"{player}'s stay at this table began with another `reference`.")
    else:
        decided = decide(table, command, at, known.seeds)
    if known.beacon and isinstance(decided, list) and (problem := _unsafe(move, table, known.beacon, known)):
        return NotStored(problem)
    return _step(move, decided, state, at, known, place)


def _unsafe(move: Move, table: Table, news: BeaconNews, known: Known) -> ProblemError | None:
    """For a move that the rules accept. The kernel cannot know whether the cards are already public."""
    command, round = move.command, table.beacon_round
    if isinstance(command, PlaceBet) and round and table.deals_at:
        if news.newest_round >= round:
            return NeedsBeaconError("The beacon has published this round's cards already.", news.beacon)
        if known.now + timedelta(seconds=known.system_lead) >= table.deals_at:
            return ProblemError("unavailable", "By this server's clock, the cards are due. Nothing was stored: retry.")
    if isinstance(command, TableCreated | StartRound | PlaceBet) and news.why_out_of_touch:
        return NeedsBeaconError(news.why_out_of_touch, news.beacon)
    if isinstance(command, VoidRound | CloseTable) and table.bets and not move.has_asked_relays:
        return NeedsBeaconError("The round must be dealt if it can be.", news.beacon, round)
    return None


def _step(
    move: Move, decided: Sequence[Event] | Refusal | ProblemError, state: State, at: datetime, known: Known, place: int
) -> Step:
    """With all that the decision took for granted, for append() to check under its lock."""
    table, life, lost_seed_key = state.table, known.limits.decision_life, None
    if isinstance(decided, list):
        if isinstance(move.command, PlaceBet) and table.deals_at:
            life = min(life, (table.deals_at - known.now).total_seconds())
        is_voided = RoundVoided in map(type, decided)
        if is_voided and table.seed_ref and known.seeds.reveal(table.id, table.round, table.seed_ref) is None:
            lost_seed_key = seed_key_id(table.seed_ref)
    return steps.step(
        state,
        move.command,
        decided,
        caller=move.caller,
        at=at,
        signer=known.signer,
        asked=move.asked,
        note=move.note,
        place=place,
        pause_changes=known.pause.changes,
        expires_at=known.database_time + life,
        secret_round_version=state.fold_from if table.commitment and not _exposure_of(table, known) else None,
        lost_seed_key=lost_seed_key,
        opened_for=None if state.head.version else move.seats,
    )
