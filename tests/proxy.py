"""A relay on 127.0.0.1 that can lose an answer."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, upstream):
        """`upstream` gives a port on 127.0.0.1, or the path of a socket."""
        self.upstream = upstream
        self.loses = lambda answer: False
        self.lost = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=[self._listener.accept()[0]], daemon=True).start()

    def _relay(self, client):
        with client, suppress(OSError, IndexError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            address = self.upstream()
            with socket.socket(socket.AF_INET if isinstance(address, int) else socket.AF_UNIX) as server:
                server.connect(("127.0.0.1", address) if isinstance(address, int) else str(address))
                requests = threading.Thread(target=self._pump, args=[client, server, False], daemon=True)
                requests.start()
                self._pump(server, client, True)
                requests.join()

    def _pump(self, source, sink, is_answer):
        with suppress(OSError):
            while data := source.recv(65536):
                if is_answer and self.loses(data):
                    self.lost += 1
                    break
                sink.sendall(data)
        for end in source, sink:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
