"""A relay on loopback, for the tests' own beacon, behind a cache as drand's are. It can also be at fault."""

import json
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec

from tests.game import BEACON

CHAIN = msgspec.json.encode(BEACON.beacon).decode()
DRANDS_DELAY = 0.85  # seconds from when a round is due until it is out
KEPT_404 = timedelta(minutes=10)


class Relay(ThreadingHTTPServer):
    """It holds a request for its next round, and answers 425 for a later one. Unless it `holds`, both get a 404."""

    request_queue_size = 128

    def __init__(self, now=lambda: datetime.now(UTC), beacon=BEACON, late_by=0, holds=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.now, self.beacon, self.url = now, beacon, f"http://127.0.0.1:{self.server_port}/chain"
        self.late_by, self.holds = late_by, holds
        self.asked, self.connections, self.closing = [], 0, threading.Event()
        self._cached = {}  # by address, with its query
        self.mend()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def mend(self):
        self.fault, self.slow_by, self.ahead_by = None, 0, 0  # in seconds

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def latest(self):
        return self.beacon.beacon.latest_round_at(self.now() + timedelta(seconds=self.ahead_by - self.late_by))

    def answer(self, asked):
        """The status and body that the relay itself has at this moment."""
        round = self.latest() if asked == "latest" else int(asked)
        faults = {"down": (502, b"Bad gateway"), "busy": (429, b""), "empty": (200, b""), "huge": (200, b"[" * 10**6)}
        if self.fault in faults:
            return faults[self.fault]
        if round > self.latest():
            return 425 if self.holds else 404, b""
        signature = self.beacon.sign(round - (self.fault == "lies"))
        return 200, json.dumps({"round": round, "signature": signature}).encode()

    def answer_through_cache(self, address):
        asked = address.removeprefix("/chain/public/").partition("?")[0]
        self.asked.append(asked)
        self.closing.wait(self.slow_by)
        if address in self._cached and self.now() < self._cached[address][0]:
            return self._cached[address][1]
        while self.holds and not self.fault and asked == str(self.latest() + 1) and not self.closing.wait(0.02):
            pass
        status, _ = answer = self.answer(asked)
        if status == 404:
            self._cached[address] = self.now() + KEPT_404, answer
        elif asked == "latest":  # until the next round is due by the clock, although this may be the one before last
            chain = self.beacon.beacon
            self._cached[address] = chain.published_at(chain.latest_round_at(self.now()) + 1), answer
        return answer


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        status, body = self.server.answer_through_cache(self.path)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 429:
            self.send_header("Retry-After", "120")
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


@cache
def sound_relay():
    """Every test's server is pointed at this one by default, so that none can contact a public relay."""
    return Relay()
