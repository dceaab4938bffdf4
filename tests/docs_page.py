"""Using /docs as a person does."""

import re

from playwright.sync_api import expect


def authorize(page, key):
    page.get_by_role("button", name="Authorize").first.click()
    page.locator(".modal-ux input").first.fill(key)
    page.locator(".modal-ux button.authorize").first.click()
    expect(page.locator(".modal-ux")).to_contain_text(re.compile("Logout|Not authorized"))
    page.locator(".modal-ux button.btn-done").first.click()


def execute(page, operation, **parameters):
    """The response's body as the page shows it."""
    block = page.locator(f"#operations-{operation}")
    if "is-open" in block.get_attribute("class"):
        block.get_by_role("button", name="Clear").click()
    else:
        block.locator(".opblock-summary-control").click()
    for name, value in parameters.items():
        block.locator(f"tr[data-param-name='{name}'] input").fill(value)
    if "opblock-post" in block.get_attribute("class"):
        expect(block.locator("textarea")).not_to_be_empty()
    block.get_by_role("button", name="Execute").click()
    return block.locator(".live-responses-table .highlight-code pre").first.inner_text()
