// The player's moves. Each has a button of its own that is always in the same place, and is lit when it can be used.
// Nothing here is ever drawn again, so neither a finger nor a half-typed number is disturbed.

import { byId, chips, fill } from "../common/dom.js";
import { RULEBOOKS } from "../games/registry.js";
import { promptOf } from "./telling.js";

/** @import { Client } from "../client.js" */
/** @import { Json } from "../common/values.js" */

const WINNINGS_PER_CHIP = 2;
const HURRY_SECONDS = 5;

const amount = /** @type {HTMLInputElement} */ (byId("amount"));
const buttons = [.../** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll("[data-move]"))];
/** @type {Record<string, [string, HTMLInputElement]>} */
const NUMBERS = { place_bet: ["amount", amount], cash_out: ["chips", /** @type {HTMLInputElement} */ (byId("chips"))] };

/** @type {(client: Client, command: string) => Json | undefined} */
const offer = ({ moves, pending, status }, command) =>
  pending || status !== "live" ? undefined : moves.find((move) => move.command === command);

/**
 * Only digits: "1,000" and "1.000" mean different things to different people.
 * @param {HTMLInputElement} input
 */
const numberIn = ({ value }) => (/^\d+$/.test(value.trim()) ? Number(value) : NaN);

/**
 * @param {Client} client
 * @param {(words: string) => void} complain
 */
export function setUpControls(client, complain) {
  const { rules } = client.table;
  amount.value = String(Math.max(rules.min_bet, Math.min(rules.max_bet ?? Infinity, Math.floor(rules.deposit / 10))));
  amount.addEventListener("input", () => drawHint(client));
  amount.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  byId("dock").addEventListener("submit", (event) => event.preventDefault());
  for (const [id, bound] of [
    ["least", "min"],
    ["most", "max"],
  ]) {
    byId(id).addEventListener("click", () => {
      amount.value = String(offer(client, "place_bet")?.[bound] ?? amount.value);
      drawHint(client);
    });
  }
  for (const button of buttons) {
    const command = button.dataset.move ?? "";
    if (!RULEBOOKS.get(rules.game)?.guards[command]) (button.closest(".choice") ?? button).remove();
    // A press that began while the button was unlit, or in another round, is not meant for this move.
    const meaning = () => offer(client, command) && client.table.round;
    /** @type {number | undefined} */
    let pressedIn;
    button.addEventListener("pointerdown", () => (pressedIn = meaning()));
    button.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
    button.addEventListener("click", ({ detail, pointerType }) => {
      const isStale = detail > 0 && pointerType && pressedIn !== meaning();
      if (!isStale) void send(client, command, button, complain);
    });
  }
  byId("dock").hidden = false;
  setInterval(() => drawCountdown(client), 200);
}

/** @type {(client: Client, command: string, button: HTMLElement, complain: (words: string) => void) => Promise<void>} */
async function send(client, command, button, complain) {
  const [move, dialog] = [offer(client, command), button.closest("dialog")];
  if (!move) return;
  const tell = dialog ? (/** @type {string} */ words) => fill(byId("seat-problem"), words) : complain;
  const [name, input] = NUMBERS[command] ?? [];
  if (input && !(numberIn(input) >= move.min && numberIn(input) <= move.max)) {
    tell(`Type a whole number from ${move.min} to ${move.max}.`);
    input.focus();
    return;
  }
  tell("");
  try {
    await client.send(command, input ? { [name]: numberIn(input) } : {});
    dialog?.close();
  } catch (error) {
    const { code, message } = /** @type {Json} */ (error);
    tell(
      code === "version_mismatch" ? "The table changed just then, so nothing was done. Look, and try again." : message,
    );
  }
}

/** @param {Client} client */
export function drawControls(client) {
  for (const button of buttons) {
    const command = button.dataset.move ?? "";
    button.ariaDisabled = String(!offer(client, command)); // `disabled` would drop the focus
    button.classList.toggle("pending", client.pending === command);
  }
  for (const id of ["least", "most"]) byId(id).ariaDisabled = String(!offer(client, "place_bet"));
  const prompt = document.createElement("p");
  fill(prompt, promptOf(client));
  if (prompt.textContent !== byId("prompt").textContent) fill(byId("prompt"), [...prompt.childNodes]);
  drawHint(client);
  drawCountdown(client);
}

/** @param {Client} client */
function drawHint(client) {
  const { min, max } = client.moves.find(({ command }) => command === "place_bet") ?? {};
  const stake = numberIn(amount);
  const isAllowed = min && max ? stake >= min && stake <= max : stake > 0;
  amount.ariaInvalid = String(Boolean(max) && !isAllowed);
  const lines = [
    min && max && `Bet ${chips(min)} to ${chips(max)}`,
    isAllowed && `Would win ${chips(WINNINGS_PER_CHIP * stake)}`,
  ];
  byId("hint").textContent = lines.filter(Boolean).join("\n");
}

/** @param {Client} client */
function drawCountdown(client) {
  const until = client.status === "live" && (client.table.deadline ?? client.table.deals_at);
  const seconds = until ? Math.max(0, Math.ceil((Date.parse(until) - client.now()) / 1000)) : NaN;
  const countdown = byId("countdown");
  countdown.textContent = until ? (seconds < 200 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`) : "";
  countdown.classList.toggle("hurry", seconds <= HURRY_SECONDS && Boolean(client.table.deadline));
}
