// The tables, and a form to create one.

import { chips, element, fill, who } from "../common/dom.js";
import { RULEBOOKS } from "../games/registry.js";
import { addressOf, tableLink } from "./address.js";
import { command } from "./api.js";
import { drawList, drawProblem, field, form, input, submit } from "./parts.js";
import { PHASES } from "./position.js";

/** @import { Json } from "../common/values.js" */
/** @import { Visit } from "./parts.js" */

/** @param {Visit} visit */
export function lobbyView({ scopes }) {
  const mayPlay = scopes.includes("play");
  const tables = drawList({
    path: "v1/tables",
    params: {},
    headings: ["Table", "Players", "Now", "Labels", "#Rounds", "#Bank"],
    row: (table) => [
      tableLink(table.id),
      table.seats.flatMap((/** @type {Json} */ seat, /** @type {number} */ place) => [
        place > 0 && ", ",
        who(seat.player),
      ]),
      PHASES[table.phase] ?? table.phase,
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

function drawCreation() {
  const game = Object.assign(document.createElement("select"), { name: "game" });
  for (const { title, name } of RULEBOOKS.values()) game.append(new Option(title, name));
  const trouble = element("div");
  let isBusy = false;

  /** @param {() => Promise<string>} create */
  async function attempt(create) {
    if (isBusy) return;
    isBusy = true;
    try {
      location.assign(addressOf(`/tables/${await create()}`));
    } catch (error) {
      fill(
        trouble,
        drawProblem(error, () => attempt(create)),
      );
    }
    isBusy = false;
  }

  const fields = [
    field("Players, with commas", input("text", "players", { value: "ada, bo" })),
    field("Chips for each", input("number", "chips", { value: "500", min: "0", required: true })),
    field("Banker's deposit", input("number", "deposit", { value: "100", min: "2", required: true })),
    field("Seconds for a turn", input("number", "seconds", { min: "1", placeholder: "default" })),
    field("Game", game),
  ];
  const caution = element("small", "It is a real table, and stays in the log for good.");
  return form(
    "panel",
    [
      element("h2", "New table"),
      element("div.fields.short", fields),
      trouble,
      element("div.row", submit("Create the table"), caution),
    ],
    (values) => attempt(creation(values)),
  );
}

/**
 * Creates the table and seats the players. After a failure, calling it again repeats nothing.
 * @param {Record<string, string>} values
 */
function creation({ players, chips: each, deposit, seconds, game }) {
  const names = new Set(
    players
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean),
  );
  const rules = {
    game,
    deposit: Number(deposit),
    turn_seconds: seconds ? Number(seconds) : null,
    seats: Math.max(8, names.size),
  };
  const create = command("v1/tables", { rules, labels: { origin: "console" } });
  /** @type {(() => Promise<Json>)[] | undefined} */
  let joins;
  return async () => {
    const { id } = (await create()).table;
    joins ??= [...names].map((player) => command(`v1/tables/${id}/join`, { player, chips: Number(each) }));
    // oxlint-disable-next-line no-await-in-loop -- the first to sit down is the banker
    for (const join of joins) await join();
    return id;
  };
}
