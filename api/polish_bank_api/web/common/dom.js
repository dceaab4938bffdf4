// Building the pages. Whatever comes from a file or from the API is set as text, never as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} tagAndClasses such as "p.quiet"
 * @param {...(Child | Child[] | Child[][])} children
 * @returns {HTMLElement}
 */
export function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  fill(node, ...children);
  return node;
}

/**
 * @param {Element} node
 * @param {...(Child | Child[] | Child[][])} children
 */
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(2)) if (child) node.append(child);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {Child | Child[]} label
 * @param {() => unknown} onclick
 * @param {string} [classes]
 */
export const button = (label, onclick, classes = "") =>
  Object.assign(element(`button.${classes}`, label), { type: "button", onclick });

/**
 * Sets attributes. Before version 119, Firefox ignores properties such as `ariaLabel`.
 * @template {Element} T
 * @param {T} node
 * @param {Record<string, unknown>} attributes
 */
export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/**
 * Isolated, so that a name in a right-to-left script cannot reorder the numbers beside it.
 * @param {unknown} player
 */
export const who = (player) => element("bdi", String(player));

/** @param {number} number */
export const chips = (number) => number.toLocaleString("en");

/** @param {number} number */
export const signed = (number) => (number > 0 ? "+" : number < 0 ? "−" : "") + chips(Math.abs(number));

/**
 * A table whose rows become small blocks on a phone, so that no number is ever cut off.
 * @param {string[]} headings those that begin with # are of numbers
 * @param {(Child | Child[])[][]} rows
 */
export function drawTable(headings, rows) {
  /** @type {(tag: string, column: number, content: Child | Child[]) => HTMLElement} */
  const cell = (tag, column, content) => {
    const node = element(headings[column].startsWith("#") ? `${tag}.number` : tag, content);
    node.dataset.heading = headings[column].replace("#", "");
    return node;
  };
  const head = element(
    "tr",
    headings.map((heading, column) => cell("th", column, heading.replace("#", ""))),
  );
  const body = rows.map((row) =>
    element(
      "tr",
      row.map((content, column) => cell("td", column, content)),
    ),
  );
  return element("table", element("thead", head), element("tbody", body));
}

/** @type {Record<string, Intl.DateTimeFormatOptions>} */
const TIME_STYLES = {
  clock: { timeStyle: "medium" },
  day: { dateStyle: "full" },
  dated: { dateStyle: "medium", timeStyle: "medium" },
  full: { dateStyle: "full", timeStyle: "long" },
};
/** @type {Map<string, Intl.DateTimeFormat>} */
const timeFormats = new Map();

/**
 * @param {string | number} at
 * @param {"clock" | "day" | "dated" | "full"} style
 * @param {string} [zone] by default the device's
 */
export function timeText(at, style, zone) {
  const name = `${style} ${zone}`;
  const format = timeFormats.get(name) ?? new Intl.DateTimeFormat("en-GB", { ...TIME_STYLES[style], timeZone: zone });
  timeFormats.set(name, format);
  return format.format(new Date(at));
}

/** @param {[string, Child][]} pairs */
export const drawPairs = (pairs) =>
  element(
    "dl",
    pairs.map(([name, value]) => element("div", element("dt", name), element("dd", value))),
  );

/**
 * Offer a download.
 * @param {BlobPart} content
 * @param {string} name
 */
export function save(content, name) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
