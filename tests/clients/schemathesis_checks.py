"""Checks that Schemathesis runs beside its own."""

import schemathesis

# JSON Schema cannot relate two fields, or know the feed's size, the cursors given out or the keys used.
BEYOND_THE_SCHEMA = {"invalid_rules", "invalid_cursor", "idempotency_key_reused", "invalid_period", "invalid_size"}


@schemathesis.check
def valid_input_is_never_called_malformed(ctx, response, case):
    if case.meta and case.meta.generation.mode.is_positive and response.status_code in (400, 413, 415, 422):
        assert response.json()["code"] in BEYOND_THE_SCHEMA, response.text


@schemathesis.check
def each_problem_code_is_documented_for_its_operation(ctx, response, case):
    documented = case.operation.definition.raw["responses"].get(str(response.status_code), {})
    if response.status_code >= 400 and response.status_code != 405:
        assert response.json()["code"] in documented.get("x-problem-codes", ()), response.text


@schemathesis.hook
def before_load_schema(ctx, raw_schema):
    """The spec's links have no bodies, for OpenAPI Generator's sake. With them, a scenario gets further into a game."""
    table = "$response.body#/table"
    players = dict.fromkeys(["open_bank", "start_round", "close_betting", "leave"], f"{table}/banker")
    players |= {"place_bet": f"{table}/seats/1/player", "pass_round": f"{table}/undecided/0", "cut": f"{table}/cutter"}
    bodies = {name: {"player": player} for name, player in players.items()}
    for name in "place_bet", "pass_round", "close_betting", "cut", "void_round":
        bodies.setdefault(name, {})["round"] = f"{table}/round"
    for path in raw_schema["paths"].values():
        for name, link in path.get("post", {}).get("responses", {}).get("200", {}).get("links", {}).items():
            link |= {"requestBody": bodies[name]} if name in bodies else {}


@schemathesis.hook
def before_call(ctx, case, kwargs):
    """A poll that may wait would wait in vain, hundreds of times."""
    if str((case.query or {}).get("wait")) in map(str, range(1, 31)):
        case.query["wait"] = 0
