// The middle of the table: the bank, the cards, and how the latest round ended.

import { byId, chips, element, fill, withAttributes } from "../common/dom.js";
import { cardName, cardText, isInRound, suitOf } from "../common/words.js";
import { beats } from "../games/cards.js";
import { short } from "./amounts.js";
import { drawMark } from "./proof.js";
import { redraw } from "./redrawing.js";
import { handoverOf, sentenceOf } from "./telling.js";

/** @import { Child } from "../common/dom.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Scene } from "./stage.js" */

const AS_TEXT = "\uFE0E"; // or iOS draws a suit as an emoji
const HOW_TO_WIN = "The punters win twice their bets if one of their three cards is of the banker's suit, and higher.";

/** @param {Scene} scene */
export function drawFelt(scene) {
  const { client, table, records, deal } = scene;
  const ending = records.findLast(({ event }) => event.payouts);
  const dealt = records.findLast(({ event }) => event.type === "cards_dealt" && event.round === ending?.event.round);
  const isOpen = isInRound(table);
  const opened = records.findLast(({ event }) => event.type === "bank_opened");
  const isShowingEnd = !isOpen && ending?.event.round === table.round && ending.version > (opened?.version ?? 0);
  const onTable = deal?.dealt ?? (isShowingEnd ? dealt?.event : undefined);

  const bank = withAttributes(element("b", short(table.bank)), { title: `${chips(table.bank)} ${table.rules.unit}` });
  redraw("bank", "Bank ", bank);
  drawCards(isOpen || onTable ? table.round : 0, onTable, deal?.turned);
  const round = isOpen && (table.last_round ? "Last round" : `Round ${table.round}`);
  redraw("headline", isShowingEnd ? drawHeadline(ending.event, scene) : round && element("span", round));
  const check = client.checks.get(ending?.event.round);
  redraw("result", element("p", storyOf(scene, ending, dealt?.event)), check && drawMark(check, client));
}

/**
 * @param {number} round or 0 for the empty places on the felt
 * @param {Json | undefined} dealt
 * @param {number} [turned] how many are face up, while they are turning
 */
function drawCards(round, dealt, turned) {
  const place = () => element(`div.card.${round ? "" : "place"}`, round > 0 && element("div.back"));
  const deal = element("div.deal", hand("Banker", place()), hand("Punters", place(), place(), place()));
  redraw("cards", withAttributes(deal, { "data-round": round }));
  if (!dealt) return;

  const cards = [dealt.banker_card, ...dealt.punter_cards];
  const isBeaten = cards.some((card) => beats(card, cards[0]));
  for (const [n, box] of [...byId("cards").querySelectorAll(".card")].slice(0, turned).entries()) {
    const wins = turned === undefined && (n === 0 ? !isBeaten : beats(cards[n], cards[0]));
    if (!box.querySelector(".face")) box.append(drawFace(cards[n]));
    const outcome = wins ? (n ? ", which beats the banker's" : ", which wins") : "";
    withAttributes(box, { role: "img", "aria-label": cardName(cards[n]) + outcome });
    box.className = `card up ${wins ? "wins" : turned === undefined ? "loses" : ""}`;
  }
}

/** @type {(caption: string, ...cards: Child[]) => HTMLElement} */
const hand = (caption, ...cards) => element("figure", element("div.hand", cards), element("figcaption", caption));

/** @param {string} card */
function drawFace(card) {
  const face = element(`div.face.${"dh".includes(card[1]) ? "red" : ""}`);
  fill(face, element("b", cardText(card).slice(0, -1)), element("i", suitOf(card)[0] + AS_TEXT));
  return face;
}

/**
 * What the round did for this player, or null if they had no part in it.
 * @type {(ending: Json, scene: Scene) => { isBanker: boolean, gain: number } | null}
 */
function partIn({ round, payouts }, { client, records }) {
  const started = records.find(({ event }) => event.type === "round_started" && event.round === round);
  const isBanker = started?.event.banker === client.player;
  /** @type {Json[]} */
  const own = payouts.filter((/** @type {Json} */ { player }) => isBanker || player === client.player);
  const punters = own.reduce((total, { stake, returned }) => total + returned - stake, 0);
  return own.length ? { isBanker, gain: isBanker ? -punters : punters } : null;
}

/** @type {(ending: Json, scene: Scene) => Child} */
function drawHeadline(ending, scene) {
  if (!ending.winner) return element("span", "No deal");
  const part = partIn(ending, scene);
  if (!part) return element("b", ending.winner === "punters" ? "The punters win" : "The bank wins");
  const amount = short(Math.abs(part.gain));
  return element(`b.${part.gain > 0 ? "won" : "lost"}`, `You ${part.gain > 0 ? "win" : "lose"} ${amount}`);
}

/**
 * The latest round, and any handover since. It stays through the next round, for a player who looked away.
 * @type {(scene: Scene, ending: Json | undefined, dealt: Json | undefined) => Child[]}
 */
function storyOf(scene, ending, dealt) {
  const { client, table, records } = scene;
  const handover = records.findLast(({ event }) => event.type === "bank_handed_over" && event.old_banker !== null);
  const isRecent = handover && handover.version > (ending?.version ?? 0) && !isInRound(table);
  const since = isRecent ? [" ", ...handoverOf(handover.event, client)] : [];
  if (!ending) return isRecent ? since : [HOW_TO_WIN];
  if (!dealt) return [...sentenceOf(ending, client), ...since];
  const { banker_card, punter_cards } = dealt;
  const winning = punter_cards.filter((/** @type {string} */ card) => beats(card, banker_card)).map(cardText);
  const why = `${winning.map((/** @type {string} */ card) => card + AS_TEXT).join(" and ") || "nothing"} beat the banker's`;
  const part = partIn(ending.event, scene);
  const own =
    part && `${part.isBanker ? "Your bank" : "You"} ${part.gain > 0 ? "won" : "lost"} ${short(Math.abs(part.gain))}.`;
  return [`Round ${dealt.round}: ${why} ${cardText(banker_card)}${AS_TEXT}. `, own, ...since];
}
