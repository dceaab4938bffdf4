// What the views are made of, with their loading, empty and error states.

import { button, drawTable, element, fill, timeText } from "../common/dom.js";
import { zone } from "./address.js";
import { Problem, get } from "./api.js";

/** @import { Child } from "../common/dom.js" */
/** @import { Json } from "../common/values.js" */

const PAGE = 25;

/** @typedef {{ params: Record<string, string>, ids: string[], scopes: string[], signal: AbortSignal }} Visit */

/** @param {string} at */
export const timeOf = (at) => Object.assign(element("time", timeText(at, "dated", zone())), { title: at });

/** @type {(words: string, kind?: string) => HTMLElement} */
export const badge = (words, kind = "") => element(`span.badge.${kind}`, words);

/**
 * @param {string} type
 * @param {string} name
 * @param {Partial<HTMLInputElement>} [properties]
 * @returns {HTMLInputElement}
 */
export const input = (type, name, properties = {}) =>
  Object.assign(
    document.createElement("input"),
    { type, name, autocomplete: "off", autocapitalize: "none", spellcheck: false },
    properties,
  );

/** @type {(label: string, control: HTMLElement) => HTMLElement} */
export const field = (label, control) => element("label", label, control);

/** @type {(label: Child | Child[], classes?: string) => HTMLElement} */
export const submit = (label, classes = "primary") => element(`button.${classes}`, label);

/**
 * @param {string} classes
 * @param {(Child | Child[])[]} children
 * @param {(values: Record<string, string>) => unknown} onSubmit
 */
export function form(classes, children, onSubmit) {
  const node = /** @type {HTMLFormElement} */ (element(`form.${classes}`, ...children));
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit(
      Object.fromEntries(
        [...new FormData(node)].map(([name, value]) => [name, typeof value === "string" ? value : ""]),
      ),
    );
  });
  return node;
}

/**
 * @param {unknown} error
 * @param {() => unknown} [retry] offered if trying again could help
 */
export function drawProblem(error, retry) {
  const again = retry && error instanceof Problem && error.isPassing && button("Try again", retry);
  return Object.assign(element("div.problem", error instanceof Error ? error.message : String(error), again), {
    role: "alert",
  });
}

/**
 * A box that fills itself.
 * @param {() => Promise<Child | Child[]>} draw
 */
export function loaded(draw) {
  const box = element("div");
  async function load() {
    fill(box, Object.assign(element("p.loading", "Loading…"), { role: "status" }));
    try {
      fill(box, await draw());
    } catch (error) {
      fill(box, drawProblem(error, load));
    }
  }
  void load();
  return box;
}

/**
 * One of the API's lists, newest first, a page at a time.
 * @param {object} list
 * @param {string} list.path
 * @param {Record<string, unknown>} list.params
 * @param {string[]} list.headings
 * @param {(item: Json) => (Child | Child[])[]} list.row
 * @param {Child | Child[]} list.empty
 */
export function drawList({ path, params, headings, row, empty }) {
  const read = (/** @type {string} */ cursor) => get(path, { ...params, cursor, order: "newest", limit: PAGE });
  return loaded(async () => {
    let page = await read("");
    if (!page.items.length && !page.has_more) return element("p.empty", empty);
    const [table, trouble] = [drawTable(headings, page.items.map(row)), element("div")];
    const more = button(
      "Show older",
      async () => {
        try {
          const { cursor } = page;
          const next = await read(cursor);
          if (page.cursor !== cursor) return; // a second click got there first
          page = next;
          table
            .querySelector("tbody")
            ?.append(...drawTable(headings, page.items.map(row)).querySelectorAll("tbody tr"));
          more.hidden = !page.has_more;
          fill(trouble);
        } catch (error) {
          fill(trouble, drawProblem(error));
        }
      },
      "more",
    );
    more.hidden = !page.has_more;
    return [table, trouble, more];
  });
}

/**
 * Draw a box again, and keep the focus and whatever was typed. Controls are recognised by their `data-key`.
 * @param {HTMLElement} box
 * @param {...(Child | Child[])} children
 */
export function redraw(box, ...children) {
  const controls = () =>
    new Map([...box.querySelectorAll("[data-key]")].map((each) => [each.getAttribute("data-key"), each]));
  const [before, focused] = [controls(), document.activeElement];
  fill(box, ...children);
  for (const [key, control] of controls()) {
    const old = before.get(key);
    if (old instanceof HTMLInputElement && control instanceof HTMLInputElement && old.value !== old.defaultValue)
      control.value = old.value;
    if (old instanceof HTMLDetailsElement && control instanceof HTMLDetailsElement) control.open = old.open;
    if (old === focused && control instanceof HTMLElement) control.focus({ preventScroll: true });
  }
}

/**
 * @template {HTMLElement} T
 * @param {string} key
 * @param {T} control
 */
export function keyed(key, control) {
  control.dataset.key = key;
  return control;
}
