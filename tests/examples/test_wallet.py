import os
import random
import signal
import subprocess
import sys
from contextlib import closing

from tests.proxy import Proxy
from tests.servers import ROOT, clean_environment

PLAYERS = ["ada", "bo", "cy"]


def test_the_books_balance_when_answers_are_dropped_and_the_wallet_is_killed(bank, tmp_path):
    server, rng, running, kills = bank.serve(), random.Random(1), [], []

    def fault(answer):
        """The server has acted. The wallet never hears of it, or dies as it does."""
        if not answer.startswith(b"HTTP/") or (luck := rng.random()) > 0.5:
            return False
        if luck < 0.25:
            kills.append(os.kill(running[-1].pid, signal.SIGKILL))
        return luck > 0.1

    def wallet(*arguments):
        """Run it until it survives, and give its balances."""
        command = [sys.executable, ROOT / "examples/wallet.py", tmp_path / "wallet.db", address, bank.key, *arguments]
        while True:
            running.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=clean_environment()))
            output, _ = running[-1].communicate()
            if running[-1].returncode != -signal.SIGKILL:
                assert running[-1].returncode == 0
                return {player: int(chips) for player, chips in map(str.split, output.splitlines())}

    with closing(Proxy(lambda: server.http.base_url.port)) as proxy:
        proxy.loses, address = fault, f"http://127.0.0.1:{proxy.port}"
        expected = dict.fromkeys(PLAYERS, 5000)
        for player in PLAYERS:
            wallet("deposit", player, "5000")
        server.table("ada").do("close_table")  # chips that are not this wallet's
        for number in range(4):
            table = server.table(seats=2)
            seated = rng.sample(PLAYERS, 3)
            for player in seated:  # the third finds the table full
                wallet("join", f"{number}-{player}", table.id, player, "500")
            for _ in range(8):
                table.round(**{seated[1]: 2})
            for record in [*table.do("leave", player=seated[1])["events"], *table.do("close_table")["events"]]:
                if record["event"]["type"] == "player_left":
                    expected[record["event"]["player"]] += record["event"]["chips"] - 500
            assert wallet("sync") == expected
        assert sum(expected.values()) == 15_000
        assert kills
        assert proxy.lost


def test_a_transfer_that_could_never_be_sent_debits_nothing(shared_bank, server, tmp_path):
    command = [sys.executable, ROOT / "examples/wallet.py", tmp_path / "wallet.db", server.address, shared_bank.key]
    subprocess.check_call([*command, "deposit", "ada", "10"], env=clean_environment())
    assert subprocess.call([*command, "join", "wpłata 1", server.table().id, "ada", "5"], env=clean_environment()) == 1
    assert subprocess.check_output([*command, "deposit", "ada", "0"], env=clean_environment()) == b"ada 10\n"
