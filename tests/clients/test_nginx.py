import re
import select
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest
from playwright.sync_api import expect

from tests.api.hosts.test_bounds import with_descriptors
from tests.docs_page import authorize, execute
from tests.parts.callers import messages
from tests.parts.commands import ROOT
from tests.parts.servers import free_port
from tests.parts.waiting import eventually
from tests.programs import program

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    {manual}
}}"""


@contextmanager
def behind_nginx(server, folder, changes=()):
    """The address of nginx's `location`, as the manual gives it, but without TLS."""
    [manual] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/how-to/deploy.md").read_text(), re.DOTALL)
    port = free_port()
    for old, new in [("http://127.0.0.1:8000", server.address), ("443 ssl", f"127.0.0.1:{port}"), *changes]:
        assert old in manual
        manual = manual.replace(old, new)
    (folder / "nginx.conf").write_text(CONFIGURATION.format(manual=manual))

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program("nginx", "nginx", 1), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            eventually(is_listening)
            yield f"http://127.0.0.1:{port}/bank"
        finally:
            nginx.terminate()


@pytest.fixture
def prefix(listening, tmp_path):
    with behind_nginx(listening, tmp_path) as prefix:
        yield prefix


def connect_to(prefix):
    return socket.create_connection(("127.0.0.1", httpx.URL(prefix).port), timeout=30)


def test_connections_with_no_whole_request_take_none_of_the_servers(bank, tmp_path):
    server = bank.serve(command=with_descriptors("-n 160"))
    with behind_nginx(server, tmp_path) as prefix, ExitStack() as crowd:
        for number in range(200):
            unfinished = b"POST /bank/v1/tables HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{"
            crowd.enter_context(connect_to(prefix)).sendall(unfinished[: number % len(unfinished)])
        assert httpx.get(f"{prefix}/health/ready", trust_env=False, timeout=30).status_code == 200


def test_one_address_has_a_limited_number_of_requests_at_once(shared_bank, listening, tmp_path):
    with (
        behind_nginx(listening, tmp_path, [("bank_clients 500", "bank_clients 2")]) as prefix,
        httpx.Client(headers={"Authorization": f"Bearer {shared_bank.key}"}, trust_env=False) as client,
        ExitStack() as streams,
    ):
        opened = [streams.enter_context(client.stream("GET", f"{prefix}/v1/events/stream")) for _ in range(3)]
        assert [each.status_code for each in opened] == [200, 200, 503]


def test_a_client_that_stops_reading_is_cut_off(listening, tmp_path):
    impatient = [("send_timeout 60s", "send_timeout 1s")]
    with behind_nginx(listening, tmp_path, impatient) as prefix, connect_to(prefix) as client:
        client.sendall(b"GET /bank/docs/swagger-ui.js HTTP/1.1\r\nHost: x\r\n\r\n" * 16)
        hang_up = select.poll()
        hang_up.register(client, select.POLLRDHUP)

        def was_cut_off():
            with suppress(OSError):
                client.send(b"\r\n")  # which a closed socket answers with a reset
            return hang_up.poll(100)

        eventually(was_cut_off)


def test_the_docs_page_calls_the_api_under_the_prefix(browser, prefix, shared_bank):
    page = browser.new_page()
    page.goto(f"{prefix}/docs/")
    assert page.url == f"{prefix}/docs"
    authorize(page, shared_bank.key)
    assert '"punters_win"' in execute(page, "about-get_odds")
    assert '"receipt"' in execute(page, "play-create_table")


@pytest.mark.parametrize("path", ["/v1/tables", "/v1/tables/"])
def test_a_new_tables_location_and_stream_work_under_the_prefix(prefix, shared_bank, path):
    with httpx.Client(headers={"Authorization": f"Bearer {shared_bank.key}"}, trust_env=False) as client:
        created = client.post(prefix + path, json={"rules": {"deposit": 10}})
        address = created.url.join(created.headers["location"])
        assert address == f"{prefix}/v1/tables/{created.json()['table']['id']}"
        with client.stream("GET", f"{address}/events/stream") as stream:
            assert next(messages(stream))["data"] == created.json()["events"][0]


def test_the_console_and_the_players_page_work_under_the_prefix(browser, prefix, shared_bank):
    page = browser.new_page()
    for address in f"{prefix}/console/", f"{prefix}/":
        page.goto(address)
        assert page.url.startswith(f"{prefix}/console#")
    page.get_by_label("API key").fill(shared_bank.key)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Create the table").click()
    page.get_by_label("Player", exact=True).fill("ada")
    page.keyboard.press("Enter")
    expect(page.locator(".seating [role=status]")).to_contain_text("ada is seated")
    link = page.get_by_label("Their link").input_value()
    assert link.startswith(f"{prefix}/play#")
    phone = browser.new_page()
    phone.goto(link)
    phone.get_by_role("button", name="Open bank").click()
    expect(page.locator("#now")).to_have_text("Between rounds.")
