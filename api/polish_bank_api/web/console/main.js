// The console's frame: the key, the zone, and which view an address means.

import { button, byId, element, fill, timeText, who } from "../common/dom.js";
import { addressOf, currentAddress, link, zone } from "./address.js";
import { apiKey, get } from "./api.js";
import { findView } from "./find.js";
import { lobbyView } from "./lobby.js";
import { drawProblem, field, form, input, loaded, submit } from "./parts.js";
import { roundView } from "./round.js";
import { tableView } from "./table.js";

/** @import { Child } from "../common/dom.js" */
/** @import { Json } from "../common/values.js" */
/** @import { Visit } from "./parts.js" */

/** @type {[RegExp, string, (visit: Visit) => Child[] | Promise<Child[]>][]} */
const VIEWS = [
  [/^\/tables$/, "Tables", lobbyView],
  [/^\/find$/, "Find", findView],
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
      "The server's output says which file holds one. To make another, run the command below. To look without playing, give it the scope read.",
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
    ].map(([label, to]) => Object.assign(link(label, to), { ariaCurrent: path.startsWith(to) ? "page" : null })),
  );
  const zones = new Set([zone(), "UTC", ...Intl.supportedValuesOf("timeZone")]);
  fill(
    zonePicker,
    [...zones].map((name) => new Option(name)),
  );
}

function requireKnownZone() {
  try {
    timeText(0, "clock", zone());
  } catch {
    throw new Error(`This browser does not know the time zone ${zone()}. Choose another at the top.`);
  }
}

function show() {
  const { path, params } = currentAddress();
  history.replaceState(null, "", addressOf(path, params)); // so that a copied address names its zone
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
      fill(
        byId("signed-in"),
        "Key: ",
        who(caller.name),
        ` (${caller.scopes.join(", ")}) `,
        button("Forget it", () => askForKey(), "plain"),
      );
      return view({ params, ids: pattern.exec(path)?.slice(1) ?? [], scopes: caller.scopes, signal });
    }),
  );
  if (document.activeElement !== zonePicker) byId("view").focus({ preventScroll: true });
  return scrollTo(0, 0);
}

zonePicker.addEventListener("change", () => {
  const { path, params } = currentAddress();
  location.replace(addressOf(path, { ...params, zone: zonePicker.value }));
});
addEventListener("hashchange", show);
addEventListener(
  "key-refused",
  () => apiKey.get() && askForKey("The server does not know that key, or it has been revoked."),
);
show();
byId("sandbox").hidden = !(await fetch("health/live")).headers.has("Polish-Bank-Sandbox");
