"""A proxy on 127.0.0.1 between a device and the server. It can change, hold or lose an answer, or make its own."""

import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from polish_bank.beacon import QUICKNET
from tests.game import BEACON

HOP_BY_HOP = {"connection", "content-length", "transfer-encoding", "accept-encoding", "host"}


class Middleman(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.http = httpx.Client(base_url=upstream, timeout=None, trust_env=False)
        del self.http.headers["Accept-Encoding"]
        self.change = lambda path, text: text
        self.loses = lambda path: False
        self.holds = lambda path: False
        self.own_headers = {}
        self.forge = lambda path, body: None
        self.posted = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.holds = lambda path: False
        self.shutdown()
        self.server_close()


def trusting_the_tests_beacon(script):
    """Nobody can sign for quicknet, so the script is made to take the tests' beacon for it."""
    for field in "public_key", "genesis_time":
        script = script.replace(str(getattr(QUICKNET, field)), str(getattr(BEACON.beacon, field)))
    return re.sub(rf"\bperiod:\s*{QUICKNET.period}\b", f"period: {BEACON.beacon.period}", script)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def relay(self):
        middleman, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.command == "POST":
            middleman.posted.append((self.path, self.headers["Idempotency-Key"]))
        if forged := middleman.forge(self.path, body):
            status, text = (200, forged) if isinstance(forged, str) else forged
            self.answer(status, {"Content-Type": f"application/{'json' if status == 200 else 'problem+json'}"}, [text])
            return
        headers = {name: value for name, value in self.headers.items() if name.lower() not in HOP_BY_HOP}
        with middleman.http.stream(self.command, self.path, headers=headers, content=body) as response:
            if not middleman.loses(self.path):
                is_stream = response.headers.get("Content-Type", "").startswith("text/event-stream")
                parts = (f"{line}\n" for line in response.iter_lines()) if is_stream else [response.read().decode()]
                self.answer(
                    response.status_code, dict(response.headers) | middleman.own_headers, map(self.changed, parts)
                )

    do_GET = do_POST = do_OPTIONS = relay  # noqa: N815

    def changed(self, text):
        return trusting_the_tests_beacon(text) if self.path.endswith(".js") else self.server.change(self.path, text)

    def answer(self, status, headers, parts):
        self.send_response_only(status)
        for name, value in headers.items():
            if name.lower() not in HOP_BY_HOP:
                self.send_header(name, value)
        self.end_headers()
        for part in parts:
            while self.server.holds(self.path):
                time.sleep(0.01)
            self.wfile.write(part.encode())

    def handle(self):
        with suppress(ConnectionError, httpx.TransportError):
            super().handle()

    def log_message(self, *_):
        pass
