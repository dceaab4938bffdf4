// The dock and the Seat dialog: whose turn it is, the time that is left, and a button for each move that is open.

import { byId, chips, fill, withAttributes } from "../common/dom.js";
import { RULEBOOKS } from "../games/registry.js";
import { makeMove } from "./moves.js";
import { redraw } from "./redrawing.js";
import { amount, drawStake, setUpStake } from "./stake.js";
import { promptOf } from "./telling.js";

/** @import { Ending } from "./endings.js" */
/** @import { Scene } from "./stage.js" */

const HURRY_SECONDS = 5;
const SETTLING_MS = 350; // before a button that has just appeared takes a press, which may be meant for the one before

const buttons = [.../** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll("[data-move]"))];

/** @type {Scene | undefined} */
let shown;
/** @type {Set<HTMLElement>} */
const settling = new Set();

/** @param {(words: string) => void} complain */
export function setUpDock(complain) {
  setUpStake();
  for (const button of buttons) {
    const isInDialog = Boolean(button.closest("dialog"));
    const tell = isInDialog ? (/** @type {string} */ words) => fill(byId("seat-problem"), words) : complain;
    let isStale = false; // a press that began before this move was open
    button.addEventListener("pointerdown", () => (isStale = !isUsable(button)));
    button.addEventListener("click", ({ detail }) => {
      if (shown && isUsable(button) && !(isStale && detail)) makeMove(shown.client, button.dataset.move ?? "", tell);
      isStale = false;
    });
  }
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    if (event.repeat) event.preventDefault();
    else if (event.target === amount) buttons.find(({ dataset }) => dataset.move === "place_bet")?.click();
  });
  setInterval(drawCountdown, 200);
}

/** @param {HTMLElement} button */
const isOpen = (button) => Boolean(shown?.moves.some(({ command }) => command === button.dataset.move));

/** @param {HTMLElement} button */
const isUsable = (button) => !button.hidden && button.getAttribute("aria-disabled") === "false";

/** @type {(scene: Scene, ending: Ending | null) => void} */
export function drawDock(scene, ending) {
  shown = scene;
  const { client, table } = scene;
  const hadFocus = byId("dock").contains(document.activeElement);
  /** @type {Record<string, unknown>} the moves that the dock has only at times. The Seat dialog always has them. */
  const isInDock = {
    leave: ending?.kind === "chips" || ending?.kind === "paused",
    surrender_bank: ending?.kind === "chips" || (table.phase === "between_rounds" && table.last_round),
  };
  const appeared = [];
  for (const button of buttons) {
    const [command, choice] = [button.dataset.move ?? "", button.closest("div.choice")];
    const isShown = isOpen(button) && Boolean(isInDock[command] ?? true);
    // The dialog keeps a row for each of the game's moves, so that none slides under a finger.
    if (choice) choice.toggleAttribute("hidden", !RULEBOOKS.get(table.rules.game)?.guards[command]);
    else if (isShown && button.hidden) appeared.push(button);
    button.hidden = !choice && !isShown;
    button.classList.toggle("pending", client.pending === command);
  }
  for (const button of appeared) {
    settling.add(button);
    setTimeout(() => settling.delete(button) && drawUsable(), SETTLING_MS);
  }
  drawUsable();
  drawStake(scene);
  byId("turn").hidden = Boolean(ending);
  redraw("prompt", promptOf(scene));
  redraw("holdings", holdingsOf(scene));
  drawCountdown();
  if (!ending) moveFocus(appeared, hadFocus);
}

/** `disabled` would drop the focus. */
function drawUsable() {
  const isBusy = Boolean(shown?.client.pending) || shown?.client.status !== "live";
  document.body.classList.toggle("busy", isBusy);
  for (const button of buttons)
    withAttributes(button, { "aria-disabled": isBusy || settling.has(button) || !isOpen(button) });
}

/**
 * To a move that has just opened, or to the prompt if the move that had it has gone. It stays with a player who is
 * reading something else.
 * @type {(appeared: HTMLElement[], hadFocus: boolean) => void}
 */
function moveFocus(appeared, hadFocus) {
  const { activeElement } = document;
  if (!document.hasFocus() || activeElement?.closest("header, dialog[open]")) return;
  const move = appeared.findLast((button) => !button.classList.contains("lesser"));
  const target = move?.dataset.move === "place_bet" ? byId("rack").querySelector("button") : move;
  if (target) target.focus({ preventScroll: true });
  else if (hadFocus && !byId("dock").querySelector(":focus")?.getClientRects().length)
    byId("prompt").focus({ preventScroll: true });
}

/** @param {Scene} scene */
function holdingsOf({ client, table, moves }) {
  const seat = table.seats.find(({ player }) => player === client.player);
  if (!seat) return "You are not at this table.";
  const bank = table.banker === client.player && table.bank ? `, and ${chips(table.bank)} in the bank` : "";
  const mayLeave = moves.some(({ command }) => command === "leave");
  const leaving = seat.status === "leaving" ? " You leave when this round ends." : " You can leave after this round.";
  return `You have ${chips(seat.chips)} ${table.rules.unit}${bank}.${mayLeave || client.status !== "live" ? "" : leaving}`;
}

function drawCountdown() {
  if (!shown) return;
  const { client, table, deal } = shown;
  const { betting_seconds, turn_seconds } = table.rules;
  const isStopped = deal || client.status !== "live" || (client.pause && !table.deals_at);
  const until = !isStopped && (table.deadline ?? table.deals_at);
  const left = until ? Math.max(0, Date.parse(until) - client.now()) / 1000 : 0;
  const [seconds, whole] = [Math.ceil(left), table.deals_at ? betting_seconds : turn_seconds];
  redraw("countdown", until && (seconds < 200 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`));
  byId("time-left").style.scale = `${until && table.deadline ? Math.min(1, left / whole) : 0} 1`;
  byId("dock").classList.toggle("hurry", Boolean(until && table.deadline) && seconds <= HURRY_SECONDS);
}
