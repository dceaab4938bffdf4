"""One round in the oldest supported Firefox and in a new one, driven by WebDriver's own protocol."""

import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest

from polish_bank_api.postgres.local.binaries import fetch
from tests.pages.screens import PROTECTS_YOU
from tests.parts.commands import clean_environment
from tests.parts.servers import free_port
from tests.parts.waiting import eventually

OPEN_MOVE = "[data-move={}][aria-disabled=false]:not([hidden])"


@contextmanager
def firefox(home, version):
    """Gives a function that posts to the session. Everything but 127.0.0.1 goes to a proxy that is not there."""
    port, nowhere = free_port(), f"127.0.0.1:{free_port()}"
    options = {
        "binary": str(fetch("firefox", version) / "FirefoxApp/firefox"),
        "args": ["-headless"],
        "prefs": {"network.dns.disabled": True, "network.proxy.failover_direct": False},
    }
    wanted = {
        "moz:firefoxOptions": options,
        "proxy": {"proxyType": "manual", "httpProxy": nowhere, "sslProxy": nowhere},
        "timeouts": {"implicit": 30_000},
    }
    command = [fetch("geckodriver", 0) / "geckodriver", "--port", str(port), "--websocket-port", str(free_port())]
    with (
        subprocess.Popen(command, env=clean_environment() | {"HOME": str(home)}) as driver,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as http,
    ):

        def post(path, **body):
            response = http.post(path, json=body)
            assert response.is_success, response.text
            return response.json()["value"]

        def is_up():
            with suppress(httpx.ConnectError):
                return http.get("/status")

        try:
            eventually(is_up)
            session = f"/session/{post('/session', capabilities={'alwaysMatch': wanted})['sessionId']}"
            try:
                yield lambda path, **body: post(f"{session}/{path}", **body)
            finally:
                http.delete(session)
        finally:
            driver.terminate()


@pytest.mark.parametrize(("version", "told"), [(115, "This browser cannot check signatures."), (157, PROTECTS_YOU)])
def test_a_round_is_played_and_checked(listening, tmp_path, version, told):
    table = listening.table("ada", "bo")
    table.start()
    with firefox(tmp_path, version) as post:
        post("url", url=f"{listening.address}/play#table={table.id}&token={listening.device('bo').token}")
        for selector in ".chip", OPEN_MOVE.format("place_bet"), OPEN_MOVE.format("cut"):
            [button] = post("element", using="css selector", value=selector).values()
            post(f"element/{button}/click")
        mark = post("element", using="css selector", value="#result .mark")
        assert post("execute/sync", script="return arguments[0].textContent", args=[mark]) == told
