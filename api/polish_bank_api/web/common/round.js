// One round: its cards, stakes and story.

import { shuffled, beats } from "../games/cards.js";
import { seedOf } from "../games/drand.js";
import { recordOf } from "../verify/rounds.js";
import { chips, drawTable, element, signed, timeText, who } from "./dom.js";
import { drawTimeline } from "./story.js";
import { cardName, cardText, suitOf, whatWouldHaveBeen, whyVoided, whyWon } from "./words.js";

/** @import { Judgement } from "../verify/judgement.js" */
/** @import { Child } from "./dom.js" */
/** @import { Telling } from "./story.js" */
/** @import { Json } from "./values.js" */

const MOST_LINES = 200;

/** @param {Json[]} records */
export function outcomeOf(records) {
  // By its type alone: a record may carry fields that no check has seen.
  const ended = recordOf(records, "round_settled", "round_voided")?.event;
  return !ended ? "still open" : ended.type === "round_voided" ? "voided" : `the ${ended.winner} won`;
}

/**
 * @param {string} card
 * @param {boolean} wins
 */
function drawCard(card, wins) {
  const node = element(
    `div.card.${card[1]}.${wins ? "beats" : ""}`,
    element("b", cardText(card)),
    element("i", suitOf(card)[0]),
  );
  return Object.assign(node, { role: "img", ariaLabel: cardName(card) + (wins ? ", which beats the banker's" : "") });
}

/**
 * @param {string} banker
 * @param {Json} dealt
 */
export function drawDeal(banker, { banker_card, punter_cards }) {
  const winning = punter_cards.filter((/** @type {string} */ card) => beats(card, banker_card));
  /** @type {(cards: string[], ...caption: Child[]) => HTMLElement} */
  const hand = (cards, ...caption) =>
    element(
      "figure",
      element(
        "div.hand",
        cards.map((card) => drawCard(card, winning.includes(card))),
      ),
      element("figcaption", caption),
    );
  return element(
    "div.felt",
    hand([banker_card], "Banker, ", who(banker)),
    hand(punter_cards, "Punters"),
    element("p", whyWon({ banker_card, punter_cards })),
  );
}

/**
 * @param {Json} started
 * @param {Json[]} bets
 * @param {Json} voiding the record
 * @param {string | undefined} signature the beacon's, if a relay gave it
 */
async function drawVoid(started, bets, { table_id, actor, event: { reason, note, seed } }, signature) {
  const by = actor === null ? ["The clock did this."] : ["The command came from ", who(actor), "."];
  const parts = [
    element(
      "p",
      `No cards were dealt: ${whyVoided({ actor, event: { reason } })}. `,
      by,
      note && [" The note says: ", element("q", note)],
    ),
  ];
  /** @type {(from: string, entropy: (string | null)[]) => Promise<string>} */
  const wouldHaveBeen = async (from, entropy) =>
    whatWouldHaveBeen(await shuffled(started.rules.pack, from, table_id, started.round, entropy));
  if (signature) {
    parts.push(element("p", element("b", `By the public beacon, ${await wouldHaveBeen(await seedOf(signature), [])}`)));
  } else if (started.beacon_round) {
    if (bets.length)
      parts.push(element("p", `No relay gave the beacon's round ${started.beacon_round}, so the cards are not known.`));
  } else if (seed === null) {
    parts.push(element("p", "The seed was not published, so nobody can say what the cards would have been."));
  } else if (bets.length) {
    parts.push(
      element("p", element("b", `Uncut, ${await wouldHaveBeen(seed, [...bets.map((bet) => bet.entropy), null])}`)),
      element(
        "p",
        "That is what the clock would have dealt, and whoever holds the seed key could have known it. It is not what the players lost or were spared: a cut or another bet would have changed the cards.",
      ),
    );
  }
  return element("div.void", parts);
}

/**
 * @param {Json} started
 * @param {Json[]} bets
 * @param {Json | undefined} ended
 */
function drawStakes(started, bets, ended) {
  /** @type {Json[]} */
  const payouts = ended?.payouts ?? bets.map(({ player, amount }) => ({ player, stake: amount }));
  const rows = payouts.map(({ player, stake, returned }) => [
    who(player),
    chips(stake),
    ...(ended ? [chips(returned), signed(returned - stake)] : ["–", "–"]),
  ]);
  const after = ended?.type === "round_settled" ? ended.bank : started.bank;
  const change = ended ? ` before, and ${chips(after)} after (${signed(after - started.bank)})` : "";
  return [
    rows.length > 0 && drawTable(["Punter", "#Staked", "#Got back", "#Net"], rows),
    element(
      "p",
      "The bank, held by ",
      who(started.banker),
      `: ${chips(started.bank)}${change}. Amounts are in ${started.rules.unit}.`,
    ),
  ];
}

/**
 * @param {Json[]} records one of `splitIntoRounds`
 * @param {Judgement} judgement
 * @param {Telling} [telling]
 * @returns {Promise<Child[]>}
 */
export async function drawRound(records, judgement, telling = {}) {
  const started = recordOf(records, "round_started")?.event;
  const name = started ? `Round ${started.round}` : "Before the first round";
  const isUnsigned = records.some(({ version }) => judgement.unsigned.has(version));
  try {
    const [dealt, ending] = [
      recordOf(records, "cards_dealt")?.event,
      recordOf(records, "round_settled", "round_voided"),
    ];
    const bets = records.filter(({ event }) => event.type === "bet_placed").map(({ event }) => event);
    const doubted = new Set(judgement.findings.map((each) => each.version));
    const hedge = judgement.findings.length ? ", as the file tells it" : "";
    const place = element(
      "p.quiet",
      timeText(records[0].occurred_at, "full", telling.zone),
      ` · table ${records[0].table_id}`,
    );
    const story = [
      element("h2", "What happened"),
      drawTimeline(records.slice(0, MOST_LINES), { ...telling, doubted, unsigned: judgement.unsigned }),
      records.length > MOST_LINES && element("p.quiet", `And ${chips(records.length - MOST_LINES)} more records.`),
    ];
    if (isUnsigned)
      return [
        element("h2", `${name}: not covered by a valid signature`),
        place,
        element("p.void", "Its cards and payouts are not shown, because they cannot be trusted."),
        ...story,
      ];
    if (!started) return [element("h2", name), place, ...story];
    return [
      element("h2", `${name}${hedge}: ${outcomeOf(records)}`),
      place,
      dealt && drawDeal(started.banker, dealt),
      ending?.event.type === "round_voided" &&
        (await drawVoid(started, bets, ending, judgement.confirmation?.missed.get(started.beacon_round))),
      ...drawStakes(started, bets, ending?.event),
      ...story,
    ];
  } catch {
    return [element("p.void", "These records are too damaged to draw.")];
  }
}
