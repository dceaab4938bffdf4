// The players' page. It reaches the server only through the client.

import { connect } from "../client/client.js";
import { byId, drawPairs, element, fill } from "../common/dom.js";
import { optionsOf } from "../common/words.js";
import { drawControls, setUpControls } from "./controls.js";
import { drawTable } from "./felt.js";
import { showHistory } from "./history.js";
import { awaitToken, listenForTokens, takePass } from "./pass.js";
import { drawMark } from "./proof.js";
import { rulesOfGame, sentenceOf } from "./telling.js";

/** @import { Client, TableRecord } from "../client.js" */
/** @import { Json } from "../common/values.js" */

const STATUSES = { live: "Live", reconnecting: "Reconnecting…", expired: "Signed out", ended: "Not seated" };
const EXPIRED = "Your pass to this table has expired. Open the table again from your card room.";
const RETRY_MS = 2000;

const { table, token } = takePass();
/** @type {Client | undefined} */
let client;
let needsToken = false;
/** Each kind is shown for as long as it holds. A warning holds until the page is closed. */
const notices = { connection: "", move: "", warning: "" };
const failures = new Set();

/** @type {(kind: keyof notices, words: string) => void} */
function notify(kind, words) {
  notices[kind] = words;
  const all = Object.values(notices).filter(Boolean).join(" ");
  if (all !== byId("notice").textContent) byId("notice").textContent = all;
}

/** @param {keyof STATUSES} status */
function showStatus(status) {
  if (byId("status").className !== status) fill(byId("status"), STATUSES[status]);
  byId("status").className = status;
  document.body.classList.toggle("stale", status !== "live");
}

async function renewToken() {
  needsToken = true;
  const timer = setTimeout(() => notify("connection", EXPIRED), parent === window ? 0 : RETRY_MS);
  showStatus("expired");
  const renewed = await awaitToken(table);
  needsToken = false;
  clearTimeout(timer);
  notify("connection", "");
  return renewed;
}

/** @type {(changed: Client, news: TableRecord[]) => void} */
function draw(changed, news) {
  if (!client) return;
  showStatus(changed.status);
  for (const check of changed.checks.values()) {
    if (check.verdict !== "failed" || failures.has(check.round)) continue;
    failures.add(check.round);
    byId("failures").append(
      element("p", `This device's checks failed in round ${check.round}. `, drawMark(check, changed)),
    );
  }
  if (!changed.table) return notify("connection", "You are not at this table. Your history is still here.");
  if (news.some(({ event }) => event.type === "round_started")) notify("move", "");
  drawTable(changed);
  drawControls(changed);
  if (news.length)
    fill(
      byId("announcer"),
      news.map((record) => [...sentenceOf(record, changed), " "]),
    );
  return undefined;
}

async function start() {
  try {
    client = await connect({
      address: new URL(".", location.href).href,
      table,
      token,
      renewToken,
      onChange: draw,
      onWarning: (words) => notify("warning", words),
    });
  } catch (error) {
    const { isPassing, message } = /** @type {Json} */ (error);
    notify("connection", message);
    showStatus(isPassing ? "reconnecting" : "expired");
    if (isPassing) setTimeout(start, RETRY_MS);
    return;
  }
  notify("connection", "");
  if (client.table) {
    fill(
      byId("game-rules"),
      rulesOfGame(client.table.rules).map((words) => words && element("p", words)),
    );
    fill(byId("options"), drawPairs(optionsOf(client.table.rules)));
    byId("felt").hidden = byId("story").hidden = false;
    setUpControls(client, (words) => notify("move", words));
  }
  draw(client, []);
}

for (const opener of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-opens]"))) {
  opener.addEventListener("click", () => {
    const name = opener.dataset.opens ?? "";
    if (name !== "rules" && !(name === "history" ? client : client?.table)) return;
    /** @type {HTMLDialogElement} */ (byId(name)).showModal();
    if (name === "history" && client) void showHistory(client);
  });
}
listenForTokens(table, () => needsToken);
if (table && token) {
  void start();
} else {
  showStatus("expired");
  notify("connection", "This page needs the link from your card room, which has your table and your pass.");
}
