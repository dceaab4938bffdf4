// Sending the player's moves, and saying why one did not count.

import { button, byId, chips, fill } from "../common/dom.js";
import { isInRound } from "../common/words.js";
import { numberIn } from "./amounts.js";
import { amount } from "./stake.js";

/** @import { Client, Table } from "../client.js" */
/** @import { Json } from "../common/values.js" */

/** @type {Record<string, [string, HTMLInputElement]>} */
const NUMBERS = { place_bet: ["amount", amount], cash_out: ["chips", /** @type {HTMLInputElement} */ (byId("chips"))] };
const TOO_LATE = ["wrong_phase", "wrong_round", "not_in_round", "table_closed", "forbidden"];
/** @type {Record<string, string>} the moves that cost a banker the bank, though their names do not say so */
const GIVE_UP_THE_BANK = { leave: "Leave", sit_out: "Sit out" };

/** @type {(id: string) => HTMLDialogElement} */
export const dialogOf = (id) => /** @type {HTMLDialogElement} */ (byId(id));

/**
 * @param {Client} client
 * @param {string} command
 * @param {(words: string) => void} tell
 */
export function makeMove(client, command, tell) {
  const { table, player } = client;
  if (!(command in GIVE_UP_THE_BANK) || table.banker !== player) return void send(client, command, tell);
  fill(byId("confirm-words"), whatBankerGivesUp(table));
  const goOn = () => {
    dialogOf("confirm").close();
    void send(client, command, tell);
  };
  fill(byId("confirmed"), button(`${GIVE_UP_THE_BANK[command]} anyway`, goOn));
  return dialogOf("confirm").showModal();
}

/**
 * In an open round it names no amount, since a bet may come while the player reads it.
 * @param {Table} table
 */
function whatBankerGivesUp(table) {
  const rake = table.rules.rake_bps ? ", less the rake on its profit" : "";
  if (isInRound(table))
    return `Any bets in this round are settled first. You then take the bank${rake}, and it passes on.`;
  return table.bank ? `You take the ${chips(table.bank)} in the bank${rake}, and it passes on.` : "The bank passes on.";
}

/** @type {(client: Client, command: string, tell: (words: string) => void) => Promise<void>} */
async function send(client, command, tell) {
  const move = client.moves.find((each) => each.command === command);
  const [name, input] = NUMBERS[command] ?? [];
  if (client.status !== "live") return tell("There is no connection, so nothing was sent.");
  if (!move) return tell(whyNot(command, { code: "version_mismatch" }));
  const [min, max] = [move.min ?? 0, move.max ?? 0];
  if (input && !(numberIn(input) >= min && numberIn(input) <= max)) {
    const how = input === amount && !input.value ? "Tap the chips to choose a bet" : "Choose a whole number";
    return tell(`${how} from ${min} to ${max}.`);
  }
  tell("");
  try {
    await client.send(command, input ? { [name]: numberIn(input) } : {});
    return dialogOf("seat").close();
  } catch (error) {
    return tell(whyNot(command, /** @type {Json} */ (error)));
  }
}

/** @type {(command: string, problem: Json) => string} */
function whyNot(command, { code, status, message }) {
  if (code === "paused") return ""; // the dock says so
  if (code === "version_mismatch") return "The table changed just then, so nothing was done. Look, and try again.";
  if (command !== "place_bet") return message;
  if (TOO_LATE.includes(code)) return "Your bet came too late, so no chips were taken.";
  return status === 409 ? `${message} No chips were taken.` : message;
}
