from tests.pages.screens import assert_accessible
from tests.parts.commands import run


def test_the_report_is_accessible(browser, tmp_path):
    run("simulate", "--rounds", 1000, "--out", tmp_path)
    run("report", tmp_path)
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "report.html").as_uri())
    assert_accessible(page)
