"""Whatever tokens ask for, in whatever order, they make no chip, move nobody else's, and read only what is theirs."""

import random
import uuid

from hypothesis import given, settings
from hypothesis import strategies as st

from polish_bank.commands import COMMAND_NAMES
from tests.parts.callers import next_move

READS = ["", "?version={n}", "/events", "/events?after={n}", "/rounds/{round}", "/rounds/{round}/evidence", "/evidence"]
LISTS = ["tables", "rounds", "commands", "movements", "statement", "events", "players"]
FIELDS = {command: kind.__struct_fields__ for kind, command in COMMAND_NAMES.items()}


def any_command(rng, table, players):
    """A legal move of anyone's, or else any command with plausible fields."""
    if rng.random() < 0.75:
        name, fields = next_move(rng, table)
        return name, {field: value for field, value in fields.items() if field not in ("reference", "reason")}
    name = rng.choice(list(FIELDS))
    values = {"player": rng.choice(players), "round": max(1, table["round"]), "note": "x"}
    values |= dict.fromkeys(["chips", "amount", "position"], rng.randint(1, 9))
    return name, {field: values[field] for field in FIELDS[name] if field in values}


def versions_in(value):
    """Of every record and every view of a table in an answer."""
    if isinstance(value, list):
        return {version for each in value for version in versions_in(each)}
    if not isinstance(value, dict):
        return set()
    return {value["version"]} if "hash" in value or "phase" in value else versions_in(list(value.values()))


def latest_stay(records, player):
    """The versions from their last `player_joined` to the end of the command in which they left, if they have."""
    stay, is_seated, is_readable = set(), False, False
    for record in records:
        event = record["event"]
        if event["type"] == "player_joined" and event["player"] == player:
            stay, is_seated, is_readable = set(), True, True
        elif event["type"] == "player_left" and event["player"] == player:
            is_seated = False
        if is_readable:
            stay.add(record["version"])
            is_readable = is_seated or not record["ends_command"]
    return stay


def own_rounds(records, player):
    """The versions in the commands of the rounds that they banked or bet in."""
    rounds, current, is_in_it = set(), None, False
    for record in records:
        event, version = record["event"], record["version"]
        if event["type"] == "round_started":
            current, is_in_it, has_ended = set(), event["banker"] == player, False
        if current is not None:
            current.add(version)
            is_in_it |= event["type"] == "bet_placed" and event["player"] == player
            rounds |= current if is_in_it else set()
            has_ended |= event["type"] in ("round_settled", "round_voided")
            current = None if has_ended and record["ends_command"] else current
    return rounds


def check_command(before, answer, player):
    """Chips come on through no event, and a seat pays or is cashed out only by its own player's wish."""
    leaving = {seat["player"] for seat in before["seats"] if seat.get("status") == "leaving"}
    for event in (record["event"] for record in answer["events"]):
        assert event["type"] not in ("player_joined", "chips_bought", "table_closed")
        if event["type"] in ("bet_placed", "chips_cashed_out", "leave_requested", "bank_opened"):
            assert event.get("player", event.get("banker")) == player
        if event["type"] == "player_left":
            assert event["player"] in {player, *leaving}

    def held(table):
        return table["bank"] + sum(s["chips"] for s in table["seats"]) + sum(b["amount"] for b in table["bets"])

    gone = sum(record["event"].get("chips", 0) + record["event"].get("rake", 0) for record in answer["events"])
    assert held(before) == held(answer["table"]) + gone


def test_no_sequence_of_tokens_requests_makes_a_chip_moves_anothers_or_reads_what_is_not_its_own(server, monkeypatch):
    monkeypatch.setattr("polish_bank_api.access.rate_limits.BURST", 10**6)
    seen = set()

    @settings(max_examples=6, deadline=None, derandomize=True, database=None)
    @given(seed=st.integers(0, 2**32), game=st.sampled_from(["polish_bank/1", "polish_bank/2"]))
    def play(seed, game):
        rng, players = random.Random(seed), [f"{name}-{uuid.uuid4().hex[:6]}" for name in ("ada", "bo", "cy", "di")]
        table, devices = server.table(*players[:3], game=game), {each: server.device(each) for each in players}
        for _ in range(70):
            before = table.get()
            name, fields = any_command(rng, before, players)
            player = fields["player"] if fields.get("player") in players and rng.random() < 0.8 else rng.choice(players)
            response = table.via(devices[player]).send(name, **fields)
            seen.add(response.status_code)
            if response.is_success:
                check_command(before, response.json(), player)
            else:
                assert table.get() == before
            if rng.random() < 0.1:
                table.send("join", player=rng.choice(players), chips=500)

            player = rng.choice(players)
            read = rng.choice(READS).format(n=rng.randint(1, before["version"]), round=rng.randint(1, 3))
            listed = f"/v1/{rng.choice(LISTS)}?player={rng.choice(players)}"
            response = devices[player].http.get(path := rng.choice([table.path + read, listed]))
            if response.is_success:
                assert path != listed or path.endswith(player)
                own = own_rounds if "/rounds/" in path else latest_stay
                assert versions_in(response.json()) <= own(table.records(), player), path
                seen.add("a read")

    play()
    assert seen >= {200, 403, 409, "a read"}
