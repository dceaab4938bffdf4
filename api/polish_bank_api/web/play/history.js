// The player's statement, and their rounds at all tables.

import { button, byId, chips, drawPairs, element, fill, signed, timeText } from "../common/dom.js";
import { cardText } from "../common/words.js";
import { drawMark } from "./proof.js";

/** @import { Client } from "../client.js" */
/** @import { Json } from "../common/values.js" */

/** @param {Client} client */
export async function showHistory(client) {
  const [statement, list, older] = ["statement", "rounds", "older"].map(byId);
  const complain = (/** @type {Error} */ error) =>
    fill(statement, Object.assign(element("p.notice", error.message), { role: "alert" }));

  /** @param {string} [cursor] */
  async function addPage(cursor) {
    fill(older, []);
    const page = await client.history(cursor);
    if (!cursor) fill(list, !page.items.length && element("li", "You have not banked or bet in a round yet."));
    list.append(...page.items.map((round) => drawRound(round, client)));
    fill(older, page.has_more && button("Show older", () => addPage(page.cursor).catch(complain)));
  }

  fill(statement, element("p", "Loading…"));
  await Promise.all([client.statement(), addPage()]).then(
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
