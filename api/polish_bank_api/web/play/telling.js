// The play in plain words, to the player who is watching it.

import { chips, who } from "../common/dom.js";
import { whyVoided, whyWon } from "../common/words.js";
import { short } from "./amounts.js";
import { names } from "./frame.js";

/** @import { Client } from "../client.js" */
/** @import { Child } from "../common/dom.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Scene } from "./stage.js" */

/** @type {Record<string, string>} */
const HANDOVERS = {
  broken: "The bank is broken.",
  last_round: "That was this bank's last round.",
  exhausted: "The bank can no longer cover the smallest bet.",
  surrendered: "The bank was given up.",
  left: "The banker left.",
  timed_out: "The banker ran out of time.",
  table_closed: "The table is closing.",
};

/** @type {(player: string, client: Client) => Child} */
export function nameOf(player, client) {
  if (player === client.player) return "You";
  const name = names.get(player) ?? player;
  return who(name.normalize("NFKD").replaceAll(/\P{L}/gu, "").toLowerCase() === "you" ? `“${name}”` : name);
}

/**
 * Why a bank ended, and what its banker took.
 * @type {(handover: Json, client: Client) => Child[]}
 */
export const handoverOf = ({ reason, old_banker, paid_out }, client) => [
  `${HANDOVERS[reason]} `,
  ...(paid_out ? [nameOf(old_banker, client), ` took ${chips(paid_out)} from it. `] : []),
];

/**
 * Nothing, for a record that is not worth a line.
 * @param {Json} record
 * @param {Client} client
 * @returns {Child[]}
 */
export function sentenceOf(record, client) {
  const [{ event }, { player: me, table }] = [record, client];
  const name = (/** @type {string} */ player) => nameOf(player, client);
  const isMe = event.player === me;
  switch (event.type) {
    case "player_joined":
      return [name(event.player), event.chips ? ` sat down with ${chips(event.chips)}.` : " sat down."];
    case "chips_bought":
      return [name(event.player), ` added ${chips(event.chips)}.`];
    case "chips_cashed_out":
      return [name(event.player), ` cashed out ${chips(event.chips)}.`];
    case "player_left": {
      const how = event.reason === "removed" ? `${isMe ? "were" : "was"} removed from the table` : "left";
      return [name(event.player), ` ${how}, with ${chips(event.chips)}.`];
    }
    case "leave_requested":
      return [name(event.player), " will leave when this round ends."];
    case "bank_opened":
      return [name(event.banker), ` opened the bank with ${chips(event.deposit)}.`];
    case "round_started":
      return [`Round ${event.round} began.`, event.last_round && " It is this bank's last."];
    case "bet_placed":
      return [name(event.player), ` bet ${chips(event.amount)}.`];
    case "punter_passed":
      return [name(event.player), " passed."];
    case "pack_cut":
      return event.player === null
        ? ["Nobody cut in time, so the pack was dealt uncut."]
        : [name(event.player), " cut the pack."];
    case "cards_dealt":
      return [whyWon(event)];
    case "round_settled":
      return [
        event.winner === "punters" ? "The punters won." : "The bank won.",
        ...event.payouts.flatMap((/** @type {Json} */ { player, stake, returned }) => [
          " ",
          name(player),
          returned ? ` won ${chips(returned - stake)}.` : ` lost ${chips(stake)}.`,
        ]),
      ];
    case "round_voided":
      return [
        `Round ${event.round} does not count: ${whyVoided(record)}.`,
        event.payouts.length > 0 && " Every bet was returned.",
        event.note && ` The note says: “${event.note}”`,
      ];
    case "bank_handed_over":
      return [
        ...(event.old_banker === null ? [] : handoverOf(event, client)),
        event.rake > 0 && `The house kept a rake of ${chips(event.rake)} from its profit. `,
        ...(event.new_banker === null
          ? []
          : [name(event.new_banker), ` ${event.new_banker === me ? "are" : "is"} the new banker.`]),
      ];
    case "player_sat_out":
      if (event.reason !== "timed_out") return [name(event.player), " sat out."];
      return isMe
        ? ["You ran out of time, so you are sitting out. Press Sit in to play again."]
        : [name(event.player), " ran out of time, and is sitting out."];
    case "player_sat_in":
      return [name(event.player), " sat in again."];
    case "turn_restarted":
      return [
        `The service was interrupted, so nobody is blamed for being late. ${table.rules.beacon ? "Play goes on." : "The turn began again."}`,
      ];
    case "table_closed":
      return [
        event.reason === "idle" ? "The table closed, because nothing had happened for too long." : "The table closed.",
      ];
    default:
      return [];
  }
}

/**
 * Whom the table waits for.
 * @param {Json} table
 * @returns {string[]}
 */
export function awaited({ phase, banker, cutter, actions }) {
  if (phase === "betting")
    return actions.flatMap((/** @type {Json} */ { command, player }) => (command === "place_bet" ? player : []));
  if (phase === "cutting") return [cutter];
  return ["awaiting_deposit", "between_rounds"].includes(phase) ? [banker] : [];
}

/**
 * What this player should do now, or what they are waiting for.
 * @param {Scene} scene
 * @returns {Child[]}
 */
export function promptOf({ client, table, moves, deal }) {
  const offer = (/** @type {string} */ command) => moves.find((move) => move.command === command);
  if (deal) return ["Dealing…"];
  if (client.pending) return ["Sending your move…"];
  if (client.status !== "live") return ["No connection. The table may have moved on."];
  if (offer("cut")) return ["Your turn: cut the pack to deal."];
  if (offer("sit_in")) return ["You are sitting out. Press Sit in to play."];
  const { min, max } = offer("place_bet") ?? {};
  if (min && max) return [`Your turn: bet ${short(min)}${max > min ? ` to ${short(max)}` : ""}.`];
  if (offer("open_bank")) return [`You are the banker. Open the bank with ${short(table.rules.deposit)}.`];
  if (offer("start_round"))
    return [table.last_round ? "Play the last round, or give up the bank." : "You are the banker. Start a round."];
  if (offer("pass_round")) return ["The banker was removed, so no more bets are taken."];
  if (table.phase === "dealing") return ["The bets are closed. The cards are coming."];
  const waitingFor = awaited(table);
  if (waitingFor.includes(client.player) || table.seats.length < 2) return ["Waiting for someone to play with."];
  if (!waitingFor.length)
    return [table.phase === "betting" ? "Waiting for a bet." : "Waiting for a player who can be the banker."];
  const task = { betting: "bet", cutting: "cut", awaiting_deposit: "open the bank" }[table.phase] ?? "start a round";
  const whom = waitingFor.length > 1 ? `${waitingFor.length} punters` : nameOf(waitingFor[0], client);
  return ["Waiting for ", whom, ` to ${task}.`];
}

/** @param {Json} rules */
export function rulesOfGame({ beacon, betting_seconds, idle_seconds }) {
  const hasHouseRules = idle_seconds !== undefined;
  return [
    beacon
      ? `Punters have ${betting_seconds} seconds to bet. The cards come a few seconds later, from a random beacon that was chosen before anyone bet.`
      : "Once the bets are in, one punter cuts the pack. Their device adds randomness of its own, which protects them from a rigged deal.",
    hasHouseRules && "You may pass in any round. If you let your time run out, you sit out until you press Sit in.",
    "Your device checks each round that you play against the operator's signed records. Tap the line under the table to see what it found.",
  ];
}
