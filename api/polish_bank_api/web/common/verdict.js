// What the checks found, in plain words.

import { GRAVE_CAVEATS } from "../verify/audit.js";
import { Unusable } from "../verify/files.js";
import { FALSE_LOSS } from "../verify/lost-seeds.js";
import { chips, element, fill, who } from "./dom.js";
import { cardText } from "./words.js";

/** @import { Finding, Judgement } from "../verify/judgement.js" */
/** @import { Child } from "./dom.js" */
/** @import { Json } from "./values.js" */

export const VERDICTS = {
  verified: ["Verified", "The records are signed by these keys, and the cards and chips follow from them."],
  unconfirmed: ["Not confirmed", "The records are signed and follow the rules, but that does not vouch for the cards."],
  unfinished: ["Unfinished", "The evidence stops inside a round, so that round is not verified."],
  failed: ["Failed", "The evidence did not pass every check."],
};
/** @type {[string, string[]][]} */
const RULE_CHECKS = [
  ["The seed is the one fixed before any bet", ["seed"]],
  ["The cards follow from that seed", ["cards"]],
  ["The winner, the payouts and the bank follow from the cards", ["winner", "payouts", "bank"]],
  [
    "Every move was allowed, and in time",
    ["position", "illegal_command", "early_time_out", "missed_time_out", "cutter", "handover", "event", "time"],
  ],
];
/** @type {Record<string, (place: string) => string>} */
const CAUSES = {
  malformed: (place) => `A record ${place} is damaged, and cannot be read.`,
  hash: (place) => `A record ${place} was changed after it was signed.`,
  chain: (place) => `Records are missing or out of order ${place}.`,
  time: (place) => `Time runs backwards ${place}.`,
  receipt: (place) => `The operator's signature is missing ${place}, or is not for these records.`,
  position: (place) => `The balances stated ${place} do not follow from what came before.`,
  illegal_command: (place) => `A move ${place} is against the rules.`,
  early_time_out: (place) => `The clock acted before the deadline ${place}.`,
  missed_time_out: (place) => `A move was accepted after the deadline ${place}.`,
  cutter: (place) => `The wrong player was asked to cut ${place}.`,
  seed: (place) => `The seed ${place} is not the one that was fixed before the bets.`,
  cards: (place) => `The cards ${place} do not follow from the seed.`,
  winner: (place) => `The wrong side was named the winner ${place}.`,
  payouts: (place) => `The payouts ${place} are wrong.`,
  bank: (place) => `The bank's balance ${place} is wrong.`,
  handover: (place) => `The bank was not handed over by the rules ${place}.`,
  event: (place) => `The records ${place} are not the ones that the rules give.`,
};
/** @type {Record<string, string>} */
const CAVEATS = {
  stated_balances: "The opening balances are as the operator stated them. Only the whole history can prove them.",
  cutter_only:
    "A cut's entropy protects only the cutter. A cutter in league with the operator could have steered the cards against the banker, or against the other punters.",
  no_cut_entropy: "The cutter sent no entropy, so whoever holds the seed key could have steered the cards.",
  clock_cut: "The clock cut the pack. The record cannot show whether a player's cut was ignored.",
  void: "The round was voided. The record cannot show whether that was to avoid a deal.",
  seed_withheld: "The seed was not published: its key is said to be lost. The commitment cannot be checked.",
  turn_restarted: "A turn began again after an outage. The record cannot show whether a player's cut was dropped.",
  beacon_missed:
    "The round was voided an hour after its cards were due. If the beacon published them, the operator could have seen who would win.",
  private_beacon: "The cards came from a beacon that is not quicknet, so whoever runs it may have known them.",
  deal_withheld: "The round is undealt an hour after its cards were due. The operator could have seen who would win.",
};
const UNKNOWN_KEY =
  "A record is signed by a key that is not among these. It is forged, or these keys are from before a rotation.";
const NO_RELAY = "None of the public beacon's relays could be asked about the cards. Go online, and check again.";
const MOST_DETAILS = 50;

/**
 * Such as "in rounds 2 and 5".
 * @param {Finding[]} findings
 * @param {Json[][]} rounds
 */
function placeOf(findings, rounds) {
  const versions = new Set(findings.map((each) => each.version));
  const touched = rounds.filter((records) => records.some(({ version }) => versions.has(version)));
  const numbers = touched.map(([{ event }]) => event.round).filter(Number.isInteger);
  if (!numbers.length) return touched.length ? "before the first round" : "in this file";
  const shown = numbers.length > 4 ? [...numbers.slice(0, 3), `${numbers.length - 3} more`] : numbers;
  return `in ${numbers.length > 1 ? "rounds" : "round"} ${new Intl.ListFormat("en-GB").format(shown.map(String))}`;
}

/**
 * What the rules give, if that can be said in words.
 * @param {Finding} found
 * @returns {Child[]}
 */
function correction({ code, expected }) {
  if (code === "cards") return [` They should be ${[expected].flat().map(cardText).join(" ")}.`];
  if (code === "bank") return [` It should be ${chips(expected)}.`];
  if (code !== "payouts") return [];
  return expected.flatMap((/** @type {Json} */ each) => [
    " ",
    who(each.player),
    ` should get ${chips(each.returned)} for ${chips(each.stake)}.`,
  ]);
}

/** @type {(label: string, value: unknown) => Child} */
const drawValue = (label, value) =>
  value !== null && element("div", `${label}: `, element("code", JSON.stringify(value)));

/** @param {Finding} found */
function drawDetail({ version, message, recorded, expected }) {
  return element(
    "li",
    version > 0 && `Version ${version}: `,
    message,
    drawValue("Recorded", recorded),
    drawValue("Should be", expected),
  );
}

/**
 * One sentence for each cause, and the findings themselves behind "Details".
 * @param {HTMLElement} box
 * @param {Judgement} judgement
 */
export function showVerdict(box, judgement) {
  const { verdict, findings, rounds } = judgement;
  /** @type {Map<string, Finding[]>} */
  const byCause = new Map();
  for (const found of findings) {
    const cause = found.code in CAUSES && found.message !== FALSE_LOSS ? found.code : found.message;
    if (!byCause.get(cause)?.push(found)) byCause.set(cause, [found]);
  }
  const causes = [...byCause].map(([cause, same]) =>
    element("li", CAUSES[cause]?.(placeOf(same, rounds)) ?? cause, same.length === 1 && correction(same[0])),
  );
  if (judgement.byUnknownKeys.length) causes.push(element("li", UNKNOWN_KEY));
  const distinct = [...byCause.values()].flat();
  const more = distinct.length > MOST_DETAILS && element("li", `And ${chips(distinct.length - MOST_DETAILS)} more.`);
  const details = element(
    "details",
    element("summary", "Details"),
    element("ul", distinct.slice(0, MOST_DETAILS).map(drawDetail), more),
  );
  const [title, meaning] = VERDICTS[verdict];
  box.className = `verdict ${verdict}`;
  fill(
    box,
    element("h2", title),
    findings.length ? [element("ul", causes), details] : element("p", [meaning, ...doubtsOf(judgement)].join(" ")),
  );
}

/**
 * Why the cards of a sound history are not confirmed.
 * @param {Judgement} judgement
 */
export function doubtsOf({ caveats, confirmation }) {
  const grave = GRAVE_CAVEATS.filter((code) => caveats.some((each) => each.code === code));
  return [...grave.map((code) => CAVEATS[code]), ...(confirmation?.unconfirmed ? [NO_RELAY] : [])];
}

/**
 * @param {string} words
 * @param {boolean} failed
 * @param {string | false} unproved why it has no tick, although it did not fail
 */
function drawCheck(words, failed, unproved) {
  const [mark, style] = failed ? ["✗", "bad"] : unproved ? ["–", "quiet"] : ["✓", "good"];
  return element(
    `li.${style}`,
    element("b", mark),
    element("span", words, failed ? ": no" : unproved && ` (${unproved})`),
  );
}

/**
 * @param {Judgement} judgement
 * @param {number} keptReceipts how many were checked
 */
export function drawChecks(judgement, keptReceipts = 0) {
  const { findings, rounds } = judgement;
  /** @param {string[]} codes */
  const has = (codes) => findings.some((each) => codes.includes(each.code));
  const events = rounds.flat().map(({ event }) => event);
  const dealt = events.some(({ type }) => type === "cards_dealt");
  const published = dealt || events.some(({ type, seed }) => type === "round_voided" && seed !== null);
  const changed = has(["malformed", "hash", "chain"]);
  const isUnsigned = has(["receipt"]) || judgement.byUnknownKeys.length > 0;
  // A break in the rules ends the replay of its round, so the other rules were not all checked.
  const cutShort =
    changed || isUnsigned ? "not checked" : has(RULE_CHECKS.flatMap(([, codes]) => codes)) && "not fully checked";
  /** @type {(string | false)[]} */
  const unproved = [published, dealt, dealt, true].map((isThere) => !isThere && "nothing to check");
  if (dealt && doubtsOf(judgement).length) unproved[0] = "not confirmed";
  return [
    drawCheck("The records are whole, in order and unchanged", changed, isUnsigned && "not checked"),
    drawCheck(
      "The operator signed every move with one of these keys",
      has(["receipt"]),
      (changed || isUnsigned) && "not checked",
    ),
    ...RULE_CHECKS.map(([words, codes], n) => drawCheck(words, has(codes), cutShort || unproved[n])),
    keptReceipts > 0 &&
      drawCheck(
        "The evidence bears out each refusal or receipt that was kept",
        has(["kept_receipt", "refusal"]),
        changed && "not checked",
      ),
  ];
}

/**
 * @param {Judgement} judgement
 * @param {Json[]} shown the records of the round that is drawn
 */
export function drawCaveats({ caveats }, shown) {
  const here = caveats.filter(
    (each) => each.code === "stated_balances" || shown.some(({ version }) => version === each.version),
  );
  return [
    ...[...new Set(here.map((each) => each.code))].map((code) => element("li", CAVEATS[code])),
    caveats.length > here.length &&
      element("li", `Other rounds in this file have ${caveats.length - here.length} more such notes.`),
    shown[0].event.rules?.beacon
      ? element(
          "li",
          "Only a player's own device, or a witness's journal, can show that the bets were fixed before the cards were public.",
        )
      : element("li", "Only the cutter knows whether a cut's entropy was their own, and fresh."),
    element("li", "Only a receipt kept at the time can show that the operator signed no other history."),
  ];
}

/** @param {unknown} error from `judge` */
export function whyNotChecked(error) {
  if (error instanceof Unusable) return `There is no verdict: ${error.message}.`;
  if (crypto.subtle && error instanceof Error && error.name !== "NotSupportedError") return error.message;
  return "The checks need a browser with Ed25519 in WebCrypto, and the page opened over HTTPS, from localhost or from a saved file.";
}
