import pytest
from playwright.sync_api import expect

from tests.pages.screens import assert_accessible
from tests.parts.commands import run


def unfold(page):
    page.locator("details").evaluate_all("all => all.forEach((each) => (each.open = true))")


def test_the_report_opens_with_the_verdict_and_the_totals_and_is_accessible(browser, tmp_path):
    run("simulate", "--rounds", 1000, "--game", "polish_bank/2", "--rake-bps", 500, "--out", tmp_path)
    run("report", tmp_path)
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "report.html").as_uri())
    for first in page.locator(".verdict"), page.locator(".balances"), page.get_by_alt_text("Rake each day, in chips"):
        expect(first).to_be_in_viewport()
    expect(page.locator("#tests")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollHeight") < 2000
    unfold(page)
    assert_accessible(page)


def test_names_stay_text_and_every_plot_is_drawn(bank, browser, tmp_path):
    server, names = bank.app(), ["=1+1", "</td><script>alert(1)</script>"]
    for unit in "EUR", "points":
        server.table(*names, unit=unit).round(**{names[1]: 1})
    bank.run("export", tmp_path / "csv", "--format", "csv")
    run("report", tmp_path / "csv")
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "csv/report.html").as_uri())
    unfold(page)
    assert set(page.locator("bdi").all_inner_texts()) > set(names)
    assert page.locator("script").count() == 0
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 5


@pytest.mark.parametrize(("media", "width"), [("screen", 320), ("screen", 760), ("print", 700)])
def test_no_figure_is_cut_off_on_a_phone_or_on_a4(browser, large_amounts, media, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.emulate_media(media=media)
    page.goto(large_amounts.as_uri())
    unfold(page)
    right_edges = page.locator("td, th, img").evaluate_all("all => all.map((e) => e.getBoundingClientRect().right)")
    assert max(right_edges) <= width
    assert page.locator("td").evaluate_all("all => all.every((cell) => cell.scrollWidth <= cell.clientWidth)")


@pytest.fixture(scope="module")
def large_amounts(tmp_path_factory):
    out = tmp_path_factory.mktemp("large")
    run("simulate", "--rounds", 1000, "--deposit", 10**10, "--unit", "a-very-long-name-for-one-chip-32", "--out", out)
    run("report", out)
    return out / "report.html"
