// When the player cannot play on: what happened, what became of their chips, and what they can do next.

import { byId, chips, element } from "../common/dom.js";
import { isInRound } from "../common/words.js";
import { followOutOfFrame } from "./frame.js";
import { redraw } from "./redrawing.js";

/** @import { Scene } from "./stage.js" */

/**
 * @typedef {object} Ending
 * @property {"left" | "chips" | "paused" | "pass" | "offline"} kind
 * @property {string} title
 * @property {string} words
 * @property {[string, string]} [next] the label of the link to the card room, and what to say if there is no link
 */

/** @type {Ending["next"]} */
const ANOTHER_TABLE = ["Find another table", "Go back to your card room for another table."];
/** @type {Ending["next"]} */
const NEW_PASS = ["Back to the card room", "Open the table again from your card room."];

/** @type {Ending} */
export const NO_LINK = {
  kind: "pass",
  title: "This link is not complete",
  words: "It needs both your table and your pass.",
  next: NEW_PASS,
};
/** @type {Ending} */
export const NEVER_SEATED = {
  kind: "left",
  title: "You have no seat at this table",
  words: "None of your chips are here.",
  next: ["Find a table", "Go back to your card room for a seat."],
};

/** @type {(problem: { isPassing?: boolean, message: string }) => Ending} */
export const notConnected = ({ isPassing, message }) =>
  isPassing
    ? { kind: "offline", title: "No connection", words: `${message} This page keeps trying.` }
    : { kind: "pass", title: "This link does not work", words: message, next: NEW_PASS };

/** @type {(scene: Scene | undefined) => Ending} */
export function expired(scene) {
  const held = scene ? `When this page last heard, you had ${holdings(scene)} here. ` : "";
  const words = `${held}Your chips stay yours: they go back to your card room when your stay ends.`;
  return { kind: "pass", title: "Your pass has expired", words, next: NEW_PASS };
}

/** @type {(scene: Scene) => Ending | null} */
export function endingOf(scene) {
  if (scene.deal) return null;
  return scene.client.status === "ended" ? gone(scene) : (paused(scene) ?? shortOfChips(scene));
}

/**
 * With their bet and their bank.
 * @param {Scene} scene
 */
function holdings({ client, table }) {
  const seat = table.seats.find(({ player }) => player === client.player);
  const bet = table.bets.find(({ player }) => player === client.player);
  const bank = table.banker === client.player ? table.bank : 0;
  return `${chips((seat?.chips ?? 0) + (bet?.amount ?? 0) + bank)} ${table.rules.unit}`;
}

/** @type {(scene: Scene) => Ending} */
function gone({ client, table, records }) {
  const left = records.findLast(({ event }) => event.type === "player_left" && event.player === client.player)?.event;
  const isIdle = records.some(({ event }) => event.type === "table_closed" && event.reason === "idle");
  /** @type {Record<string, string>} */
  const titles = {
    left: "You have left the table",
    removed: "You were removed from the table",
    table_closed: isIdle ? "The table closed, because nobody was playing" : "The card room has closed this table",
  };
  const taken = left?.chips
    ? `Your ${chips(left.chips)} ${table.rules.unit} went back to your card room.`
    : "You had no chips left.";
  return {
    kind: "left",
    title: titles[left?.reason] ?? "You are no longer at this table",
    words: left ? taken : "History shows what became of your chips.",
    next: left?.reason === "removed" ? ["Back to the card room", "Your card room can tell you why."] : ANOTHER_TABLE,
  };
}

/**
 * An open round goes on in a pause.
 * @type {(scene: Scene) => Ending | null}
 */
function paused(scene) {
  const { pause } = scene.client;
  if (!pause || isInRound(scene.table)) return null;
  const message = pause.message ? `“\u2068${pause.message}\u2069” ` : ""; // isolated, as a name is
  const words = `${message}Your ${holdings(scene)} are safe, and no turn runs out. Wait here, or leave with them.`;
  return { kind: "paused", title: "The room is paused", words, next: ["Back to the card room", ""] };
}

/** @type {(scene: Scene) => Ending | null} */
function shortOfChips({ client, table }) {
  const { min_bet, deposit } = table.rules;
  const held = table.seats.find(({ player }) => player === client.player)?.chips ?? 0;
  const isBanker = table.banker === client.player;
  if (table.bets.some(({ player }) => player === client.player) || (isBanker && table.bank)) return null;
  /** @type {Ending["next"]} */
  const next = ["Get more chips", "Get more from your card room, or leave."];
  if (held < min_bet) {
    const words = `You have ${chips(held)}, and the smallest bet is ${chips(min_bet)}. You keep your seat.`;
    return { kind: "chips", title: "You are out of chips", words, next };
  }
  if (held >= deposit || !(isBanker || table.phase === "waiting")) return null;
  const words = `You have ${chips(held)}, and it takes ${chips(deposit)} to open the bank.`;
  return { kind: "chips", title: isBanker ? "You cannot open the bank" : "Nobody can open the bank", words, next };
}

/** @type {(ending: Ending | null, roomUrl: string) => void} */
export function drawEnding(ending, roomUrl) {
  const box = byId("ending");
  box.hidden = !ending;
  if (!ending) return redraw(box);
  const [label, withoutLink] = ending.next ?? [];
  const hasLink = label && /^https?:\/\//.test(roomUrl);
  const link = hasLink && Object.assign(document.createElement("a"), { href: roomUrl, textContent: label });
  if (link) followOutOfFrame(link);
  const title = Object.assign(element("h2", ending.title), { id: "ending-title" });
  const isNew = box.querySelector("h2")?.textContent !== ending.title;
  redraw(box, title, element("p", ending.words, !link && withoutLink && ` ${withoutLink}`), link);
  if (!isNew) return undefined;
  byId("announcer").append(` ${ending.title}. ${ending.words}`);
  return document.hasFocus() && !document.querySelector("dialog[open]") ? box.focus() : undefined;
}
