// One round, checked in the browser as it is opened.

import { button, element, fill, save } from "../common/dom.js";
import { drawRound, outcomeOf } from "../common/round.js";
import { drawCaveats, drawChecks, showVerdict, whyNotChecked } from "../common/verdict.js";
import { readEvidence, readKeys } from "../verify/files.js";
import { judge } from "../verify/judgement.js";
import { link, shortId, zone } from "./address.js";
import { download } from "./api.js";
import { moreRefusals, refusalsFrom } from "./history.js";
import { drawProblem } from "./parts.js";

/** @import { Visit } from "./parts.js" */

/** @param {Visit} visit */
export async function roundView({ ids: [tableId, number] }) {
  const path = `v1/tables/${tableId}`;
  const [file, keysFile] = await Promise.all(
    [`${path}/rounds/${number}/evidence`, ".well-known/jwks.json"].map(download),
  );
  const evidence = readEvidence(file);
  const { records } = evidence;
  const [first, last] = [records[0], records.at(-1)];
  const { items, isWhole } = await refusalsFrom(tableId, first, last);
  const isOpen = outcomeOf(records) === "still open";
  const refusals = items.filter(
    ({ version, request: asked }) => isOpen || version < last.version || asked.round === Number(number),
  );

  const verdict = Object.assign(element("section"), { id: "verdict", role: "status" });
  const judgement = await judge(evidence, readKeys(keysFile)).catch((error) =>
    fill(verdict, drawProblem(`Not checked. ${whyNotChecked(error)}`)),
  );
  if (judgement) showVerdict(verdict, judgement);
  const unjudged = {
    verdict: /** @type {const} */ ("unfinished"),
    findings: [],
    caveats: [],
    setAside: [],
    byUnknownKeys: [],
    unsigned: new Set(),
    rounds: [],
  };
  const round = await drawRound(records, judgement ?? unjudged, { zone: zone(), refusals });

  const saves = element(
    "p.row",
    button("Save the evidence", () => save(file, `evidence-${shortId(tableId)}-round-${number}.json`), "primary"),
    button("Save the keys", () => save(keysFile, "jwks.json")),
  );
  const proof = judgement && [
    element("h2", "What was checked"),
    element("ul.checks", drawChecks(judgement)),
    element(
      "p.quiet",
      "Your browser ran these checks, with this server's code and keys. A player can repeat them elsewhere, from the evidence.",
    ),
    element("h2", "What the evidence cannot prove"),
    element("ul", drawCaveats(judgement, records)),
  ];
  const near = [
    link(`Table ${shortId(tableId)}`, `/tables/${tableId}`, { version: last.version }),
    " · ",
    link("all its rounds", "/find", { table: tableId }),
  ];
  const story = element("section", round, !isWhole && moreRefusals());
  return [
    element("h1", `Round ${number}`),
    element("p", near),
    verdict,
    saves,
    element("div.columns", Object.assign(story, { id: "round" }), element("section", proof || [])),
  ];
}
