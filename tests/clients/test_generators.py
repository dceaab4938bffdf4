import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.parts.commands import ROOT, clean_environment
from tests.programs import run_go

SPEC = ROOT / "openapi/openapi.json"
OPERATIONS = [each["operationId"] for path in json.loads(SPEC.read_bytes())["paths"].values() for each in path.values()]
PLAY_IN_PYTHON = """
import sys, uuid, openapi_client as bank

client = bank.ApiClient(bank.Configuration(host=sys.argv[1], access_token="pb_sandbox"))
play, key = bank.PlayApi(client), lambda: str(uuid.uuid4())
id = play.create_table(bank.CreateTable.from_dict({"rules": {"deposit": 100}})).table.id
for player in "ada", "bo":
    play.join(id, key(), bank.Join(player=player, chips=500))
play.open_bank(id, bank.OpenBank(player="ada"))
play.start_round(id, bank.StartRound(player="ada"))
play.place_bet(id, bank.PlaceBet(player="bo", round=1, amount=50))
bank.SandboxApi(client).choose_next_deal(id, bank.NextDeal(winner="punters"))
play.cut(id, bank.Cut(player="bo", round=1, position=17, entropy=key()))
page = bank.EventsApi(client).list_events(type=["bank_handed_over"], limit=1000)
print([each.event.actual_instance.reason for each in page.items if each.table_id == id])
"""


def generate(language, folder, *options):
    command = [Path(sys.executable).with_name("openapi-generator-cli"), "generate", "-g", language, "-i", SPEC]
    done = subprocess.run([*command, "-o", folder, *options], capture_output=True, text=True)
    assert (done.returncode, "ERROR" in done.stdout) == (0, False), done.stdout + done.stderr


@pytest.mark.parametrize(("language", "apis"), [("java", "src/main/**/api/*.java"), ("csharp", "src/*/Api/*.cs")])
def test_the_client_generates_with_every_operation(tmp_path, language, apis):
    generate(language, tmp_path)
    source = "".join(path.read_text().lower() for path in tmp_path.glob(apis))
    assert [name for name in OPERATIONS if f" {name.replace('_', '')}" not in source] == []


def test_the_go_client_plays_a_bank_on_the_sandbox(tmp_path, sandbox):
    folder = shutil.copytree(ROOT / "examples/go", tmp_path / "src/play")
    options = ["--additional-properties", "withGoMod=false"]
    generate("go", folder / "generated", *options, "--global-property", "apis,models,supportingFiles,apiTests=false")
    assert run_go(folder, sandbox.address).splitlines() == [
        "Round 1: bo bet 50, and the banker won.",
        "Round 2: bo bet 75, and the punters won.",
        "Handover (broken): the banker takes 0.",
    ]


def test_the_python_client_plays_a_bank_on_the_sandbox(tmp_path, sandbox):
    generate("python", tmp_path)
    command = [sys.executable, "-c", PLAY_IN_PYTHON, sandbox.address]
    assert subprocess.check_output(command, cwd=tmp_path, env=clean_environment()) == b"['first_banker', 'broken']\n"


def test_spectral_has_nothing_to_say(node_project):
    folder, env = node_project
    (folder / ".spectral.json").write_text('{"extends": ["spectral:oas"]}')
    command = ["node_modules/.bin/spectral", "lint", "--fail-severity", "hint", SPEC]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
