import pytest

from tests.parts.callers import problem
from tests.parts.clocks import ManualTime

MISMATCH = 412, "version_mismatch"


def etag(table):
    return table.server.http.get(table.path).headers["etag"]


def test_a_move_from_a_stale_screen_is_refused_for_ever_under_its_key(server, other_server):
    table = server.table("ada")
    stale = etag(table)
    table.via(other_server).do("join", player="bo", chips=5)
    assert problem(table.send("open_bank", "k", if_match=stale, player="ada")) == MISMATCH
    for then in etag(table), "*", None:
        assert problem(table.send("open_bank", "k", if_match=then, player="ada")) == MISMATCH
    assert table.get()["bank"] == 0
    [refused] = server.get("/v1/commands", table_id=table.id, refused=True)["items"]
    assert refused["code"] == "version_mismatch"


def test_a_move_at_the_right_version_is_taken_and_its_retry_gets_the_first_answer(server, other_server):
    table = server.table("ada")
    table.via(other_server).do("join", player="bo", chips=5)  # which the first process has not seen
    seen = etag(table)
    assert seen == f'"{table.get()["version"]}"'
    first = table.do("open_bank", "k", if_match=seen, player="ada")
    assert table.do("open_bank", "k", if_match=seen, player="ada") == first


@pytest.mark.parametrize("spelling", ["{}", 'W/"{}"', '"0", W/"{}"'])
def test_a_version_that_a_shell_unquoted_or_a_proxy_weakened_is_obeyed(server, spelling):
    table = server.table("ada")
    version = table.get()["version"]
    assert problem(table.send("open_bank", if_match=spelling.format(version - 1), player="ada")) == MISMATCH
    assert table.send("open_bank", if_match=spelling.format(version), player="ada").status_code == 200


def test_an_overdue_time_out_comes_first_and_the_refusal_passes_an_audit(bank):
    time = ManualTime()
    table = bank.app(now=time).table("ada", "bo", turn_seconds=30)
    seen = etag(table)
    time.wait(31)
    assert problem(table.send("buy_chips", if_match=seen, player="ada", chips=1)) == MISMATCH
    bank.run("audit")


@pytest.mark.parametrize("header", ["3, 4", '"3', '"3-gzip"', '"three"', '"3" "4"'])
def test_a_condition_that_cannot_be_read_is_never_ignored(server, header):
    assert problem(server.table("ada").send("open_bank", if_match=header, player="ada")) == (400, "damaged_request")
