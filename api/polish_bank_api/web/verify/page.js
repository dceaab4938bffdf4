// The page: the files that it holds, and the verdict on them.

import { fromBase64 } from "../common/bytes.js";
import { button, byId, drawTable, element, fill, timeText, who } from "../common/dom.js";
import { drawRound, outcomeOf } from "../common/round.js";
import { VERDICTS, drawCaveats, drawChecks, showVerdict, whyNotChecked } from "../common/verdict.js";
import { fingerprint } from "./audit.js";
import { CHANGED, evidenceFor, readHeld, readPicked, showsAnotherTable, withFiles } from "./held.js";
import { judge } from "./judgement.js";
import { NoVerdict } from "./obstacles.js";
import { recordOf } from "./rounds.js";

/** @import { Child } from "../common/dom.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Held } from "./held.js" */
/** @import { Judgement } from "./judgement.js" */

/** @type {Held[]} */
let held = [];
let work = Promise.resolve();

/**
 * @param {Held} file
 * @param {Map<Held, Judgement>} judgements
 * @returns {Child | Child[]}
 */
function roleOf(file, judgements) {
  const { receipt, fault, keys } = file;
  if (fault) return element("span.bad", "cannot be used");
  if (keys) return "keys";
  if (receipt) {
    const why = whySetAside(file, judgements);
    if (why) return element("span.bad", `${why}, so it was not used`);
    return receipt.claim.refused ? "a signed refusal" : "a kept receipt";
  }
  const judgement = judgements.get(file);
  if (!judgement || judgements.size < 2) return "evidence";
  const label = element(judgement.verdict === "verified" ? "span" : "span.bad", VERDICTS[judgement.verdict][0]);
  return ["evidence: ", button(label, () => showEvidence(file, judgements), "plain")];
}

/** @type {(file: Held, judgements: Map<Held, Judgement>) => string | undefined} */
function whySetAside({ receipt }, judgements) {
  if (!receipt || !held.some((each) => each.evidence)) return undefined;
  if (!evidenceFor(receipt, held).length) return "it is a receipt from another round or table";
  return [...judgements.values()].flatMap(({ setAside }) => setAside).find((each) => each.receipt === receipt.text)
    ?.reason;
}

/** @param {Map<Held, Judgement>} judgements */
function showHeld(judgements) {
  fill(
    byId("held"),
    held.map((file) => {
      const remove = button("Remove", () => {
        update(() => (held = held.filter((each) => each !== file)));
        byId("files").focus();
      });
      remove.ariaLabel = `Remove ${file.name}`;
      return element("li", element("span", who(file.name), " – ", roleOf(file, judgements)), remove);
    }),
  );
}

/** @param {Held} file */
const receiptsFor = ({ evidence }) =>
  held.flatMap(({ receipt }) =>
    receipt && evidence && evidenceFor(receipt, held).includes(evidence) ? receipt.text : [],
  );

/** An answer's table can be checked only once its evidence is here too. */
const markChangedAnswers = () =>
  Promise.all(
    held.map(async (file) => {
      const { receipt } = file;
      if (!receipt) return;
      const answers = await Promise.all(evidenceFor(receipt, held).map((each) => showsAnotherTable(receipt, each)));
      if (answers.includes(true)) file.fault = `its table is not the one that the records give. ${CHANGED}`;
    }),
  );

/**
 * @param {Judgement} judgement
 * @param {Json[]} shown
 */
async function showRound(judgement, shown) {
  fill(byId("round"), await drawRound(shown, judgement));
  fill(byId("caveats"), drawCaveats(judgement, shown));
  for (const [place, pick] of [...byId("rounds").querySelectorAll("button")].entries()) {
    pick.ariaCurrent = judgement.rounds[place] === shown ? "true" : null;
  }
}

/**
 * @param {Judgement} judgement
 * @param {(records: Json[]) => boolean} hasFinding
 */
function drawRounds(judgement, hasFinding) {
  const rows = judgement.rounds.map((records) => {
    const [{ event, occurred_at }] = records;
    const isRound = event.type === "round_started";
    const pick = button(
      isRound ? `Round ${JSON.stringify(event.round)}` : "Before the first round",
      () => showRound(judgement, records),
      "plain",
    );
    const time = Number.isNaN(Date.parse(occurred_at)) ? "" : timeText(occurred_at, "dated");
    return [
      pick,
      element("time", time),
      hasFinding(records)
        ? element("b.bad", "failed the checks")
        : records.some(({ version }) => judgement.unsigned.has(version))
          ? "not checked"
          : isRound && outcomeOf(records),
    ];
  });
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return [
    element("h2", "The rounds in this file"),
    element("div", drawTable(["Round", `Started (${zone})`, "Outcome"], rows)),
  ];
}

/**
 * @param {Held} file
 * @param {Map<Held, Judgement>} judgements
 */
async function showEvidence(file, judgements) {
  const judgement = /** @type {Judgement} */ (judgements.get(file));
  showVerdict(byId("verdict"), judgement);
  if (judgements.size > 1) {
    const others = [...judgements].filter(([other]) => other !== file);
    const verdicts = others.flatMap(([{ name }, { verdict }]) => [" ", who(name), `: ${verdict}.`]);
    byId("verdict").append(element("p", "This is about ", who(file.name), ".", verdicts));
  }
  for (const each of held) {
    const why = whySetAside(each, judgements);
    if (why) byId("verdict").append(element("p", who(each.name), ` was not checked: ${why}.`));
  }
  fill(byId("checks"), drawChecks(judgement, receiptsFor(file).length - judgement.setAside.length));

  const faulty = new Set(judgement.findings.map((each) => each.version));
  const hasFinding = (/** @type {Json[]} */ records) => records.some(({ version }) => faulty.has(version));
  const { rounds } = judgement;
  fill(byId("rounds"), rounds.length > 1 && drawRounds(judgement, hasFinding));
  await showRound(
    judgement,
    rounds.find(hasFinding) ?? rounds.find((records) => recordOf(records, "round_started")) ?? rounds[0],
  );
}

/** Every evidence file is checked, and the worst is shown first. While a file cannot be used, there is no verdict. */
async function show() {
  /** @type {Map<Held, Judgement>} */
  const judgements = new Map();
  await markChangedAnswers();
  const [files, keyFiles] = [held.filter((each) => each.evidence), held.filter((each) => each.keys)];
  const faults = held
    .filter((each) => each.fault)
    .map(({ name, fault }) => `Cannot use ${name}: ${fault}. Remove it, or add a corrected copy.`);
  if (keyFiles.length > 1) faults.push("There are several sets of keys. Remove all but the one that you trust.");
  showHeld(judgements);
  byId("problem").textContent = faults.join(" ");
  const missing = [!files.length && "the evidence", !keyFiles.length && "the keys"].filter(Boolean);
  byId("status").textContent = faults.length ? "" : missing.length ? `Now add ${missing.join(" and ")}.` : "Checking…";
  byId("how").hidden = !missing.length;
  const { keys, cameInside } = keyFiles[0] ?? {};
  if (faults.length || !files.length || !keys) return;

  /** @type {Set<string>} */
  const obstacles = new Set();
  await Promise.all(
    files.map(async (file) => {
      try {
        judgements.set(file, await judge(file.evidence ?? {}, keys, receiptsFor(file)));
      } catch (error) {
        if (!(error instanceof NoVerdict)) throw error;
        obstacles.add(`Cannot use ${(error.file === "keys" ? keyFiles[0] : file).name}: ${error.message}.`);
      }
    }),
  );
  const worst = ["failed", "unfinished", "unconfirmed"].flatMap((verdict) =>
    files.filter((file) => judgements.get(file)?.verdict === verdict),
  );
  const hasVerdict = !obstacles.size || judgements.get(worst[0])?.verdict === "failed";
  byId("problem").textContent = [...(hasVerdict ? [] : ["There is no verdict."]), ...obstacles].join(" ");
  byId("status").textContent = "";
  if (!hasVerdict) return;
  showHeld(judgements);
  await showEvidence(worst[0] ?? files[0], judgements);
  fill(
    byId("keys"),
    await Promise.all([...keys.values()].map(async (x) => element("li", element("code", await fingerprint(x))))),
  );
  byId("keys-inside").hidden = !cameInside;
  byId("result").hidden = false;
}

/**
 * One piece of work at a time, and never an old verdict beside a new file.
 * @param {() => unknown} change
 */
function update(change) {
  work = work.then(async () => {
    byId("result").hidden = true;
    try {
      await change();
      await show();
    } catch (error) {
      byId("status").textContent = "";
      byId("problem").textContent = whyNotChecked(error);
    }
  });
}

/** @param {Iterable<File>} list */
function add(list) {
  const files = [...list];
  update(async () => {
    held = withFiles(held, await Promise.all(files.map(readPicked)));
  });
}

byId("not-running").hidden = true;
const picker = /** @type {HTMLInputElement} */ (byId("files"));
picker.addEventListener("change", () => {
  add(picker.files ?? []);
  picker.value = ""; // or a corrected file of the same name could not be picked
});
byId("reset").addEventListener("click", () => update(() => (held = [])));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  add(event.dataTransfer?.files ?? []);
});

const inside = JSON.parse(byId("inside").textContent ?? "{}");
if (inside.evidence) {
  const named = [
    ["The evidence", inside.evidence],
    ["The keys", inside.keys],
  ];
  named.push(
    ...inside.receipts.map((/** @type {string} */ receipt, /** @type {number} */ n) => [`Receipt ${n + 1}`, receipt]),
  );
  update(async () => {
    held = await Promise.all(named.map(([name, data]) => readHeld(`${name} in this page`, fromBase64(data))));
    for (const file of held) file.cameInside = true;
  });
}
