// Drawing a box only when it has changed. Drawing it again would restart its motion, and lose the focus.

import { byId, element, fill } from "../common/dom.js";

/** @import { Child } from "../common/dom.js" */

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/** @type {(box: string | Element, ...children: (Child | Child[] | Child[][])[]) => void} */
export function redraw(box, ...children) {
  const [node, draft] = [typeof box === "string" ? byId(box) : box, element("div", ...children)];
  if (drawn.get(node) === draft.innerHTML) return;
  drawn.set(node, draft.innerHTML);
  fill(node, [...draft.childNodes]);
}
