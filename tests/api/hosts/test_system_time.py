"""A process whose clock is far from Postgres's writes nothing, says so, and is unready."""

import pytest

from tests.servers import eventually, patched, problem

WITH_SHIFTED_CLOCK = """
import pathlib, time

true_time = time.time_ns
time.time_ns = lambda: true_time() + int(pathlib.Path({!r}).read_text() or 0) * 10**9
"""


@pytest.mark.parametrize(("seconds", "words"), [(86_400, "86,400 s ahead"), (-600, "600 s behind")])
def test_a_wrong_clock_deals_no_round_and_stores_no_command(bank, tmp_path, seconds, words):
    (shift := tmp_path / "shift").write_text("0")
    server = bank.serve(command=patched(tmp_path, WITH_SHIFTED_CLOCK.format(str(shift))))
    table = server.table("ada", "bo", turn_seconds=600)
    before = table.bet(bo=5)

    shift.write_text(str(seconds))
    assert problem(table.send("cut", "k", player="bo", round=1, position=1)) == (503, "unavailable")
    assert problem(server.http.post("/v1/tables", json={"rules": {"deposit": 2}})) == (503, "unavailable")
    assert words in server.http.get("/health/ready").json()["detail"]
    eventually(lambda: any(words in line["message"] for line in server.log_lines() if line["level"] == "error"))
    assert table.get() == before

    shift.write_text("0")
    assert server.get("/health/ready") == {"status": "ok"}
    assert table.do("cut", "k", player="bo", round=1, position=1)["events"][0]["event"]["player"] == "bo"
