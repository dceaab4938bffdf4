"""The API's routes, one module for each subject.

A handler takes its body as `data` and its query as `params`, and both are read strictly. The spec is generated from its
signature, its docstring and its `opt`: `key_scope`, `other_scopes`, `tokens`, `example`, the `problems` that the rest
does not imply, the headers that it `gives`, and the types that it `streams`, if it returns a `Stream`.
`follows_play` and `is_health_check` choose its callers' turnstile. One that `works_in_an_outage` takes a key that was
live when the database last answered.
"""

from litestar import Router
from litestar.di import Provide

from polish_bank_api.http.access import admit
from polish_bank_api.http.request import BankRequest, provide_params
from polish_bank_api.http.routers import OwnRouter
from polish_bank_api.http.routes import (
    about,
    checkpoints,
    commands,
    disputes,
    events,
    players,
    room,
    sandbox,
    statements,
    streams,
    tables,
    wallets,
)


def api_router() -> Router:
    return OwnRouter(
        "/",
        route_handlers=[
            tables.router,
            *commands.HANDLERS,
            players.router,
            wallets.router,
            room.router,
            events.router,
            disputes.router,
            statements.router,
            checkpoints.router,
            streams.router,
            sandbox.router,
            *about.ROUTERS,
        ],
        before_request=admit,
        dependencies={"params": Provide(provide_params, sync_to_thread=False)},
        request_class=BankRequest,
        opt={"key_scope": "read"},
    )
