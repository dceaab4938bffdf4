import json

from playwright.sync_api import expect

from tests.docs_page import authorize, execute
from tests.pages.screens import assert_accessible


def test_a_person_can_enter_a_key_and_play_without_any_network(browser, shared_bank, listening):
    page, requested = browser.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{listening.address}/docs/")
    assert page.url == f"{listening.address}/docs"
    expect(page.locator(".info")).to_contain_text("press Authorize")
    assert "No API key was sent" in execute(page, "play-create_table")
    authorize(page, shared_bank.key)

    def play(operation, **parameters):
        return json.loads(execute(page, f"play-{operation}", **parameters))["table"]

    table_id = play("create_table")["id"]
    assert play("join", table_id=table_id)["banker"] == "ada"
    assert [play("buy_chips", table_id=table_id)["seats"][0]["chips"] for _ in range(2)] == [600, 700]
    assert play("open_bank", table_id=table_id)["bank"] == 100
    streamed = execute(page, "events-stream_table_events", table_id=table_id)
    assert ("bank_opened" in streamed, "stops listening" in streamed) == (True, True)
    assert all(url.startswith((listening.address, "data:", "blob:")) for url in requested)
    expect(page.locator("#sandbox")).to_be_hidden()


def test_a_sandboxs_page_says_that_it_is_one(browser, sandbox):
    page = browser.new_page()
    page.goto(f"{sandbox.address}/docs")
    expect(page.locator("#sandbox")).to_be_visible()


def test_a_wrong_key_is_not_called_authorized(browser, listening):
    page = browser.new_page()
    page.goto(f"{listening.address}/docs")
    expect(page.locator(".info")).to_contain_text("press Authorize")
    assert_accessible(page)
    authorize(page, "pb_wrong")
    expect(page.locator(".auth-wrapper .authorize.unlocked")).to_be_visible()
