// Running the room: pausing it, draining tables, removing a player and revoking their tokens.

import { chips, element, fill, who } from "../common/dom.js";
import { link, tableLink } from "./address.js";
import { command, get } from "./api.js";
import { LIVE_MS, actionForm, advisedField, field, input, submit, timeOf } from "./parts.js";

/** @import { Json } from "../common/values.js" */
/** @import { Visit } from "./parts.js" */

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${chips(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Visit} visit */
export async function roomView({ scopes, signal }) {
  const status = Object.assign(element("p"), { id: "room-status" });
  /** @param {Json} pause */
  function tell(pause) {
    const now = pause.paused ? ["The room has been paused since ", timeOf(pause.since), "."] : "The room is open.";
    fill(status, element("b", now), ` Open now: ${counted(pause.open_rounds, "round")}.`);
    showPause(pause);
  }
  tell(await get("v1/pause"));
  const timer = setInterval(
    () => (signal.aborted ? clearInterval(timer) : get("v1/pause").then(tell, () => {})),
    LIVE_MS,
  );

  const mayManage = scopes.includes("manage");
  const forms = [
    mayManage && drawPausing(tell),
    mayManage && drawDraining(),
    mayManage && drawRemoval("panel", "h2"),
    (mayManage || scopes.includes("play")) && drawRevoking(),
  ];
  const lacking = !mayManage && element("p.empty", "To pause, drain or remove, use a key with the scope manage.");
  return [element("h1", "Room"), status, element("div.columns", forms), lacking];
}

/**
 * The banner above every view.
 * @param {Json} pause
 */
export function showPause({ paused, message }) {
  const banner = /** @type {HTMLElement} */ (document.getElementById("paused"));
  banner.hidden = !paused;
  if (banner.dataset.message === (banner.dataset.message = message ?? "")) return;
  fill(banner, "The room is ", link("paused", "/room"), message ? [": ", element("bdi", message)] : ".");
}

/** @param {(pause: Json) => void} tell */
function drawPausing(tell) {
  const message = field("Message for the players", input("text", "message", { maxLength: 1000 }));
  const pausing = actionForm("pausing", [element("div.row.move", message, submit("Pause", ""))], async (values) => {
    tell(await command("v1/pause", { message: values.message.trim() || null }));
    return null;
  });
  const resuming = actionForm("resuming", [submit("Resume", "")], async () => {
    tell(await command("v1/resume", {}));
    return null;
  });
  const about = "No round starts and nobody joins. Open rounds can finish, and nobody runs out of time.";
  return element("section.panel", element("h2", "Pause the room"), element("p.quiet", about), pausing, resuming);
}

function drawDraining() {
  const label = input("text", "label", {
    required: true,
    placeholder: "club:main",
    pattern: "\\s*[a-z0-9_.\\-]+:.*\\S.*",
  });
  const parts = [
    element("h2", "Drain tables"),
    element("p.quiet", "Each closes as soon as no bet is down, and its players are cashed out."),
    element(
      "div.row.move",
      advisedField("Label", label, "Write it as KEY:VALUE, such as club:main."),
      submit("Drain them", ""),
    ),
  ];
  return actionForm("panel.draining", parts, async (values) => {
    const wanted = values.label.trim().replace(/:\s+/, ":"); // the lobby shows a space there
    const ids = await openTablesWith(wanted);
    if (!ids.length) return element("p", "No open table has the label ", who(wanted), ".");
    if (!confirm(`Close ${counted(ids.length, "table")} with the label ${wanted} for good?`)) return null;
    const waiting = [];
    // oxlint-disable-next-line no-await-in-loop
    for (const id of ids) if ((await command(`v1/tables/${id}/drain`, {})).phase !== "closed") waiting.push(id);
    const later = waiting.map((id) => element("li", tableLink(id), " will close when its round ends."));
    return [
      element("p", `Closed: ${counted(ids.length - waiting.length, "table")}.`),
      later.length > 0 && element("ul", later),
    ];
  });
}

/** @param {string} label */
async function openTablesWith(label) {
  /** @type {string[]} */
  const ids = [];
  /** @type {Json} */
  let page = { cursor: "", has_more: true };
  while (page.has_more) {
    // oxlint-disable-next-line no-await-in-loop
    page = await get("v1/tables", { label, open: true, cursor: page.cursor });
    ids.push(...page.items.map((/** @type {Json} */ table) => table.id));
  }
  return ids;
}

/** @type {(classes: string, heading: string) => HTMLElement} */
export function drawRemoval(classes, heading) {
  const fields = [
    field("Player to remove", input("text", "removed", { required: true })),
    field("Why they are removed (optional)", input("text", "removal-note", { maxLength: 1000 })),
  ];
  const parts = [
    element(heading, "Remove a player"),
    element("p.quiet", "From every table. The players can read why."),
    element("div.row.move", fields, submit("Remove", "")),
  ];
  return actionForm(`${classes}.removal`, parts, async (values) => {
    const player = values.removed.trim();
    if (!confirm(`Remove ${player} from every table, and cash them out? Their round may be voided.`)) return null;
    const { tables } = await command("v1/removals", { player, note: values["removal-note"].trim() || null });
    if (!tables.length) return element("p", who(player), " is at no table. An id is compared exactly.");
    const results = tables.map((/** @type {Json} */ { table_id, status }) =>
      element(
        "li",
        who(player),
        ...(status === "left"
          ? [" has left ", tableLink(table_id), "."]
          : [" leaves ", tableLink(table_id), " when its round is dealt."]),
      ),
    );
    return element("ul", results);
  });
}

function drawRevoking() {
  const player = field("Player whose links must stop", input("text", "revoked", { required: true }));
  const parts = [
    element("h2", "Revoke a player’s tokens"),
    element("p.quiet", "They keep their seats. A link that is made afterwards works."),
    element("div.row.move", player, submit("Revoke", "")),
  ];
  return actionForm("panel.revoking", parts, async (values) => {
    const revoked = await command("v1/player-tokens/revoke", { player: values.revoked.trim() });
    return element("p", "Every token of ", who(revoked.player), " has stopped working.");
  });
}
