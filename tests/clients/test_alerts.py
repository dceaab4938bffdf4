import re
import subprocess

from tests.parts.commands import ROOT


def promtool(*arguments, input=None):
    done = subprocess.run(["promtool", *arguments], input=input, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_promtool_accepts_the_example_alerts():
    assert "SUCCESS" in promtool("check", "rules", "--lint-fatal", ROOT / "examples/alerts.yml")


def test_every_example_alert_fires_in_its_own_trouble_and_not_before():
    rules, tests = ROOT / "examples/alerts.yml", ROOT / "examples/alerts_test.yml"
    assert re.findall(r"- alert: (\w+)", rules.read_text()) == re.findall(r"- alertname: (\w+)", tests.read_text())
    assert "SUCCESS" in promtool("test", "rules", tests)


def test_promtool_accepts_the_metrics(listening):
    listening.table("ada", "bo").round(bo=5)
    assert promtool("check", "metrics", input=listening.http.get("/metrics").text) == ""
