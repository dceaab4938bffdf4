"""A relay on loopback, for the tests' own beacon. It can be slow, down, behind, ahead or lying."""

import json
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec

from tests.game import BEACON

CHAIN = msgspec.json.encode(BEACON.beacon).decode()


class Relay(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, now=lambda: datetime.now(UTC), beacon=BEACON):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.now, self.beacon, self.url = now, beacon, f"http://127.0.0.1:{self.server_port}/chain"
        self.asked, self.connections, self.closing = [], 0, threading.Event()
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

    def answer(self, asked):
        self.asked.append(asked)
        self.closing.wait(self.slow_by)
        latest = self.beacon.beacon.latest_round_at(self.now() + timedelta(seconds=self.ahead_by))
        round = latest if asked == "latest" else int(asked)
        if round > latest:
            return 404, b""
        signature = self.beacon.sign(round - (self.fault == "lies"))
        body = json.dumps({"round": round, "signature": signature}).encode()
        faults = {"down": (502, b"Bad gateway"), "empty": (200, b""), "huge": (200, b"[" * 10**6)}
        return faults.get(self.fault, (200, body))


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        status, body = self.server.answer(self.path.removeprefix("/chain/public/"))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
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
