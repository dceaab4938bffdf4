// What staff do at a table. Players make their own moves, at /play. These forms are drawn once.

import { element, who } from "../common/dom.js";
import { apiKey, command, get, isUnsettled } from "./api.js";
import { actionForm, field, input, submit, timeOf } from "./parts.js";
import { drawRemoval } from "./room.js";

/** @import { Json } from "../common/values.js" */

/** @typedef {{ table: string, key: string, player: string, wasSeated: boolean, token: string, expires_at: string }} Pass */

/** @type {Pass | undefined} the latest link that was made, which must outlast a change of the time zone */
let latestPass;

/**
 * @param {() => Json} table as it is now
 * @param {string[]} scopes the key's
 * @param {(table: Json) => void} hear the table after a drain, of which its stream says nothing until the next move
 */
export const drawStaffForms = (table, scopes, hear) => [
  scopes.includes("play") && drawSeating(table),
  scopes.includes("manage") && drawManaging(table, hear),
];

/** @param {() => Json} table */
function drawSeating(table) {
  const { id, rules } = table();
  const usual = String(Math.max(5 * rules.deposit, rules.min_buy_in ?? 0));
  const fields = [
    field("Player", input("text", "player", { required: true, pattern: ".*\\S.*" })),
    field("Chips", input("number", "chips", { value: usual, min: "0", required: true })),
  ];

  /** @param {Record<string, string>} values */
  async function seat(values) {
    const player = values.player.trim();
    const [path, join] = [`v1/tables/${id}/join`, { player, chips: Number(values.chips) }];
    const isSeated = (await get(`v1/tables/${id}`)).seats.some((/** @type {Json} */ each) => each.player === player);
    const wasSeated = isSeated && !isUnsettled(path, join);
    if (!wasSeated) await command(path, join);
    const { token, expires_at } = await command("v1/player-tokens", { player });
    return drawPass((latestPass = { table: id, key: apiKey.get(), player, wasSeated, token, expires_at }));
  }

  const parts = [
    element("h2", "Seat a player"),
    element("div.fields.short", fields),
    submit("Seat them, and get their link"),
  ];
  const earlier = latestPass?.table === id && latestPass?.key === apiKey.get() && drawPass(latestPass);
  return actionForm("panel.seating", parts, seat, earlier);
}

/** @param {Pass} pass */
function drawPass({ table, player, wasSeated, token, expires_at }) {
  const href = new URL(`play#${new URLSearchParams({ table, token })}`, location.href).href;
  const link = input("text", "link", { value: href, readOnly: true, onfocus: () => link.select() });
  const seated = wasSeated ? " was seated already, so no chips were added." : " is seated.";
  return [
    element("p", who(player), seated, " Whoever has this link plays as them, until ", timeOf(expires_at), "."),
    field("Their link", link),
    element("p", Object.assign(element("a", "Open it in a new tab"), { href, target: "_blank" })),
  ];
}

/** @type {(table: () => Json, hear: (table: Json) => void) => HTMLElement} */
function drawManaging(table, hear) {
  /** @type {(name: string, body?: Json) => Promise<Json>} */
  const send = (name, body = {}) => command(`v1/tables/${table().id}/${name}`, body);

  const note = field("Why the round is voided, for the players", input("text", "void-note", { required: true }));
  const voiding = actionForm(
    "control.voiding",
    [element("h3", "Void the round"), element("div.row.move", note, submit("Void the round", ""))],
    async (values) => {
      const round = Math.max(1, table().round);
      if (!confirm(`Void round ${round}, and return its stakes?`)) return null;
      await send("void-round", { round, note: values["void-note"].trim() });
      return element("p", `Round ${round} was voided.`);
    },
  );
  const draining = actionForm(
    "draining",
    [element("div.row", submit("Drain the table", ""), element("small", "It closes once no bet is down."))],
    async () => {
      if (!confirm("Close this table for good as soon as no bet is down, and cash everyone out?")) return null;
      const drained = await send("drain");
      if (drained.version >= table().version) hear(drained);
      return element("p", drained.phase === "closed" ? "The table is closed." : "It will close when this round ends.");
    },
  );
  const closing = actionForm(
    "closing",
    [element("div.row", submit("Close the table", ""), element("small", "It closes now, and any bets are voided."))],
    async () => {
      if (!confirm("Close this table for good, void any bets, and cash everyone out?")) return null;
      await send("close-table");
      return element("p", "The table is closed.");
    },
  );
  const retiring = element("div.control", element("h3", "Retire the table"), draining, closing);
  return element("section.panel", element("h2", "Manage"), drawRemoval("control", "h3"), voiding, retiring);
}
