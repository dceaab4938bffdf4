// What the views are made of, with their loading, empty and error states.

import { button, drawTable, element, fill, timeText } from "../common/dom.js";
import { zone } from "./address.js";
import { Problem } from "../client/http.js";
import { get } from "./api.js";
import { place } from "./place.js";

/** @import { Child } from "../common/dom.js" */
/** @import { Json } from "../common/values.js" */

const PAGE = 25;
const MOST_AT_ONCE = 1000;
export const LIVE_MS = 2000;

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
 * @param {(item: Json) => (Child | Child[])[] | Promise<(Child | Child[])[]>} list.row
 * @param {Child | Child[]} list.empty
 * @param {AbortSignal} [list.liveUntil] until then, the list is kept up to date
 */
export function drawList({ path, params, headings, row, empty, liveUntil }) {
  const [name, { pages }] = [JSON.stringify([path, params]), place()];
  const [rows, trouble] = [element("div"), element("div")];
  const more = button("Show older", () => refresh((pages.get(name) ?? 1) + 1), "more");
  let shown = "";

  /** @param {number} count of pages */
  async function read(count) {
    /** @type {Json} */
    let page = { items: [], cursor: "", has_more: true };
    const items = [];
    for (let left = count * PAGE; left > 0 && page.has_more; left -= MOST_AT_ONCE) {
      // oxlint-disable-next-line no-await-in-loop
      page = await get(path, { ...params, cursor: page.cursor, order: "newest", limit: Math.min(left, MOST_AT_ONCE) });
      items.push(...page.items);
    }
    if (count < (pages.get(name) ?? 1)) return; // older ones were asked for meanwhile
    pages.set(name, count);
    more.hidden = !page.has_more;
    if (shown === (shown = JSON.stringify(items))) return;
    const cells = await Promise.all(items.map(row));
    redraw(rows, items.length || page.has_more ? drawTable(headings, cells) : element("p.empty", empty));
  }

  const refresh = (count = pages.get(name) ?? 1) =>
    read(count).then(
      () => fill(trouble),
      (error) => fill(trouble, drawProblem(liveUntil ? `This list is not live. ${error.message}` : error)),
    );

  async function keepLive() {
    if (liveUntil?.aborted) return;
    if (!document.hidden) await refresh();
    setTimeout(keepLive, LIVE_MS);
  }

  return loaded(async () => {
    await read(pages.get(name) ?? 1);
    if (liveUntil) setTimeout(keepLive, LIVE_MS);
    return [trouble, rows, more];
  });
}

/**
 * Draw a box again, and keep the focus. Controls are recognised by their `data-key`. Nothing is typed in such a box.
 * @param {HTMLElement} box
 * @param {...(Child | Child[])} children
 */
export function redraw(box, ...children) {
  const key = box.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  fill(box, ...children);
  const same = [...box.querySelectorAll("[data-key]")].find((each) => each.getAttribute("data-key") === key);
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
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

/**
 * A form that does one thing at a time, and shows its result or its trouble beneath its own button.
 * @param {string} classes
 * @param {(Child | Child[])[]} children
 * @param {(values: Record<string, string>) => Promise<Child | Child[]>} act gives the result, in words
 * @param {Child | Child[]} [earlierResult]
 */
export function actionForm(classes, children, act, earlierResult) {
  const [trouble, result] = [element("div"), Object.assign(element("div", earlierResult), { role: "status" })];
  let isBusy = false;

  /** @param {Record<string, string>} values */
  async function send(values) {
    if (isBusy) return;
    isBusy = true;
    fill(result);
    try {
      fill(result, await act(values));
      fill(trouble);
    } catch (error) {
      fill(
        trouble,
        drawProblem(error, () => send(values)),
      );
    }
    isBusy = false;
  }

  return form(classes, [...children, trouble, result], send);
}

/**
 * A field whose `pattern` needs explaining. The advice appears beside it, and stays until the value fits.
 * @type {(label: string, control: HTMLInputElement, advice: string) => HTMLElement}
 */
export function advisedField(label, control, advice) {
  const shown = Object.assign(element("small.advice", advice), { hidden: true, role: "alert" });
  control.addEventListener("invalid", (event) => {
    event.preventDefault();
    [shown.hidden, control.ariaInvalid] = [false, "true"];
    control.focus();
  });
  control.addEventListener("input", () => {
    if (control.validity.valid) [shown.hidden, control.ariaInvalid] = [true, null];
  });
  return element("div.advised", field(label, control), shown);
}
