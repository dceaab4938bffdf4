"""Running the browser's verifier beside Python's."""

import json
from datetime import UTC, datetime

import msgspec

from polish_bank.evidence import read_evidence, verify
from polish_bank.files import UnusableFileError
from polish_bank.receipts import jwks
from tests.game import KEYS
from tests.lies import (
    last_round,
    nudged,
    places,
    resign,
    with_value,
)

JWKS = msgspec.json.encode(jwks(KEYS))
START_VERIFYING = """async ([histories, keys, kept]) => {
  const { verify } = await import("/verify/audit.js");
  const { Unusable, readEvidence, readKeys } = await import("/verify/files.js");
  const utf8 = (text) => new TextEncoder().encode(text);
  const pairs = (list) => list.map((each) => [each.code, each.version]);
  async function outcomeOf(evidence) {
    try {
      const report = await verify(readEvidence(utf8(evidence)), readKeys(utf8(keys)), kept);
      if (report.setAside.length && !report.findings.length) return ["unusable", [], []];
      return [report.verdict, pairs(report.findings), pairs(report.caveats)];
    } catch (error) {
      if (error instanceof Unusable) return ["unusable", [], []];
      throw error;
    }
  }
  window.outcomes = Promise.all(histories.map(outcomeOf)).then(JSON.stringify);
}"""


def outcome_in_python(text, keys, kept):
    try:
        report = verify(read_evidence(text.encode()), keys, kept, datetime.now(UTC))
    except UnusableFileError:
        return ["unusable", [], []]
    pairs = ([[each.code, each.version] for each in notes] for notes in (report.findings, report.caveats))
    return [report.verdict, *pairs]


def both_for_each(page, histories, kept=(), keys=KEYS):
    """Python's and the browser's verdict, findings and caveats, for each history. The two work at the same time."""
    texts = [json.dumps(evidence) for evidence in histories]
    page.evaluate(START_VERIFYING, [texts, msgspec.json.encode(jwks(keys)).decode(), list(kept)])
    in_python = [outcome_in_python(text, keys, kept) for text in texts]
    return list(zip(in_python, json.loads(page.evaluate("window.outcomes")), strict=True))


def both(page, evidence, kept=(), keys=KEYS):
    return both_for_each(page, [evidence], kept, keys)[0]


def assert_both_verify_whole_and_by_the_last_round(page, histories, verdicts=("verified",)):
    for in_python, in_browser in both_for_each(page, [*histories, *map(last_round, histories)]):
        assert in_python == in_browser
        assert in_browser[0] in verdicts


def assert_same_verdict_on_every_value_changed(page, evidence):
    for records in evidence["records"], last_round(evidence)["records"]:
        changes = [(path, how) for path in places(records) if path[1] == "event" for how in (nudged, lambda _: None)]
        outcomes = both_for_each(page, (resign(with_value(records, path, how)) for path, how in changes))
        for (path, _), (in_python, in_browser) in zip(changes, outcomes, strict=True):
            assert in_python[0] == in_browser[0], path


def drop(page, **files):
    page.set_input_files("#files", [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()])


def as_file(value):
    return json.dumps(value).encode()
