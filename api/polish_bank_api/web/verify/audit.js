// @ts-nocheck
// The checks: hashes, chain and receipts, and then each command played again by its game's rulebook.

import { digest, sha256, toBase64url, utf8 } from "../common/bytes.js";
import { isObject, isString, isText, within } from "../common/values.js";
import { isWithheld } from "../games/drand.js";
import { DEFAULT_RULEBOOK, EVENT_TYPES, RULEBOOKS, readRules } from "../games/registry.js";
import { Refused, decide } from "../games/rulebook.js";
import { Unusable } from "./files.js";
import { finding } from "./findings.js";
import { KeptReceipts } from "./kept.js";
import { SeedKeyUses } from "./lost-seeds.js";
import { datedAhead, lacksKey } from "./obstacles.js";
import { openReceipt } from "./receipts.js";

// With one of these, the operator may have known the cards and nobody can check.
export const GRAVE_CAVEATS = ["beacon_missed", "deal_withheld", "private_beacon", "seed_withheld"];

export const fingerprint = async (x) => toBase64url(await digest(utf8(canonical({ crv: "Ed25519", kty: "OKP", x }))));
const iso = (time) => new Date(time).toISOString();

// RFC 8785.
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (isObject(value)) return `{${Object.keys(value).sort().map((key) => `${canonical(key)}:${canonical(value[key])}`)}}`;
  if (Math.abs(value) === Infinity && !isString(value)) throw new Error("a number is not exact");
  if (isString(value) && /\p{Cs}/u.test(value)) throw new Error("a text has a lone surrogate");
  return JSON.stringify(value);
}

// Whether `recorded` says all that `expected` does. Fields that a later release added are passed over.
function matches(expected, recorded) {
  if (Array.isArray(expected)) {
    return Array.isArray(recorded) && recorded.length === expected.length && expected.every((each, n) => matches(each, recorded[n]));
  }
  if (!isObject(expected)) return expected === recorded;
  return isObject(recorded) && Object.keys(expected).every((key) => matches(expected[key], recorded[key]));
}

export async function checkRecord(record, last) {
  const { hash, ...fields } = record;
  const { version, occurred_at, actor, previous_hash } = record;
  let trueHash;
  try {
    trueHash = await sha256(utf8(canonical(fields)));
    const sound = within(version, 1, Number.MAX_SAFE_INTEGER) && iso(occurred_at) === occurred_at &&
      [actor, previous_hash].every((each) => each === null || isString(each));
    if (!sound) throw new Error("a field is missing or of the wrong kind");
  } catch (error) {
    return [finding("malformed", version, `The record cannot be read: ${error.message}.`)];
  }
  const found = hash === trueHash ? [] : [finding("hash", version, "The record was changed after it was hashed.", hash, trueHash)];
  if (!last) return found;
  if (record.table_id !== last.table_id || version !== last.version + 1 || previous_hash !== last.hash) {
    found.push(finding("chain", version, `The record does not follow version ${last.version}.`));
  }
  if (occurred_at < last.occurred_at) found.push(finding("time", version, "Time goes backwards.", occurred_at, last.occurred_at));
  if (!last.ends_command && (occurred_at !== last.occurred_at || actor !== last.actor)) {
    found.push(finding("chain", version, "The records of one command differ in time or actor."));
  }
  return found;
}

// A receipt that names an unknown key is no finding. It goes into `unknownKeys`, by its version.
async function checkReceipt({ table_id, version, hash, ends_command }, receipt, keys, unknownKeys) {
  if (!ends_command) return finding("chain", version, "The history stops in the middle of a command.");
  if (receipt === undefined) return finding("receipt", version, "The command has no receipt.");
  const { signed, fault, unknownKey } = await openReceipt(receipt, keys);
  if (unknownKey !== undefined) return void unknownKeys.set(version, unknownKey);
  if (fault) return finding("receipt", version, `The command's receipt ${fault}.`);
  if (signed.refused || !matches({ table_id, version, hash }, signed)) return finding("receipt", version, "The command's receipt is for another record.");
}

// The `table` that a history opens with, or else a `fault`, which is a finding.
function openingTable([{ table_id, version, occurred_at, previous_hash, event }, ...others]) {
  const created = event.type === "table_created";
  if (others.length || !(created || event.type === "round_started") || created !== (version === 1) || created !== (previous_hash === null)) {
    return { fault: finding("chain", version, "The history does not begin with table_created or round_started.") };
  }
  const isLabel = ([key, value]) => /^[a-z0-9_.-]{1,40}$/.test(key) && isText(value);
  const areLabels = (labels) => isObject(labels) && Object.keys(labels).length <= 16 && Object.entries(labels).every(isLabel);
  const rules = readRules(event.rules);
  if (!rules || (created && !areLabels(event.labels))) {
    return { fault: finding("malformed", version, "The table's rules or labels are not allowed.") };
  }
  const rulebook = RULEBOOKS.get(rules.game);
  const empty = rulebook.newTable(table_id, rules, Date.parse(occurred_at));
  const table = created ? empty : rulebook.openingPosition(empty, event);
  return table ? { table } : { fault: finding("position", version, "The round opens with an impossible position.") };
}

const FIELD_CODES = { cutter: "cutter", banker_card: "cards", punter_cards: "cards", winner: "winner", payouts: "payouts", bank: "bank" };

// The `table` after a command's records, or else a `fault`, which is a finding.
async function checkRules(table, records) {
  const { version, occurred_at, actor } = records[0];
  const recorded = records.map((record) => record.event);
  const rulebook = RULEBOOKS.get(table.rules.game);
  const wrong = await rulebook.deal.checkSeed(table, records);
  if (wrong) return { fault: finding("seed", wrong.version, wrong.message, wrong.recorded, wrong.expected) };

  const byClock = actor === null;
  const command = rulebook.recognise(recorded, byClock, table);
  const [now, deadline] = [Date.parse(occurred_at), rulebook.clock.deadline(table, command)];
  const overdue = deadline !== null && now >= deadline;
  if (actor === null && !overdue) {
    return { fault: finding("early_time_out", version, "The clock acted before the deadline.", occurred_at, deadline ? iso(deadline) : "no deadline") };
  }
  if (actor !== null && overdue) {
    return { fault: finding("missed_time_out", version, "A command was taken after the deadline.", occurred_at, `before ${iso(deadline)}`) };
  }
  let decided;
  try {
    decided = await decide(rulebook, table, command, { now, seed: rulebook.deal.seedIn(records), byClock });
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return { fault: finding("illegal_command", version, `The rules refuse this command. ${error.message}`, recorded[0]) };
  }

  for (let n = 0; n < Math.max(recorded.length, decided.events.length); n++) {
    const [found, due, at] = [recorded[n], decided.events[n], version + Math.min(n, records.length - 1)];
    const handover = [found?.type, due?.type].includes("bank_handed_over");
    if (!found || !due || found.type !== due.type) {
      const message = `The record has ${found ? JSON.stringify(found.type) : "nothing more"} where the rules give ${due?.type ?? "nothing more"}.`;
      return { fault: finding(handover ? "handover" : "event", at, message, found, due) };
    }
    const field = Object.keys(due).find((name) => !matches(due[name], found[name]));
    const code = handover ? "handover" : due.type === "round_started" ? "position" : FIELD_CODES[field] ?? "event";
    if (field) return { fault: finding(code, at, `${due.type} has the wrong ${field}.`, found[field], due[field]) };
  }
  return { table: decided.table };
}

// The table that these records lead to, or null if they were changed or break the rules.
/** @returns {Promise<import("../games/rulebook.js").Table | null>} */
export async function tableAfter(records) {
  let [table, command] = [null, []];
  for (const [n, record] of records.entries()) {
    if ((await checkRecord(record, records[n - 1])).length) return null;
    command.push(record);
    if (!record.ends_command) continue;
    table = (table ? await checkRules(table, command) : openingTable(command)).table;
    if (!table) return null;
    command = [];
  }
  return table;
}

// After a break in the rules, only hashes and receipts are checked until a round_started states the position anew.
// It throws an Unusable if there is no verdict.
export async function verify({ records, receipts }, keys, keptReceipts = []) {
  const [findings, caveats, unknownKeys, seedKeys, kept] = [[], [], new Map(), new SeedKeyUses(), new KeptReceipts()];
  const [{ table_id, version, event: opening }, last] = [records[0], records.at(-1)];
  await kept.open(keptReceipts, keys, table_id);
  if (opening.type === "round_started") caveats.push({ code: "stated_balances", version, round: opening.round });
  const { deal } = RULEBOOKS.get(opening.rules?.game) ?? DEFAULT_RULEBOOK;
  let [table, command, commands] = [null, [], 0];
  for (const [n, record] of records.entries()) {
    findings.push(...(await checkRecord(record, records[n - 1])));
    command.push(record);
    if (!record.ends_command && n < records.length - 1) continue;
    findings.push(await checkReceipt(record, receipts[commands], keys, unknownKeys));
    const unknown = command.find(({ event }) => isString(event.type) && !EVENT_TYPES.has(event.type));
    if (unknown && ![...findings, ...kept.findings].some(Boolean)) {
      throw new Unusable(`this verifier is too old to know the event ${JSON.stringify(unknown.event.type.slice(0, 40))}`);
    }
    let outcome = {};
    if (table && !unknown) outcome = await checkRules(table, command);
    else if (!unknown && (commands === 0 || command[0].event.type === "round_started")) outcome = openingTable(command);
    seedKeys.note(table, command);
    table = outcome.table ?? null;
    for (const each of command) kept.compare(each, table);
    findings.push(outcome.fault);
    for (const each of command) caveats.push(...deal.caveatsOf(each, table, opening.rules));
    [command, commands] = [[], commands + 1];
  }
  if (receipts.length > commands) findings.push(finding("receipt", last.version, "There are more receipts than commands."));
  kept.accountForTheRest(version, last.version, table);

  const found = [...findings, ...seedKeys.findings(), ...kept.findings].filter(Boolean);
  const [unknownKey] = [...unknownKeys.values(), ...kept.unknownKeys];
  const obstacle = unknownKey === undefined ? datedAhead(opening.rules, last) : lacksKey(unknownKey);
  if (obstacle && !found.length) throw obstacle;
  if (table && isWithheld(table)) caveats.push({ code: "deal_withheld", version: last.version, round: table.round });
  const isInDoubt = caveats.some(({ code }) => GRAVE_CAVEATS.includes(code));
  return {
    verdict: found.length ? "failed" : table.roundIsOpen ? "unfinished" : isInDoubt ? "unconfirmed" : "verified",
    findings: found,
    caveats,
    setAside: kept.setAside,
    byUnknownKeys: [...unknownKeys.keys()],
  };
}
