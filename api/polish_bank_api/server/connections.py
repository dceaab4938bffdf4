"""Two limits on a worker's connections that Granian has no setting for. They are set on the sockets themselves.

A client that stops reading would hold its answer in memory for ever, and callers with no key could take every
connection.
"""

import socket
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import psutil
from msgspec import Struct

if TYPE_CHECKING:
    from litestar import Request

NEARLY_FULL = 0.9
LOOK_SECONDS = 1  # also how long a new connection has to show a key, while the worker is nearly full

Peer = tuple[object, ...]  # its address and port


class Limits(Struct, frozen=True, kw_only=True):
    port: int
    most: int
    unread_seconds: int


class Connections:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._with_key: set[Peer] = set()

    async def note_caller(self, request: "Request[Any, Any, Any]") -> None:
        """A `before_request` hook, which runs after the key has been checked."""
        visit = request.scope["state"].get("polish_bank")
        if visit and visit.caller and (client := request.scope["client"]):
            self._with_key.add((client[0], int(client[1])))

    def start_watching(self) -> None:
        threading.Thread(target=self._watch_strangers, daemon=True).start()
        if sys.platform == "linux":
            threading.Thread(target=self._limit_unread_time, daemon=True).start()

    def _limit_unread_time(self) -> None:
        """A connection inherits the limit from the listener. Those made before it had one are given theirs singly."""
        while not (listeners := self._descriptors(psutil.CONN_LISTEN)):
            time.sleep(0.02)
        self._set_unread_limit(listeners.values())
        had_room = False  # until it has, an early connection may be waiting to be accepted, with no descriptor
        while True:
            with suppress(OSError):  # there may be no descriptor to look with
                self._set_unread_limit(self._descriptors(psutil.CONN_ESTABLISHED).values())
                if had_room:
                    return
                had_room = not self._is_nearly_full()
            time.sleep(LOOK_SECONDS)

    def _set_unread_limit(self, descriptors: Iterable[int]) -> None:
        for descriptor in descriptors:
            with suppress(OSError), _socket_at(descriptor) as each:
                if each.getsockname()[1:2] == (self._limits.port,):  # or else the descriptor has been used again
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, self._limits.unread_seconds * 1000)

    def _watch_strangers(self) -> None:
        strangers: set[Peer] = set()
        while True:
            time.sleep(LOOK_SECONDS)
            with suppress(OSError):  # there may be no descriptor to look with
                strangers = self._make_room(strangers)

    def _make_room(self, strangers_before: set[Peer]) -> set[Peer]:
        """If the worker is nearly full, cut off whoever has still shown no key. Gives those who have yet to."""
        is_nearly_full = self._is_nearly_full()
        if not is_nearly_full and len(self._with_key) < 2 * self._limits.most:
            return set()
        known, connected = set(self._with_key), self._descriptors(psutil.CONN_ESTABLISHED)
        self._with_key -= known - connected.keys()
        strangers = connected.keys() - self._with_key if is_nearly_full else set()
        for peer in strangers & strangers_before:
            with suppress(OSError), _socket_at(connected[peer]) as connection:
                if connection.getpeername()[:2] == peer:  # or else the descriptor has been used again
                    connection.shutdown(socket.SHUT_RDWR)
        return strangers

    def _is_nearly_full(self) -> bool:
        return psutil.Process().num_fds() >= NEARLY_FULL * self._limits.most

    def _descriptors(self, status: str) -> dict[Peer, int]:
        """Of the sockets on our port."""
        sockets = (each for each in psutil.Process().net_connections("tcp") if each.status == status)
        return {tuple(each.raddr): each.fd for each in sockets if each.laddr[1] == self._limits.port}


def _socket_at(descriptor: int) -> socket.socket:
    """A duplicate, which is ours to close."""
    return socket.fromfd(descriptor, socket.AF_INET6, socket.SOCK_STREAM)  # the larger of the two kinds of address
