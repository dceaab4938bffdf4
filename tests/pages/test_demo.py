"""`polish-bank demo --play`, as a newcomer uses it."""

import re
import subprocess
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.parts.commands import POLISH_BANK, clean_environment


@pytest.mark.parametrize("game", ["polish_bank/1", "polish_bank/2", "polish_bank/3"])
def test_the_printed_link_and_a_few_taps_finish_a_round(browser, game):
    command = [*POLISH_BANK, "demo", "--play", "--game", game]
    with (
        subprocess.Popen(command, env=clean_environment(), stdout=subprocess.PIPE, text=True) as demo,
        closing(browser.new_page(viewport={"width": 360, "height": 740})) as page,
    ):
        try:
            page.goto(next(found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line))))
            for name in ["Add 5", "Bet"] if game == "polish_bank/3" else ["Add 5", "Bet", "Cut"]:
                page.get_by_role("button", name=name, exact=True).click()
            expect(page.locator("#result")).to_contain_text(re.compile("Round 1: .* You (won 10|lost 5)"))
            is_private = game == "polish_bank/3"  # as a sandbox's beacon is
            expect(page.locator("#result .mark")).to_contain_text("may have known" if is_private else "against you")
        finally:
            demo.terminate()
