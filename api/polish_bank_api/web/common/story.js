// Records in words, with the deadlines and refusals in their places.

import { chips, element, timeText, who } from "./dom.js";
import { REASONS, cardText, whyVoided } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Json } from "./values.js" */

/** @type {Record<string, string>} */
export const TURNS = {
  awaiting_deposit: "to open the bank",
  between_rounds: "to start a round",
  betting: "to bet",
  cutting: "to cut",
};
/** @type {Record<string, string>} */
const PHASE_OF_COMMAND = {
  open_bank: "awaiting_deposit",
  start_round: "between_rounds",
  place_bet: "betting",
  pass_round: "betting",
  close_betting: "betting",
  cut: "cutting",
};

/** @param {Json} event */
const referenceOf = ({ reference }) => (reference ? [" Reference ", element("code", reference), "."] : []);

/**
 * @param {Json} record
 * @returns {Child[]}
 */
export function sentence(record) {
  const { event } = record;
  switch (event.type) {
    case "table_created":
      return ["The table opened."];
    case "player_joined":
      return [who(event.player), ` sat down with ${chips(event.chips)}.`, ...referenceOf(event)];
    case "chips_bought":
      return [who(event.player), ` bought ${chips(event.chips)} more.`, ...referenceOf(event)];
    case "player_left":
      return [
        who(event.player),
        `${event.reason === "removed" ? " was removed, and" : ""} cashed out ${chips(event.chips)}.`,
        ...referenceOf(event),
      ];
    case "bank_opened":
      return [who(event.banker), ` opened the bank with ${chips(event.deposit)}.`];
    case "round_started":
      return [
        who(event.banker),
        ` started round ${event.round} with a bank of ${chips(event.bank)}. `,
        event.beacon_round
          ? `The cards were to come from the beacon's round ${event.beacon_round}.`
          : "The seed was fixed.",
      ];
    case "bet_placed":
      return [who(event.player), ` bet ${chips(event.amount)}.`];
    case "betting_closed":
      return event.cutter ? ["Betting closed, with ", who(event.cutter), " to cut."] : ["Betting closed."];
    case "pack_cut":
      if (event.player === null) return ["Nobody cut in time, so the clock dealt the pack uncut."];
      return [
        who(event.player),
        ` cut at ${event.position}, with `,
        ...(event.entropy ? ["the entropy ", element("code", event.entropy)] : ["no entropy"]),
        ".",
      ];
    case "cards_dealt":
      return [`The cards: ${cardText(event.banker_card)} against ${event.punter_cards.map(cardText).join(" ")}.`];
    case "round_settled": {
      const paid = event.payouts.filter((/** @type {Json} */ each) => each.returned);
      return [
        `The ${event.winner} won.`,
        ...paid.flatMap((/** @type {Json} */ each) => [" ", who(each.player), ` got ${chips(each.returned)}.`]),
      ];
    }
    case "round_voided":
      return [`The round was voided: ${whyVoided(record)}.`];
    case "bank_handed_over": {
      const old =
        event.old_banker === null
          ? []
          : [who(event.old_banker), ` took ${chips(event.paid_out)} from the bank: ${REASONS[event.reason]}. `];
      if (event.rake) old.push(`The house took a rake of ${chips(event.rake)}. `);
      return [...old, ...(event.new_banker === null ? [] : [who(event.new_banker), " became the banker."])];
    }
    case "table_closed":
      return [
        event.reason === "idle" ? "The table closed, because nothing had happened for too long." : "The table closed.",
      ];
    case "turn_restarted":
      return ["The service was down or paused during the turn, so the turn began again."];
    case "punter_passed":
      return [who(event.player), " passed."];
    case "player_sat_out":
      return [who(event.player), event.reason === "timed_out" ? " ran out of time, and was sat out." : " sat out."];
    case "player_sat_in":
      return [who(event.player), " sat in."];
    case "leave_requested":
      return [
        who(event.player),
        event.reason === "removed" ? " was to be removed after the round." : " asked to leave after the round.",
      ];
    case "chips_cashed_out":
      return [who(event.player), ` cashed out ${chips(event.chips)}, and stayed.`, ...referenceOf(event)];
    default:
      return ["An event that this page does not know."];
  }
}

/**
 * A logged command, as "bo’s place bet (amount 20, round 1)".
 * @param {Json} logged
 * @returns {Child[]}
 */
export function commandInWords({ actor, command, request }) {
  const fields = Object.entries(request).filter(
    ([name, value]) => !["player", "entropy"].includes(name) && typeof value !== "object",
  );
  const asked = fields.length ? ` (${fields.map((field) => field.join(" ")).join(", ")})` : "";
  return [who(request.player ?? actor), `’s ${command.replaceAll("_", " ")}${asked}`];
}

/**
 * Everyone whom these records show to have been at the table.
 * @param {Json[]} records
 * @returns {Set<string>}
 */
function playersIn(records) {
  const names = records.flatMap(({ event }) => [
    event.player,
    event.banker,
    event.old_banker,
    ...(event.seats ?? []).map((/** @type {Json} */ seat) => seat.player),
  ]);
  return new Set(names.filter(Boolean));
}

/**
 * Whether the operator ordered this record: a void, a closing or a removal. A player who was to be removed after the
 * round goes in whichever command ends it, and that is no order.
 * @type {(records: Json[], place: number) => boolean}
 */
export function isAnOrder(records, place) {
  const { event, actor } = records[place];
  if (event.type !== "player_left" || event.reason !== "removed")
    return actor !== null && (event.type === "table_closed" || ["operator", "removed"].includes(event.reason));
  const first = records.findLastIndex((each, earlier) => earlier < place && each.ends_command) + 1;
  return first === place || records[first].event.reason === "left";
}

/** @typedef {{ phase: string, owner: unknown, deadline: number }} Turn whose `owner` is a round, or else a banker */

/**
 * @typedef {object} Telling
 * @property {string} [zone]
 * @property {Json[]} [refusals] logged commands, oldest first
 * @property {Json} [rules] for records that begin in the middle of a round
 * @property {Map<number, Turn>} [endedTurns] those outside rounds, by the version at which the clock ended them
 * @property {Map<number, string>} [notes] the reasons for removals and drains, by the version of the record
 * @property {Set<number>} [doubted] versions that have a finding
 * @property {Set<number>} [unsigned] versions that no valid signature covers
 * @property {(record: Json) => Child} [version] draws a record's version
 */

/**
 * @param {Json[]} records
 * @param {Telling} telling
 */
export function drawTimeline(records, { zone, refusals = [], rules, endedTurns, notes, doubted, unsigned, version }) {
  /** @type {Turn[]} */
  let missed = [];
  /** @type {HTMLElement[]} */
  const lines = [];
  let day = "";
  /** @type {(kind: string, at: string | number, ...words: (Child | Child[])[]) => void} */
  const say = (kind, at, ...words) => {
    if (day !== (day = timeText(at, "day", zone))) lines.push(element("li.day", day));
    const time = Object.assign(element("time", timeText(at, "clock", zone)), { title: new Date(at).toISOString() });
    lines.push(element(`li.${kind}`, time, element("span", ...words)));
  };

  /** @param {Json} refused */
  function tellRefusal(refused) {
    const { round, player } = refused.request;
    const turn = missed.findLast(
      ({ phase, owner }) => phase === PHASE_OF_COMMAND[refused.command] && owner === (round ?? player),
    );
    const late =
      turn &&
      ` It came ${((Date.parse(refused.occurred_at) - turn.deadline) / 1000).toFixed(3)} s after the deadline ${TURNS[turn.phase]}.`;
    say(
      "refused",
      refused.occurred_at,
      element("b", "Refused: "),
      commandInWords(refused),
      `. ${refused.detail}`,
      late && element("b", late),
    );
  }

  /** @type {Turn | undefined} */
  let turn;
  const waiting = refusals.filter((each) => each.version >= records[0].version);
  const players = playersIn(records);
  for (const [place, record] of records.entries()) {
    const { event, occurred_at: at } = record;
    const startsCommand = records[place - 1]?.ends_command !== false;
    const sender = /^[^/]*\/(.+)$/s.exec(record.actor ?? "")?.[1] ?? ""; // a token's actor is KEYNAME/PLAYER
    const isOwnMove = startsCommand && players.has(sender) && !unsigned?.has(record.version);
    while (waiting[0]?.version < record.version) tellRefusal(/** @type {Json} */ (waiting.shift()));
    const isRestart = event.type === "turn_restarted";
    const isTimeOut = record.actor === null && startsCommand && !isRestart;
    const ended = isTimeOut && (turn ?? endedTurns?.get(record.version));
    if (ended) {
      missed.push(ended);
      say("deadline", ended.deadline, `The time ${TURNS[ended.phase]} ran out.`);
    }
    // A new banker has a new turn, and is late for no old one.
    if (event.type === "bank_handed_over") missed = missed.filter(({ owner }) => owner !== event.new_banker);
    if (event.type === "round_started") ({ rules } = event);
    const endsBetting = isRestart && turn && rules?.beacon; // in game 3, that deadline never moves
    if (endsBetting || ["betting_closed", "round_settled", "round_voided"].includes(event.type)) turn = undefined;
    const phase = event.type === "round_started" ? "betting" : event.cutter && "cutting";
    /** @type {Omit<Turn, "deadline"> | undefined} */
    const whose = isRestart ? turn : phase && { phase, owner: event.round };
    const seconds = rules?.betting_seconds ?? rules?.turn_seconds;
    const begun = whose && seconds ? { ...whose, deadline: Date.parse(at) + 1000 * seconds } : undefined;
    turn = begun ?? turn;
    const words = unsigned?.has(record.version)
      ? ["No valid signature covers this record, so it is not shown."]
      : endsBetting
        ? ["An outage, a pause or a removal interrupted the betting, so nobody was blamed for not having bet."]
        : sentence(record);
    const why = event.note ?? notes?.get(record.version);
    const order = isAnOrder(records, place) &&
      !unsigned?.has(record.version) && [
        " The command came from ",
        who(record.actor),
        ".",
        why && [" The reason given: ", element("q", element("bdi", why))],
      ];
    const until =
      begun &&
      !unsigned?.has(record.version) &&
      ` There was time ${TURNS[begun.phase]} until ${timeText(begun.deadline, "dated", zone)}.`;
    say(
      doubted?.has(record.version) ? "bad" : "",
      at,
      words,
      isOwnMove && [" Sent with ", who(sender), "’s own token."],
      order,
      until,
      " ",
      version?.(record) ?? element("small", `v${record.version}`),
    );
  }
  waiting.forEach(tellRefusal);
  return element("ol.timeline", lines);
}
