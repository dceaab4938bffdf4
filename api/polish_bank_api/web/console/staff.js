// What staff do at a table. Players make their own moves, at /play. These forms are drawn once, and never move.

import { button, element, fill, who } from "../common/dom.js";
import { command, get } from "./api.js";
import { field, form, input, sender, submit, timeOf } from "./parts.js";

/** @import { Json } from "../common/values.js" */

/**
 * @param {() => Json} table as it is now
 * @param {string[]} scopes the key's
 */
export const drawStaffForms = (table, scopes) => [
  scopes.includes("play") && drawSeating(table),
  scopes.includes("manage") && drawManaging(table),
];

/** @param {() => Json} table */
function drawSeating(table) {
  const { id, rules } = table();
  const [trouble, result] = [element("div"), Object.assign(element("div"), { role: "status" })];
  const send = sender(trouble);
  const usual = String(Math.max(5 * rules.deposit, rules.min_buy_in ?? 0));
  const fields = [
    field("Player", input("text", "player", { required: true, pattern: ".*\\S.*" })),
    field("Chips", input("number", "chips", { value: usual, min: "0", required: true })),
  ];

  /** @param {Record<string, string>} values */
  async function seat(values) {
    const player = values.player.trim();
    const join = command(`v1/tables/${id}/join`, { player, chips: Number(values.chips) });
    /** @type {boolean | undefined} as it was before the first try */
    let wasSeated;
    await send(async () => {
      fill(result);
      wasSeated ??= (await get(`v1/tables/${id}`)).seats.some((/** @type {Json} */ each) => each.player === player);
      if (!wasSeated) await join();
      const { token, expires_at } = await command("v1/player-tokens", { player })();
      const href = new URL(`play#${new URLSearchParams({ table: id, token })}`, location.href).href;
      fill(
        result,
        element(
          "p",
          who(player),
          wasSeated ? " was seated already, so no chips were added." : " is seated.",
          " Whoever has this link plays as them, until ",
          timeOf(expires_at),
          ".",
        ),
        field(
          "Their link",
          input("text", "link", {
            value: href,
            readOnly: true,
            onfocus: ({ target }) => /** @type {HTMLInputElement} */ (target).select(),
          }),
        ),
        element("p", Object.assign(element("a", "Open it in a new tab"), { href, target: "_blank" })),
      );
    });
  }

  const parts = [element("div.fields.short", fields), trouble, submit("Seat them, and get their link"), result];
  return form("panel.seating", [element("h2", "Seat a player"), ...parts], seat);
}

/** @param {() => Json} table */
function drawManaging(table) {
  const trouble = element("div");
  const sendOnce = sender(trouble);
  /** @type {(question: string, name: string, body: Json) => unknown} */
  const send = (question, name, body) =>
    confirm(question) && sendOnce(command(`v1/tables/${table().id}/${name}`, body));

  const removal = form(
    "row.move",
    [field("Player to remove", input("text", "removed", { required: true })), submit("Remove", "")],
    ({ removed }) =>
      send(`Remove ${removed.trim()}, and cash them out?`, "leave", { player: removed.trim(), reason: "removed" }),
  );
  const voiding = form(
    "row.move",
    [field("Why, for the players", input("text", "note", { required: true })), submit("Void the round", "")],
    ({ note }) => {
      const round = Math.max(1, table().round);
      return send(`Void round ${round}, and return its stakes?`, "void-round", { round, note: note.trim() });
    },
  );
  const closing = button("Close the table", () =>
    send("Close this table for good, and cash everyone out?", "close-table", {}),
  );
  return element("section.panel", element("h2", "Manage"), removal, voiding, element("p", closing), trouble);
}
