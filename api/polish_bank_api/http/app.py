"""The Litestar application, and the plugin that puts Polish Bank into one."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, nullcontext
from datetime import datetime
from functools import partial
from pathlib import Path

import anyio
from litestar import Litestar
from litestar.config.app import AppConfig
from litestar.exceptions import HTTPException
from litestar.plugins import InitPlugin
from litestar.status_codes import HTTP_500_INTERNAL_SERVER_ERROR

from polish_bank import Beacon, Seeds
from polish_bank_api.beacon.choice import choose
from polish_bank_api.errors import ProblemError
from polish_bank_api.followers import following_the_feed
from polish_bank_api.http import pages, problems
from polish_bank_api.http.access import before_send
from polish_bank_api.http.observe import Mount, RequestLog, log_with_logging
from polish_bank_api.http.routers import OwnRouter
from polish_bank_api.http.routes import api_router
from polish_bank_api.http.short_cut import LitestarWithShortCut
from polish_bank_api.postgres.pool import DatabaseUrl
from polish_bank_api.service import Service
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import DEFAULT_LIMITS, Limits


class PolishBank(InitPlugin):
    """Adds Polish Bank's routes to an application, under `prefix`, and runs the service for as long as it does.

    An application may have several, each with its own prefix, database or schema, and secrets.

    `database_url` may be a function, which is asked for each new connection.

    `beacon_url` has the relays that game 3 asks, and `beacon` its chain. Both are quicknet's by default.

    `now` and `seeds` stand in for the time and the secret seeds, in tests. `request_log` is given a line for each
    request; None logs none.
    """

    def __init__(
        self,
        database_url: DatabaseUrl,
        secrets_file: Path,
        *,
        prefix: str = "/",
        request_log: RequestLog | None = log_with_logging,
        beacon_url: str | Sequence[str] | None = None,
        beacon: Beacon | Mapping[str, object] | None = None,
        now: Callable[[], datetime] | None = None,
        seeds: Seeds | None = None,
        _is_sandbox: bool = False,  # not public: only `serve --sandbox` makes sure of a scratch database
        _follows_feed: bool = True,  # not public: `serve` does that in its supervisor
        _clock: Clock | None = None,  # not public: for this project's tests, with `_limits`
        _limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        clock = _clock or Clock(given=now)
        self._prefix, self.mount = prefix, Mount(prefix, request_log, clock, _limits, is_sandbox=_is_sandbox)
        follow = partial(following_the_feed, database_url, secrets_file, is_sandbox=_is_sandbox, limits=_limits)
        self._following = follow if _follows_feed else nullcontext
        self._new_service = partial(
            Service,
            database_url,
            secrets_file,
            clock=clock,
            limits=_limits,
            seeds=seeds,
            is_sandbox=_is_sandbox,
            counts=self.mount.counts,
            beacon=choose(beacon, beacon_url),
        )

    @property
    def service(self) -> Service:
        """Once the application has started."""
        return self.mount.service

    def on_app_init(self, app_config: AppConfig) -> AppConfig:
        router = OwnRouter(
            self._prefix,
            route_handlers=[api_router(), pages.router],
            exception_handlers={
                ProblemError: problems.answer_problem,
                HTTP_500_INTERNAL_SERVER_ERROR: problems.answer_fault,
            },
            opt={"polish_bank": self.mount},
            include_in_schema=False,  # of the host's spec: ours is at openapi.json under the prefix
        )
        app_config.route_handlers.append(router)
        if before_send not in app_config.before_send:  # one serves every installation
            app_config.before_send.append(before_send)
        app_config.lifespan.append(self._running)
        app_config.on_startup = [*app_config.on_startup, self._begin_serving]  # after the application's own hooks
        return app_config

    def end_streams(self) -> None:
        """Call this when shutdown begins. A server waits for open responses before it ends the lifespan."""
        self.service.begin_shutdown()

    async def _begin_serving(self) -> None:
        await self.service.begin_serving()

    @asynccontextmanager
    async def _running(self, app: Litestar) -> AsyncIterator[None]:
        self.mount.service = self._new_service()
        with ExitStack() as following:
            following.enter_context(self._following())
            async with self.service.running():
                yield
            await anyio.to_thread.run_sync(following.close)
        self.mount.take_note()


def create_app(database_url: DatabaseUrl, secrets_file: Path, quiet: bool = False) -> Litestar:
    """Polish Bank as an application of its own. Unless `quiet`, it logs each request at the level INFO."""
    return app_for(PolishBank(database_url, secrets_file, request_log=None if quiet else log_with_logging))


def app_for(bank: PolishBank) -> Litestar:
    return LitestarWithShortCut(
        plugins=[bank],
        exception_handlers={HTTPException: problems.answer_unrouted},
        opt={"polish_bank": bank.mount},
        logging_config=None,
        openapi_config=None,
    )
