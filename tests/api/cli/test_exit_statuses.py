"""Exit 0 means that everything given was checked, 1 means a finding, and anything else is 2."""

import gzip
import json
import resource
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import click
import pytest
from click.testing import CliRunner

from polish_bank_api.audit import witness
from polish_bank_api.cli import main
from tests.parts.commands import POLISH_BANK, ROOT, clean_environment, every_command, run
from tests.parts.servers import free_port

KEYS = ROOT / "tests/frozen/format-1/jwks.json"


SINGLE_VALUED = [
    (*words, option.opts[0])
    for words, command in every_command()
    for option in command.params
    if isinstance(option, click.Option) and not (option.multiple or option.is_flag)
]


def test_an_option_that_takes_one_value_cannot_be_given_twice():
    assert ("verify", "--keys") in SINGLE_VALUED
    for *words, option in SINGLE_VALUED:
        done = CliRunner().invoke(main, [*words, option, "1", f"{option}=2"])
        assert (done.exit_code, f"{option} takes one value" in done.stderr) == (2, True), (words, option)


class Panic(BaseException):
    """As from a Rust library."""


@pytest.mark.parametrize("crash", [KeyError("bug"), MemoryError(), RecursionError(), Panic(), SystemExit(1)])
@pytest.mark.parametrize(
    ("arguments", "broken"),
    [
        (["verify", KEYS, "--keys", KEYS], "polish_bank.evidence.read_evidence"),
        (["audit"], "polish_bank_api.cli.commands.audit.read_settings"),
        (["audit", "--export", "out", "--keys", KEYS], "polish_bank_api.audit.export_audit.find_signed"),
        (
            ["witness", "http://127.0.0.1:9", "--keys", KEYS, "--state", "none"],
            "polish_bank_api.audit.witness.Server._get",
        ),
        (["report", "out"], "polish_bank_api.analytics.export.reader.find_export"),
    ],
)
def test_a_crash_is_no_finding(monkeypatch, arguments, broken, crash):
    calls = []

    def crashing(*arguments, **options):
        calls.append(arguments)
        raise crash

    monkeypatch.setattr(broken, crashing)
    assert (CliRunner().invoke(main, list(map(str, arguments))).exit_code, len(calls)) == (2, 1)


@pytest.mark.parametrize("filling", ["{}", "[]", "0", '"a"'])
def test_a_huge_file_is_refused_within_a_gigabyte(tmp_path, filling):
    (file := tmp_path / "huge.json").write_text(f"[{f'{filling},' * (60_000_000 // (len(filling) + 1))}0]")
    done = subprocess.run(
        [*POLISH_BANK, "verify", file, "--keys", KEYS],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
    )
    assert (done.returncode, "past the limit" in done.stderr) == (2, True)


@contextmanager
def answering(chunks):
    """A server that sends these bytes, whatever it is asked."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.recv(4096)
                for chunk in chunks():
                    self.request.sendall(chunk)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def gzip_without_end():
    yield b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"
    while True:
        yield gzip.compress(bytes(2**24))


def trickling_headers():
    yield b"HTTP/1.1 200 OK\r\nX-Slow: "
    while True:
        time.sleep(0.05)
        yield b"z"


@pytest.mark.parametrize(("chunks", "cause"), [(gzip_without_end, "compressed"), (trickling_headers, "took more")])
def test_a_hostile_server_gets_no_verdict_from_the_witness(monkeypatch, tmp_path, chunks, cause):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(witness, "PATIENCE_SECONDS", 30 if cause == "compressed" else 0.5)
    with answering(chunks) as address:
        done = CliRunner().invoke(main, ["witness", address, "--keys", str(KEYS), "--state", str(tmp_path / "state")])
    assert (done.exit_code, cause in done.stderr) == (2, True)


@pytest.mark.parametrize(("scheme", "cause"), [("socks5", "Cannot reach"), ("socks4", "not HTTP or SOCKS5")])
def test_a_proxy_that_does_not_work_is_no_finding(tmp_path, scheme, cause):
    env = {name: value for name, value in clean_environment().items() if not name.lower().endswith("_proxy")}
    env["ALL_PROXY"] = f"{scheme}://127.0.0.1:{free_port()}"
    arguments = f"http://127.0.0.1:{free_port()}", "--keys", KEYS, "--state", tmp_path / "state"
    assert cause in run("witness", *arguments, env=env, status=2).stderr


def test_every_checkpoint_is_checked_and_the_verdict_says_what_it_covers(bank, tmp_path):
    server = bank.app()
    table = server.table("ada", "bo", deposit=1000)
    before = bank.dump()
    table.do("void_round", round=table.bet(bo=40)["round"], note="Again.")
    (lost := tmp_path / "lost").write_bytes(server.http.get("/v1/checkpoint").content)
    server.kill()
    bank.restore(before)
    table.server = server = bank.app()
    table.do("void_round", round=table.bet(bo=30)["round"], note="Again.")
    (kept := tmp_path / "kept").write_bytes(server.http.get("/v1/checkpoint").content)
    table.bet(bo=75)
    for files in (lost, kept), (kept, lost):
        assert "not the same" in bank.run("audit", *(f"--checkpoint={file}" for file in files), status=1).stdout

    told = bank.run("audit", "--checkpoint", kept).stdout
    assert all(
        words in told for words in ("stakes were 30 chips", "75 chips down", "No checkpoint protects the 3 after")
    )
    result = json.loads(bank.run("audit", "--checkpoint", kept, "--json").stdout)
    assert (result["voids"], result["records"] - result["records_under_checkpoint"]) == (1, 3)
    assert [(each["table_id"], each["staked"]) for each in result["open_rounds"]] == [(table.id, 75)]


def test_evidence_survives_re_encoding_and_its_verdict_names_whom_the_entropy_protects(bank, tmp_path):
    server = bank.app()
    table = server.table("ada", "Żaneta🃏")
    table.do("cut", player="Żaneta🃏", round=table.bet(**{"Żaneta🃏": 5})["round"], position=3, entropy="ab" * 16)
    (keys := tmp_path / "keys").write_bytes(server.http.get("/.well-known/jwks.json").content)
    served = [server.http.get(f"{table.path}{path}/evidence").content for path in ("", "/rounds/1")]
    for data in [*served, bank.run("evidence", table.id).stdout.encode()]:
        (file := tmp_path / "evidence").write_bytes(data.decode("cp437").encode("utf-16"))  # as PowerShell's > does
        assert (
            "(cut by Żaneta🃏): A cut's entropy protects only the cutter" in run("verify", file, "--keys", keys).stdout
        )


def test_a_saved_answer_is_checked_whole(bank, tmp_path):
    server = bank.app()
    answer = json.dumps((table := server.table("ada", "bo")).round(bo=17))
    (keys := tmp_path / "keys").write_bytes(server.http.get("/.well-known/jwks.json").content)
    (evidence := tmp_path / "evidence").write_bytes(server.http.get(f"{table.path}/evidence").content)
    asked = "verify", evidence, "--keys", keys, "--receipt", (file := tmp_path / "answer")
    file.write_text(answer)
    run(*asked)
    for old, new in ('"stake": 17', '"stake": 71'), ('"chips": 900', '"chips": 9000'):
        file.write_text(answer.replace(old, new))
        assert "changed after it was saved" in run(*asked, status=2).stderr


def test_a_simulation_stays_out_of_a_database_with_real_play_or_a_webhook(bank):
    asked = "simulate", "--database", "--rounds", 2
    bank.run(*asked)
    bank.run(*asked, "--seed", 1)
    bank.run("webhooks", "add", f"http://127.0.0.1:{free_port()}")
    assert "real play or a webhook" in bank.run(*asked, status=2).stderr
    bank.sql("DELETE FROM webhooks")
    bank.app().table("ada")
    [[records]] = bank.sql("SELECT count(*) FROM events")
    assert "real play or a webhook" in bank.run(*asked, status=2).stderr
    assert bank.sql("SELECT count(*) FROM events") == [(records,)]
