// The console's frame: the key, the zone, and which view an address means.

import { button, byId, element, fill, timeText, who } from "../common/dom.js";
import { addressOf, currentAddress, link, zone } from "./address.js";
import { apiKey, get } from "./api.js";
import { findView } from "./find.js";
import { lobbyView } from "./lobby.js";
import { drawProblem, field, form, input, loaded, submit } from "./parts.js";
import { returnToPlace } from "./place.js";
import { roomView, showPause } from "./room.js";
import { roundView } from "./round.js";
import { tableView } from "./table.js";
import { totalsView } from "./totals.js";

/** @import { Child } from "../common/dom.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Visit } from "./parts.js" */

/** @type {[RegExp, string, (visit: Visit) => Child[] | Promise<Child[]>][]} */
const VIEWS = [
  [/^\/tables$/, "Tables", lobbyView],
  [/^\/find$/, "Find", findView],
  [/^\/totals$/, "Totals", totalsView],
  [/^\/room$/, "Room", roomView],
  [/^\/tables\/([\w-]+)$/, "Table", tableView],
  [/^\/tables\/([\w-]+)\/rounds\/(\d+)$/, "Round", roundView],
];

const zonePicker = /** @type {HTMLSelectElement} */ (byId("zone"));
let leaving = new AbortController();
/** @type {Json | undefined} */
let caller;

/** @param {string} [trouble] */
function askForKey(trouble) {
  leaving.abort();
  apiKey.forget();
  caller = undefined;
  const key = input("password", "key", {
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    title: "An API key has no spaces, and begins with pb_",
  });
  const how = [
    element(
      "p",
      "The server's output says which file holds one. To make another, run the command below. To look and change nothing, give it the scope read.",
    ),
    element("p", element("code", "polish-bank keys create NAME --scope play")),
  ];
  fill(byId("signed-in"));
  fill(
    byId("view"),
    form(
      "panel.narrow",
      [
        element("h1", "Paste an API key"),
        how,
        trouble && drawProblem(trouble),
        element("div.fields", field("API key", key)),
        element(
          "div.row",
          submit("Open the console"),
          element("small", "The key stays in this tab until you close it."),
        ),
      ],
      (values) => {
        apiKey.set(values.key.trim());
        show();
      },
    ),
  );
  key.focus();
}

/** @param {string} path */
function drawFrame(path) {
  fill(
    byId("nav"),
    [
      ["Tables", "/tables"],
      ["Find", "/find"],
      ["Totals", "/totals"],
      ["Room", "/room"],
    ].map(([label, to]) => Object.assign(link(label, to), { ariaCurrent: path.startsWith(to) ? "page" : null })),
  );
  // The options are never replaced, since that would lose what has been typed to find one.
  if (![...zonePicker.options].some(({ value }) => value === zone())) zonePicker.prepend(new Option(zone()));
  zonePicker.value = zone();
}

/** What has been typed or chosen in the view, by the controls' names. */
function typedValues() {
  const controls = /** @type {NodeListOf<HTMLInputElement>} */ (byId("view").querySelectorAll("[data-typed]"));
  return new Map([...controls].map(({ name, value, checked }) => [name, { value, checked }]));
}

/** @type {(view: Child[], typed: Map<string, object>) => HTMLElement} */
function withValues(view, typed) {
  const box = element("div", view);
  for (const control of box.querySelectorAll("input, select")) {
    const values = typed.get(control.getAttribute("name") ?? "");
    if (values) Object.assign(control, values).dispatchEvent(new Event("input", { bubbles: true }));
    if (values) control.toggleAttribute("data-typed", true);
  }
  return box;
}

function requireKnownZone() {
  try {
    timeText(0, "clock", zone());
  } catch {
    throw new Error(`This browser does not know the time zone ${zone()}. Choose another at the top.`);
  }
}

/** @param {Map<string, object>} [typed] */
function show(typed = new Map()) {
  const { path, params } = currentAddress();
  history.replaceState(history.state, "", addressOf(path, params)); // so that a copied address names its zone
  drawFrame(path);
  if (!apiKey.get()) return askForKey();
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [pattern, title, view] = VIEWS.find(([each]) => each.test(path)) ?? [];
  document.title = `${title ?? "Not found"} · Polish Bank`;
  fill(
    byId("view"),
    loaded(async () => {
      if (!pattern || !view) throw new Error("The console has no such page.");
      requireKnownZone();
      caller ??= await get("v1/key");
      get("v1/pause").then(showPause, () => {}); // the view itself says if the server cannot be reached
      fill(
        byId("signed-in"),
        "Key: ",
        who(caller.name),
        ` (${caller.scopes.join(", ")}) `,
        button("Forget it", () => askForKey(), "plain"),
      );
      return withValues(
        await view({ params, ids: pattern.exec(path)?.slice(1) ?? [], scopes: caller.scopes, signal }),
        typed,
      );
    }),
  );
  if (document.activeElement !== zonePicker) byId("view").focus({ preventScroll: true });
  return returnToPlace();
}

/** @type {Map<string, object>} kept across quick changes of the zone, between which no view has been drawn */
let typedBeforeZone = new Map();

zonePicker.append(...[...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].map((name) => new Option(name)));
zonePicker.addEventListener("change", () => {
  const { path, params } = currentAddress();
  typedBeforeZone = new Map([...typedBeforeZone, ...typedValues()]);
  history.replaceState(history.state, "", addressOf(path, { ...params, zone: zonePicker.value }));
  show(typedBeforeZone);
});
byId("view").addEventListener("input", ({ target }) => {
  if (target instanceof Element && target.closest("form")) target.toggleAttribute("data-typed", true);
});
addEventListener("hashchange", () => show((typedBeforeZone = new Map())));
addEventListener(
  "key-refused",
  () => apiKey.get() && askForKey("The server does not know that key, or it has been revoked."),
);
show();
byId("sandbox").hidden = !(await fetch("health/live")).headers.has("Polish-Bank-Sandbox");
