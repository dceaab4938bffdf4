// From a complaint to the statement, the rounds and the refusals.

import { chips, drawTable, element, signed, who } from "../common/dom.js";
import { commandInWords } from "../common/story.js";
import { link, tableLink } from "./address.js";
import { get } from "./api.js";
import { drawList, field, input, loaded, timeOf } from "./parts.js";
import { drawPeriodForm } from "./period.js";

/** @import { Child } from "../common/dom.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Visit } from "./parts.js" */

/** @typedef {Record<string, string>} Filters as the API takes them: player, table_id, from and to */

const NO_TABLE = "00000000-0000-0000-0000-000000000000"; // of a seat or a cancellation that needed none

const EPOCH = "1970-01-01T00:00:00Z";

/** @param {Visit} visit */
export function findView({ params }) {
  const { player, table, reference, from, to } = params;
  const intro = element("p.quiet", "Give a player and a time, or a table, or a payment's reference.");
  const search = drawSearch(params);
  const filters = { player, from, to };
  const results = reference
    ? aboutReference(reference)
    : table
      ? aboutTable(table, filters)
      : Object.values(filters).some(Boolean) && drawResults(filters);
  return [element("h1", "Find"), intro, search, results || element("p.empty", "Results appear here, newest first.")];
}

/** @param {Record<string, string>} params */
function drawSearch(params) {
  const texts = ["player", "table", "reference"].map((name) => input("text", name, { value: params[name] ?? "" }));
  Object.assign(texts[1], {
    pattern: "\\s*[0-9a-fA-F]{8}[0-9a-fA-F\\-]{0,28}\\s*",
    title: "A table's id, or its first 8 characters, such as 17f6cdf9",
  });
  return drawPeriodForm({
    path: "/find",
    params,
    action: "Find",
    fields: ["Player", "Table", "Reference"].map((label, place) => field(label, texts[place])),
    values: () => ({ player: texts[0].value, table: texts[1].value.trim(), reference: texts[2].value }),
  });
}

/**
 * The pages show only the start of a table's id, so that is enough if no other table's begins the same way.
 * @param {string} start
 * @param {Filters} filters
 */
const aboutTable = (start, filters) =>
  loaded(async () => {
    const { items } = await get("v1/tables", { id_prefix: start.toLowerCase() });
    if (items.length === 1) return drawResults({ ...filters, table_id: items[0].id });
    const links = items.map((/** @type {Json} */ { id }) =>
      element("li", link(id, "/find", { ...filters, table: id })),
    );
    return items.length
      ? [element("p", "Several tables' ids begin like that:"), element("ul", links)]
      : element("p.empty", "No table's id begins like that.");
  });

/** @param {string} reference */
const latestWith = async (reference) =>
  reference && (await get("v1/commands", { reference, order: "newest", limit: 1 })).items[0];

/**
 * The commands that have this reference, and then what their player did at their table. A payment is looked for
 * everywhere, whatever else is in the form, and a space that was copied with it does not hide it.
 * @param {string} typed
 */
function aboutReference(typed) {
  const empty = "No command has that reference, so it was neither accepted nor refused. Its capitals count.";
  return loaded(async () => {
    const latest = (await latestWith(typed)) || (await latestWith(typed.trim()));
    const reference = latest ? latest.request.reference : typed;
    return [
      section(
        "commands",
        ["Commands with the reference ", who(reference)],
        element("p.quiet", "Of all players and tables, at any time."),
        drawCommands({ reference }, empty),
      ),
      latest &&
        drawResults({
          player: latest.request.player,
          ...(latest.table_id !== NO_TABLE && { table_id: latest.table_id }),
        }),
    ];
  });
}

/** @type {(id: string, title: Child | Child[], ...content: (Child | Child[])[]) => HTMLElement} */
const section = (id, title, ...content) => Object.assign(element("section", element("h2", title), ...content), { id });

/** @param {Filters} filters */
function drawResults(filters) {
  const { player, from, to } = filters;
  return element(
    "div",
    player &&
      section(
        "statement",
        ["Statement of ", who(player), ", over all tables"],
        loaded(() => drawStatement({ player, from, to })),
      ),
    section("rounds", "Rounds", drawRounds(filters)),
    section("refusals", "Refused commands", drawCommands({ ...filters, refused: true }, "No command was refused.")),
    player && section("transfers", "Buy-ins and cash-outs", drawTransfers({ player, from, to })),
  );
}

/** @param {Filters} filters */
async function drawStatement(filters) {
  const { units } = await get("v1/statement", filters);
  if (!units.length) return drawNoChips(filters);
  const rows = units.map((/** @type {Json} */ each) => [
    element("b", each.unit),
    chips(each.opening),
    chips(each.bought_in),
    chips(each.cashed_out),
    signed(each.net + each.rake),
    signed(-each.rake),
    chips(each.closing),
    signed(each.cashed_out - each.bought_in),
  ]);
  const totals = drawTable(
    [
      "Unit",
      "#On tables at the start",
      "#Bought in",
      "#Cashed out",
      "#Won or lost",
      "#Rake",
      "#On tables at the end",
      "#Change in the wallet",
    ],
    rows,
  );
  const holdings = units.flatMap((/** @type {Json} */ { unit, tables }) =>
    tables.map((/** @type {Json} */ each) =>
      element("li", `${chips(each.chips)} ${unit} on `, tableLink(each.table_id)),
    ),
  );
  return [
    totals,
    holdings.length > 0 && element("div", element("p", "At the end, the player had:"), element("ul", holdings)),
  ];
}

/** @param {Filters} filters */
async function drawNoChips({ player, from, to }) {
  /** @type {string[]} */
  const players = (await get("v1/players", { like: player })).players;
  const others = players.filter((each) => each !== player);
  const links = others.flatMap((each) => [" ", link(who(each), "/find", { player: each, from, to })]);
  return element(
    "p.empty",
    players.includes(player)
      ? "This player had no chips on any table then."
      : "No player has this id. It is compared exactly, with its capitals, accents and spaces.",
    others.length > 0 && element("span", " Similar ids:", links),
  );
}

/** @param {Filters} filters */
function drawTransfers(filters) {
  return drawList({
    path: "v1/movements",
    params: { ...filters, account: "wallet" },
    headings: ["Time", "Where", "Reference", "#To the wallet"],
    row: (each) => [
      timeOf(each.occurred_at),
      tableLink(each.table_id, each.version),
      each.reference && who(each.reference),
      `${signed(each.amount)} ${each.unit}`,
    ],
    empty: "No chips were bought or cashed out.",
  });
}

/** @param {Filters} filters */
function drawRounds(filters) {
  const { player } = filters;
  /** @param {Json} round */
  function result({ bets, banker, bank_before, bank_after }) {
    if (!player)
      return chips(bets.reduce((/** @type {number} */ total, /** @type {Json} */ bet) => total + bet.stake, 0));
    const bet = bets.find((/** @type {Json} */ each) => each.player === player);
    if (bank_after === null) return "–";
    return signed(banker === player ? bank_after - bank_before : bet.returned - bet.stake);
  }
  return drawList({
    path: "v1/rounds",
    params: { ...filters, overlaps: true },
    headings: ["Round", "Started", "Where", "Outcome", player ? "#Won or lost" : "#Staked"],
    row: (round) => [
      link(`Round ${round.round}`, `/tables/${round.table_id}/rounds/${round.round}`),
      timeOf(round.started_at),
      tableLink(round.table_id, round.last_version),
      [
        { open: "Still open", voided: "Voided" }[/** @type {string} */ (round.status)] ?? `The ${round.winner} won`,
        round.cut?.player === null && ", cut by the clock",
      ],
      result(round),
    ],
    empty: player
      ? [
          "This player banked or bet in no round then. ",
          link("Show every round that was open then", "/find", {
            table: filters.table_id,
            from: filters.from ?? EPOCH,
            to: filters.to,
          }),
        ]
      : `No round was open ${filters.table_id ? "at this table " : ""}then.`,
  });
}

/**
 * @param {Record<string, unknown>} params
 * @param {string} empty
 */
function drawCommands(params, empty) {
  return drawList({
    path: "v1/commands",
    params,
    headings: ["Time", "Where", "Command", "Outcome", ...(params.reference ? ["#To the wallet"] : [])],
    row: async (each) => [
      timeOf(each.occurred_at),
      each.table_id === NO_TABLE ? "No table" : tableLink(each.table_id, each.version),
      commandInWords(each),
      each.code ? element("span.bad", `Refused: ${each.detail}`) : "Accepted",
      ...(params.reference ? [each.code ? "" : await transferOf(each)] : []),
    ],
    empty,
  });
}

/**
 * What an accepted command moved. A request to leave names no amount, and may be paid out only when the round ends.
 * @param {Json} logged
 */
async function transferOf({ table_id, occurred_at, request: { player, reference } }) {
  const { items } = await get("v1/movements", { player, account: "wallet", from: occurred_at });
  const moved = items.find((/** @type {Json} */ each) => each.table_id === table_id && each.reference === reference);
  return moved ? `${signed(moved.amount)} ${moved.unit}` : "nothing yet";
}
