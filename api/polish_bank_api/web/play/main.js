// The players' page. It reaches the server only through the client.

import { connect } from "../client/client.js";
import { byId, drawPairs, element, fill } from "../common/dom.js";
import { optionsOf } from "../common/words.js";
import { callToTurn, setUpCalling } from "./calling.js";
import { drawDock, setUpDock } from "./dock.js";
import { NEVER_SEATED, NO_LINK, drawEnding, endingOf, expired, notConnected } from "./endings.js";
import { drawFelt } from "./felt.js";
import { flyChips } from "./flying-chips.js";
import { isFramed, listenForNames, tellParent } from "./frame.js";
import { drawLog, showHistory, stopHistory } from "./history.js";
import { dialogOf } from "./moves.js";
import { drawBanners, notify, setUpNotices } from "./notices.js";
import { awaitToken, listenForTokens, takePass } from "./pass.js";
import { redraw } from "./redrawing.js";
import { recall, remember } from "./remembered.js";
import { drawSeats } from "./seats.js";
import { Stage } from "./stage.js";
import { rulesOfGame, sentenceOf } from "./telling.js";

/** @import { Client, TableRecord } from "../client.js" */
/** @import { Ending } from "./endings.js" */
/** @import { Scene } from "./stage.js" */

const STATUSES = { live: "Live", reconnecting: "Reconnecting…", expired: "Signed out", ended: "Not seated" };
const RETRY_MS = 2000;
const PARENTS_PATIENCE_MS = 2000; // for a new token, before the player is told that they need one

const pass = takePass();
const stage = new Stage(draw);
/** @type {Client | undefined} */
let client;
/** @type {Ending | null} why there is no client */
let failure = null;
let lacksToken = false;
/** @type {Ending["kind"] | undefined} */
let endingKind;

/** @type {(scene: Scene | undefined, news: TableRecord[]) => void} */
function draw(scene, news) {
  const status = client?.status ?? (failure?.kind === "offline" ? "reconnecting" : "expired");
  const withoutTable = client ? NEVER_SEATED : failure;
  const ending = lacksToken && status !== "ended" ? expired(scene) : scene ? endingOf(scene) : withoutTable;
  redraw("status", STATUSES[status]);
  document.body.dataset.status = status;
  if (scene) {
    if (news.length)
      fill(
        byId("announcer"),
        news.map((record) => [...sentenceOf(record, scene.client), " "]),
      );
    if (news.some(({ event }) => event.type === "bet_placed" && event.player === client?.player)) notify("move", "");
    drawBanners(scene);
    drawSeats(scene);
    drawFelt(scene);
    drawDock(scene, ending);
    drawLog(scene);
    callToTurn(scene);
    flyChips(news);
  }
  if (ending?.kind === "left") for (const id of ["confirm", "seat"]) dialogOf(id).close();
  drawEnding(ending, client ? (client.roomUrl ?? "") : recall("sessionStorage", `room ${pass.table}`));
  /** @type {HTMLElement} */ (document.querySelector("[data-opens=seat]")).hidden = !scene || status === "ended";
  if (ending?.kind !== endingKind && ending?.kind === "left") tellParent("left", { table: pass.table });
  if (ending?.kind !== endingKind && ending?.kind === "chips") tellParent("chips-needed", { table: pass.table });
  endingKind = ending?.kind;
}

/** @param {TableRecord[]} [news] */
const update = (news = []) => (client?.table ? stage.show(client, news) : draw(undefined, []));

const refreshHistory = () => dialogOf("history").open && showHistory(client);

async function renewToken() {
  const tellPlayer = () => {
    lacksToken = true;
    stopHistory("Your pass has expired, so your history cannot be read. Your card room can give you a new one.");
    update();
  };
  const timer = setTimeout(tellPlayer, isFramed ? PARENTS_PATIENCE_MS : 0);
  pass.token = await awaitToken(pass.table);
  clearTimeout(timer);
  lacksToken = false;
  stopHistory("");
  if (client) setTimeout(refreshHistory); // once the client has the token
  return pass.token;
}

async function start() {
  try {
    client = await connect({
      address: new URL(".", location.href).href,
      ...pass,
      renewToken,
      onChange: (_, news) => client && update(news),
      onWarning: (words) => notify("warning", words),
    });
  } catch (error) {
    failure = notConnected(/** @type {Error} */ (error));
    if (failure.kind === "offline") setTimeout(start, RETRY_MS);
    return update();
  }
  remember("sessionStorage", `room ${pass.table}`, client.roomUrl ?? ""); // for a reload after the token has expired
  void refreshHistory();
  const rules = client.table?.rules;
  if (rules) {
    const paragraphs = rulesOfGame(rules).map((words) => words && element("p", words));
    fill(byId("game-rules"), paragraphs, element("h3", "This table"), drawPairs(optionsOf(rules)));
  }
  return update();
}

// No dialog is closed by a form, since a sandboxed frame submits none.
addEventListener("click", ({ target }) => {
  const pressed = /** @type {Element} */ (target).closest("button");
  if (pressed?.hasAttribute("data-closes")) pressed.closest("dialog")?.close();
  if (pressed?.dataset.opens) dialogOf(pressed.dataset.opens).showModal();
  if (pressed?.dataset.opens === "history") void refreshHistory();
  if (pressed?.dataset.opens === "seat") fill(byId("seat-problem"));
});
byId("table").addEventListener("click", () => stage.skip());
setUpNotices();
setUpCalling();
setUpDock((words) => notify("move", words));
listenForTokens(pass.table);
listenForNames(() => client && update());
if (pass.table && pass.token) {
  void start();
} else {
  failure = NO_LINK;
  update();
}
