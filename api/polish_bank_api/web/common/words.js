// The game's words, which the players' page and the staff's share.

import { beats, topOf } from "../games/cards.js";
import { isQuicknet } from "../games/beacon.js";
import { chips } from "./dom.js";

/** @import { Json } from "./values.js" */

/** @type {Record<string, [string, string]>} */
export const SUITS = { c: ["♣", "clubs"], d: ["♦", "diamonds"], h: ["♥", "hearts"], s: ["♠", "spades"] };
/** @type {Record<string, string>} */
const RANK_NAMES = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
/** @type {Record<string, string>} */
export const REASONS = {
  broken: "the bank is empty",
  last_round: "that was its last round",
  exhausted: "it cannot cover the smallest bet",
  surrendered: "the banker surrendered",
  left: "the banker left",
  timed_out: "the banker ran out of time",
  table_closed: "the table closed",
  operator: "the operator called it off",
  no_bets: "nobody bet in time",
  seed_lost: "the operator lost the seed",
};

/** @param {Json} table */
export const isInRound = ({ phase }) => ["betting", "cutting", "dealing"].includes(phase);

/**
 * A page must live to say that a forged card failed its checks.
 * @param {string} card
 */
export const suitOf = (card) => SUITS[card[1]] ?? ["?", "no suit"];

/** @param {string} card */
export const cardText = (card) => (card[0] === "T" ? "10" : card[0]) + suitOf(card)[0];

/** @param {string} card */
export const cardName = (card) => `the ${RANK_NAMES[card[0]] ?? card[0]} of ${suitOf(card)[1]}`;

/** @param {Json} dealt a cards_dealt */
export function whyWon({ banker_card, punter_cards }) {
  const winning = punter_cards.filter((/** @type {string} */ card) => beats(card, banker_card));
  return winning.length
    ? `${winning.map(cardText).join(" and ")} beat ${cardText(banker_card)}: the same suit, and a higher rank.`
    : `The banker's card stands: none of the punters' cards is in ${suitOf(banker_card)[1]} and higher than ${cardName(banker_card)}.`;
}

/** @param {Json} record of a round_voided */
export const whyVoided = ({ actor, event: { reason } }) =>
  reason === "no_bets" && actor !== null ? "nobody chose to bet" : REASONS[reason];

/**
 * A table's options, as pairs of a name and a value.
 * @param {Json} rules
 * @returns {[string, string][]}
 */
export function optionsOf(rules) {
  const { deposit, pack, seats, min_bet, max_bet, turn_seconds, beacon } = rules;
  /** @type {[string, string | false | undefined][]} */
  const options = [
    ["Game", rules.game],
    ["Amounts are in", rules.unit],
    ["The banker's deposit", chips(deposit)],
    ["Bets", max_bet ? `${chips(min_bet)} to ${chips(max_bet)}` : `at least ${chips(min_bet)}`],
    ["Each punter may stake", rules.share_room && "only an equal share of what the bank can cover"],
    ["Pack", `${pack} cards, from ${pack === 32 ? 7 : 2} to ace`],
    ["Seats", String(seats)],
    ["Time for a turn", turn_seconds ? `${chips(turn_seconds)} s` : "no limit"],
    ["Time to bet", rules.betting_seconds && `${rules.betting_seconds} s`],
    ["The cards come from", beacon && (isQuicknet(beacon) ? "drand's public beacon, quicknet" : "a private beacon")],
    ["Smallest buy-in", rules.min_buy_in && chips(rules.min_buy_in)],
    ["Most rounds for one bank", rules.max_bank_rounds && chips(rules.max_bank_rounds)],
    ["Rake", rules.rake_bps ? `${rules.rake_bps / 100}% of a bank's profit` : "none"],
    ["Closes when idle for", rules.idle_seconds && `${chips(rules.idle_seconds)} s`],
  ];
  return options.flatMap(([name, value]) => (value ? [[name, value]] : []));
}

/** @param {string[]} pack one that was not dealt */
export function whatWouldHaveBeen(pack) {
  const { bankers, punters, winner } = topOf(pack);
  return `the cards would have been ${cardText(bankers)} against ${punters.map(cardText).join(" ")}: a win for the ${winner}.`;
}
