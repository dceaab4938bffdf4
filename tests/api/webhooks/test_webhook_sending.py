"""Receivers as they really answer, byte for byte."""

import asyncio
import base64
import logging
import threading
import time
from contextlib import closing, contextmanager, suppress
from email.utils import formatdate
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from polish_bank_api.timing.limits import Limits
from polish_bank_api.webhooks import retry_loop, sending
from tests.parts.waiting import eventually

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n"


@contextmanager
def answering(*parts):
    """A port, and the heads of the requests that it gets. A number among the parts is a pause."""
    heads = []

    class Handler(StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                while head := b"".join(iter(lambda: self.rfile.readline().strip(b"\r").removeprefix(b"\n"), b"")):
                    heads.append(head.decode())
                    self.rfile.read(int(head.lower().partition(b"content-length: ")[2].partition(b"\r")[0] or 0))
                    for part in parts:
                        self.wfile.write(part) if isinstance(part, bytes) else time.sleep(part)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address[1], heads
        server.shutdown()


def post(url, times=1, **limits):
    async def run():
        with closing(sending.Sender(url, Limits(**limits))) as sender:
            return [await sender.post({}, b"{}") for _ in range(times)]

    return asyncio.run(run())


@pytest.mark.parametrize(
    "answer",
    [
        [OK + b"X-Big: %b\r\n\r\n" % (b"x" * 9000)],
        [OK + b"Set-Cookie: a=b\r\n" * 500 + b"\r\n"],
        [b"HTTP/1.1 204 No Content\r\nContent-Length: 2\r\n\r\nok"],
        [b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 2\r\n\r\nok"],
        [b"HTTP/1.1 200 OK\r\nContent-Encoding: new\r\nContent-Length: 2\r\n\r\nok"],
        [b"HTTP/1.1 100 Continue\r\n\r\n", OK + b"\r\n"],
        [b"HTTP/1.1 299 \xff\r\nTransfer-Encoding: chunked\r\n\r\nnot a chunk\r\n"],
        [b"HTTP/1.1 202 Accepted\r\nContent-Length: 9\r\n\r\nshort"],
        [b"HTTP/1.0 200 OK\r\n\r\n", *[b"x" * 65536] * 100],
    ],
    ids=range(9),
)
def test_any_2xx_accepts_a_delivery_and_the_next_and_no_cookie_is_sent_back(answer):
    with answering(*answer) as (port, heads):
        assert post(f"http://127.0.0.1:{port}", times=2) == [None, None]
    assert [head.lower().count("cookie") for head in heads] == [0, 0]


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        *((each, each) for each in ["/in?path=%2Fa%2Fb&mac=q%3D", "/a/../%7e//b?x={y}|%zz+", "/in?"]),
        ("", "/"),
        ("?a=//b#c", "/?a=//b"),
        ("/żółw", "/%C5%BC%C3%B3%C5%82w"),
    ],
)
def test_the_url_goes_as_it_was_registered(written, sent):
    with answering(OK + b"\r\n") as (port, heads):
        assert post(f"http://127.0.0.1:{port}{written}") == [None]
    assert heads[0].startswith(f"POST {sent} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n")


@pytest.mark.parametrize(("written", "password"), [("a[b", "a[b"), ("5€", "5€"), ("a%40%2Fb", "a@/b")])
def test_any_password_is_sent(written, password):
    with answering(OK + b"\r\n") as (port, heads):
        assert post(f"http://me:{written}@127.0.0.1:{port}/in") == [None]
    assert f"Basic {base64.b64encode(f'me:{password}'.encode()).decode()}" in heads[0]


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_proxy_is_used_with_or_without_its_scheme_but_not_for_localhost_or_no_proxy(monkeypatch, scheme):
    with (
        answering(b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n") as (proxy, asked),
        answering(OK + b"\r\n") as (port, _),
    ):
        for name in "http_proxy", "https_proxy":
            monkeypatch.setenv(name, f"{scheme}127.0.0.1:{proxy}")
        monkeypatch.setenv("no_proxy", "127.1")
        assert post(f"http://localhost:{port}") == post(f"http://127.1:{port}") == [None]
        assert post("http://wallet.invalid/a/../b?c=%2F")[0].why == "The receiver answered 403."
        assert post("https://wallet.invalid/in")[0].why == "The proxy refused the request."
    assert [head.partition(" HTTP")[0] for head in asked] == [
        "POST http://wallet.invalid/a/../b?c=%2F",
        "CONNECT wallet.invalid:443",
    ]


def test_retry_after_is_read_as_seconds_or_as_a_date():
    for header, least, most in (
        ("120", 120, 120),
        (formatdate(time.time() + 600, usegmt=True), 300, 600),
        ("soon", 0, 0),
    ):
        with answering(f"HTTP/1.1 429 Slow\r\nRetry-After: {header}\r\nContent-Length: 0\r\n\r\n".encode()) as (
            port,
            _,
        ):
            assert least <= post(f"http://127.0.0.1:{port}")[0].retry_after <= most


def test_the_courier_waits_as_retry_after_asks(bank, monkeypatch):
    waits, retry_seconds = [], retry_loop.retry_seconds
    monkeypatch.setattr(retry_loop, "retry_seconds", lambda *given: waits.append(retry_seconds(*given)) or waits[-1])
    with answering(b"HTTP/1.1 503 Busy\r\nRetry-After: 200\r\nContent-Length: 0\r\n\r\n") as (port, _):
        bank.run("webhooks", "add", f"http://127.0.0.1:{port}")
        bank.app(follows_feed=True).table()
        assert 200 <= eventually(lambda: waits)[0] <= 240


def test_headers_that_trickle_run_out_of_time():
    with answering(OK, *[b"a: b\r\n", 0.05] * 2000) as (port, _):
        assert post(f"http://127.0.0.1:{port}", webhook_answer=0.3)[0].why == "No answer within 0.3 seconds."


@pytest.mark.parametrize(
    "answer", [b"HTTP/1.1 500 No\r\nhunter2\r\n\r\n", b"hunter2\r\n\r\n", OK + b"X: hunter2\r\n\r\n"]
)
def test_neither_the_receivers_headers_nor_its_url_reach_the_log(answer, caplog):
    with answering(answer) as (port, _), caplog.at_level(logging.INFO):
        [failure] = post(f"http://127.0.0.1:{port}/hunter2")
    assert "hunter2" not in caplog.text + (failure.why if failure else "")
