"""Running a script in Node, where it can import the browser's modules."""

import json
import subprocess

from tests.parts.commands import ROOT
from tests.programs import program

WEB = ROOT / "api/polish_bank_api/web"
PRELUDE = """
import { readFileSync } from "node:fs";
const given = JSON.parse(readFileSync(0, "utf8"));
const answer = (value) => process.stdout.write(JSON.stringify(value), () => process.exit());
const storageOf = (items) =>
  ({ getItem: (name) => items[name] ?? null, setItem: (name, text) => (items[name] = text) });
const headers = { "Content-Type": "application/problem+json" };
const problem = (status, code, refusal) => Response.json({ status, code, detail: "No.", refusal }, { status, headers });
let state = 1;
const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
const pick = (choices) => choices[Math.floor(random() * choices.length)];
"""


def in_node(script, given, folder=WEB):
    """The script has `given`, a seeded `random`, and `answer` to end with."""
    node = [program("node", "nodejs", 22), "--input-type=module", "--eval", PRELUDE + script]
    done = subprocess.run(node, cwd=folder, input=json.dumps(given), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
