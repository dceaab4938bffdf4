"""A program that was written against a release keeps working."""

import json
import pkgutil
from pathlib import Path
from typing import get_args

import pytest

import polish_bank as pb
from tests.python_api import parameters

PUBLIC = (
    "polish_bank:",
    "polish_bank.checkpoints:",
    "polish_bank.merkle:",
    "polish_bank.cards:beats",
    "polish_bank_api.",
)
WITHDRAWN = {"polish_bank_api.notebook:report": "recompute"}  # each has its upgrade step in CHANGELOG.md


def breaks(released, now):
    """Whether some call that was right has become wrong. New parameters must be optional, and come last."""
    for kind in "POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY":
        before, after = ([each for each in listed if each[1] == kind] for listed in (released, now))
        if after[: len(before)] != before or any(default is None for _, _, default in after[len(before) :]):
            return True
    return False


@pytest.mark.parametrize("release", ["python-api.json", "format-2/python-api.json"])
def test_every_released_name_is_there_and_takes_the_same_arguments(release):
    released = json.loads((Path(__file__).parent / release).read_bytes())
    names = {name: each for name, each in released.items() if name.startswith(PUBLIC)}
    for name, parameter in WITHDRAWN.items():
        names[name] = [each for each in names.get(name, []) if each[0] != parameter]
    found = {name: parameters(pkgutil.resolve_name(name)) for name in names}
    assert [name for name, released in names.items() if released and breaks(released, found[name])] == []


def test_the_events_and_the_verifier_are_exported():
    assert {"verify", "read_evidence", "read_keys", *(event.__name__ for event in get_args(pb.Event))} <= {*pb.__all__}


def test_a_new_required_or_reordered_parameter_is_a_break_and_a_new_optional_one_is_not():
    released = parameters(pb.PlaceBet)
    assert breaks(released, released[::-1])
    assert breaks(released, [*released, ["side", "KEYWORD_ONLY", None]])
    assert not breaks(released, [*released, ["side", "POSITIONAL_OR_KEYWORD", "None"]])
