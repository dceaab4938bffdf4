"""A history in words: each record with the balances after it, and the deadlines and refusals in their places."""

import heapq
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo

import msgspec
from cachetools import FIFOCache

from polish_bank import Event, Record, Table, events
from polish_bank.cards import winner
from polish_bank.games import rulebook_of
from polish_bank.records import advance
from polish_bank_api.disputes.sentences import card, sentence
from polish_bank_api.log.commands import StoredCommand

_PHASE_OF_COMMAND = {
    "open_bank": "awaiting_deposit",
    "start_round": "between_rounds",
    "place_bet": "betting",
    "pass_round": "betting",
    "close_betting": "betting",
    "cut": "cutting",
}
_TURNS = {
    "awaiting_deposit": "to open the bank",
    "between_rounds": "to start a round",
    "betting": "to bet",
    "cutting": "to cut",
}
_UNCUT_MEANS = (
    "That is what the clock would have dealt, and whoever holds the seed key could have known it. It is not what the "
    "players lost or were spared: a cut or another bet would have changed the cards."
)
_REMEMBERED_TIME_OUTS = 100


def story(
    records: Iterable[Record], remarks: Iterable[StoredCommand] = (), player: str | None = None, zone: tzinfo = UTC
) -> Iterator[str]:
    """`remarks` are the refused commands, and those with a note. With a `player`, only what concerns them is told."""
    teller = _Teller(player, zone)
    entries: Iterable[Record | StoredCommand] = heapq.merge(records, remarks, key=_place)
    for entry in entries:
        yield from teller.tell_remark(entry) if isinstance(entry, StoredCommand) else teller.tell_record(entry)


def _place(entry: Record | StoredCommand) -> tuple[int, bool]:
    """A refusal has the version that the table had then, so it comes after that record."""
    return entry.version, isinstance(entry, StoredCommand)


class _Teller:
    def __init__(self, player: str | None, zone: tzinfo) -> None:
        self._player, self._zone = player, zone
        self._table: Table | None = None
        self._before_command: Table | None = None
        self._starts_command = True
        # Deadlines, by phase and by round or banker
        self._missed = FIFOCache[tuple[str, object], datetime](_REMEMBERED_TIME_OUTS)

    def tell_record(self, record: Record) -> Iterator[str]:
        before, event, at = self._table, record.event, record.occurred_at
        table = self._table = advance(before, record)
        if starts_command := self._starts_command:
            self._before_command = before
            if record.actor is None and before and before.deadline and not isinstance(event, events.TurnRestarted):
                self._note_time_out(before, before.deadline)
                if self._waits_for_player(before):
                    yield self._line(None, before.deadline, f"The time {_TURNS[before.phase]} runs out.")
        self._starts_command = record.ends_command
        if isinstance(event, events.BankHandedOver):  # its new banker has a new turn, and is late for no old one
            for turn in [turn for turn in self._missed if turn[1] == event.new_banker]:
                del self._missed[turn]

        if self._concerns_player(before, table, event):
            sender = _sender(record.actor, before) if starts_command else None
            source = f" Sent with {sender}'s own token." if sender else ""
            yield self._line(record.version, at, _sentence_at(before, event) + source + self._balances(table, event))
            if _is_an_order(event, before) and record.actor:
                yield self._line(None, None, f"The command came from {record.actor}.")
            if isinstance(event, events.RoundVoided) and before:
                yield from (self._line(None, None, text) for text in _about_void(record.actor, event, before))
        earlier = self._before_command
        is_new_turn = earlier is None or (earlier.phase, earlier.deadline) != (table.phase, table.deadline)
        if record.ends_command and is_new_turn and table.deadline and self._waits_for_player(table):
            yield self._line(None, None, f"The deadline {_TURNS[table.phase]} is {self._time(table.deadline)}.")
        if isinstance(event, events.BettingClosed) and table.deals_at and self._waits_for_player(table):
            yield self._line(None, None, f"The beacon publishes the cards at {self._time(table.deals_at)}.")

    def tell_remark(self, command: StoredCommand) -> Iterator[str]:
        request = msgspec.json.decode(command.request)
        if command.code and self._player in (None, request.get("player")):
            yield from self._tell_refusal(command, request)
        elif not command.code and self._player in (None, request.get("player", self._player)):
            yield self._line(None, None, f"The reason given: {command.detail}")

    def _tell_refusal(self, refused: StoredCommand, request: dict[str, object]) -> Iterator[str]:
        asked = ", ".join(f"{name} {value}" for name, value in request.items() if name not in ("player", "entropy"))
        who = request.get("player", refused.actor)
        text = f"REFUSED: {who}'s {refused.name}{f' ({asked})' if asked else ''}. {refused.detail} [{refused.code}]"
        yield self._line(None, refused.occurred_at, text)
        turn = _PHASE_OF_COMMAND.get(refused.name, ""), request.get("round", request.get("player"))
        if deadline := self._missed.get(turn):
            late = (refused.occurred_at - deadline).total_seconds()
            yield self._line(None, None, f"It came {late:,.3f} s after the deadline {_TURNS[turn[0]]}.")

    def _note_time_out(self, table: Table, deadline: datetime) -> None:
        turn = table.phase, table.round if table.round_is_open else table.banker
        self._missed[turn] = deadline

    def _waits_for_player(self, table: Table) -> bool:
        if self._player is None:
            return True
        if table.phase == "betting":
            return table.seat_of(self._player) is not None
        return self._player in (table.banker, *(bet.player for bet in table.bets))

    def _concerns_player(self, before: Table | None, table: Table, event: Event) -> bool:
        if self._player is None or self._player in _named(event):
            return True
        if isinstance(event, events.TurnRestarted):
            return self._waits_for_player(table)
        if isinstance(event, events.RoundSettled | events.RoundVoided):
            return before is not None and before.banker == self._player
        in_play = self._player in (table.banker, *(bet.player for bet in table.bets))
        return in_play and isinstance(event, events.PackCut | events.CardsDealt | events.RoundStarted)

    def _balances(self, table: Table, event: Event) -> str:
        shown = _named(event) if self._player is None else [self._player]
        balances = [f"{seat.player} {seat.chips}" for seat in table.seats if seat.player in shown]
        if isinstance(event, events.BankOpened | events.RoundSettled | events.RoundStarted):
            balances.append(f"bank {table.bank}")
        return f"  [{', '.join(balances)}]" if balances else ""

    def _line(self, version: int | None, at: datetime | None, text: str) -> str:
        time = "" if at is None else self._time(at)
        return f"{version or '':>5}  {time:{24 if self._zone is UTC else 29}}  {text}"

    def _time(self, at: datetime) -> str:
        text = at.astimezone(self._zone).isoformat(timespec="milliseconds")
        return text.replace("+00:00", "Z") if self._zone is UTC else text


def _is_an_order(event: Event, before: Table | None) -> bool:
    """A closing or a removal. A player who was to be removed after the round goes in whichever command ends it."""
    if isinstance(event, events.PlayerLeft | events.LeaveRequested):
        seat = before and before.seat_of(event.player)
        return event.reason == "removed" and not (seat and seat.status == "leaving")
    return isinstance(event, events.TableClosed)


def _sentence_at(table: Table | None, event: Event) -> str:
    if isinstance(event, events.TurnRestarted) and table and table.beacon_round:
        return "An outage, a pause or a removal interrupted the betting, so nobody is blamed for not having bet."
    return sentence(event)


def _about_void(actor: str | None, event: events.RoundVoided, table: Table) -> Iterator[str]:
    yield "The clock did this." if actor is None else f"The command came from {actor}."
    if table.beacon_round:
        if table.bets:
            yield f"The beacon's round {table.beacon_round} gives the cards. /verify shows who would have won."
    elif event.seed is None:
        yield "The seed was not published, so nobody can say what the cards would have been."
    elif table.bets:
        banker_card, cards = rulebook_of(table.rules).deal(table, bytes.fromhex(event.seed))
        hands = f"{card(banker_card)} against {' '.join(map(card, cards))}"
        yield f"Uncut, the cards would have been {hands}: a win for the {winner(banker_card, cards)}."
        yield _UNCUT_MEANS


def _sender(actor: str | None, table: Table | None) -> str | None:
    """The player whose token sent a command. Its actor is KEYNAME/PLAYER."""
    player = (actor or "").partition("/")[2]
    return player if table and table.seat_of(player) else None


def _named(event: Event) -> list[str | None]:
    """The players that an event names."""
    names = [getattr(event, field, None) for field in ("player", "banker", "old_banker", "new_banker", "cutter")]
    return [*names, *(payout.player for payout in getattr(event, "payouts", ()))]
