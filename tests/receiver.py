"""A webhook's receiver on 127.0.0.1, which checks every delivery with the `standardwebhooks` library."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

from tests.parts.waiting import eventually


class Receiver(ThreadingHTTPServer):
    """It books a delivery only if that follows its cursor, as the manual says.

    `respond(book)` gives the status, or None to drop the connection. It calls `book` or not, to act or not.
    """

    def __init__(self, respond=lambda book: book(), secret=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.respond, self.secret = f"http://127.0.0.1:{self.server_port}/hook", respond, secret
        self.records, self.cursor = [], None
        self.tries = []  # the id and the body of each that was signed rightly
        self.forged = self.refused = 0
        self.lock, self.closing, self.is_ready = threading.Lock(), threading.Event(), threading.Event()
        if secret:
            self.is_ready.set()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def register(self, bank, *options):
        done = bank.run("webhooks", "add", self.url, *options)
        self.id, self.secret = done.stderr.split()[2].rstrip("."), done.stdout.removesuffix("\n")
        self.is_ready.set()
        return self

    def book(self, data):
        with self.lock:
            if data["previous_cursor"] == self.cursor:
                self.records += data["items"]
                self.cursor = data["cursor"]
            self.refused += data["cursor"] != self.cursor
            return 204 if data["cursor"] == self.cursor else 409

    def await_records(self, expected):
        eventually(lambda: len(self.records) >= len(expected), 60)
        assert self.records == expected

    def assert_retries_were_the_same(self):
        assert len(set(self.tries)) == len(dict(self.tries)), "one id had two bodies"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        receiver.is_ready.wait()
        try:
            delivery = Webhook(receiver.secret).verify(body, dict(self.headers))
        except WebhookVerificationError:
            receiver.forged += len(body) == int(self.headers["Content-Length"])  # and not cut short by a kill
            status = 401
        else:
            receiver.tries.append((self.headers["webhook-id"], body))
            status = receiver.respond(lambda: receiver.book(delivery["data"]))
        self.close_connection = status is None
        if status is not None:
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
