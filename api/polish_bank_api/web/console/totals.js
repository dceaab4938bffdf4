// The whole room's books for a period.

import { chips, drawTable, element } from "../common/dom.js";
import { get } from "./api.js";
import { loaded, timeOf } from "./parts.js";
import { drawPeriodForm } from "./period.js";

/** @import { Json } from "../common/values.js" */
/** @import { Visit } from "./parts.js" */

/** @param {Visit} visit */
export function totalsView({ params }) {
  return [
    element("h1", "Totals"),
    element("p.quiet", "A balance is what the room owes its players: their chips, stakes and banks on all tables."),
    drawPeriodForm({ path: "/totals", params, action: "Show" }),
    loaded(async () => drawTotals(await get("v1/totals", { from: params.from, to: params.to }))),
  ];
}

/** @param {Json} totals */
function drawTotals({ from, to, units }) {
  const headings = ["Unit", "#Opening balance", "#Bought in", "#Cashed out", "#Rake", "#Closing balance"];
  const rows = units.map((/** @type {Json} */ each) => [
    element("b", each.unit),
    ...[each.opening, each.bought_in, each.cashed_out, each.rake].map((amount) => chips(amount)),
    element("b", chips(each.closing)),
  ]);
  const content = rows.length ? drawTable(headings, rows) : element("p.empty", "No chips were on any table then.");
  const title = element("h2", "From ", from ? timeOf(from) : "the beginning", " up to ", to ? timeOf(to) : "now");
  return Object.assign(element("section", title, content), { id: "totals" });
}
