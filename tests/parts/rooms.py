"""The example card room, as a process."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx

from tests.parts.commands import ROOT, clean_environment
from tests.parts.servers import free_port
from tests.parts.waiting import eventually

EXAMPLE = ROOT / "examples/card_room.py"


@contextmanager
def running_room(*arguments):
    """Gives its address. Without arguments it has a sandbox of its own, as under `make room`."""
    address = f"http://127.0.0.1:{(port := free_port())}/"

    def is_up():
        with suppress(httpx.ConnectError):
            return httpx.get(address, trust_env=False)

    with subprocess.Popen([sys.executable, EXAMPLE, *arguments, str(port)], env=clean_environment()) as room:
        try:
            eventually(is_up)
            yield address
        finally:
            room.terminate()
    assert room.returncode == 0
