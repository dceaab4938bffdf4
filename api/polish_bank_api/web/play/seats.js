// The seats, round the table. The player's own is at the bottom, and the others follow clockwise, as the bank does.

import { byId, chips, element, withAttributes } from "../common/dom.js";
import { isInRound } from "../common/words.js";
import { short } from "./amounts.js";
import { names } from "./frame.js";
import { redraw } from "./redrawing.js";
import { awaited, nameOf } from "./telling.js";

/** @import { Json } from "../common/values.js" */
/** @import { Scene } from "./stage.js" */

const HUES = 6;

/** @type {Map<string, HTMLElement>} by player */
export const seatBoxes = new Map();

/** @param {Scene} scene */
export function drawSeats(scene) {
  const { seats } = scene.table;
  const own = seats.findIndex(({ player }) => player === scene.client.player);
  const others = own < 0 ? seats : [...seats.slice(own + 1), ...seats.slice(0, own)];
  const order = [own < 0 ? [] : seats[own].player, others.map(({ player }) => player)].flat();
  if (JSON.stringify(order) !== JSON.stringify([...seatBoxes.keys()])) arrange(order, own >= 0);
  for (const seat of seats) drawSeat(/** @type {HTMLElement} */ (seatBoxes.get(seat.player)), seat, scene);
}

/** @type {(players: string[], isFirstOwn: boolean) => void} */
function arrange(players, isFirstOwn) {
  seatBoxes.clear();
  for (const player of players) seatBoxes.set(player, withAttributes(element("div"), { role: "listitem" }));
  const boxes = [...seatBoxes.values()];
  const own = boxes.splice(0, isFirstOwn ? 1 : 0);
  const [left, right] = boxes.length > 7 ? [boxes.splice(0, 1), boxes.splice(-1)] : [[], []];
  const onEachSide = boxes.length === 3 ? 1 : Math.max(0, Math.floor((boxes.length - 2) / 2));
  byId("table").dataset.onEachSide = String(onEachSide);
  byId("seats").replaceChildren(
    element("div.near", left, own, right),
    element("div.left", boxes.splice(0, onEachSide)),
    element("div.far", boxes.splice(0, boxes.length - onEachSide)),
    element("div.right", boxes),
  );
}

/** @type {(box: HTMLElement, seat: Json, scene: Scene) => void} */
function drawSeat(box, { seat, player, chips: held, status }, { client, table, records, deal }) {
  const bet = table.bets.find((each) => each.player === player);
  const isAwaited =
    !deal && client.status === "live" && !(client.pause && !isInRound(table)) && awaited(table).includes(player);
  const hasPassed =
    isInRound(table) &&
    records.some(
      ({ event }) => event.type === "punter_passed" && event.round === table.round && event.player === player,
    );
  const away = { leaving: "Leaving", sitting_out: "Sitting out" }[String(status)];
  const kinds = { me: player === client.player, banker: player === table.banker, awaited: isAwaited, away };
  box.className = [
    "seat",
    `hue-${seat % HUES}`,
    ...Object.entries(kinds).flatMap(([kind, is]) => (is ? kind : [])),
  ].join(" ");
  const [initial] = names.get(player) ?? player;
  redraw(
    box,
    withAttributes(element("span.avatar", initial.toUpperCase()), { "aria-hidden": true }),
    withAttributes(
      element("span.plate", element("span.name", nameOf(player, client)), element("span.chips", short(held))),
      { title: `${names.get(player) ?? player}: ${chips(held)}` },
    ),
    element(
      "span.marks",
      kinds.banker
        ? element("span.tag", "Banker")
        : bet
          ? [element("span.unseen", "has bet "), element("span.stake", short(bet.amount))]
          : (away || hasPassed) && element("span.aside", away ?? "Passed"),
      isAwaited && element("span.unseen", " to move"),
    ),
  );
}
