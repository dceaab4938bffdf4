import re
import socket
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from tests.docs_page import authorize, execute
from tests.programs import program
from tests.servers import ROOT, eventually, free_port, messages

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; {location} }}
}}"""


@pytest.fixture
def prefix(listening, tmp_path):
    """The address of nginx's `location`, as the manual gives it."""
    [location] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL)
    port, location = free_port(), location.replace("http://127.0.0.1:8000", listening.address)
    (tmp_path / "nginx.conf").write_text(CONFIGURATION.format(port=port, location=location))

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program("nginx", "nginx", 1), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            eventually(is_listening)
            yield f"http://127.0.0.1:{port}/bank"
        finally:
            nginx.terminate()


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
