import copy
import json
import os
import subprocess
import sys
from typing import get_args

import pytest

from polish_bank_api.errors import ProblemCode
from polish_bank_api.http.problems import CATALOGUE
from tests.breaking_changes import breaking_changes
from tests.parts.commands import ROOT

SPEC = json.loads((ROOT / "openapi/openapi.json").read_bytes())
RELEASED = json.loads(subprocess.check_output(["git", "show", "465b3ca:openapi/openapi.json"], cwd=ROOT))


def test_the_committed_spec_is_the_one_that_is_served(server):
    assert server.get("/openapi.json") == SPEC, "run `make openapi`"


@pytest.mark.parametrize("hash_seed", ["1", "4"])
def test_every_process_prints_the_committed_spec_in_the_same_order(hash_seed):
    printed = subprocess.check_output(
        [sys.executable, "-m", "polish_bank_api.http.openapi"], env=os.environ | {"PYTHONHASHSEED": hash_seed}
    )
    assert printed == (ROOT / "openapi/openapi.json").read_bytes(), "run `make openapi`"


def test_every_code_that_can_reach_the_wire_is_in_the_catalogue_and_the_spec():
    codes = {code for literal in get_args(ProblemCode) for code in get_args(literal)}
    assert codes - CATALOGUE.keys() == {"time_out_due", "bad_signature"}
    responses = [each for path in SPEC["paths"].values() for op in path.values() for each in op["responses"].values()]
    assert CATALOGUE.keys() - {code for each in responses for code in each.get("x-problem-codes", ())} == {
        "method_not_allowed",
        "request_timeout",
    }, "only these can come from any route"


def test_nothing_breaks_a_client_of_the_released_spec():
    assert breaking_changes(RELEASED, SPEC) == []


def schema(spec, name):
    return spec["components"]["schemas"][name]


def lobby(spec):
    return spec["paths"]["/v1/tables"]["get"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda spec: spec["paths"].pop("/v1/odds"), "get_odds: removed"),
        (lambda spec: lobby(spec)["responses"].pop("503"), "list_tables 503: removed"),
        (
            lambda spec: lobby(spec)["responses"]["400"]["x-problem-codes"].pop(),
            "list_tables 400 invalid_cursor: removed",
        ),
        (lambda spec: lobby(spec)["parameters"].pop(0), "list_tables cursor: removed"),
        (lambda spec: lobby(spec)["parameters"][1].update(required=True), "list_tables limit: now required"),
        (lambda spec: lobby(spec).update(security=[{"api_key": ["manage"]}]), "list_tables: needs other rights"),
        (
            lambda spec: lobby(spec).update({"security": [{"api_key": []}], "x-key-scope": "play"}),
            "list_tables: needs other rights",
        ),
        (lambda spec: schema(spec, "Table")["properties"].pop("bank"), "get_table 200.bank: removed"),
        (lambda spec: schema(spec, "BetPlaced")["properties"].pop("amount"), "cut 200.events[].event.amount: removed"),
        (lambda spec: schema(spec, "Table")["required"].remove("bank"), "get_table 200: bank may now be absent"),
        (
            lambda spec: schema(spec, "Table")["properties"]["bank"].update(type="string"),
            "get_table 200.bank: can now be string",
        ),
        (lambda spec: schema(spec, "Join")["required"].append("seat"), "join body: seat now required"),
        (
            lambda spec: schema(spec, "Join")["properties"]["chips"].update(maximum=9),
            "join body.chips: maximum lowered",
        ),
        (
            lambda spec: schema(spec, "Join")["properties"]["seat"]["anyOf"].pop(),
            "join body.seat: can no longer be null",
        ),
        (
            lambda spec: schema(spec, "Leave")["properties"]["reason"]["anyOf"][0]["enum"].pop(),
            "leave body.reason: lost a value",
        ),
    ],
)
def test_each_kind_of_break_is_caught(change, expected):
    changed = copy.deepcopy(RELEASED)
    change(changed)
    assert expected in breaking_changes(RELEASED, changed)


def test_growth_is_no_break():
    grown = copy.deepcopy(RELEASED)
    schema(grown, "Table")["properties"]["felt"] = schema(grown, "Join")["properties"]["avatar"] = {"type": "string"}
    schema(grown, "Event")["oneOf"].append({"type": "object", "properties": {"type": {"enum": ["table_flipped"]}}})
    schema(grown, "Join")["properties"]["chips"]["maximum"] *= 2
    assert breaking_changes(RELEASED, grown) == []
