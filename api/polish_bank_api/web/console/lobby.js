// The tables, and a form to create one.

import { chips, element, who } from "../common/dom.js";
import { RULEBOOKS } from "../games/registry.js";
import { addressOf, tableLink } from "./address.js";
import { command } from "./api.js";
import { actionForm, advisedField, badge, drawList, field, input, keyed, submit } from "./parts.js";
import { PHASES } from "./position.js";

/** @import { Json } from "../common/values.js" */
/** @import { Visit } from "./parts.js" */

/**
 * Each rule's label and its control's properties. One that is left empty takes the server's default.
 * @type {Record<string, [string, Partial<HTMLInputElement>]>}
 */
const RULES = {
  deposit: ["Banker's deposit", { value: "100", min: "2", required: true }],
  unit: ["Unit", { type: "text", placeholder: "chips", pattern: "\\s*[A-Za-z0-9_.\\-]{1,32}\\s*" }],
  pack: ["Cards: 32 or 52", { min: "32", max: "52", step: "20", placeholder: "52" }],
  seats: ["Seats", { min: "2", max: "12", placeholder: "8" }],
  min_bet: ["Smallest bet", { min: "1", placeholder: "1" }],
  max_bet: ["Largest bet", { min: "1", placeholder: "no limit" }],
  turn_seconds: ["Seconds for a turn", { min: "1", placeholder: "default" }],
  betting_seconds: ["Seconds to bet", { min: "1", max: "600", placeholder: "10" }],
  min_buy_in: ["Smallest buy-in", { min: "0", placeholder: "0" }],
  max_bank_rounds: ["Most rounds for a bank", { min: "1", placeholder: "no limit" }],
  rake_bps: ["Rake: 500 is 5%", { min: "0", max: "5000", placeholder: "0" }],
  idle_seconds: ["Close after idle seconds", { min: "1", placeholder: "never" }],
  share_room: ["Equal shares of the room", { type: "checkbox" }],
};
const UNIT_ADVICE = "Use up to 32 letters without accents, digits, _ . or -, such as PLN or EUR-cent.";

/** @param {Visit} visit */
export function lobbyView({ scopes, signal }) {
  const mayPlay = scopes.includes("play");
  const tables = drawList({
    path: "v1/tables",
    params: {},
    liveUntil: signal,
    headings: ["Table", "Players", "Now", "Labels", "#Rounds", "#Bank"],
    row: (table) => [
      keyed(table.id, tableLink(table.id)),
      table.seats.flatMap((/** @type {Json} */ seat, /** @type {number} */ place) => [
        place > 0 && ", ",
        who(seat.player),
      ]),
      [PHASES[table.phase] ?? table.phase, table.draining && table.phase !== "closed" && badge("draining", "due")],
      Object.entries(table.labels).map((label) => element("small", element("bdi", label.join(": ")), " ")),
      chips(table.round),
      chips(table.bank),
    ],
    empty: mayPlay
      ? "There are no tables yet. Create one above."
      : "There are no tables yet. Creating one needs a key with the scope play.",
  });
  return [
    element("h1", "Tables"),
    element("p.quiet", "Newest first. To look for a player or a payment, use Find."),
    mayPlay && drawCreation(),
    tables,
  ];
}

/** @param {HTMLInputElement} control */
const valueOf = ({ type, value, checked }) =>
  type === "checkbox" ? checked : type === "text" ? value.trim() : Number(value);

/** Creating is one command, so it happens whole or not at all. Players are seated on the table's own page. */
function drawCreation() {
  const game = Object.assign(document.createElement("select"), { name: "game" });
  for (const { title, name } of RULEBOOKS.values()) game.append(new Option(`${name.at(-1)}: ${title}`, name));
  const controls = Object.entries(RULES).map(([name, [, properties]]) => input("number", name, properties));
  const fields = controls.map((control) =>
    control.name === "unit" ? advisedField("Unit", control, UNIT_ADVICE) : field(RULES[control.name][0], control),
  );

  function offerRulesOfGame() {
    const { ruleFields = {} } = RULEBOOKS.get(game.value) ?? {};
    for (const [place, control] of controls.entries())
      fields[place].hidden = control.disabled = !(control.name in ruleFields);
  }
  game.addEventListener("input", offerRulesOfGame);
  offerRulesOfGame();

  async function create() {
    const given = controls.filter(({ disabled, value }) => !disabled && value.trim());
    const rules = { game: game.value, ...Object.fromEntries(given.map((control) => [control.name, valueOf(control)])) };
    const { table } = await command("v1/tables", { rules, labels: { origin: "console" } });
    location.assign(addressOf(`/tables/${table.id}`));
    return null;
  }

  const caution = element("small", "It is a real table, and stays in the log for good.");
  const parts = [
    element("div.fields.short", field("Game", game), fields),
    element("div.row", submit("Create the table"), caution),
  ];
  return actionForm("panel", [element("h2", "New table"), ...parts], create);
}
