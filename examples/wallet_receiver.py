"""The wallet as a webhook's receiver, so that it pays out without polling.

    polish-bank webhooks add http://127.0.0.1:9000 --transfers --from-start > secret.txt
    python wallet_receiver.py wallet.db http://127.0.0.1:8000 KEY 9000 secret.txt

For a wallet that has read the transfers before, give its saved cursor as `--cursor`, in place of `--from-start`.
"""

import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from standardwebhooks import Webhook, WebhookVerificationError
from wallet import Wallet

MAX_BODY_BYTES = 100_000


def receive(wallet: Wallet, webhook: Webhook, body: bytes, headers: dict[str, str]) -> HTTPStatus:
    """All that a serverless function would need."""
    try:
        data = webhook.verify(body, headers)["data"]
    except WebhookVerificationError:
        return HTTPStatus.UNAUTHORIZED
    is_repeat = wallet.row("SELECT true FROM feed WHERE cursor = ?", data["cursor"])
    if is_repeat or wallet.book_page(data["previous_cursor"] or "", data):
        return HTTPStatus.NO_CONTENT
    # The delivery does not follow the saved cursor, so it must not be booked. Either `sync` has read the transfers
    # meanwhile, or the database was restored. Reading on from the saved cursor is right in both cases.
    try:
        wallet.sync()
    except SystemExit as why:
        print(why, file=sys.stderr)
        return HTTPStatus.CONFLICT
    return HTTPStatus.NO_CONTENT


def main(path: str, address: str, key: str, port: str, secret_file: str) -> None:
    wallet, webhook = Wallet(path, address, key), Webhook(Path(secret_file).read_text().strip())

    class Handler(BaseHTTPRequestHandler):
        timeout = 15

        def do_POST(self) -> None:
            body = self.rfile.read(min(int(self.headers.get("Content-Length", 0)), MAX_BODY_BYTES))
            self.send_response(receive(wallet, webhook, body, dict(self.headers)))
            self.end_headers()

    HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()


if __name__ == "__main__":
    if len(sys.argv) != 6:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
