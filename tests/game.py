"""A table played in memory through the kernel, with sealed records and receipts."""

import json
import random
from datetime import UTC, datetime, timedelta

from msgspec.structs import asdict

import polish_bank as pb
from polish_bank.commands import COMMAND_NAMES, COMMANDS_BY_NAME, ClockCommand
from polish_bank.decide import refusal_of
from polish_bank.events import TableCreated
from polish_bank.evidence import write_evidence
from polish_bank.receipts import Refused, SignedRefusal, Signer
from polish_bank.records import Head, seal, timestamp
from polish_bank_api.beacon.private import PrivateBeacon

START = datetime(2026, 12, 25, 18, 0, tzinfo=UTC)
TABLE_ID = "18c59143-ebbb-450f-ad4c-bad88281e3a7"
SIGNER = Signer(bytes(range(32)))
KEYS = {SIGNER.kid: SIGNER.public_key}
NAMES = ["ada", "bo", "Łucja", "</script>", "=1+1", '🂡 \u2028 "q" \\']
BEACON = PrivateBeacon(b"for tests", period=1)
GAME_3 = {"game": "polish_bank/3", "beacon": BEACON.beacon}


class Game:
    def __init__(self, seed=0, start=START, table_id=TABLE_ID, **rules):
        self.random = random.Random(seed)
        self.seeds = pb.KeyedSeeds({"k": b"k" * 32}, self.random.randbytes)
        self.now = start
        self.table = pb.new_table(table_id, pb.Rules(**{"deposit": 100} | rules), self.now)
        self.head, self.records, self.receipts = Head(table_id), [], []
        self.store([TableCreated(self.table.rules, {})], "lobby")

    def store(self, events, actor):
        records, self.head = seal(self.head, events, self.now, actor)
        self.records += records
        self.receipts.append(SIGNER.sign(self.head))

    def attempt(self, command):
        decided = pb.decide(self.table, command, self.now, self.seeds)
        if not isinstance(decided, pb.Refusal):
            self.table = pb.fold(self.table, decided, self.now)
            self.store(decided, None if isinstance(command, ClockCommand) else "lobby")
        return decided

    def refusal(self, command, code=None, **changed):
        """A signed refusal of the command here and now, with the rules' own code unless one is given."""
        request = {name: value for name, value in asdict(command).items() if value is not None}
        refused = {
            "command": COMMAND_NAMES[type(command)],
            "request": request,
            "code": code or refusal_of(self.table, command, self.now).code,
            "occurred_at": timestamp(self.now),
            "actor": "lobby",
            "idempotency_key": None,
            "if_match": None,
        }
        return SIGNER.sign(SignedRefusal(**asdict(self.head), refused=Refused(**refused | changed)))

    def lose_seed_key(self):
        """Void the open round as if its key were lost, and then go on with the very same key."""
        seeds, self.seeds = self.seeds, pb.KeyedSeeds({"another": b"n"}, self.random.randbytes)
        self.play(pb.Cut(self.table.cutter, self.table.round, 7, "e" * 16))
        self.seeds = seeds
        return self

    def play(self, *commands):
        """Play commands that must be accepted, and give the last one's events."""
        events = []
        for command in commands:
            events = self.attempt(command)
            assert not isinstance(events, pb.Refusal), (command, events)
        return events

    def seat(self, *players, chips=1000):
        self.play(*(pb.Join(player, chips) for player in players))
        return self

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)

    def time_out(self):
        self.now = self.table.time_out_at
        return self.play(pb.TimeOut())

    def deal(self, signature=None):
        self.now = max(self.now, self.table.deals_at)
        return self.play(pb.Deal(self.table.round, signature or BEACON.sign(self.table.beacon_round)))

    def restart_turn(self):
        self.now = self.table.deadline
        return self.play(pb.RestartTurn())

    def start(self):
        if self.table.phase == "awaiting_deposit":
            self.play(pb.OpenBank(self.table.banker))
        self.play(pb.StartRound(self.table.banker))
        return self

    def bet(self, **bets):
        """Bring the table as far as the cut, with these bets down."""
        self.start().play(*(pb.PlaceBet(player, self.table.round, amount) for player, amount in bets.items()))
        for player in self.table.undecided:
            self.play(pb.PassRound(player, self.table.round))
        if self.table.phase == "betting":
            self.play(pb.CloseBetting(self.table.banker, self.table.round))
        return self

    def round(self, winner, **bets):
        return self.bet(**bets).cut(winner)

    def cut(self, winner):
        """Cut so that `winner` wins, by trying entropy as only the holder of the seed can."""
        while True:
            cut = pb.Cut(self.table.cutter, self.table.round, 7, self.random.randbytes(8).hex())
            if pb.decide(self.table, cut, self.now, self.seeds)[2].winner == winner:
                return self.play(cut)

    def play_at_random(self, rounds):
        """Make legal moves of every kind, and let deadlines pass, until that many rounds have ended."""
        while self.table.round < rounds or self.table.round_is_open:
            self.wait(self.random.randrange(300) / 1000)
            if self.table.deadline and (self.table.is_overdue(self.now) or self.random.random() < 0.08):
                self.wait(max(self.table.rules.turn_seconds, self.table.rules.betting_seconds or 0))
                self.play(pb.RestartTurn() if self.random.random() < 0.25 else pb.TimeOut())
            elif self.table.phase == "dealing" and self.random.random() < 0.6:
                if self.random.random() < 0.9:
                    self.deal()
                else:
                    self.now = self.table.deals_at + timedelta(hours=1)
                    self.play(pb.VoidRound(self.table.round, "The beacon has died."))
            else:
                offered = list(map(as_fields, pb.actions(self.table)))
                players = [seat.player for seat in self.table.seats]
                name, fields = random_move(self.random, offered, players, self.table.round, self.table.rules.deposit)
                self.play(COMMANDS_BY_NAME[name](**fields))
        return self

    def evidence(self):
        return json.loads(write_evidence(self.records, self.receipts))

    def chips(self):
        return {seat.player: seat.chips for seat in self.table.seats}


def as_fields(action):
    return {"command": action.command, "player": action.player, "min": action.min, "max": action.max}


WEIGHTS = {"place_bet": 30, "cut": 60, "open_bank": 40, "start_round": 40, "close_betting": 15, "join": 8}
WEIGHTS |= {"pass_round": 6, "sit_in": 15}


def random_move(rng, actions, seated, round, deposit):
    """A command's name and fields, drawn from what a table offers. It never closes the table."""
    newcomers = [name for name in NAMES if name not in seated]
    actions = [a for a in actions if a["command"] != "close_table" and (newcomers or a["command"] != "join")]
    [action] = rng.choices(actions, [WEIGHTS.get(action["command"], 1) for action in actions])
    name, fields = action["command"], {"player": action["player"]}
    entropy = rng.choice([None, rng.randbytes(8).hex()])
    if name == "join":
        fields = {
            "player": rng.choice(newcomers),
            "chips": action["min"] + rng.randrange(5 * deposit),
            "reference": entropy,
        }
    elif name == "buy_chips":
        fields["chips"] = rng.randint(1, 3 * deposit)
    elif name == "place_bet":
        amount = rng.choice([action["max"], rng.randint(action["min"], action["max"])])
        fields |= {"round": round, "amount": amount, "entropy": entropy}
    elif name == "cut":
        fields |= {"round": round, "position": rng.randint(1, action["max"]), "entropy": entropy}
    elif name == "cash_out":
        fields |= {"chips": rng.choice([action["max"], rng.randint(1, action["max"])]), "reference": entropy}
    elif name in ("close_betting", "pass_round"):
        fields["round"] = round
    elif name == "leave":
        fields["reason"] = rng.choice([None, "removed"])
    elif name == "void_round":
        fields = {"round": round, "note": "A <b>test</b>."}
    return name, fields


def any_command(rng, table):
    """A well-formed command that takes no account of what the table offers."""
    values = {
        "player": rng.choice([*(seat.player for seat in table.seats), table.banker or "ada", "nobody"]),
        "round": rng.choices([max(table.round, 1), table.round + 1], [9, 1])[0],
        "chips": rng.choice([1, 10, 60, 10**12]),
        "amount": rng.choice([1, 2, 5, 9, 30, 10**6]),
        "position": rng.choice([1, 31, 32, 51]),
        "seat": rng.choice([None, 0, 3, 11]),
        "note": "Why not?",
    }
    command = rng.choice([each for each in COMMAND_NAMES if not issubclass(each, ClockCommand)] + [pb.PlaceBet] * 4)
    return command(**{name: values[name] for name in command.__struct_fields__ if name in values})
