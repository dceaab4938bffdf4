// What has happened at this table, the player's statement, and their rounds at all tables.

import { button, byId, chips, drawPairs, element, fill, signed, timeText } from "../common/dom.js";
import { cardText } from "../common/words.js";
import { drawMark } from "./proof.js";
import { redraw } from "./redrawing.js";
import { sentenceOf } from "./telling.js";

/** @import { Client } from "../client.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Scene } from "./stage.js" */

const LINES = 40;

let whyStopped = "";

/**
 * A wide screen has it beside the table, and a narrow one in the History dialog.
 * @param {Scene} scene
 */
export function drawLog({ client, records }) {
  const sentences = records.map((record) => sentenceOf(record, client)).filter((words) => words.length);
  const lines = sentences
    .slice(-LINES)
    .map((words) => element("li", words))
    .toReversed();
  const copies = lines.map((line) => line.cloneNode(true));
  redraw("log", lines);
  redraw("recent-log", copies);
}

/** @param {string} why it cannot be read, or empty once it can be again */
export function stopHistory(why) {
  whyStopped = why;
  if (why) drawWaiting();
}

const drawWaiting = () => fill(byId("statement"), element(whyStopped ? "p.notice" : "p", whyStopped || "Loading…"));

/** @type {(connected: Client | undefined) => Promise<void>} */
export async function showHistory(connected) {
  const [statement, list, older] = ["statement", "rounds", "older"].map(byId);
  const complain = (/** @type {{ message: string }} */ { message }) =>
    fill(statement, element("p.notice", message), connected && button("Try again", () => showHistory(connected)));
  if (!connected)
    return complain({ message: whyStopped || "This page is not connected, so it has no history to show." });
  const client = connected;

  /** @param {string} [cursor] */
  async function addPage(cursor) {
    fill(older, []);
    const page = await client.history(cursor);
    if (!cursor) fill(list, !page.items.length && element("li", "You have not banked or bet in a round yet."));
    list.append(...page.items.map((round) => drawRound(round, client)));
    fill(older, page.has_more && button("Show older", () => addPage(page.cursor).catch(complain)));
  }

  drawWaiting();
  return Promise.all([client.statement(), addPage()]).then(
    ([{ units }]) => fill(statement, units.map(drawTotals)),
    complain,
  );
}

/** @param {Json} totals */
const drawTotals = ({ unit, bought_in, cashed_out, net, rake, closing }) =>
  drawPairs([
    ["Bought in", `${chips(bought_in)} ${unit}`],
    ["Won or lost", signed(net + rake)],
    ["Rake", signed(-rake)],
    ["Cashed out", chips(cashed_out)],
    ["On tables now", chips(closing)],
  ]);

/** @type {(round: Json, client: Client) => HTMLElement} */
function drawRound({ table_id, round, started_at, status, banker, bank_before, bank_after, bets, ...dealt }, client) {
  const bet = bets.find((/** @type {Json} */ each) => each.player === client.player);
  const gain = banker === client.player ? bank_after - bank_before : bet.returned - bet.stake;
  const role = banker === client.player ? "You were the banker" : `You bet ${chips(bet.stake)}`;
  const cards =
    dealt.banker_card && `${cardText(dealt.banker_card)} against ${dealt.punter_cards.map(cardText).join(" ")}`;
  const known = table_id === client.table?.id && client.checks.get(round);
  const checkNow = async () => {
    const made = drawMark(await client.check(round, table_id), client);
    mark.replaceWith(made);
    made.focus();
  };
  const mark = known ? drawMark(known, client) : button(`Check round ${round}`, checkNow, "mark");
  return element(
    "li",
    element(
      "p",
      element("b", `Round ${round}`, status === "settled" && `: ${signed(gain)}`),
      element("time", timeText(started_at, "dated")),
    ),
    element("p", `${role}. ${cards ?? (status === "open" ? "Still open" : "Voided")}.`),
    status !== "open" && mark,
  );
}
