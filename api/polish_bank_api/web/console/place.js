// Where the reader was in each view of the browser's history, so that Back returns there.

/** @typedef {{ scrollY: number, pages: Map<string, number> }} Place `pages` says how far each list was opened */

/** @type {Map<string, Place>} */
const places = new Map();
/** @type {(() => void) | undefined} */
let keepScrolling;

history.scrollRestoration = "manual";

/** @returns {Place} */
export function place() {
  if (!history.state) history.replaceState(String(Math.random()), "");
  if (!places.has(history.state)) places.set(history.state, { scrollY: 0, pages: new Map() });
  return /** @type {Place} */ (places.get(history.state));
}

/** A view fills itself bit by bit, so this goes on until it is long enough, or the reader scrolls. */
export function returnToPlace() {
  const { scrollY: wanted } = place();
  keepScrolling = () => {
    scrollTo(0, wanted);
    if (Math.abs(scrollY - wanted) < 1) keepScrolling = undefined;
  };
  keepScrolling();
}

new ResizeObserver(() => keepScrolling?.()).observe(document.body);
for (const type of ["wheel", "touchstart", "keydown"]) addEventListener(type, () => (keepScrolling = undefined));
const notePlace = () => keepScrolling || (place().scrollY = scrollY);
addEventListener("scroll", notePlace);
addEventListener("click", notePlace, { capture: true }); // a scroll is told only at the next frame, when the view has gone
