// Calling the player to their turn: in the tab's title, and with a sound and a buzz unless they have turned those off.

import { byId, withAttributes } from "../common/dom.js";
import { tellParent } from "./frame.js";
import { recall, remember } from "./remembered.js";

/** @import { Scene } from "./stage.js" */

const TURNS = ["place_bet", "cut", "open_bank", "start_round"];
const NOTES_HZ = [660, 880];
const NOTE_SECONDS = 0.14;
const BUZZ_MS = [80, 60, 80];

const { title } = document;
let isOn = recall("localStorage", "sound") !== "off";
let turn = "";
/** @type {AudioContext | undefined} */
let audio;

export function setUpCalling() {
  const toggle = withAttributes(byId("sound"), { "aria-pressed": isOn });
  toggle.addEventListener("click", () => {
    isOn = !isOn;
    withAttributes(toggle, { "aria-pressed": isOn });
    remember("localStorage", "sound", isOn ? "on" : "off");
  });
  // A browser allows sound only once the player has touched the page, and iOS stops it again in the background.
  addEventListener("click", () => isOn && void (audio ??= new AudioContext()).resume().catch(() => {}));
}

/** @param {Scene} scene */
export function callToTurn({ client, table, moves }) {
  const move = moves.find(({ command }) => TURNS.includes(command));
  const now = move ? `${table.round} ${move.command}` : "";
  if (now === turn) return;
  const isNew = Boolean(now) && !turn; // one that follows straight from their own move needs no call
  turn = now;
  document.title = now ? `● Your turn · ${title}` : title;
  tellParent("turn", { table: client.table.id, isYours: Boolean(now) });
  if (!isNew || !isOn || !audio) return;
  navigator.vibrate?.(BUZZ_MS);
  if (audio.state === "running") chime(audio);
}

/** @param {AudioContext} context */
function chime(context) {
  for (const [n, frequency] of NOTES_HZ.entries()) {
    const [start, volume] = [context.currentTime + n * NOTE_SECONDS, new GainNode(context)];
    const note = new OscillatorNode(context, { frequency });
    volume.gain.setValueAtTime(0.15, start).exponentialRampToValueAtTime(0.001, start + 2 * NOTE_SECONDS);
    note.connect(volume).connect(context.destination);
    note.start(start);
    note.stop(start + 2 * NOTE_SECONDS);
  }
}
