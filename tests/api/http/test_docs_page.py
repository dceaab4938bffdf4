import json

from playwright.sync_api import expect


def test_a_person_can_enter_a_key_and_play_without_any_network(browser, shared_bank, listening):
    page, requested = browser.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(listening.address)
    assert page.url == f"{listening.address}/docs"
    page.get_by_role("button", name="Authorize").first.click()
    page.locator(".modal-ux input").fill(shared_bank.key)
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux button.btn-done").click()

    def execute(operation, **parameters):
        block = page.locator(f"#operations-play-{operation}")
        block.locator(".opblock-summary-control").click()
        for name, value in parameters.items():
            block.locator(f"tr[data-param-name='{name}'] input").fill(value)
        expect(block.locator("textarea")).not_to_be_empty()
        block.get_by_role("button", name="Execute").click()
        return json.loads(block.locator(".live-responses-table .highlight-code pre").first.inner_text())

    table_id = execute("create_table")["table"]["id"]
    assert execute("join", table_id=table_id, **{"Idempotency-Key": "1"})["table"]["banker"] == "ada"
    assert execute("open_bank", table_id=table_id)["table"]["bank"] == 100
    assert all(url.startswith((listening.address, "data:", "blob:")) for url in requested)
