"""Legal and illegal commands and time-outs in every game, under random rules, with the chips counted apart."""

from datetime import timedelta
from functools import cache, wraps

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from msgspec.structs import replace

import polish_bank as pb
from polish_bank import events as e
from polish_bank.audit import command_of
from polish_bank.commands import COMMAND_NAMES, COMMANDS_BY_NAME
from polish_bank.evidence import read_evidence, verify, write_evidence
from tests.game import BEACON, GAME_3, KEYS, NAMES, START, Game, as_fields, random_move

players = st.sampled_from(NAMES)
PLAYER_ONLY = (pb.OpenBank, pb.StartRound, pb.SurrenderBank, pb.Leave, pb.SitOut, pb.SitIn)
amounts = st.integers(1, 60) | st.just(10**12)


@st.composite
def house_rules(draw):
    return {
        "game": "polish_bank/2",
        "turn_seconds": draw(st.integers(1, 5)),
        "min_buy_in": draw(st.integers(0, 10)),
        "share_room": draw(st.booleans()),
        "max_bank_rounds": draw(st.none() | st.integers(1, 4)),
        "rake_bps": draw(st.integers(0, 5000)),
        "idle_seconds": draw(st.none() | st.integers(5, 12)),
    }


@st.composite
def rules(draw):
    min_bet = draw(st.integers(1, 5))
    return {
        "min_bet": min_bet,
        "deposit": draw(st.integers(2 * min_bet, 40)),
        "max_bet": draw(st.none() | st.integers(min_bet, 30)),
        "pack": draw(st.sampled_from([32, 52])),
        "seats": draw(st.integers(2, 6)),
        "turn_seconds": draw(st.none() | st.integers(1, 5)),
    }


@cache
def any_command(round):
    rounds = st.sampled_from([max(round, 1), round + 1])
    return st.one_of(
        st.builds(pb.Join, players, st.integers(0, 200), st.none() | st.integers(0, 7)),
        st.builds(pb.BuyChips, players, amounts),
        st.builds(pb.PlaceBet, players, rounds, amounts),
        st.builds(pb.Cut, players, rounds, st.integers(1, 51)),
        st.builds(pb.CloseBetting, players, rounds),
        st.builds(pb.PassRound, players, rounds),
        st.builds(pb.CashOut, players, amounts),
        st.builds(pb.VoidRound, rounds, st.just("why")),
        *(st.builds(command, players) for command in PLAYER_ONLY),
    )


def deal_at(table):
    return pb.Deal(table.round, BEACON.sign(table.beacon_round))


def share(table):
    """What `share_room` allows each undecided punter."""
    return max(table.rules.min_bet, table.room_for_bets // max(1, len(table.undecided)))


def probes(table):
    """Every command for everyone, with numbers on both sides of each limit, and the number that `actions` bounds."""
    round, rules = max(table.round, 1), table.rules
    limits = {rules.min_bet, rules.max_bet or 1, table.room_for_bets, *(seat.chips for seat in table.seats)}
    limits |= {share(table), *(seat.chips - (rules.min_buy_in or 0) for seat in table.seats)}
    stakes = {n for limit in limits for n in (limit - 1, limit, limit + 1) if 1 <= n <= 10**12}
    for player in [*(seat.player for seat in table.seats), "stranger"]:
        yield from ((command(player), None) for command in PLAYER_ONLY)
        yield from ((command(player, round), None) for command in (pb.CloseBetting, pb.PassRound))
        yield from ((pb.CashOut(player, chips), chips) for chips in stakes)
        yield from ((pb.BuyChips(player, chips), chips) for chips in (1, 10**12))
        yield from ((pb.PlaceBet(player, round, amount), amount) for amount in stakes)
        yield from ((pb.Cut(player, round, position), position) for position in (1, 31, 32, 51))
    yield from ((pb.Join("stranger", chips), chips) for chips in (0, rules.min_buy_in or 0, 10**12))
    yield from [(pb.VoidRound(round, "why"), None), (pb.CloseTable(), None)]


def same_command(recognised, sent):
    """A record names the seat that a `join` took, and does not tell a null `reason` from `left`."""
    if isinstance(sent, pb.Join) and sent.seat is None:
        return replace(recognised, seat=None) == sent
    return recognised == (replace(sent, reason=None) if getattr(sent, "reason", None) == "left" else sent)


def of_each_table(check):
    """An invariant that depends on the table alone, and so is checked once for each."""

    @invariant()
    @wraps(check)
    def unless_checked(self):
        if self.checked_at.get(check) != self.game.head:
            self.checked_at[check] = self.game.head
            check(self)

    return unless_checked


class Play(RuleBasedStateMachine):
    house_rules = st.just({})

    @initialize(rules=rules(), seed=st.integers(0, 2**32), data=st.data())
    def create(self, rules, seed, data):
        self.game = Game(seed, **rules | data.draw(self.house_rules))
        self.brought = 0  # chips in, less chips out and rake
        self.rounds_at_triple, self.checked_at = 0, {}

    def send(self, command):
        game = self.game
        if game.table.is_overdue(game.now) and not isinstance(command, pb.TimeOut | pb.RestartTurn):
            self.send(pb.TimeOut())
        table, decided = game.table, game.attempt(command)
        if isinstance(decided, pb.Refusal):
            return
        records = [pb.read_record(record) for record in game.records[-len(decided) :]]
        assert same_command(command_of(table, records), command), "a command was not recognised from its events"
        if table.rules.share_room and table.undecided and game.table.undecided:
            assert set(game.table.undecided) <= set(table.undecided)
            assert share(game.table) >= share(table), "a punter's share shrank"
        for event in decided:
            before, table = table, pb.evolve(table, event, game.now)
            self.watch(before, event, table)

    def watch(self, before, event, after):
        if isinstance(event, e.PlayerJoined | e.ChipsBought):
            self.brought += event.chips
        elif isinstance(event, e.PlayerLeft | e.ChipsCashedOut):
            self.brought -= event.chips
        elif isinstance(event, e.BankHandedOver):
            rake = max(0, before.bank - before.rules.deposit) * (before.rules.rake_bps or 0) // 10_000
            assert (event.paid_out, after.bank, after.bets) == (before.bank - rake, 0, ())
            self.brought -= rake
            self.rounds_at_triple = 0
        elif isinstance(event, e.CardsDealt):
            assert self.rounds_at_triple == 0, "a second round was dealt after the bank had tripled"
            self.rounds_at_triple += before.bank >= 3 * before.rules.deposit

        balances = [after.bank, *(seat.chips for seat in after.seats), *(bet.amount for bet in after.bets)]
        assert sum(balances) == self.brought, "a chip was made or lost"
        assert min(balances) >= 0
        assert 2 * sum(bet.amount for bet in after.bets) <= after.bank, "the bank could not pay"
        if before.banker and not isinstance(event, e.BankHandedOver | e.ChipsBought):
            assert after.seat_of(before.banker).chips <= before.seat_of(before.banker).chips, "the banker was paid"

    @rule(moves=st.integers(1, 12))
    def play_legally(self, moves):
        game = self.game
        for _ in range(moves):
            if game.table.is_overdue(game.now):
                self.send(pb.TimeOut())
            table, head = game.table, game.head
            if not pb.actions(table):  # it is closed, or everyone is leaving and waits for the beacon
                return
            offered, seated = list(map(as_fields, pb.actions(table))), [seat.player for seat in table.seats]
            name, fields = random_move(game.random, offered, seated, table.round, table.rules.deposit)
            self.send(COMMANDS_BY_NAME[name](**fields))
            assert game.head != head, "an offered move was refused"

    @precondition(lambda self: self.game.table.rules.beacon)
    @rule(rounds=st.integers(1, 3))
    def play_whole_rounds(self, rounds):
        for _ in range(rounds):
            self.play_legally(6)
            game = self.game
            if game.table.phase == "dealing":
                game.now = max(game.now, game.table.deals_at)
                self.send(deal_at(game.table))
                assert not game.table.round_is_open

    @rule(data=st.data())
    def try_anything(self, data):
        self.send(data.draw(any_command(self.game.table.round)))

    @precondition(lambda self: self.game.table.rules.turn_seconds)
    @rule(seconds=st.sampled_from([0.5, 1, 5]), by_clock=st.sampled_from([None, pb.TimeOut(), pb.RestartTurn()]))
    def wait(self, seconds, by_clock):
        self.game.wait(seconds)
        if by_clock:
            self.send(by_clock)

    @of_each_table
    def actions_offer_exactly_what_decide_accepts(self):
        table = self.game.table
        offered = {(action.command, action.player): action for action in pb.actions(table)}
        accepted = set()
        for command, number in probes(table):
            name = COMMAND_NAMES[type(command)]
            key = name, None if name == "join" else getattr(command, "player", None)
            is_offered = key in offered and (number is None or offered[key].min <= number <= offered[key].max)
            is_accepted = not isinstance(pb.decide(table, command, START, self.game.seeds), pb.Refusal)
            assert is_offered == is_accepted, command
            accepted |= {key} if is_accepted else set()
        assert accepted == offered.keys()

    @of_each_table
    def the_table_can_be_closed_with_every_chip_paid_out(self):
        table = self.game.table
        if table.deals_at and table.bets:  # in game 3, only once the beacon is an hour late
            assert pb.decide(table, pb.CloseTable(), START, self.game.seeds).code == "bets_are_down"
            at = table.deals_at + timedelta(hours=1)
            if table.deadline:
                table = pb.fold(table, pb.decide(table, pb.TimeOut(), at, self.game.seeds), at)
        else:
            at = START
        events = [] if table.phase == "closed" else pb.decide(table, pb.CloseTable(), at, self.game.seeds)
        rake = sum(event.rake or 0 for event in events if isinstance(event, e.BankHandedOver))
        assert sum(event.chips for event in events if isinstance(event, e.PlayerLeft)) + rake == self.brought
        closed = pb.fold(table, events, table.turn_began)
        assert (closed.phase, closed.seats, closed.bets, closed.bank, closed.deadline) == ("closed", (), (), 0, None)
        assert pb.actions(closed) == []

    @of_each_table
    def stored_events_fold_to_the_live_table_from_any_beginning(self):
        records = [pb.read_record(record) for record in self.game.records]
        for start, record in enumerate(records):
            if isinstance(record.event, e.TableCreated | e.RoundStarted):
                replayed, live = pb.replay(records[start:]), self.game.table
                assert (replayed, replayed.deadline, replayed.closes_at) == (live, live.deadline, live.closes_at)

    def teardown(self):
        if hasattr(self, "game"):
            evidence = read_evidence(write_evidence(self.game.records, self.game.receipts))
            assert verify(evidence, KEYS).findings == []


class HousePlay(Play):
    house_rules = house_rules()

    @of_each_table
    def the_clock_alone_ends_every_round_lets_every_leaver_go_and_then_stops_or_closes(self):
        table = self.game.table
        leavers = {seat.player for seat in table.seats if seat.status == "leaving"}
        for _ in range(len(table.seats) + 3):  # betting, cutting, each player's turn at the bank, and closing
            assert not (table.deadline and table.closes_at)
            if at := table.due_at:
                command = deal_at(table) if table.phase == "dealing" else pb.TimeOut()
                table = pb.fold(table, pb.decide(table, command, at, self.game.seeds), at)
        assert (table.time_out_at, table.round_is_open, table.leave_requests) == (None, False, ())
        assert leavers.isdisjoint(seat.player for seat in table.seats)
        assert (table.phase == "closed") == bool(table.rules.idle_seconds)


class BeaconPlay(HousePlay):
    house_rules = st.builds(
        lambda rules, seconds: rules | GAME_3 | {"betting_seconds": seconds}, house_rules(), st.integers(1, 5)
    )

    def watch(self, before, event, after):
        super().watch(before, event, after)
        if isinstance(event, e.BetPlaced):
            assert self.game.now + timedelta(seconds=3) < before.deals_at, "a bet came too near to the cards"
        if isinstance(event, e.RoundVoided) and before.bets:
            assert self.game.now >= before.deals_at + timedelta(hours=1), "a round with a bet was called off"


TestPlay, TestHousePlay, TestBeaconPlay = Play.TestCase, HousePlay.TestCase, BeaconPlay.TestCase
TestPlay.settings = TestHousePlay.settings = TestBeaconPlay.settings = settings(
    max_examples=30, stateful_step_count=40, derandomize=True, deadline=None, database=None
)
