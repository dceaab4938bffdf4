import json

import msgspec
import pytest

from polish_bank import strict_json
from polish_bank.evidence import read_evidence, read_keys, verify
from polish_bank.files import MAX_FILE_BYTES, UnusableFileError
from polish_bank.kept import read_kept
from polish_bank.receipts import jwks
from tests.game import KEYS
from tests.lies import honest
from tests.saved_files import as_saved, damaged

EVIDENCE = honest(1, rounds=3)
JWKS = msgspec.to_builtins(jwks(KEYS))
RECEIPT = EVIDENCE["receipts"][0]


@pytest.mark.parametrize("form", as_saved(EVIDENCE))
def test_files_verify_the_same_however_they_were_saved(form):
    kept = read_kept(as_saved({"events": [], "receipt": RECEIPT})[form]).receipt
    report = verify(read_evidence(as_saved(EVIDENCE)[form]), read_keys(as_saved(JWKS)[form]), [kept])
    assert report.verdict == "verified"


@pytest.mark.parametrize(("data", "cause"), damaged(EVIDENCE), ids=range(len(damaged(EVIDENCE))))
def test_a_damaged_or_wrong_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(UnusableFileError, match=cause):
        read_evidence(data)


def test_a_file_past_the_limit_is_refused_unread():
    with pytest.raises(UnusableFileError, match="64 MiB"):
        read_evidence(bytes(MAX_FILE_BYTES + 1))


def test_keys_of_other_kinds_are_passed_over():
    assert read_keys(json.dumps({"keys": [{"kty": "RSA", "n": "AQAB"}, *JWKS["keys"]]}).encode()) == KEYS


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (EVIDENCE, "not a key set"),
        ({"keys": []}, "no Ed25519 key"),
        ({"keys": [JWKS["keys"][0] | {"x": "AAAA"}]}, "damaged"),
        ({"keys": [JWKS["keys"][0] | {"x": "é"}]}, "damaged"),
        ({"keys": [*JWKS["keys"], JWKS["keys"][0] | {"x": "A" * 43}]}, "used twice"),
    ],
)
def test_unusable_keys_are_refused_with_the_cause(keys, cause):
    with pytest.raises(UnusableFileError, match=cause):
        read_keys(json.dumps(keys).encode())


@pytest.mark.parametrize("text", [RECEIPT + "\r\n", f'"{RECEIPT}"\n', f"{RECEIPT[:76]}\n  {RECEIPT[76:]}"])
def test_a_bare_receipt_may_be_quoted_or_wrapped(text):
    assert read_kept(text.encode()).receipt == read_kept(text.encode("utf-16")).receipt == RECEIPT


@pytest.mark.parametrize("text", ["hello", '{"code": "bet_too_large"}'])
def test_a_file_without_a_receipt_is_refused(text):
    with pytest.raises(UnusableFileError, match="receipt"):
        read_kept(text.encode())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10.0", 10),
        ("1e1", 10),
        ("-0.0", 0),
        ("0e99", 0),
        ("10.5", 10.5),
        ("1.00000000000000000001", 1.0),
        ("1e40", 1e40),
        ("9" * 5000, float("inf")),
        ("1e" + "9" * 30, float("inf")),
    ],
    ids=range(9),
)
def test_only_exactly_whole_numbers_become_integers(text, expected):
    assert repr(strict_json.parse(text)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 100_000, "it is nested too deeply"),
        ('{\n "a', "Unterminated string starting at line 2, column 2"),
        ('{"a": 1, "b": 2, "b": 3}', 'the key "b" is a duplicate'),
        ("[NaN]", "NaN is not a JSON value"),
    ],
    ids=range(4),
)
def test_unsound_json_gets_its_cause(text, cause):
    with pytest.raises(ValueError, match=f"^{cause}$"):
        strict_json.parse(text)
