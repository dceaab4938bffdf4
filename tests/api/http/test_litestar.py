"""Polish Bank is an ordinary Litestar application, and can be part of another."""

import logging
import os
import signal
from contextlib import closing
from urllib.parse import urljoin

import psycopg
import pytest
from litestar import Litestar, Response, get
from litestar.config.cors import CORSConfig
from litestar.exceptions import PermissionDeniedException
from litestar.testing import TestClient

import polish_bank as pb
from polish_bank_api.http.app import PolishBank, create_app
from tests.parts.banks import LOCK_THE_FEED, Bank
from tests.parts.callers import problem
from tests.parts.servers import App

ORIGIN = {"Origin": "https://lobby.example"}


@pytest.fixture
def host(bank):
    """A way to start someone's own application, with Polish Bank under /bank."""

    @get("/hello")
    async def hello() -> str:
        return "hello"

    def start(**options):
        plugin = PolishBank(bank.url, bank.secrets_file, prefix="/bank")
        bank.servers.append(App(Litestar([hello], plugins=[plugin], logging_config=None, **options), bank.key, "/bank"))
        return bank.servers[-1]

    return start


def deny_all(app):
    async def middleware(scope, receive, send):
        await Response("denied", status_code=403).to_asgi_response(None, None)(scope, receive, send)

    return middleware


def refuse_everyone(connection, handler):
    raise PermissionDeniedException


def test_create_app_gives_a_litestar_that_leaves_signals_and_logging_alone(bank, caplog):
    def process_settings():
        return list(logging.root.handlers), signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)

    caplog.set_level(logging.INFO, "polish_bank_api.requests")
    before = process_settings()
    app = create_app(bank.url, bank.secrets_file)
    assert isinstance(app, Litestar)
    for _ in range(2):
        with TestClient(app) as client:
            assert client.get("/health/ready").json() == {"status": "ok"}
            assert process_settings() == before
    assert [record.request["route"] for record in caplog.records if hasattr(record, "request")] == ["/health/ready"] * 2


@pytest.mark.parametrize(
    "denial", [{"middleware": [deny_all]}, {"guards": [refuse_everyone]}], ids=["middleware", "guard"]
)
def test_middleware_guards_and_cors_from_outside_apply_to_a_bet(bank, host, denial):
    table = bank.app().table("ada", "bo")
    before = table.start()
    guarded = host(cors_config=CORSConfig(allow_origins=[ORIGIN["Origin"]]), **denial)
    bet = {"player": "bo", "round": 1, "amount": 5}
    response = guarded.http.post(f"{table.path}/place-bet", json=bet, headers=ORIGIN)
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (403, ORIGIN["Origin"])
    assert table.get() == before


def test_the_hosts_own_hook_runs_after_the_key_is_checked(host):
    async def closed_for_the_night(request):
        return {"closed": True}

    mounted = host(before_request=closed_for_the_night)
    assert mounted.get("/v1/tables") == {"closed": True}
    assert problem(mounted.http.get("/v1/tables", headers={"Authorization": ""})) == (401, "unauthorized")


def test_it_plays_under_a_prefix_and_leaves_the_hosts_routes_as_they_are(host):
    mounted = host()
    table = mounted.table("ada", "bo")
    assert table.round(bo=5)["events"][-1]["event"]["type"] == "round_settled"
    assert problem(table.send("open_bank", player="ada", colour="red")) == (400, "invalid_request")
    spec = mounted.get("/openapi.json")
    assert (urljoin("/bank/openapi.json", spec["servers"][0]["url"]), "/v1/tables" in spec["paths"]) == ("/bank/", True)
    for home in "http://testserver.local/bank", "http://testserver.local/bank/":
        assert mounted.http.get(home).url.path == "/bank/console"

    hello = mounted.http.get("http://testserver.local/hello?anything=1", headers={"Authorization": ""})
    assert (hello.text, "x-request-id" in hello.headers) == ("hello", False)
    assert list(mounted.http.get("http://testserver.local/schema/openapi.json").json()["paths"]) == ["/hello"]


@pytest.mark.parametrize("path", ["/.well-known/jwks.json", "/v1/odds?pack=1", "/health/ready", "/openapi.json"])
def test_keyless_routes_allow_any_origin(server, path):
    preflight = ORIGIN | {"Access-Control-Request-Method": "GET", "Access-Control-Request-Headers": "x-request-id"}
    for response in server.http.get(path, headers=ORIGIN), server.http.options(path, headers=preflight):
        assert response.headers["access-control-allow-origin"] == "*"


@pytest.mark.parametrize("path", ["/v1/tables", "/metrics"])
def test_routes_with_a_key_allow_no_origin(server, path):
    for response in server.http.get(path, headers=ORIGIN), server.http.options(path, headers=ORIGIN):
        assert (response.is_success, "access-control-allow-origin" in response.headers) == (True, False)


def test_two_brands_share_an_application_and_a_database_and_nothing_else(cluster, tmp_path):
    red, blue = Bank(cluster, tmp_path / "red"), Bank(cluster, tmp_path / "blue")
    shared_url, brands = red.url, {"red": red, "blue": blue}
    for name, brand in brands.items():
        red.sql(f"CREATE SCHEMA {name}")
        brand.url = f"{shared_url}&options=-csearch_path%3D{name}"
        brand.prepare()
    plugins = [PolishBank(brand.url, brand.secrets_file, prefix=f"/{name}") for name, brand in brands.items()]
    with closing(red):
        red.servers.append(host := App(Litestar(plugins=plugins, logging_config=None), red.key, "/red"))
        as_blue = {"Authorization": f"Bearer {blue.key}"}
        table, token = host.table("ada", "bo"), host.device("ada").token
        table.round(bo=5)

        def at_blue(path, **options):
            return host.http.request(options.pop("method", "GET"), f"http://testserver.local/blue{path}", **options)

        assert at_blue("/v1/events", headers=as_blue).json()["items"] == []
        assert problem(at_blue(table.path, headers=as_blue)) == (404, "table_not_found")
        for credential in red.key, token:
            assert at_blue("/v1/key", headers={"Authorization": f"Bearer {credential}"}).status_code == 401
        assert at_blue("/.well-known/jwks.json").json() != host.get("/.well-known/jwks.json")
        assert 'command="cut"' in host.http.get("/metrics").text
        assert 'command="cut"' not in at_blue("/metrics", headers=as_blue).text
        with psycopg.connect(red.url) as blocker:
            blocker.execute(LOCK_THE_FEED)
            assert at_blue("/v1/tables", method="POST", json={"rules": {"deposit": 2}}, headers=as_blue).is_success
    for brand in red, blue:
        brand.run("audit")


def test_seeds_can_be_passed_in(bank):
    seeds = pb.KeyedSeeds({"mine": b"k" * 32}, os.urandom)
    table = bank.app(seeds=seeds).table("ada", "bo")
    dealt = table.round(bo=1)["events"][1]["event"]
    [seed_ref] = [record["event"]["seed_ref"] for record in table.records() if "seed_ref" in record["event"]]
    assert dealt["seed"] == seeds.reveal(table.id, 1, seed_ref).hex()
