"""`polish-bank witness --journal`, behind a balancer. It may raise the alarm only when records have been lost."""

import json
import random
import subprocess
from contextlib import closing

from tests.parts.commands import POLISH_BANK, clean_environment
from tests.parts.waiting import eventually
from tests.proxy import Proxy


class Witness:
    def __init__(self, world):
        self._world, self._keys, self._told = world, world.folder / "jwks.json", world.folder / "witness.log"
        self._keys.write_bytes(world.servers[0].http.get("/.well-known/jwks.json").content)
        self._balancer = world.enter_context(closing(Proxy(lambda: random.choice(world.servers).http.base_url.port)))
        self._journals = 0
        self._start()
        world.callback(self._stop)

    def require_no_alarm(self):
        assert self._process.poll() is None, f"the witness raised a false alarm: {self._told.read_text()}"

    def await_record(self, position):
        eventually(lambda: self.require_no_alarm() or self._size() >= position, 120)

    def await_alarm_and_begin_again(self):
        """As the manual says to after a restore: on a new journal."""
        assert self._process.wait(120) == 1, self._told.read_text()
        self._start()

    def audit(self):
        self.require_no_alarm()
        eventually(self._size, 120)
        return json.loads(self._world.bank.run("audit", "--journal", self._journal, "--json").stdout)

    def _size(self):
        *lines, _ = self._journal.read_text().split("\n") if self._journal.exists() else [""]
        return int(json.loads(lines[-1])["checkpoint"].split()[1]) if lines else 0

    def _start(self):
        self._journals += 1
        self._journal = self._world.folder / f"journal-{self._journals}.jsonl"
        arguments = [f"http://127.0.0.1:{self._balancer.port}", "--keys", self._keys, "--journal", self._journal]
        with self._told.open("a") as told:
            command = [*POLISH_BANK, "witness", *arguments]
            self._process = subprocess.Popen(command, env=clean_environment(), stdout=told, stderr=told)

    def _stop(self):
        self._process.kill()
        self._process.wait()
