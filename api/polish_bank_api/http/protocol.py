"""uvicorn's HTTP/1.1, mended for clients that offer an upgrade."""

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class DecliningUpgrades(HttpToolsProtocol):
    """Java's HttpClient and `curl --http2` send `Upgrade: h2c`, at which httptools stops and the body is lost.

    Such a request is parsed again without that header.
    """

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
        except httptools.HttpParserUpgrade as upgrade:
            if (method := self.parser.get_method()) == b"CONNECT":
                self.send_400_response("This is not a proxy.")
                return
            headers = b"".join(b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade")
            self.parser = httptools.HttpRequestParser(self)
            self.data_received(b"%b %b HTTP/1.1\r\n%b\r\n%b" % (method, self.url, headers, data[upgrade.args[0] :]))
